"""Find what shops write before and after the titles of their offers, as in "Buy ... | Example.com - Free shipping".

It makes one shop's products look alike, and one product's offers unlike. A colour or an edition recurs at the end of
titles too, so a part must also read like a shop's before it is dropped.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import pyarrow as pa

from dedup_core.base.roles import Role
from dedup_core.base.text import lexicon
from dedup_core.records.clean.offers import PITCH
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.column import MOST, Column

_SEPARATOR = re.compile(r"\s[-–—:»]\s|\||(?<=[a-z]):\s")
_AFTER_PITCH = re.compile(rf"(?i)(?:{PITCH})\s+[-–|:]\s+(.+)")
_DOMAIN = re.compile(r"\w\w\.(com?|net|org|eu|de|fr|es|it|nl|be|ch|at|pl|se|dk|ca|ru|br)\b")
_OF_SHOPS = re.compile(
    r"\b(ebay|amazon|etsy|aliexpress|rakuten|idealo|shop|webshop|onlineshop|store|buy|prices?|reviews?|deals?|"
    r"(free )?(shipping|delivery)|kaufen|preisvergleich|versand\w*|acheter|achat|livraison|boutique|comprar?|"
    r"precios?|envio|tienda|prezzi|spedizione|kopen|prijzen|loja|frete|купить|магазин)\b"
)
_OPENER = re.compile(r"(buy|shop|new|used|acheter|achat|comprar?|купить) (\S+)")
_FEWEST_TITLES, _FEWEST_FOLLOWERS = 4, 8
_LONGEST_PART = 8


def shop_text(titles: list[Column]) -> tuple[str, ...]:
    """The cleaned phrases to drop from either end of these titles."""
    written = {title for column in titles for title in column.text.to_pylist() if title}
    split = [parts for title in written if len(parts := [part.strip() for part in _SEPARATOR.split(title)]) > 1]
    domains = {part: words for part, words in _recurring(*split).items() if _DOMAIN.search(part)}
    # Only trailing parts are judged by their words, since a brand may lead a title and be called "Fisher-Price".
    trailing, options = _recurring(*(parts[1:] for parts in split)), _options(split)
    pitched = {part: words for part, words in trailing.items() if _OF_SHOPS.search(words)}
    pitched |= _recurring(*map(_AFTER_PITCH.findall, written))
    pitched = {part: words for part, words in pitched.items() if part not in options and not re.search(r"\d", words)}
    dropped = domains | pitched
    rest = _cleaned(" ".join(part for part in parts if part not in dropped) for parts in split)
    of_products = {word for word, count in Counter(" ".join(rest).split()).items() if count >= _FEWEST_TITLES}
    of_products |= {*lexicon.COLOURS, *lexicon.COLOURS.values()}
    found = {_from_shop_on(words, of_products) if part in pitched else words for part, words in dropped.items()}
    return tuple(sorted(found - {""} | _openers(titles)))


def _recurring(*titles: list[str]) -> dict[str, str]:
    """The short parts that several titles have, each with its cleaned form."""
    counts = Counter(part for parts in titles for part in set(parts))
    common = [part for part, count in counts.items() if count >= _FEWEST_TITLES]
    pairs = zip(common, _cleaned(common), strict=True)
    return {part: words for part, words in pairs if 0 < len(words.split()) <= _LONGEST_PART}


def _options(split: list[list[str]]) -> set[str]:
    """The last parts that are mostly all that tells one title from another, as in "Gift card - Amazon"."""
    endings = defaultdict(list)
    for *start, last in split:
        endings[*start].append(last)
    telling = Counter(last for lasts in endings.values() if len(lasts) > 1 for last in lasts)
    return {last for last, count in Counter(parts[-1] for parts in split).items() if telling[last] > MOST * count}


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
    openers = {word for word, count in Counter(word for word, _ in starts).items() if count >= _FEWEST_FOLLOWERS}
    return openers - {"new", "used"} if "used" in openers else openers
