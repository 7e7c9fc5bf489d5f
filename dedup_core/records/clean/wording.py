"""Write a column's values as another source writes them within a longer text."""

import re

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from dedup_core.base.hashing import buffers_of, text_from
from dedup_core.base.text.rewrite import each_distinct, substitute

type Text = pa.Array | pa.ChunkedArray

PLAIN_NUMBER = re.compile(r"[0-9]{1,9}(?:[.,][0-9]+)?")
YEAR = re.compile(r"(?<![0-9])(?:1[89]|20)[0-9]{2}(?![0-9])")


class Wording(BaseModel):
    """How a title says what a column holds.

    >>> Wording(unit="kg", words={"sen": "senior"}).apply(pa.array(["1.8", "SEN", ""])).to_pylist()
    ['1.8kg', 'senior', '']
    """

    model_config = ConfigDict(frozen=True)

    unit: str = ""
    """What follows a bare number."""
    year_only: bool = False
    words: dict[str, str] = {}
    """By `key_of` a value, what stands for it."""

    def apply(self, values: Text) -> pa.Array:
        return each_distinct(text_from(*buffers_of(values)), self.of)

    def of(self, value: str) -> str:
        if (key := key_of(value)) in self.words:
            return self.words[key]
        if self.year_only:
            return " ".join(YEAR.findall(value))
        return key.removesuffix(".0") + self.unit if PLAIN_NUMBER.fullmatch(key) else value


def key_of(value: str) -> str:
    return value.strip().casefold()


def joined(parts: list[Text]) -> Text:
    text = (part.cast(pa.large_string()) for part in parts)
    return pc.binary_join_element_wise(*text, pa.scalar(" ", pa.large_string()), null_handling="replace")


def numbers_apart(text: Text) -> pa.Array:
    """With each number a word of its own.

    >>> numbers_apart(pa.array(["S02E08 245/60R19 1.5l"])).to_pylist()
    ['S 02 E 08 245 60 R 19 1.5 l']
    """
    text = substitute(text_from(*buffers_of(text)), r"(\pL)(\d)", r"\1 \2")
    return substitute(substitute(text, r"(\d)(\pL)", r"\1 \2"), r"(\d)[-/×](\d)", r"\1 \2")
