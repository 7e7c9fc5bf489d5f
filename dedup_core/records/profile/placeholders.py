"""Find the values that stand for "not known", such as a birth date of 1900-01-01."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.roles import Role
from dedup_core.base.text import lexicon

_REPEATED_DIGIT = r"0+|(\d)\1{4,}|0?123456789?0?|234567890"
_MADE_UP = {
    Role.DATE: r"(0000|0001|9999)\d{4}|(1753|1800|1900)0101|1899123[01]|19000100|0+",
    Role.YEAR: r"9999",
    Role.PHONE: _REPEATED_DIGIT,
    Role.ID_NUMBER: _REPEATED_DIGIT,
    Role.POSTCODE: r"9{5,}|x+|zz99\w*",
    Role.EMAIL: r"(no-?(ne|reply|email|mail)?|na|test|unknown|x+)@.*",
}
_SELECTIVE = (Role.DATE, Role.PHONE, Role.EMAIL, Role.ID_NUMBER)


def find_placeholders(cleaned: pa.Array, role: Role, beside: Sequence[pa.ChunkedArray]) -> tuple[str, ...]:
    """Those values of a sample that look made up, or are far too common for their role.

    `beside` are the sample's columns. A common value is real if its rows also agree on most of those.
    """
    counted = cleaned.filter(pc.not_equal(cleaned, "")).value_counts()
    values, counts = counted.field("values").to_pylist(), counted.field("counts").to_numpy()
    found = set(filter(re.compile(_MADE_UP[role]).fullmatch, values)) if role in _MADE_UP else set()
    # Cleaning spares a name such as Nan, which is also what title case makes of a missing number.
    found |= {values[at] for at in np.flatnonzero(counts >= max(10, len(cleaned) / 50))} & set(lexicon.BLANKS)
    if role in _SELECTIVE and len(counts) >= 20:
        usual = np.quantile(counts, 0.9)
        common = (values[position] for position in np.flatnonzero(counts >= max(15, 15 * usual)))
        found |= {value for value in common if not _of_one_entity(pc.equal(cleaned, value), beside)}
    return tuple(sorted(found))


def _of_one_entity(rows: pa.Array, columns: Sequence[pa.ChunkedArray]) -> bool:
    shared = 0
    for text in columns:
        value, count = Counter(text.filter(rows).to_pylist()).most_common(1)[0]
        shared += bool(value) and 2 * count > rows.true_count
    return 3 * shared > 2 * len(columns)
