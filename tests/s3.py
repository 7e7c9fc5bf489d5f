"""Fixtures for tests on S3. Import both: `from tests.s3 import s3, s3_endpoint`.

They use moto's server on loopback. To test another server, name it in DEDUP_TEST_S3_ENDPOINT and give its keys in the
usual AWS variables.
"""

import logging
import os
import threading
import uuid

import pytest

from dedup_core.storage import files


def _one_at_a_time(method):
    lock = threading.Lock()

    def locked(*arguments, **named):
        with lock:
            return method(*arguments, **named)

    return locked


@pytest.fixture(scope="module")
def s3_endpoint():
    """The address of an S3 server. It is also set in the environment, for this process and those that it starts."""
    from s3fs import S3FileSystem

    with pytest.MonkeyPatch.context() as patch:
        server = None
        if not (endpoint := os.environ.get("DEDUP_TEST_S3_ENDPOINT")):
            from moto.s3.responses import S3Response
            from moto.server import ThreadedMotoServer

            # Unlike S3, moto checks a write's condition and then writes, so two racing writers could both succeed.
            patch.setattr(S3Response, "put_object", _one_at_a_time(S3Response.put_object))
            logging.getLogger("werkzeug").setLevel(logging.ERROR)
            server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
            server.start()
            endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
            for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
                patch.delenv(name, raising=False)
            patch.setenv("AWS_ACCESS_KEY_ID", "dummy-key")
            patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
            patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
            patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setenv("AWS_ENDPOINT_URL_S3", endpoint)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        S3FileSystem.clear_instance_cache()  # A client keeps the endpoint that it first saw.
        yield endpoint
        S3FileSystem.clear_instance_cache()
        if server:
            server.stop()


@pytest.fixture
def s3(s3_endpoint):
    """The URL of an empty bucket."""
    url = f"s3://dedup-test-{uuid.uuid4().hex[:12]}"
    filesystem, bucket = files.locate(url)
    filesystem.mkdir(bucket)
    yield url
    filesystem.rm(bucket, recursive=True)
