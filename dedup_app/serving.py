"""Serve a web application to this machine alone."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from dedup_core.base.errors import InputError


@contextmanager
def serving(app: ASGIApp, port: int) -> Iterator[tuple[str, Thread]]:
    """Serve until the block ends, or Ctrl-C. Yields the address, and the thread that serves."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError:
        raise InputError(f"port {port} is not free; leave out --port to take one that is") from None
    # An answer is written in two pieces, and the second would wait 40 ms for the client to confirm the first.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # There is no access log, since a search puts a record's values in the address.
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        with suppress(KeyboardInterrupt):
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", thread
    finally:
        server.should_exit = True
        thread.join()
