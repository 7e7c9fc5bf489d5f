"""Find what shops write before and after the titles of their offers, as in "Buy ... | Example.com - Free shipping".

It makes one shop's products look alike, and one product's offers unlike. A colour or an edition recurs at the end of
titles too, so a part must also read like a shop's before it is dropped.
"""

import re
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa

from dedup_core.base.roles import Role
from dedup_core.records.clean.offers import without_pitch
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.column import Column

_SEPARATOR = re.compile(r"\s[-–—:»]\s|\||(?<=[a-z]):\s")
_DOMAIN = re.compile(r"(?i)[a-z]{2}\.(com?|net|org|eu|[a-z]{2}$)\b")
_OF_SHOPS = re.compile(
    r"\b(ebay|amazon|etsy|aliexpress|rakuten|idealo|shop|webshop|onlineshop|store|buy|prices?|reviews?|deals?|sale|"
    r"(free )?(shipping|delivery)|kaufen|preisvergleich|versand\w*|acheter|achat|prix|livraison|boutique|comprar?|"
    r"precios?|envio|tienda|prezzi|spedizione|kopen|prijzen|loja|frete|купить|магазин)\b"
)
_OPENER = re.compile(r"(buy|shop|brand new|new|genuine|neu|neuf|nuevo|acheter|achat|comprar?|купить) (\S+)")
_FEWEST_TITLES, _FEWEST_FOLLOWERS = 4, 8
_LONGEST_PART = 8


def shop_text(titles: list[Column], sellers: list[Column]) -> tuple[str, ...]:
    """The cleaned phrases to drop from either end of these titles. `sellers` are columns that may name the shops."""
    written = {title for column in titles for title in without_pitch(column.text).to_pylist() if title}
    split = [parts for title in written if len(parts := [part.strip() for part in _SEPARATOR.split(title)]) > 1]
    leading, trailing = _recurring(parts[0] for parts in split), _recurring(part for own in split for part in own[1:])
    shops = {name for column in sellers for name in column.folded.unique().to_pylist()}
    named = {part: words for part, words in (leading | trailing).items() if _DOMAIN.search(part) or words in shops}
    # A brand may lead a title, and be called "Fisher-Price".
    pitched = {
        part: words for part, words in trailing.items() if _OF_SHOPS.search(words) and not re.search(r"\d", words)
    }
    rest = _cleaned(" ".join(part for part in parts if part not in named and part not in pitched) for parts in split)
    of_products = {word for word, count in Counter(" ".join(rest).split()).items() if count >= _FEWEST_TITLES}
    found = {*named.values()} - {*pitched.values()} | {_from_shop_on(words, of_products) for words in pitched.values()}
    return tuple(sorted(found | _openers(titles)))


def _recurring(parts: Iterable[str]) -> dict[str, str]:
    """The short parts that several titles have, each with its cleaned form."""
    common = [part for part, count in Counter(parts).items() if count >= _FEWEST_TITLES]
    pairs = zip(common, _cleaned(common), strict=True)
    return {part: words for part, words in pairs if 0 < len(words.split()) <= _LONGEST_PART}


def _cleaned(titles: Iterable[str]) -> list[str]:
    cleaned: list[str] = clean_values(pa.array(titles, pa.large_string()), Role.TITLE).to_pylist()
    return cleaned


def _from_shop_on(words: str, of_products: set[str]) -> str:
    """In "black reviews", the title runs into the shop's text."""
    first, _, rest = words.partition(" ")
    return _from_shop_on(rest, of_products) if first in of_products and not _OF_SHOPS.match(words) else words


def _openers(titles: list[Column]) -> set[str]:
    """Words of a sales pitch that stand before many different words, unlike the "New" of a brand or a sequel."""
    starts = {found.groups() for own in titles for title in own.folded.to_pylist() if (found := _OPENER.match(title))}
    return {word for word, count in Counter(word for word, _ in starts).items() if count >= _FEWEST_FOLLOWERS}
