"""One seller gives a size or a colour its own column, and another writes it in the title."""

from collections import Counter

import pyarrow as pa

from dedup_core.base.roles import Role
from dedup_core.records.profile.column import ALL_BUT_SLIPS, NEARLY_ALL
from dedup_core.records.profile.schema import Field

_FEWEST_ROWS, _MOST_VALUES = 3, 100


def read_from_names(fields: list[Field], name: str | None, samples: dict[str, pa.Table]) -> list[Field]:
    """The fields, with each variant that is often blank told which of its values a name may give instead."""

    def values(field: Field) -> list[str]:
        return [value for source, sample in samples.items() for value in field.clean(source, sample).to_pylist()]

    gappy = [field for field in fields if field.role is Role.VARIANT and field.completeness < ALL_BUT_SLIPS]
    if not (gappy and name):
        return fields
    [names] = [values(field) for field in fields if field.name == name]
    return [
        field.model_copy(update={"in_name": _stated(values(field), names)}) if field in gappy else field
        for field in fields
    ]


def _stated(values: list[str], names: list[str]) -> tuple[str, ...]:
    """The values that a row mostly has if its name does. The 8 GB of a laptop's memory is not that of its disk."""
    rows = [(value, f" {name} ") for value, name in zip(values, names, strict=True) if value]
    stated = []
    for candidate, _ in Counter(value for value, _ in rows).most_common(_MOST_VALUES):
        agree = [value == candidate for value, name in rows if f" {candidate} " in name]
        if len(candidate) > 1 and sum(agree) >= max(_FEWEST_ROWS, NEARLY_ALL * len(agree)):  # "H&M" has no size.
            stated.append(candidate)
    return tuple(sorted(stated))
