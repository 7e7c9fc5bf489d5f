"""Fold away the differences between spellings that mean nothing: case, accents, punctuation and spacing.

Every script keeps its own letters. A folded value is words between single spaces, and "" when nothing is left.
"""

import html
import re
import string
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from dedup_core.base.arrays import Bytes, Flags, Ints, inner_kernel, kernel
from dedup_core.base.hashing import buffers_of, text_from

_DROP, _SPACE, _JOINER = 0, 32, 1


def _alphabet(keep: str, *, others: int, drop: str = "", joiners: str = "") -> Bytes:
    """A table from each byte to what it becomes. Bytes beyond ASCII have been folded already and stay."""
    table = np.full(256, others, np.uint8)
    table[128:] = np.arange(128, 256) if string.ascii_letters in keep else _DROP
    table[list(keep.encode())] = list(keep.lower().encode())
    table[list(drop.encode())] = _DROP
    table[list(joiners.encode())] = _JOINER
    return table


_ALPHANUMERIC = string.ascii_letters + string.digits
WORDS = _alphabet(_ALPHANUMERIC, others=_SPACE, drop="'`")
PROSE = _alphabet(_ALPHANUMERIC, others=_SPACE, drop="'`", joiners="-/.")
"""As `WORDS`, but a model number stays one word: "DSC-W120/B" becomes "dscw120b"."""
COMPACT = _alphabet(_ALPHANUMERIC, others=_DROP)
DIGITS = _alphabet(string.digits, others=_DROP)
EMAIL = _alphabet(_ALPHANUMERIC + "@._-+", others=_DROP)
PUNCTUATED = _alphabet(_ALPHANUMERIC + string.punctuation, others=_SPACE)

# Accents, Hebrew points and Arabic vowel marks are optional in writing. The vowel signs of Indic scripts are not.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u200b-\u200f\ufeff]")
_VARIANTS = dict(zip("ةىیکٱہھۀ", "هييكاههه", strict=True)) | dict.fromkeys("ءьъ", "")
_VARIANTS |= {"’": "'", "‘": "'", "−": "-", "٫": ".", "٬": ",", "،": ","}
_ARABIC_COMPOUND = re.compile(r"\b(عبد|ابو) +| +(?=(?:الدين|الله)\b)")
_MAYBE_MISREAD = re.compile("[Â-ÅÎ-Ñâ][^\x00-\x7f]")
"""How letters start if their UTF-8 was once read as Latin-1, as in "HÃ©lÃ¨ne". Mending every value would be slow."""
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u1100-\u11ff"
_SPACE_IN_CJK = re.compile(f"(?<=[{_UNSPACED}]) +(?=[{_UNSPACED}])")


class _Letters(dict[int, str]):
    """A table for `str.translate` that works each character out when first seen."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        category = unicodedata.category(letter)
        if letter.isascii() or letter in _VARIANTS:
            folded = _VARIANTS.get(letter, letter)
        elif _OPTIONAL_MARKS.match(letter):
            folded = ""
        elif category in ("Nd", "Pd") or unicodedata.name(letter, "").startswith(("LATIN", "MODIFIER LETTER")):
            folded = anyascii(letter)
        elif "ァ" <= letter <= "ヶ":
            folded = chr(code - ord("ァ") + ord("ぁ"))
        else:
            folded = letter if category[0] in "LMN" else " "
        self[code] = folded
        return folded


_LETTERS = _Letters()


def fold(text: pa.Array | pa.ChunkedArray, alphabet: Bytes = WORDS) -> pa.Array:
    """Fold a text column.

    >>> fold(pa.array(["  Zoë O'Neill-Bjørn ", "Лёва", "林 美月", "--"])).to_pylist()
    ['zoe oneill bjorn', 'лева', '林美月', '']
    """
    offsets, data = buffers_of(text)
    unusual = _beyond_ascii(offsets, data)
    if unusual.any():
        whole = text_from(offsets, data)
        distinct = whole.filter(unusual).dictionary_encode()
        folded = pa.array([fold_letters(value) for value in distinct.dictionary.to_pylist()], pa.large_string())
        offsets, data = buffers_of(pc.replace_with_mask(whole, pa.array(unusual), folded.take(distinct.indices)))
    return text_from(*_translate(offsets, data, alphabet))


def fold_letters(value: str) -> str:
    """Fold the letters of one string, and leave its ASCII punctuation and spacing alone."""
    if _MAYBE_MISREAD.search(value):
        from ftfy import fix_encoding

        value = fix_encoding(value)
    value = unicodedata.normalize("NFKD", html.unescape(value)).casefold().translate(_LETTERS)
    return value if value.isascii() else _SPACE_IN_CJK.sub("", _ARABIC_COMPOUND.sub(r"\1", value))


@kernel
def _beyond_ascii(offsets: Ints, data: Bytes) -> Flags:
    """Which values hold a letter beyond ASCII, or the "&" that may start an HTML escape of one."""
    unusual = np.zeros(len(offsets) - 1, np.bool_)
    value = 0
    for at in range(offsets[0], offsets[-1]):
        if data[at] >= 128 or data[at] == 38:
            while offsets[value + 1] <= at:
                value += 1
            unusual[value] = True
    return unusual


@kernel
def _translate(offsets: Ints, data: Bytes, alphabet: Bytes) -> tuple[Ints, Bytes]:
    out = np.empty(offsets[-1] - offsets[0], np.uint8)
    out_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for value in range(len(offsets) - 1):
        start = size
        for at in range(offsets[value], offsets[value + 1]):
            byte = alphabet[data[at]]
            if byte == _JOINER:
                byte = _DROP if _within_code(data, offsets[value], at, offsets[value + 1]) else _SPACE
            if byte > _SPACE or (byte == _SPACE and size > start and out[size - 1] != _SPACE):
                out[size] = byte
                size += 1
        if size > start and out[size - 1] == _SPACE:
            size -= 1
        out_offsets[value + 1] = size
    return out_offsets, out[:size]


@inner_kernel
def _within_code(data: Bytes, start: int, at: int, end: int) -> bool:
    """Whether the unspaced run around `at` mixes letters and digits."""
    digits = letters = False
    for step in (-1, 1):
        near = at + step
        while start <= near < end and data[near] != _SPACE and abs(near - at) < 24:
            digits |= 48 <= data[near] <= 57
            letters |= data[near] >= 65
            near += step
    return digits and letters
