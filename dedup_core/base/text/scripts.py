"""Write folded text of any script in Latin letters, so that a name can be compared between scripts."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from dedup_core.base.text.rewrite import each_distinct, substitute

_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0002ffff]")
_SILENT_LETTERS = {"ا": "a", "ع": "a", "א": "a", "ע": "a", "っ": "", "ー": ""}
"""Letters that carry a vowel, which the library leaves out; and the kana that only lengthen a sound."""
_IN_CONTEXT = {
    r"\bال(?=\w{3})": "ال ",  # The article.
    r"\Bو": "u",
    r"ه\b": "a",
    "ου": "ou",
    "(?<=[αε])υ": "v",
    "μπ": "b",
    "ν?τζ": "j",
    "(?<![αεηιουω])ντ": "d",
    "γκ": "g",
    "וו": "v",
    "ב": "b",
    r"ה\b": "a",
    "(?<=[ᄀ-ᄊᄌ-ᄒ])ᅳ(?![ᆨ-ᆮᆰ-ᇂ])": "",  # Korean puts this vowel between the consonants of a foreign word.
    "(?<!ᆯ)ᄅ": "r",
    "[しち]\u3099(?=[ゃゅょぇ])": "j",
    "う\u3099": "v",
    "ふ(?=[ぁぃぇぉ])": "f",
    "て\u3099ぃ": "di",
    "てぃ": "ti",
    "し(?=[ゃゅょぇ])": "sh",
    "ち(?=[ゃゅょぇ])": "ch",
    "(?<=[しち\u3099])ゃ": "a",
    "(?<=[しち\u3099])ゅ": "u",
    "(?<=[しち\u3099])ょ": "o",
}
"""Letters whose sound depends on their neighbours. The library takes each letter alone."""
_ANY_IN_CONTEXT = re.compile("|".join(f"({pattern})" for pattern in _IN_CONTEXT))
_READINGS = ["", *_IN_CONTEXT.values()]
_KOREAN_FAMILY_NAMES = {"김": "kim", "이": "lee", "박": "park", "최": "choi", "정": "jung", "임": "lim", "오": "oh"}
"""Their bearers spell these otherwise than any standard does."""


def romanise(folded: pa.Array) -> pa.Array:
    """Folded text with every alphabet and syllabary in Latin letters. Han stays, since many characters sound alike.

    >>> romanise(pa.array(["сергеи волошин", "الحسن", "林", "ann"])).to_pylist()
    ['sergei voloshin', 'al hsn', '林', 'ann']
    """
    foreign = pc.invert(pc.string_is_ascii(folded))
    return each_distinct(folded, _romanised, only=foreign) if foreign.true_count else folded


def han_as_words(folded: pa.Array) -> pa.Array:
    """Each Han character as a word of its own, since nothing marks where words end.

    >>> han_as_words(pa.array(["青葉精機2号", "ann"])).to_pylist()
    ['青 葉 精 機 2 号', 'ann']
    """
    if not pc.string_is_ascii(folded).false_count:
        return folded
    return pc.ascii_trim(substitute(substitute(folded, r"\p{Han}", r" \0 "), "  +", " "), " ")


def han_as_read(folded: pa.Array) -> pa.Array:
    """Han characters as they are read in Mandarin, which the old and the new form of a character share.

    >>> han_as_read(pa.array(["國 際", "国 际"])).to_pylist()
    ['guo ji', 'guo ji']
    """
    foreign = pc.invert(pc.string_is_ascii(folded))
    return each_distinct(folded, lambda value: anyascii(value).lower(), only=foreign) if foreign.true_count else folded


class _Latin(dict[int, str]):
    """A table for `str.translate` that works each character out when first seen."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if letter.isascii() or _HAN.match(letter):
            self[code] = letter
        else:
            self[code] = _SILENT_LETTERS.get(letter, "".join(filter(str.isalnum, anyascii(letter).lower())))
        return self[code]


_LATIN = _Latin()


def _romanised(value: str) -> str:
    words = (_KOREAN_FAMILY_NAMES.get(unicodedata.normalize("NFC", word), word) for word in value.split())
    read = _ANY_IN_CONTEXT.sub(lambda found: _READINGS[found.lastindex or 0], " ".join(words))
    return " ".join(unicodedata.normalize("NFC", read).translate(_LATIN).split()) or value
