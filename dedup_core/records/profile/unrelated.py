"""Tell the columns that have nothing to do with the subject, where no header says that the rows are a ledger's.

A column that differs between namesakes may be noise, or the very thing that tells them apart. But a register writes
what its namesakes share in one way. Namesakes that differ in case or punctuation were typed separately, and are mostly
of one subject, so a column that agrees between them only by chance is noise.
"""

from collections.abc import Set

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Role
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.column import MOST, Column
from dedup_core.records.profile.steadiness import CONTACTS, WHEREABOUTS, Namesakes, steadiness_of
from dedup_core.records.profile.subject import Subject

_FEWEST_RETYPED, _OFTEN_RETYPED = 30, 0.25
_BY_CHANCE = 0.1
_SUBJECTS_PER_OFFICE = 10
_LOCATING = (*CONTACTS, *WHEREABOUTS, Role.LATITUDE, Role.LONGITUDE)
_VAGUE_HEADERS = (None, Role.DATE, Role.QUANTITY, Role.TEXT, Role.CATEGORY)
_DECISIVE = (Role.SEX, Role.VARIANT, Role.PAGES)


def unrelated_columns(
    roles: dict[Column, Role], subject: Subject, settled: Set[Column], namesakes: Namesakes
) -> list[Column]:
    """Those of a lone source's columns that are noise, other than the `settled` ones."""
    columns = [column for column in roles if column not in (*settled, *subject.columns)]
    # A chain's branches are typed separately too, so what tells where the subject is stays.
    doubtful = [
        column
        for column in columns
        if (_is_an_offices(column, subject) if _locates(column, roles[column]) else _is_vague(column, roles[column]))
    ]
    if not doubtful:
        return []
    retyped = np.any([_retyped(column, *namesakes()) for column in (*subject.columns, *columns)], axis=0)
    if retyped.sum() < max(_FEWEST_RETYPED, _OFTEN_RETYPED * len(retyped)):
        return []
    steadiness = steadiness_of(doubtful, [], roles, *(rows.filter(retyped) for rows in namesakes()), by_name=True)
    return [column for column in doubtful if steadiness.get(column, 1) < _BY_CHANCE]


def _locates(column: Column, role: Role) -> bool:
    """Words with a number may be an address in a language of which no street is known."""
    return role in _LOCATING or (role is Role.TITLE and column.digit_share > MOST)


def _is_an_offices(column: Column, subject: Subject) -> bool:
    """Whether many subjects share it, under a header that says that it is someone else's."""
    own = {"", *(name.header.qualifier for name in subject.columns)}
    subjects = subject.party.distinct if subject.party else 0
    return column.header.qualifier not in own and column.distinct * _SUBJECTS_PER_OFFICE <= subjects


def _is_vague(column: Column, role: Role) -> bool:
    return column.hint in _VAGUE_HEADERS and role not in _DECISIVE


def _retyped(column: Column, first: pa.Table, second: pa.Table) -> Flags:
    """Which pairs have the same words in a column, written differently."""
    ours, theirs = (hash_text(clean_values(rows[column.name], Role.CATEGORY)) for rows in (first, second))
    retyped: Flags = hash_text(first[column.name]) != hash_text(second[column.name])
    retyped &= (ours == theirs) & (ours != MISSING)
    return retyped
