"""Dates in any common spelling become YYYYMMDD."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

_MONTHS = (
    "jan ene gen янв ينا|feb fev фев فبر|mar mrz мар مار|apr abr avr апр ابر|may mai mag мая маи ماي|"
    "jun juin giu июн يون|jul juil lug июл يول|aug ago aou авг اغس|sep set сен سبت|oct okt ott out окт اكت|"
    "nov ноя نوف|dec dez dic дек ديس"
)
_MONTH_OF = {name: str(month) for month, names in enumerate(_MONTHS.split("|"), 1) for name in names.split()}
TIME_OF_DAY = re.compile(r"[t ]\d\d?:\d\d[\d:.]*( ?[-+]\d\d:?\d*)?")
_PIECE = re.compile(r"[0-9]+|[^\W\d]+")
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d\d|\d{4})\b")
_UNSPACED_YEAR_LAST = re.compile(r"([0-3]\d)([0-3]\d)((?:19|20)\d\d)")
_SERIAL = re.compile(r"([1-7]\d{4}|[3-9]\d{3})(\.\d+)?")  # Lower numbers are years.
_SERIAL_ZERO = date(1899, 12, 30)
_CENTURY_PIVOT = 30


def month_number(word: str) -> str | None:
    """The month that a folded word names, if it names one."""
    return _MONTH_OF.get(word[:4]) or _MONTH_OF.get(word[:3])


def full_year(year: str) -> str:
    """A year with its century."""
    return year if len(year) != 2 else ("20" if int(year) < _CENTURY_PIVOT else "19") + year


@lru_cache(maxsize=1 << 16)  # Every part of a table holds much the same dates.
def standard_date(value: str, *, day_first: bool) -> str:
    """Rewrite a folded date. One that cannot be read keeps its digits, which still show a typing slip.

    A strict parser would not do: 31 February is good evidence.

    >>> spellings = "9/3/1984", "march 9th, 84", "1984-3-9 00:00", "09031984", "30750"
    >>> {standard_date(spelling, day_first=True) for spelling in spellings}
    {'19840309'}
    """
    if serial := _SERIAL.fullmatch(value):  # A spreadsheet's count of days.
        return f"{_SERIAL_ZERO + timedelta(int(serial[1])):%Y%m%d}"
    unspaced = _UNSPACED_YEAR_LAST.fullmatch(value)
    pieces = unspaced.groups() if unspaced else _PIECE.findall(TIME_OF_DAY.sub("", value))
    numbers = [piece for piece in pieces if piece.isdecimal()]
    # From the end, because a weekday comes first, and "mardi" is not March.
    named = next(filter(None, map(month_number, reversed(pieces))), None) if len(numbers) == 2 else None
    if named:
        (year, day), month = (numbers if len(numbers[0]) > 2 else numbers[::-1]), named
    elif len(numbers) != 3:
        return "".join(numbers)
    elif len(numbers[0]) > 2:
        year, month, day = numbers
    else:
        first, second, year = numbers
        day_leads = (day_first or _only_a_day(first)) and not _only_a_day(second)
        day, month = (first, second) if day_leads else (second, first)
    return full_year(year) + month.zfill(2) + day.zfill(2)


def writes_day_first(values: Iterable[str]) -> bool:
    """Whether a column's dates lead with the day, going by those that can be read only one way."""
    found = [match for value in values if (match := _YEAR_LAST.match(value) or _UNSPACED_YEAR_LAST.fullmatch(value))]
    return sum(_only_a_day(match[1]) - _only_a_day(match[2]) for match in found) >= 0


def _only_a_day(number: str) -> bool:
    return len(number) == 2 and number > "12"
