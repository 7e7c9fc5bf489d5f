"""Turn a file's bytes into text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

from dedup_core.base.errors import InputError
from dedup_core.inputs.input_file import InputFile

BLOCK_BYTES = 1 << 22
_SAMPLE_BYTES = 1 << 16
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WESTERN = "cp1252"
_CODE_PAGES = [*(f"cp{number}" for number in range(1250, 1258)), "cp874", "cp932", "gb18030", "cp949", "big5hkscs"]
_NEAR_TIE = 1.3
"""A few accents fit several code pages. Another must be this many times as likely as the Western one."""
_UTF8_ACCENT = re.compile(rb"[a-zA-Z]\xc3[\xa1-\xbf]")  # A code page would silently turn each into two letters.
_FIX = 'save it as UTF-8, or set `encoding` (such as "cp1252", "cp1251" or "shift_jis")'


def choose_encoding(file: InputFile, specified: str | None) -> tuple[str, tuple[str, ...]]:
    """The encoding, and a note for the user if it was a guess."""
    if specified:
        return specified, ()
    if not (sample := _sample(file)):
        return "utf-8", ()
    import chardet  # Slow to import, and most files are UTF-8.

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False
    )
    likeliest = max(guesses, key=lambda guess: guess["confidence"] * _NEAR_TIE ** (guess["encoding"] == _WESTERN))
    encoding = likeliest["encoding"]
    if encoding is None:
        raise InputError(f"it is not text in a known encoding; {_FIX}")
    if encoding in _UNICODE:
        return encoding, ()
    cells = sample.decode(errors="replace").split("\n")
    mostly_utf8 = 2 * sum("\ufffd" in cell for cell in cells) <= len(cells)
    if mostly_utf8 or (encoding.startswith("cp125") and _UTF8_ACCENT.search(sample)):
        raise InputError(f"line {_first_bad_line(file, 'utf-8')} is not valid utf-8, though others are; {_FIX}")
    return encoding, (f"read as {encoding.replace('cp125', 'Windows-125')}; if letters look wrong, set `encoding`",)


def _sample(file: InputFile) -> bytes:
    """Plain ASCII says nothing, so the sample is the first cells that hold more."""
    with file.open() as stream:
        sample = stream.read(_SAMPLE_BYTES)
        if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 8 * sample.count(0) > len(sample):
            return sample
        while sample and sample.isascii():
            sample = stream.read(_SAMPLE_BYTES)
        sample += stream.read(_SAMPLE_BYTES)
    cells = re.split(rb"[\0-\x1f,;]", sample)
    return b"\n".join(cell for cell in cells if not cell.isascii())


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
