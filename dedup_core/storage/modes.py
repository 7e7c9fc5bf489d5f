"""Who may read what is written to local disk.

All that is new in a store takes the mode of the store's marker file, which starts out private. So one `chmod -R` lasts.
Outside a store the umask decides. Either way, a file that takes the place of another takes its mode and group too.
"""

import os
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

MARKER = "dedup-store.json"

_PRIVATE = 0o600
_DEPTH_OF_A_STORE = 4


def make_folder(folder: Path, *, private: bool = False) -> None:
    """Make a folder and those above it. One that is there keeps its mode."""
    if folder.is_dir():
        return
    make_folder(folder.parent)
    mode = _PRIVATE if private else _mode_of_store(folder)
    try:
        folder.mkdir(0o777 if mode is None else 0o700)
    except FileExistsError:
        if not folder.is_dir():
            raise
    else:
        if mode is not None:
            with suppress(PermissionError):  # Some file systems have no modes.
                folder.chmod(mode | (mode & 0o444) >> 2 | folder.stat().st_mode & stat.S_ISGID)


def new_file(path: Path, target: Path) -> BinaryIO:
    """Open a new file that is to become `target`. At no moment may more people read it than will then."""
    try:
        former = target.stat()
        mode: int | None = stat.S_IMODE(former.st_mode)
    except FileNotFoundError:
        former, mode = None, _PRIVATE if target.name == MARKER else _mode_of_store(target)
    file = open(path, "xb", opener=partial(os.open, mode=0o666 if mode is None else _PRIVATE))  # noqa: SIM115
    if former and former.st_gid != path.stat().st_gid:
        with suppress(PermissionError):  # Only a member of a group can give it a file.
            os.chown(path, -1, former.st_gid)
    if mode is not None:
        with suppress(PermissionError):
            path.chmod(mode)
    return file


def _mode_of_store(path: Path) -> int | None:
    for folder in path.parents[:_DEPTH_OF_A_STORE]:
        with suppress(FileNotFoundError):
            return (folder / MARKER).stat().st_mode & 0o666 | _PRIVATE
    return None
