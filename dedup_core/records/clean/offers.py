"""The titles of products, without what a shop adds to sell them, and with their colours in one language."""

from collections.abc import Sequence

import pyarrow as pa

from dedup_core.base.text import lexicon
from dedup_core.base.text.letters import first_letters
from dedup_core.base.text.rewrite import any_of, substitute
from dedup_core.base.text.words import replace_words

_LONGEST_TITLE = 2000
_AMOUNT = r"\d[\d.,]*[.,]\d\d"
_PRICE = rf"(?:from|ab|only|nur|dès|desde|vanaf) (?:[$£€] ?{_AMOUNT}|{_AMOUNT}(?: ?(?:€|eur|usd))?)"
_PITCHES = (
    "for sale online|compare prices(?: & reviews)?|price comparison|preisvergleich|(?:günstig|online) kaufen|"
    "au meilleur prix|pas cher|al mejor precio|al miglior prezzo"
)
_SHOP_AT_END = rf"(?i)(\S)[\s|:,-]+(?:{_PRICE}|{_PITCHES})(?:\s*$|\s+(?:[-–|:]|at|bei|chez|en)\s.*)"
"""What follows a price or a pitch is the shop's name."""
_PRAISE = (
    "brand new|new in box|bnib|bnwt|nwt|nib|factory sealed|genuine|100 authentic|neu|neuf|nuevo|nuovo|ovp|"
    "(?:free|fast|next day|same day) (?:shipping|ship|delivery|dispatch|postage|post)|great gift|l k"
)


def without_pitch(titles: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Titles as written, up to any "from $12.99 | Example Shop"."""
    return substitute(first_letters(titles, _LONGEST_TITLE), _SHOP_AT_END, r"\1")


def plain_titles(cleaned: pa.Array, shop_text: Sequence[str]) -> pa.Array:
    """Cleaned titles without praise, nor any of these phrases at either end.

    >>> plain_titles(pa.array(["buy acme k2 schwarz bnib ebay"]), ["buy", "ebay"]).to_pylist()
    ['acme k2 black']
    """
    if phrases := any_of(shop_text):
        cleaned = substitute(substitute(cleaned, f"^(?:(?:{phrases}) )+", ""), f"(?: (?:{phrases}))+$", "")
    cleaned = substitute(substitute(cleaned, f"^(?:(?:{_PRAISE}) )+", ""), f"(?: (?:{_PRAISE}))+( |$)", r"\1")
    cleaned = substitute(cleaned, r" (?:compatible (?:with|avec|con)|passend fur|fits) ", " for ")
    return replace_words(cleaned, lexicon.COLOURS)
