"""Find a store, and check that this release can use it."""

import json
import re

from fsspec.core import split_protocol

from dedup_core.base.errors import Damaged, InputError
from dedup_core.storage import files
from dedup_core.storage.modes import MARKER, make_folder

FORMAT = 2


def absolute(store: str) -> str:
    """The absolute path or the URL of a store, without a trailing slash."""
    if not store or split_protocol(store)[0] not in (None, "file", "s3", "memory") or re.match("s3://[^/]*[:@]", store):
        # The message leaves the address out, for it may hold a password.
        raise InputError("a store is a folder, or s3://BUCKET/PREFIX with its keys in the usual AWS settings")
    return path.resolve().as_posix() if (path := files.local_path(store)) else store.rstrip("/")


def open_store(store: str, *, create: bool = False) -> str:
    """The absolute URL of a store whose format this release knows.

    With `create`, it is made if need be, and marked as this release's before anything is written that an earlier one
    would misread. Its artifacts are read in either format, and `store.compaction` converts them.
    """
    store = absolute(store)
    marker, content = f"{store}/{MARKER}", json.dumps({"format": FORMAT})
    try:
        if create and not files.stamp(marker):
            if folder := files.local_path(store):
                make_folder(folder, private=True)
            files.write_bytes(marker, content.encode())
        found = json.loads(files.read_bytes(marker))["format"]
        if create and found in range(1, FORMAT):
            files.write_bytes(marker, content.encode())
    except FileExistsError, NotADirectoryError:
        raise InputError(f"{store}: a store is a folder, and this is a file; choose another name") from None
    except FileNotFoundError:
        fix = "create the bucket first" if create else "`dedup run INPUT --out STORE` makes one"
        raise InputError(f"{store}: no store is there; {fix}") from None
    except PermissionError:
        raise InputError(f"{store}: access is denied; check the permissions, or the AWS credentials") from None
    except ValueError, LookupError, TypeError:
        raise Damaged(f"{marker} is damaged; unless a later release made this store, write {content} in it") from None
    if found not in range(1, FORMAT + 1):
        raise InputError(f"{store}: the store has format {found} and this release reads {FORMAT}; upgrade dedup")
    return store
