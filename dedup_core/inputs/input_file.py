"""One file of a source: what it holds, how to tell that it changed, and its bytes."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, Self

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from dedup_core.base.errors import InputError
from dedup_core.inputs.batch import blaming
from dedup_core.inputs.formats import HEAD_BYTES, Format, compression_of, format_of, split_name
from dedup_core.inputs.limits import check_unpacked
from dedup_core.storage import files


class InputFile(BaseModel):
    model_config = ConfigDict(frozen=True)

    url: str
    format: Format
    compression: str | None = None
    size: int
    fingerprint: str
    """A hash of the content, or the ETag that an object store gives it."""
    partition: dict[str, str | None] = {}
    """The columns that its folders stand for, as `country=GB/` does."""

    @classmethod
    def at(cls, url: str, listing: dict[str, Any] | None = None) -> Self:
        """Fingerprint the file at `url`. If its name states no format, its content does."""
        filesystem, path = files.locate(url)
        _, named_format, compression = split_name(path)
        try:
            listing = listing or filesystem.info(path)
            if listing["type"] != "file":
                raise InputError(f"{url}: not a plain file; if it is a pipe, save its content and give that file")
            fingerprint = listing.get("ETag") or files.digest(url)
        except FileNotFoundError:
            raise InputError(f"{url}: no such file; check the path") from None
        except PermissionError:
            raise InputError(f"{url}: permission denied; make it readable, or close the program that has it") from None
        file = cls(
            url=url,
            format=named_format or "csv",
            compression=compression,
            size=listing["size"],
            fingerprint=fingerprint,
        )
        return file if named_format else file._by_content()

    def _by_content(self) -> Self:
        file = self.model_copy(update={"compression": self.compression or compression_of(self.head())})
        head = file.head()
        with blaming(self.url):
            return file.model_copy(update={"format": format_of(head)})

    def head(self) -> bytes:
        """The first bytes of the content."""
        with blaming(self.url), self.refusing_damage(), self.open(cache_type="none") as stream:
            return stream.read(HEAD_BYTES)

    @contextmanager
    def refusing_damage(self) -> Iterator[None]:
        """Turn what the libraries say of bad content into one `InputError`."""
        try:
            yield
        except (pa.ArrowInvalid, OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
            # Arrow reports damaged data as a bare OSError; a fault of the disk or the network has a number or a class.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            expected = self.compression or self.format
            raise InputError(f"it is damaged, cut short or not {expected}; export it again or mend its name") from None

    @property
    def is_snapshot(self) -> bool:
        return self.format in ("database", "frame", "delta")

    def check_unchanged(self) -> None:
        if not self.is_snapshot and self.at(self.url).fingerprint != self.fingerprint:
            raise InputError(f"{self.url}: the file changed during the run; run again once it is fully written")

    @contextmanager
    def open(self, **options: str) -> Iterator[IO[bytes]]:
        """The content, unpacked. Only a file that is not compressed can seek."""
        filesystem, path = files.locate(self.url)
        with ExitStack() as stack:
            stream = stack.enter_context(filesystem.open(path, **options))
            if self.compression:
                unpacked = stack.enter_context(_unpack(stream, self.compression))
                stream = io.BufferedReader(_Metered(unpacked, self.size))
            yield stream


def _unpack(packed: IO[bytes], compression: str) -> Any:
    if compression == "xz":
        return lzma.open(packed)
    if compression != "zip":
        return pa.CompressedInputStream(packed, compression)
    archive = zipfile.ZipFile(packed)
    members = [member for member in archive.infolist() if not (member.is_dir() or "__MACOSX/" in member.filename)]
    if len(members) != 1 or members[0].flag_bits & 1:
        raise InputError("a zip archive must hold exactly one file, with no password; unpack it and give the folder")
    return archive.open(members[0])


class _Metered(io.RawIOBase):
    """A stream of unpacked bytes that stops at the limit."""

    def __init__(self, unpacked: IO[bytes], packed_bytes: int) -> None:
        self._unpacked, self._packed_bytes, self._given = unpacked, packed_bytes, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._unpacked.read(len(buffer))
        self._given += len(block)
        check_unpacked(self._given, self._packed_bytes)
        buffer[: len(block)] = block
        return len(block)
