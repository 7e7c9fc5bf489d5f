"""Clean a column's values, by its role, so that two spellings of one value become equal."""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial
from string import digits
from typing import assert_never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Bytes
from dedup_core.base.hashing import buffers_of, is_ascii
from dedup_core.base.roles import NAMES, Measure, Role
from dedup_core.base.text import fold as alphabets
from dedup_core.base.text import lexicon
from dedup_core.base.text.fold import fold
from dedup_core.base.text.letters import first_letters
from dedup_core.base.text.rewrite import each_distinct, matching, substitute, without
from dedup_core.base.text.units import join_units, standard_units
from dedup_core.base.text.words import replace_words
from dedup_core.inputs.measures import decimal_marks, first_amount
from dedup_core.records.clean.contacts import emails, phones, websites
from dedup_core.records.clean.dates import full_year, month_number, standard_date
from dedup_core.records.clean.names import (
    NamePart,
    generation,
    part_of_names,
    whole_names,
    without_emails,
    without_honorifics,
    without_suffix,
)
from dedup_core.records.clean.organisations import organisation_names

_LONGEST_VALUE = 2000  # Characters beyond these cost time and add no evidence.
_PLAIN_NUMBER = r"^-?([1-9]\d*(\.\d+)?|0\.0{0,3}[1-9]\d*)$"  # As `_number` would write it.
_DURATION = re.compile(r"(\d{1,4}) ?(?::|m|min) ?(\d\d?) ?(?:s|sec)?")
_DEGREES = r"(-?(?:1[0-7]\d|\d\d?)\.\d+°?(?: ?[NSEWnsew])?)"
COORDINATES = rf"[(\[]?{_DEGREES}[ ,;]+{_DEGREES}[)\]]?"
_HTML_TAG = r"(?i)</?(a|b|i|p|br|em|strong|span|div|ul|li|su[bp])( [^<>]*)?/?>"
_INDEXERS_NOTE = r"(?i)(\S)[. ]*\[(\w+ (appears )?in\b.*\d{4}|review\]|\d+ refs\]).*"
"""What a bibliographic database adds to a title, as in "[Erratum appears in ...]". The paper itself is no erratum."""
_GREEK_SYMBOL = re.compile("(^|[ -~])([αβγδκ])($|[ -~])")
"""As in "TNF-α", which others write "TNF-alpha"."""
_REGISTERS = "imo|isbn|ean|upc|gtin|pmid|vat"
"""Any other letters may be a series, which is a part of the number."""
_RESOLVER = r"(?i)^\s*((https?://)?(dx\.|www\.)?(doi|orcid|ror)\.org/|doi:?\s*)"
_SHORT_RANGE = re.compile(r"(\d\)?: ?|\bpp?\. ?|^|[ (])(\d{2,})[-–/](\d\d?)\b")
"""Pages and seasons leave out the digits that their end shares with their start, as in "2014-15"."""


def clean_values(
    text: pa.Array | pa.ChunkedArray,
    role: Role,
    *,
    name_part: NamePart | None = None,
    day_first: bool = False,
    decimal_comma: bool = False,
    family_first: int = 0,
) -> pa.Array:
    """Cleaned values, with "" for missing.

    >>> clean_values(pa.array(["+44 20 7946 0018", "020 7946 0018", "n/a"]), Role.PHONE).to_pylist()
    ['079460018', '079460018', '']
    """
    text = _without_error_values(first_letters(text, _LONGEST_VALUE))
    if role.handling.measure is Measure.WORDS or role in NAMES:
        text = substitute(text, _HTML_TAG, " ", needs="<")
    if name_part:
        return part_of_names(without_emails(text), name_part, family_first=family_first)
    match cleaning := role.handling.cleaning:
        case "date_part":
            return each_distinct(fold(text), partial(_date_part, role=role))
        case "number":
            return _numbers(fold(_coordinate(text, role), alphabets.PUNCTUATED), role, decimal_comma)
        case "date":
            return _dates(text, day_first)
        case "phone":
            return phones(text)
        case "email":
            return emails(text)
        case "website":
            return websites(text)
        case "first_page":
            return pc.ascii_ltrim(substitute(fold(text), r"^\D*(\d*).*$", r"\1"), "0")
        case "variant":
            sizes = substitute(_prose(text), r"\b(?:extra|x) (small|large)$", r"x\1")
            return replace_words(sizes, lexicon.SIZES | lexicon.COLOURS)
        case "identifier":
            # Having been read as numbers, these lose their leading zeros or gain a fraction.
            compact = _folded(substitute(text, rf"^(\d+)\.0$|{_RESOLVER}", r"\1", needs="."), alphabets.COMPACT)
            return pc.ascii_ltrim(_in_one_scheme(compact) if role is Role.ID_NUMBER else compact, "0")
        case "prose":
            return _prose(text)
        case "organisation":
            return organisation_names(text)
        case "given_name":
            return without_suffix(without_honorifics(_names(text)))
        case "family_name":
            return without(without_suffix(_names(text)), ["female"])  # As in "Unknown Female". Male is a name.
        case "full_name":
            return whole_names(without_emails(text), family_first=family_first)
        case "generation":
            return generation(fold(text))
        case "address":
            return replace_words(substitute(_folded(text), r"\bp o box\b", "box", needs="x"), lexicon.ADDRESS_WORDS)
        case "sex":
            return replace_words(_folded(text), lexicon.SEXES)
        case "code":
            return _folded(_unpadded(text))
        case "words":
            return _folded(text)
    assert_never(cleaning)


def writes_decimal_commas(values: Iterable[str]) -> bool:
    """Whether a column's fractions follow a comma, going by those that can be read only one way."""
    marks = decimal_marks(values)
    return marks[","] > marks["."]


def _folded(text: pa.Array, alphabet: Bytes = alphabets.WORDS) -> pa.Array:
    return without(fold(text, alphabet), lexicon.BLANKS)


def _in_one_scheme(numbers: pa.Array) -> pa.Array:
    """Without the name of their register, and with every ISBN in its short form."""
    numbers = substitute(numbers, rf"^(?:{_REGISTERS})(\d{{7,13}})$", r"\1")
    isbns = matching(numbers, r"^978\d{10}$")
    return each_distinct(numbers, _short_isbn, only=isbns) if isbns.true_count else numbers


def _short_isbn(isbn: str) -> str:
    digits = isbn[3:12]
    return digits + "0123456789x"[sum(place * int(digit) for place, digit in enumerate(digits, 1)) % 11]


def _without_error_values(text: pa.Array) -> pa.Array:
    offsets, data = buffers_of(text)
    firsts = data[offsets[:-1][np.diff(offsets) > 0]]
    return without(text, lexicon.ERROR_VALUES) if ((firsts == ord("#")) | (firsts == ord("\\"))).any() else text


def _prose(text: pa.Array) -> pa.Array:
    text = substitute(text, _INDEXERS_NOTE, r"\1", needs="[")
    if not is_ascii(text) and (greek := matching(text, _GREEK_SYMBOL.pattern)).true_count:
        text = each_distinct(text, partial(_GREEK_SYMBOL.sub, _spelled_out), only=greek)
    text = substitute(text, r"(?i)\b([a-z]+-?\d+|pro)\+(\s|$)", r"\1 plus\2", needs="+")
    text = substitute(text, r"(?i)(^|[\s,(])(?:w/o\b|wo/)", r"\1without ", needs="/")
    text = substitute(text, r"(?i)([a-z],? |[a-z],|\()w/ ?([a-z]{3})", r"\1with \2", needs="/")
    if (ranges := matching(text, _SHORT_RANGE.pattern, needs=digits)).true_count:
        text = each_distinct(text, partial(_SHORT_RANGE.sub, _whole_range), only=ranges)
    return replace_words(standard_units(_folded(join_units(_unpadded(text)), alphabets.PROSE)), lexicon.NUMERALS)


def _whole_range(found: re.Match[str]) -> str:
    before, first, last = found.groups()
    last = first[: -len(last)] + last
    season = len(first) == len("2014") and first.startswith(("19", "20")) and int(last) == int(first) + 1
    return f"{before}{first}-{last}" if season or before.strip(" (") else found[0]


def _spelled_out(symbol: re.Match[str]) -> str:
    return symbol[1] + unicodedata.name(symbol[2]).split()[-1].lower() + symbol[3]


def _unpadded(text: pa.Array) -> pa.Array:
    """Track 07 is track 7, but 1.07 is not 1.7."""
    return substitute(text, r"(^|[^\d][ (#])0{1,2}([1-9]\d?)\b", r"\1\2", needs="0")


def _names(text: pa.Array) -> pa.Array:
    names = without(folded := fold(text), lexicon.BLANKS)
    return names if names is folded else pc.if_else(pc.is_in(text, pa.array(lexicon.NAMES_LIKE_BLANKS)), folded, names)


def _dates(text: pa.Array, day_first: bool) -> pa.Array:
    digits = fold(text, alphabets.DIGITS)
    offsets, data = buffers_of(text)
    lengths = np.diff(offsets)
    iso = (lengths == len("2000-01-31")) & (np.diff(buffers_of(digits)[0]) == len("20000131"))
    starts = offsets[:-1][iso]
    iso[iso] = (data[starts + 4] == ord("-")) & (data[starts + 7] == ord("-"))
    others = pa.array(~iso & (lengths > 0))
    if not others.true_count:
        return digits
    rewritten = each_distinct(
        fold(text.filter(others), alphabets.PUNCTUATED), partial(standard_date, day_first=day_first)
    )
    return pc.replace_with_mask(digits, others, rewritten)


def _date_part(value: str, role: Role) -> str:
    if role is Role.MONTH and (month := month_number(value)):
        return month
    digits: str = max(re.findall(r"[0-9]{1,4}", value), key=len, default="")
    return (full_year(digits) if role is Role.YEAR else digits).lstrip("0")


def _coordinate(text: pa.Array, role: Role) -> pa.Array:
    """Of cells that hold both coordinates, the one that the role asks for. Well-known text has the longitude first."""
    if role is Role.QUANTITY:
        return text
    own, other = (r"\1", r"\2") if role is Role.LATITUDE else (r"\2", r"\1")
    text = substitute(text, rf"(?i)^point ?{COORDINATES}$", other, needs="(")
    return substitute(text, rf"^{COORDINATES}$", own, needs=" ,;")


def _numbers(text: pa.Array, role: Role, decimal_comma: bool) -> pa.Array:
    if decimal_comma:
        return each_distinct(text, partial(_number, role=role, thousands="."))
    text = substitute(text, r"^(-?\d+)\.0*$|^(-?\d+\.\d*[1-9])0+$", r"\1\2")
    plain = pc.and_(pc.match_substring_regex(text, _PLAIN_NUMBER), pc.less_equal(pc.binary_length(text), 12))
    return each_distinct(text, partial(_number, role=role, thousands=","), only=pc.invert(plain))


def _number(value: str, role: Role, thousands: str) -> str:
    """The first number in a value, however its digits are grouped. Zero mostly stands for "not known"."""
    if role is Role.QUANTITY and (duration := _DURATION.fullmatch(value)):
        return str(60 * int(duration[1]) + int(duration[2]))
    number = first_amount(value, decimal_comma=thousands == ".", may_group=role is Role.QUANTITY)
    if role is not Role.QUANTITY and re.search(r"\d ?[sw]$", value):
        number = -abs(number)
    return f"{number:.12g}" if number and np.isfinite(number) else ""
