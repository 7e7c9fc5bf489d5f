"""Numbered JSON entries that cannot be made again: a store's versions, its decisions, and added records.

An entry is added by one conditional write. It carries a checksum, and is then copied, so that the loss of either file
is noticed and mended.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dedup_core.base.errors import Damaged
from dedup_core.storage import files

type Content = dict[str, Any]

_CHECKSUM = "checksum"


@dataclass(frozen=True)
class Journal:
    url: str
    advice: str
    """What a user can do about an entry that is lost with its copy."""

    def numbers(self) -> list[int]:
        """The numbers of the entries, in order."""
        return sorted(_numbers(files.names_under(self.url)))

    def has(self, number: int) -> bool:
        return any(map(files.stamp, self._urls(number)))

    def read(self, number: int) -> Content:
        for url in self._urls(number):
            if (content := read_signed(url)) is not None:
                return content
        raise self.damaged(number)

    def damaged(self, number: int) -> Damaged:
        return Damaged(f"{self._urls(number)[0]} is missing or damaged, and has no sound copy; {self.advice}")

    def add(self, number: int, content: Content) -> bool:
        """Write an entry unless its number is taken, and say whether it now holds `content`."""
        (url, copy), signed = self._urls(number), sign(content)
        if files.stamp(copy) and not files.stamp(url):  # The number was taken, and its first file lost.
            return False
        if added := files.create(url, signed):
            with suppress(OSError):  # The entry stands, and `mend` will copy it.
                files.write_bytes(copy, signed)
        return added

    def rewrite(self, number: int, content: Content) -> None:
        """Change an entry. Nobody else may be writing."""
        for url in reversed(self._urls(number)):  # Readers see no change until the copy has it too.
            files.write_bytes(url, sign(content))

    def mend(self) -> None:
        """Write again each file that is missing, and the last entry's if they are damaged."""
        firsts, copies = (_numbers(files.names_in(folder)) for folder in (self.url, f"{self.url}/copies"))
        for number in (firsts ^ copies) | set(sorted(firsts)[-1:]):
            found = {url: read_signed(url) for url in self._urls(number)}
            if sound := [url for url, content in found.items() if content is not None]:
                for url in found.keys() - sound:
                    files.write_bytes(url, files.read_bytes(sound[0]))

    def _urls(self, number: int) -> tuple[str, str]:
        return f"{self.url}/{number:08}.json", f"{self.url}/copies/{number:08}.json"


def sign(content: Content) -> bytes:
    """JSON with a checksum among its keys."""
    return json.dumps(content | {_CHECKSUM: _checksum(content)}, ensure_ascii=False).encode()


def read_signed(url: str) -> Content | None:
    """What `sign` was given, or None if the file is missing or damaged."""
    try:
        return unsign(files.read_bytes(url))
    except FileNotFoundError:
        return None


def unsign(signed: bytes) -> Content | None:
    """What `sign` was given, or None if it is damaged. The first release wrote no checksums."""
    try:
        content = json.loads(signed)
    except ValueError:
        return None
    if not isinstance(content, dict):
        return None
    specified = content.pop(_CHECKSUM, None)
    return content if specified in (None, _checksum(content)) else None


def _checksum(content: Content) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _numbers(names: Iterable[str]) -> set[int]:
    stems = (name.removesuffix(".json") for name in names)
    return {int(stem) for stem in stems if stem.isdecimal()}
