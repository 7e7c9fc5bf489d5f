"""Find what shops write before and after the titles of their offers, as in "Buy ... | Example.com - Free shipping".

It makes one shop's products look alike, and one product's offers unlike. A colour or an edition recurs at the end of
titles too, so a part must also read like a shop's before it is dropped.
"""

import re
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa

from dedup_core.base.roles import Role
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.column import Column

_SEPARATOR = re.compile(r"\s[-–—:»]\s|\||(?<=[a-z]):\s")
_DOMAIN = re.compile(r"(?i)[a-z]{2}\.(com?|net|org|eu|[a-z]{2}$)\b")
_OF_SHOPS = re.compile(
    r"\b(ebay|amazon|etsy|aliexpress|rakuten|idealo|shop|webshop|onlineshop|store|buy|prices?|reviews?|deals?|sale|"
    r"shipping|delivery|kaufen|preisvergleich|versand\w*|acheter|achat|prix|livraison|boutique|comprar?|precios?|"
    r"envio|tienda|prezzi|spedizione|kopen|prijzen|loja|frete|купить|магазин)\b"
)
_OPENER = re.compile(r"(buy|shop|brand new|new|genuine|neu|neuf|nuevo|acheter|achat|comprar?|купить) (\S+)")
_FEWEST_TITLES, _FEWEST_FOLLOWERS = 4, 8
_LONGEST_PART = 8


def shop_text(titles: list[Column], sellers: list[Column]) -> tuple[str, ...]:
    """The cleaned phrases to drop from either end of these titles. `sellers` are columns that may name the shops."""
    written = {title for column in titles for title in column.text.to_pylist() if title}
    split = [parts for title in written if len(parts := [part.strip() for part in _SEPARATOR.split(title)]) > 1]
    leading, trailing = _recurring(parts[0] for parts in split), _recurring(part for own in split for part in own[1:])
    shops = {name for column in sellers for name in column.folded.unique().to_pylist()}
    # A brand may lead a title, and be called "Fisher-Price".
    found = {cleaned for part, cleaned in (leading | trailing).items() if _DOMAIN.search(part) or cleaned in shops}
    found |= {cleaned for cleaned in trailing.values() if _OF_SHOPS.search(cleaned) and not re.search(r"\d", cleaned)}
    return tuple(sorted(found | _openers(titles)))


def _recurring(parts: Iterable[str]) -> dict[str, str]:
    """The short parts that several titles have, each with its cleaned form."""
    common = [part for part, count in Counter(parts).items() if count >= _FEWEST_TITLES]
    cleaned = clean_values(pa.array(common, pa.large_string()), Role.TITLE).to_pylist()
    return {part: words for part, words in zip(common, cleaned, strict=True) if 0 < len(words.split()) <= _LONGEST_PART}


def _openers(titles: list[Column]) -> set[str]:
    """Words of a sales pitch that stand before many different words, unlike the "New" of a brand or a sequel."""
    starts = {found.groups() for own in titles for title in own.folded.to_pylist() if (found := _OPENER.match(title))}
    return {word for word, count in Counter(word for word, _ in starts).items() if count >= _FEWEST_FOLLOWERS}
