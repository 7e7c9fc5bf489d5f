"""Prefect's result cache, answered from the store's artifacts.

A task's cache key is the URL of its artifact, and its cached result is that artifact if it is complete. With no
second record to go stale, a deleted or truncated artifact is a miss, the work of a run with no orchestrator is a hit,
and Prefect never decodes a file from the store.
"""

from typing import Any

from prefect.filesystems import WritableFileSystem
from prefect.results import ResultRecord, ResultRecordMetadata  # type: ignore[attr-defined]
from prefect.serializers import JSONSerializer

from dedup_core.storage.artifacts import Artifact


class ArtifactResults(WritableFileSystem):
    """Prefect calls these methods with `_sync=True`, and takes an exception for a miss."""

    def read_path(self, path: str, **_: Any) -> bytes:  # type: ignore[override]
        artifact = Artifact(path)
        if not artifact.is_complete():
            raise FileNotFoundError(path)
        metadata = ResultRecordMetadata(storage_key=path, serializer=JSONSerializer())
        return ResultRecord(metadata=metadata, result=artifact).serialize()

    def write_path(self, path: str, content: bytes, **_: Any) -> None:  # type: ignore[override]
        """The stage has already written its manifest, which is the record."""

    def _resolve_path(self, path: str) -> None:
        """Keys are whole URLs. Without this hook Prefect would take them for paths in the working directory."""
