"""From groups of columns to the fields of a schema."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.roles import NAMES, Kind, Role
from dedup_core.records.profile.candidate import Candidate, Group
from dedup_core.records.profile.column import MANY, MOST, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.placeholders import find_placeholders
from dedup_core.records.profile.schema import Field, Schema, Unused
from dedup_core.records.profile.shapes import full_name_share
from dedup_core.records.profile.shop_text import shop_text

MOST_FIELDS = 32
"""More cost time for every pair, and add noise. A column whose role the user set is used all the same."""
_SWAPPED_ROLES = [(Role.GIVEN_NAME, Role.FAMILY_NAME), (Role.DAY, Role.MONTH)] + [
    (role, role) for role in (Role.ADDRESS, Role.PHONE, Role.EMAIL, Role.FAMILY_NAME, Role.GIVEN_NAME)
]
_ISSUED_ANEW = re.compile(r"\b(sku|licen[cs]e|(item|article|artikel|material) ?(no|nr|num|number|nummer|code))\b")
"""Each shop has its own, and a business holds several."""
_MOST_NAMED = 8
_SOME_FOREIGN, _SOME_CODES = 0.05, 0.02
_LATIN, _NOT_LATIN = r"[\x00-\x7f]*[a-z][\x00-\x7f]*", r"[^a-z]*[^\x00-\x7f][^a-z]*"
_FEWEST_FOR_CONSTANT = 20
_BACKGROUND = (Role.CATEGORY, Role.PLACE, Role.SEX, Role.CODE)
_FOUND_ELSEWHERE = (Role.TITLE, Role.ORGANISATION, Role.TEXT, Role.LIST)
_WEAK = (*_BACKGROUND, Role.QUANTITY, Role.DATE)


def fields_of(
    groups: list[Group], samples: dict[str, pa.Table], kind: Kind | None, *, link: bool
) -> tuple[list[Field], str | None, list[Unused]]:
    """The fields in the order of their columns, the one that names the things, and the columns that make none."""
    fields: dict[int, Field] = {}
    unused = []
    for position in sorted(range(len(groups)), key=lambda position: _weakness(groups, position)):
        members = groups[position].members
        if len(fields) >= MOST_FIELDS and not any(member.fixed for member in members):
            reason: str | None = f"beyond the {MOST_FIELDS} most telling columns"
        else:
            taken = {field.name for field in fields.values()}
            field, reason = _field(groups[position], samples, kind, taken=taken, link=link)
        if reason is None:
            fields[position] = field
        else:
            whole = [member for member in members if not member.name_part]
            unused += [Unused(source=member.source, column=member.column.name, reason=reason) for member in whole]
    name = next((field.name for position, field in fields.items() if groups[position].is_name), None)
    return [fields[position] for position in sorted(fields)], name, unused


def _weakness(groups: list[Group], position: int) -> int:
    """Each further column of one role tells less, and those of some roles tell little to begin with."""
    if groups[position].is_name:
        return -1
    role = groups[position].role
    return sum(group.role is role for group in groups[:position]) * (3 if role in _WEAK else 1)


def _field(
    group: Group, samples: dict[str, pa.Table], kind: Kind | None, *, taken: set[str], link: bool
) -> tuple[Field, str | None]:
    """The field that a group of columns makes, and the reason not to use it, if there is one."""
    first = group.members[0]
    name = first.name if first.name not in taken else f"{first.name} ({first.source})"
    origins = {member.source: member.origin for member in group.members}
    two_scripts = group.is_name and all(
        any(member.column.share(script) > _SOME_FOREIGN for member in group.members) for script in (_LATIN, _NOT_LATIN)
    )
    by_sound = group.is_name and (two_scripts or group.role is Role.FULL_NAME or full_name_share(first.column) > MANY)
    code_shares = (member.column.share(r"[a-z.]{2,3}") for member in group.members)
    system_key = not (link or first.fixed) and _is_system_key(first.column, group.role)
    names_products = group.is_name and kind is Kind.PRODUCTS
    field = Field(
        name=name,
        role=group.role,
        origins=origins,
        numbers_apart=any(member.numbers_apart for member in group.members),
        names_products=names_products,
        shop_text=shop_text([member.column for member in group.members]) if names_products else (),
        romanised=True,
        by_sound=by_sound,
        two_scripts=two_scripts,
        place_codes=group.role is Role.PLACE and max(code_shares) > _SOME_CODES,
        system_key=system_key,
    )
    values = pa.concat_arrays([field.clean(source, sample) for source, sample in samples.items()])
    beside = pa.concat_tables(samples.values(), promote_options="default").columns
    placeholders = find_placeholders(values, field.role, beside)
    real = values.filter(pc.invert(pc.is_in(values, pa.array(["", *placeholders], pa.large_string()))))
    field = field.model_copy(update={"placeholders": placeholders, "completeness": len(real) / max(1, len(values))})
    if not len(real):
        return field, f"only placeholders ({', '.join(placeholders[:3])})" if placeholders else "empty"
    # A few rows that are all one entity agree on everything, and that is evidence.
    if (
        len(real.unique()) == 1
        and not group.is_name
        and len(real) >= (2 if field.role in _BACKGROUND else _FEWEST_FOR_CONSTANT)
    ):
        return field, "constant"
    if link and field.role is Role.YEAR and all(own.column.distinct == 1 < own.column.count for own in group.members):
        return field, "constant"  # Each source is one year's edition.
    if link and group.coded_differently:
        return field, "written differently in each source"
    if link and len(field.origins) < 2 and field.role not in _FOUND_ELSEWHERE and not first.quoted:
        return field, "in one source only"
    return field, None


def _is_system_key(column: Column, role: Role) -> bool:
    """Whether it is a system's key, a number that is issued anew, or the address of a page within a site."""
    if role is Role.WEBSITE:
        return column.share(r".*\w\.\w+/.*\d.*") > MOST
    if role is Role.ID_NUMBER and column.hint is None:
        return column.distinct < MOST * column.count  # One that hardly recurs may be a maker's part number.
    return role is Role.ID_NUMBER and (column.hint is Hint.KEY or bool(_ISSUED_ANEW.search(column.header.words)))


def names_without_parts(candidates: list[Candidate], fields: list[Field]) -> list[Unused]:
    """The full names of which no part became a field."""
    used = {(source, origin.column) for field in fields for source, origin in field.origins.items()}
    split = {(candidate.source, candidate.column.name) for candidate in candidates if candidate.name_part}
    return [Unused(source=source, column=name, reason="adds nothing") for source, name in sorted(split - used)]


def pair_swaps(fields: list[Field]) -> tuple[Field, ...]:
    partners: dict[str, str] = {}
    fullest = sorted(fields, key=lambda field: -round(field.completeness, 1))
    for roles in _SWAPPED_ROLES:
        pair: list[str] = []
        for role in roles:
            pair += [field.name for field in fullest if field.role is role and field.name not in (*partners, *pair)][:1]
        if len(pair) == 2:
            partners |= {pair[0]: pair[1], pair[1]: pair[0]}
    return tuple(field.model_copy(update={"swaps_with": partners.get(field.name)}) for field in fields)


def describe_matching(schema: Schema) -> str:
    """What was matched, as a phrase: "organisations, by legal name, address and zip code"."""
    columns = list(
        dict.fromkeys(name.strip() for field in schema.fields for name in next(iter(field.origins.values())).columns)
    )
    if len(columns) > _MOST_NAMED:
        columns[_MOST_NAMED - 1 :] = [f"{len(columns) - _MOST_NAMED + 1} more columns"]
    listed = " and ".join(filter(None, (", ".join(columns[:-1]), *columns[-1:])))
    nameless = schema.name is None and not any(field.role in NAMES for field in schema.fields)
    return f"{'records' if nameless or not schema.kind else schema.kind}, by {listed or 'no column'}"
