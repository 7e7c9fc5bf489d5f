"""Turn a file's bytes into text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

import chardet

from dedup_core.base.errors import InputError
from dedup_core.inputs.input_file import InputFile

BLOCK_BYTES = 1 << 22
_SAMPLE_BYTES = 1 << 16
# A column of names is too little to tell code pages apart, so the others have to be stated.
_DETECTED = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_UTF8_ACCENT = re.compile(rb"\xc3[\xa1-\xbf]")  # Windows-1252 would silently turn each into two letters.
_FIX = 'save it as UTF-8, or set `encoding` (such as "cp1252", "cp1251" or "shift_jis")'


def choose_encoding(file: InputFile, stated: str | None) -> tuple[str, tuple[str, ...]]:
    """The encoding, and a note for the user if it was a guess."""
    if stated:
        return stated, ()
    with file.open() as stream:
        # Plain ASCII says nothing, so the sample starts where the file stops being that.
        while (sample := stream.read(_SAMPLE_BYTES)) and sample.isascii() and b"\0" not in sample:
            pass
        sample += stream.read(_SAMPLE_BYTES)
    encoding = chardet.detect(sample, include_encodings=_DETECTED, compat_names=False)["encoding"]
    if encoding is None:
        raise InputError(f"it is not text in UTF-8, UTF-16 or Windows-1252; {_FIX}")
    if encoding != "cp1252":
        return encoding, ()
    if _UTF8_ACCENT.search(sample):
        raise InputError(f"line {_first_bad_line(file, 'utf-8')} is not valid utf-8, though others are; {_FIX}")
    return encoding, ("read as Windows-1252; if letters look wrong, set `encoding`",)


def text_blocks(file: InputFile, encoding: str) -> Iterator[str]:
    """The content without a byte-order mark. The last block, and no other, is empty."""
    decoder = codecs.getincrementaldecoder(encoding)()
    mark = "\ufeff"
    with file.open() as stream:
        try:
            while raw := stream.read(BLOCK_BYTES):
                if block := decoder.decode(raw).removeprefix(mark):
                    yield block
                mark = ""
            decoder.decode(b"", final=True)
        except UnicodeError:
            raise InputError(f"line {_first_bad_line(file, encoding)} is not valid {encoding}; {_FIX}") from None
    yield ""


def _first_bad_line(file: InputFile, encoding: str) -> int:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    with file.open() as stream, suppress(UnicodeError):
        while raw := stream.readline(BLOCK_BYTES):
            line += decoder.decode(raw).count("\n")
    return line
