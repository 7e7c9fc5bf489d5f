"""One source may have in a cell what another has in several: a title, a citation, an address with its town.

The parts are joined, in the words and the order of the whole, so that like is compared with like.
"""

from itertools import pairwise, permutations

import pyarrow as pa

from dedup_core.base.arrays import Ints
from dedup_core.base.roles import Role
from dedup_core.base.text.units import UNIT_WORDS
from dedup_core.records.clean.wording import Wording, joined
from dedup_core.records.profile.candidate import Candidate, Group
from dedup_core.records.profile.column import MANY, MOST, NEARLY_ALL, Column
from dedup_core.records.profile.counterparts import FEWEST_PAIRS, Counterparts
from dedup_core.records.profile.quotations import Quotation, Texts
from dedup_core.records.profile.row_pairs import likely_pairs

_UNRELATED, _QUOTED, _PART = 0.08, 0.25, 0.45
"""The shares of a column's words that the whole may hold."""
_COVERED, _BETTER_APART = 0.6, 0.2
_ROUNDS = 2


def gather_parts(groups: list[Group], likely: Counterparts) -> None:
    """Join to a field's column those others of its source that the other source's column quotes."""
    for group in sorted(groups, key=lambda group: not group.is_name):
        if group.is_name and len(group.members) == 1:
            _name_by_a_part(group, groups, likely)
        if len(group.members) == 2 and (group.is_name or group.role in (Role.ADDRESS, Role.LIST)):
            for whole, first in permutations(group.members):
                _gather(whole, first, groups, likely)


def is_part(part: Candidate, whole: Candidate, likely: Counterparts) -> bool:
    """Whether a column of another source quotes this one."""
    if len(pairs := likely.between(part.source, whole.source)) < FEWEST_PAIRS:
        return False
    name = (own for source in likely.sources for own in source if own.is_name and own.source == part.source)
    found, _ = _quotations({part.column: part.column.text}, next(name, None), whole, pairs)
    return _is_part(found[part.column])


def _is_part(quotation: Quotation) -> bool:
    return quotation.share > _PART or quotation.covered > _COVERED


def _name_by_a_part(name: Group, groups: list[Group], likely: Counterparts) -> None:
    """A source may describe its things in several columns, and name them in none."""
    [whole] = name.members
    lone = [group for group in groups if len(group.members) == 1 and group.members[0].source != whole.source]
    for group in sorted(lone, key=lambda group: -group.members[0].column.mean_letters):
        if not (part := group.members[0]).chosen and is_part(part, whole, likely):
            part.is_name, part.role = True, whole.role
            name.members.append(group.members.pop())
            return


def _gather(whole: Candidate, first: Candidate, groups: list[Group], counterparts: Counterparts) -> None:
    pairs = counterparts.between(first.source, whole.source)
    others = {
        part: group
        for group in groups
        for part in group.members
        if part.source == first.source and part is not first and not part.name_part
    }
    free = {part: group for part, group in others.items() if _is_free(group, counterparts)}
    if len(pairs) < FEWEST_PAIRS or not free:
        return
    own = list(first.parts or [first.column])
    units = _units_of([part.column for source in counterparts.sources for part in source if part in free])
    columns = [*own, *(part.column for part in free if part.column not in units.values())]
    written = {column: _with_unit(column, units.get(column)) for column in columns}
    agreeing = [group.members for part, group in others.items() if part not in free and len(group.members) == 2]
    beside = {
        source: [own.column.text for members in agreeing for own in members if own.source == source]
        for source in (first.source, whole.source)
    }
    found, apart = _quotations(written, first, whole, pairs)
    for _ in range(_ROUNDS):
        related = [column for column in columns if column in own or _may_be_part(found[column])]
        if related == own:
            return
        # Without the unrelated columns, and in the same words, more of the pairs are true.
        worded = [found[column].wording.apply(written[column]) for column in related]
        pairs = likely_pairs([*worded, *beside[first.source]], [whole.written, *beside[whole.source]], role=whole.role)
        if len(pairs) < FEWEST_PAIRS:
            break
        found, apart = _quotations(written, first, whole, pairs)
    parts = []
    for part in free:
        quotation = found.get(part.column, Quotation())
        part.quoted |= quotation.share > MANY
        if _is_part(quotation) and part.column.found_in([first.column]) < MOST:
            parts.append(part.column)
    if parts:
        first.parts = {}
        for column in sorted([*own, *parts], key=lambda column: found[column].position):
            first.parts |= {column: found[column].wording} | ({units[column]: Wording()} if column in units else {})
        first.numbers_apart = apart
        for part, group in free.items():
            if part.column in first.parts:
                group.members.remove(part)


def _quotations(
    written: dict[Column, pa.Array], first: Candidate | None, whole: Candidate, pairs: Ints
) -> tuple[dict[Column, Quotation], bool]:
    """How the whole quotes each column, and whether that takes setting its numbers apart."""
    values = {column: text.take(pairs[:, 0]).fill_null("").to_pylist() for column, text in written.items()}
    known = first.written.take(pairs[:, 0]) if first else pa.array([""])
    readings = [Texts(whole.written.take(pairs[:, 1]), known, whole.role, apart=apart) for apart in (False, True)]
    together, split = ({column: texts.quotation(own) for column, own in values.items()} for texts in readings)
    apart = any(
        split[column].share > max(_PART, together[column].share + _BETTER_APART) for column in written if column.numbers
    )
    texts, found = readings[apart], split if apart else together
    taken: list[set[str]] = [set() for _ in pairs]
    for column in sorted(found, key=lambda column: -found[column].share):
        if column.distinct < MANY * column.count:
            translated = texts.translation(values[column], found[column].wording, taken)
            found[column] = max(found[column], translated, key=lambda quotation: quotation.share)
        if found[column].share > _QUOTED:
            for words, own in zip(taken, texts.words_of(values[column], found[column].wording), strict=True):
                words.update(own)
    return found, apart


def _may_be_part(quotation: Quotation) -> bool:
    """Where few things are in both sources, most pairs are siblings, and differ in just such a part."""
    return quotation.share > _UNRELATED or quotation.covered > _COVERED


def _units_of(columns: list[Column]) -> dict[Column, Column]:
    """For each column of amounts, the next one if that holds their units."""
    return {
        amounts: units
        for amounts, units in pairwise(columns)
        if len(amounts.numbers) > MOST * len(amounts.values) and units.share(UNIT_WORDS) > NEARLY_ALL
    }


def _with_unit(amounts: Column, units: Column | None) -> pa.Array:
    return joined([amounts.text, units.text]) if units else amounts.text


def _is_free(group: Group, counterparts: Counterparts) -> bool:
    """Whether no other source has its column, or only one that looked like it."""
    if len(group.members) != 2:
        return len(group.members) == 1
    first, second = group.members
    if group.is_name or first.name == second.name or any(own.chosen or own.parts for own in group.members):
        return False
    if first.role is second.role is Role.QUANTITY:
        return counterparts.differ_in_size(first, second)
    agreement = counterparts.agreement(first, second)
    return agreement is not None and agreement < _UNRELATED
