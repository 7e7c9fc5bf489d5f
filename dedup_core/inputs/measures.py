"""Read text as numbers, amounts and dates. Matching and the golden rules share this one reader of amounts."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats
from dedup_core.base.errors import InputError

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_FIRST_NUMBER = re.compile(r"-?(?:\d+(?:[., ']\d+)*|\.\d+)(?:e[-+]?\d{1,2}\b)?")
_IN_THE_RED = re.compile(r"\$? ?\([$ \d.,]+\)|[$ \d.,]*\d-|- ?\$[ \d.,]+")
_FRACTION_AFTER = {",": r"\d,\d\d?\D*$|\d\.\d{3}[.,]\d{3}", ".": r"\d\.\d\d?\D*$|\d,\d{3}[.,]\d{3}"}
_CODES = "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|RUB|TRY|KRW|HKD|SGD|AED|ILS"
_CURRENCY = rf"(?P<currency>[A-Z]{{0,2}}\p{{Sc}}|{_CODES}|\b(?:kr|Fr|Rs)\b\.?|zł|Kč)"
_DIGITS = (
    r"(\d*[.,]?\d+|\d{1,3}(,\d\d)*(,\d{3})+(\.\d+)?|\d{1,3}(\.\d{3})+(,\d+)?|\d{1,3}([ ']\d{3})+([.,]\d+)?)"
    r"(e[-+]?\d\d?)?"
)
_AMOUNT = rf"^([+-]?{_DIGITS}|\({_DIGITS}\)|{_DIGITS}-)$"


def first_amount(value: str, *, decimal_comma: bool, may_group: bool = True) -> float:
    """The first number in a value, however its digits are grouped and its sign is written, or NaN.

    `decimal_comma` settles 1,250 and 1.250. Without `may_group` both are fractions, as in a coordinate.

    >>> [first_amount(value, decimal_comma=False) for value in ("$1,250", "(20.00)", "1.250,5 kg", "0,125")]
    [1250.0, -20.0, 1250.5, 0.125]
    """
    if not (found := _FIRST_NUMBER.search(value)):
        return np.nan
    written = re.sub("[ ']", "", found[0])
    *groups, last = re.split("[.,]", written)
    marks = re.findall("[.,]", written)
    grouped = len(marks) > 1 and marks[-1] == marks[0]
    if may_group and marks == ["." if decimal_comma else ","]:
        grouped = bool(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", found[0]))
    number = float("".join(groups) + ("." if groups and not grouped else "") + last)
    return -abs(number) if _IN_THE_RED.fullmatch(value) else number


def amounts_in(text: pa.Array, *, decimal_comma: bool) -> Floats:
    """Each value that is one amount and nothing else but its currency, or NaN.

    >>> amounts_in(pa.array(["$1,250.00", "(€20)", "-USD 5", "$5k", "1.2.2020"]), decimal_comma=False).tolist()
    [1250.0, -20.0, -5.0, nan, nan]
    """
    amounts = numbers_in(text).copy()
    written = np.isnan(amounts) | (decimal_comma & np.asarray(pc.match_substring_regex(text, r"\.\d{3}\s*$")))
    distinct = text.filter(written).dictionary_encode()
    bare = pc.replace_substring_regex(distinct.dictionary, r"[\s\pZ]+", " ")
    bare = pc.replace_substring(pc.replace_substring(bare, "−", "-"), "’", "'")
    bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(bare, f" ?{_CURRENCY} ?", "", max_replacements=1))
    bare = pc.if_else(pc.match_substring_regex(bare, _AMOUNT), bare, "")
    read = np.array([first_amount(value, decimal_comma=decimal_comma) for value in bare.to_pylist()])
    amounts[written] = read[distinct.indices.to_numpy()]
    return amounts


def currencies_in(text: pa.Array) -> dict[str, int]:
    """Each sign or code of a currency among some amounts, and the first position that has it."""
    signs = pc.struct_field(pc.extract_regex(text, _CURRENCY), "currency")
    return {sign: pc.index(signs, sign).as_py() for sign in signs.drop_null().unique().to_pylist()}


def decimal_marks(values: Iterable[str] | pa.Array) -> Counter[str]:
    """How many values show that fractions follow a comma, and how many that they follow a point."""
    text = values if isinstance(values, pa.Array) else pa.array(values, pa.large_string())
    return Counter({mark: pc.match_substring_regex(text, sign).true_count for mark, sign in _FRACTION_AFTER.items()})


def numbers_in(text: pa.Array) -> Floats:
    """Each value as a number, or NaN.

    >>> numbers_in(pa.array([" 1.5", "2e3", "1,200"])).tolist()
    [1.5, 2000.0, nan]
    """
    trimmed = pc.utf8_trim_whitespace(text)
    return np.asarray(pc.if_else(pc.match_substring_regex(trimmed, _NUMBER), trimmed, "nan").cast(pa.float64()))


def moments_in(text: pa.Array, date_format: str | None) -> Floats:
    """Each value as seconds since 1970, or NaN. A time without a zone is taken as UTC.

    >>> moments_in(pa.array(["1970-01-02", "02/01/1970"]), None).tolist()
    [86400.0, nan]
    """
    import pandas as pd

    trimmed = pc.utf8_trim_whitespace(text)
    with_digits = pc.if_else(pc.match_substring_regex(trimmed, r"\d"), trimmed, None)  # pandas would read "now".
    try:
        moments = pd.to_datetime(with_digits.to_pandas(), format=date_format or "ISO8601", errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f'config: output.golden: date_format: {error}; write one such as "%d/%m/%Y"') from None
    since_1970 = moments.to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(since_1970 / np.timedelta64(1, "s"))
