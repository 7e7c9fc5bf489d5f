"""Read text as numbers and dates, for the golden rules that rank or add values."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats
from dedup_core.base.errors import InputError

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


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
