"""The titles of products, without what a shop adds to sell them, and with their colours in one language."""

from collections.abc import Sequence

import pyarrow as pa

from dedup_core.base.hashing import buffers_of, text_from
from dedup_core.base.text import lexicon
from dedup_core.base.text.rewrite import any_of, substitute
from dedup_core.base.text.words import replace_words

_AMOUNT = r"\d[\d.,]*[.,]\d\d"
PITCH = (
    rf"\b(?:from|ab|only|nur|dès|desde|vanaf) (?:[$£€] ?{_AMOUNT}|{_AMOUNT} ?(?:€|eur\b|usd\b))|for sale online|"
    "compare prices(?: & reviews)?|(?:günstig|online) kaufen|au meilleur prix|pas cher|al mejor precio|"
    "al miglior prezzo|online at (?:the )?(?:best|low) prices?"
)
_PRAISE = (
    "brand new|new in box|bnib|bnwt|nwt|nib|factory sealed|100 authentic|neu|neuf|nuevo|nuovo|ovp|"
    "(?:free|fast|next day|same day) (?:shipping|ship|delivery|dispatch|postage|post)|great gift|l k"
)


def without_pitch(titles: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Titles as written, without the likes of "from $12.99", nor a seller's stock number at the end."""
    return substitute(text_from(*buffers_of(titles)), rf"(?i){PITCH}| #\d{{6,}}$", " ")


def plain_titles(cleaned: pa.Array, shop_text: Sequence[str]) -> pa.Array:
    """Cleaned titles without praise, nor any of these phrases at either end.

    >>> plain_titles(pa.array(["buy acme k2 schwarz bnib ebay"]), ["buy", "ebay"]).to_pylist()
    ['acme k2 black']
    """
    if phrases := any_of(shop_text):
        cleaned = substitute(substitute(cleaned, f"^(?:(?:{phrases}) )+", ""), f"(?: (?:{phrases}))+$", "")
    cleaned = substitute(substitute(cleaned, f"^(?:(?:{_PRAISE}) )+", ""), f"(?: (?:{_PRAISE}))+( |$)", r"\1")
    cleaned = substitute(cleaned, r"\b(?:extra|x) (?:(s)mall|(l)arge)\b", r"x\1\2", needs="x")
    return replace_words(cleaned, lexicon.COLOURS)
