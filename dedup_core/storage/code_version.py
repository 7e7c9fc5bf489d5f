"""The version of the code, which is part of every cache key."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

_LIBRARIES = (
    "anyascii",
    "chardet",
    "cleanco",
    "clevercsv",
    "datasketch",
    "faker",
    "jellyfish",
    "nicknames",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "python-calamine",
    "rapidfuzz",
)


@cache
def code_version() -> str:
    """A hash of the core's source and data, and of the versions of the libraries that shape its results."""
    digest = hashlib.sha256(json.dumps([version(library) for library in _LIBRARIES]).encode())
    for path in sorted(Path(str(files("dedup_core"))).rglob("*")):
        if path.suffix in (".py", ".toml"):
            digest.update(path.read_bytes())
    return digest.hexdigest()
