"""Numbers with units, written one way: "1.5 Litres" and "1500ml" become the same word."""

import re
from collections.abc import Iterable
from math import inf, isclose
from string import digits

import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.text.letters import holds_any
from dedup_core.base.text.rewrite import substitute
from dedup_core.base.text.words import Words, replace_words

# Each unit that is kept, with the spellings of its multiples.
_MULTIPLES: dict[str, dict[float, str]] = {
    "g": {1: "g gr gm gram grams gramm г", 1000: "kg kgs kilo kilos kilogram kilograms кг"},
    "mg": {1: "mg", 0.001: "mcg"},
    "ml": {
        1: "ml millilitre millilitres milliliter milliliters мл",
        10: "cl",
        1000: "l lt ltr litre litres liter liters л",
    },
    "oz": {1: "oz ounce ounces floz", 16: "lb lbs pound pounds"},
    "qt": {1: "qt quart quarts", 4: "gal gallon gallons"},
    "mm": {1: "mm", 10: "cm", 1000: "metre metres meter meters"},
    "in": {1: "inch inches zoll pouces pulgadas pollici", 12: "ft feet foot"},
    "gb": {1: "gb gigabyte gigabytes go гб", 1000: "tb terabyte terabytes тб"},
    "mb": {1: "mb"},
    "mhz": {1: "mhz", 1000: "ghz"},
    "hz": {1: "hz"},
    "mp": {1: "mp megapixel megapixels"},
    "w": {1: "w watt watts"},
    "v": {1: "v volt volts"},
    "mah": {1: "mah"},
    "rpm": {1: "rpm"},
    "deg": {1: "deg degree degrees"},
    "bit": {1: "bit"},
    "pk": {1: "pk pack packs ct count pcs pc piece pieces"},
}
_FACTORS = {
    spelling: (unit, factor)
    for unit, multiples in _MULTIPLES.items()
    for factor, spellings in multiples.items()
    for spelling in spellings.split()
} | {"in": ("in", 1), "to": ("gb", 1000)}
"""The last are units only where they touch their number, as in the French "2To"."""
UNITS = tuple(_MULTIPLES)
_RATIOS = {("g", "oz"): 28.35, ("ml", "oz"): 29.57, ("mm", "in"): 25.4, ("mb", "gb"): 1024}
"""How many of the first unit make one of the second."""
_ROUNDING = 0.02
_POINT = "d"
"""Folding would drop a decimal point, and take 1.5 for 15."""
NUMBER = rf"\d+(?:{_POINT}\d+)?"
UNIT_WORDS = "|".join(
    sorted((spelling for spelling in _FACTORS if spelling not in ("in", "to")), key=len, reverse=True)
)
_MEASURE = re.compile(rf"^({NUMBER})({'|'.join(_FACTORS)})$")


def join_units(text: pa.Array) -> pa.Array:
    """Before folding: put each number and its unit into one word."""
    if not (numbered := pa.array(holds_any(text, digits))).true_count:
        return text
    some = substitute(text.filter(numbered), r"""(\d) ?(?:"|''|”)(\s|$|[,)])""", r"\1inch\2")
    some = substitute(some, r"(?i)(^|\s)(\d+)[x×](\d+)[x×](\d)", r"\1\2 x \3 x \4")
    some = substitute(some, r"(?i)(^|\s)(\d+)[x×](\d+ ?(?:[cm]m|in|inch))\b", r"\1\2 x \3")
    some = substitute(some, r"(?i)/(\d+ ?[gt]b)\b", r" \1", needs="/")  # As in "i5/8GB/256GB".
    some = substitute(some, r"(\d)°(\s|$|[,)])", r"\1deg\2", needs="°")
    # "3320M" is a model, and a title that starts with "3M" names a brand.
    some = substitute(some, r"(\s)(\d\d?(?:[.,]\d\d?)?) ?[mM](\s|$|[,)])", r"\1\2metre\3")
    some = substitute(some, r"^(\d\d?(?:[.,]\d\d?)?) ?m\s", r"\1metre ")
    some = substitute(some, r"(?i)(^|\s)(\d\d?) ?[x×] ?(\d[\d.,]* ?(?:[mc]?l|k?g|oz))\b", r"\1\2pk \3")
    some = substitute(some, r"(?i)\b(?:pack|box|set|case) of (\d+)\b|\b(\d+)/(?:pk|pack|cs|case|bx|box)\b", r"\1\2pk")
    some = substitute(some, rf"(?i)\b(\d+)[.,](\d\d?)[ -]?(?:fl\.? )?({UNIT_WORDS})(\W|$)", rf"\1{_POINT}\2\3 ")
    # The point counts before any other unit too, as in "8.2K".
    some = substitute(some, r"(?i)(^|\s)(\d+)\.(\d\d?[a-z]{1,2})\b", rf"\1\2{_POINT}\3")
    some = substitute(some, rf"(?i)\b(\d+)[ -](?:fl\.? )?({UNIT_WORDS})(\W|$)", r"\1\2 ")
    # And without one, or size 9.5 would half agree with 10.5. Version 3.10 keeps its zero.
    some = substitute(some, r"(^|[\s(])([+-]?\d\d?)\.0+(\s|$|[,)])", r"\1\2\3")
    some = substitute(some, r"(^|[\s(])([+-]?\d\d?)\.(\d\d?)(\s|$|[,)])", rf"\1\2{_POINT}\3\4")
    return pc.replace_with_mask(text, numbered, some)


def standard_units(folded: pa.Array) -> pa.Array:
    """After folding: convert each such word to its standard unit.

    >>> from dedup_core.base.text.fold import fold
    >>> standard_units(fold(join_units(pa.array(["Oil 1.5 Litres", "oil 1500ML", "2 in 1"])))).to_pylist()
    ['oil 1500ml', 'oil 1500ml', '2 in 1']
    """
    words = Words.of(folded).with_digits()[1].unique()
    measures = words.filter(pc.match_substring_regex(words, _MEASURE.pattern)).to_pylist()
    return replace_words(folded, {word: _converted(word) for word in measures}) if measures else folded


def spellings_like(words: Iterable[str], *, converted: bool = False) -> list[str]:
    """One spelling of each multiple of the units that these words have, or of those that they are `converted` from.

    >>> spellings_like(["750ml", "red"]), spellings_like(["4gb"], converted=True)
    (['ml', 'cl', 'l'], ['mb'])
    """
    units = {found[2] for found in map(_MEASURE.match, words) if found}
    if converted:
        units = {unit for pair in _RATIOS for unit, other in (pair, pair[::-1]) if other in units}
    return [spellings.split()[0] for unit in UNITS if unit in units for spellings in _MULTIPLES[unit].values()]


def rounds_to(first: str, second: str) -> bool:
    """Whether two words are about one measure, in standard units that differ.

    >>> rounds_to("1800g", "64oz"), rounds_to("1800g", "1810g")
    (True, False)
    """
    ours, theirs = _MEASURE.match(first), _MEASURE.match(second)
    if not (ours and theirs) or ours[2] == theirs[2]:
        return False
    ratio = _RATIOS.get((ours[2], theirs[2])) or 1 / _RATIOS.get((theirs[2], ours[2]), inf)
    amount, other = (float(found[1].replace(_POINT, ".")) for found in (ours, theirs))
    return bool(ratio) and isclose(amount, ratio * other, rel_tol=_ROUNDING)


def _converted(word: str) -> str:
    [(number, spelling)] = _MEASURE.findall(word)
    unit, factor = _FACTORS[spelling]
    return f"{float(number.replace(_POINT, '.')) * factor:.3f}".rstrip("0").rstrip(".").replace(".", _POINT) + unit
