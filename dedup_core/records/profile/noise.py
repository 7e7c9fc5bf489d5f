"""Tell a lone source's columns that are noise, though no header says that the rows are a ledger's.

A register writes what its namesakes share in one way. So only those that differ in case or punctuation are judged:
they were typed separately, and are mostly of one subject. Noise agrees between them as often as between strangers.
"""

from collections.abc import Set

import numpy as np

from dedup_core.base.roles import Role
from dedup_core.records.profile.agreement import Agreement
from dedup_core.records.profile.column import MOST, SOME, Column
from dedup_core.records.profile.namesakes import Namesakes
from dedup_core.records.profile.steadiness import CONTACTS, WHEREABOUTS
from dedup_core.records.profile.subject import Subject, names_identify

_FEWEST_RETYPED, _OFTEN_RETYPED = 30, 0.25
_CONFIRMING = (*CONTACTS, Role.LATITUDE, Role.LIST, Role.PAGES, Role.ID_NUMBER)
_SUBJECTS_PER_OFFICE = 10
_LOCATING = (*CONTACTS, *WHEREABOUTS, Role.LATITUDE, Role.LONGITUDE)
_VAGUE_HEADERS = (None, Role.DATE, Role.QUANTITY, Role.TEXT, Role.CATEGORY)
_DECISIVE = (Role.SEX, Role.VARIANT, Role.PAGES)


def unrelated_columns(
    roles: dict[Column, Role], subject: Subject, settled: Set[Column], namesakes: Namesakes
) -> list[Column]:
    """Those that are noise, other than the `settled`."""
    columns = [column for column in roles if column not in (*settled, *subject.columns)]
    # A chain's branches are typed separately too, so what tells where the subject is stays.
    doubtful = [
        column
        for column in columns
        if (_is_an_offices(column, subject) if _locates(column, roles[column]) else _is_vague(column, roles[column]))
    ]
    if not doubtful:
        return []
    pairs = namesakes.few_pairs
    retyped = np.any([namesakes.retyped(column, pairs) for column in (*subject.columns, *columns)], axis=0)
    if retyped.sum() < max(_FEWEST_RETYPED, _OFTEN_RETYPED * len(retyped)):
        return []
    agreements = {column: namesakes.agreement(column, pairs[:, retyped]) for column in columns}
    if any(map(_tells_apart, agreements.values())):
        return []
    confirmed = any(agreements[column].above_chance for column in columns if roles[column] in _CONFIRMING)
    if not (confirmed or names_identify(roles, subject)):
        return []
    return [column for column in doubtful if agreements[column].by_chance]


def _tells_apart(agreement: Agreement) -> bool:
    """Whether too few pairs agree, or only a few more than chance, as the true copies among many namesakes do."""
    return agreement.below_chance or (agreement.above_chance and agreement.share - agreement.chance < SOME)


def _locates(column: Column, role: Role) -> bool:
    """Words with a number may be an address in a language of which no street is known."""
    return role in _LOCATING or (role is Role.TITLE and column.digit_share > MOST)


def _is_an_offices(column: Column, subject: Subject) -> bool:
    """Whether many subjects share it, under a header that says that it is someone else's."""
    own = {"", *(name.header.qualifier for name in subject.columns)}
    return column.header.qualifier not in own and column.distinct * _SUBJECTS_PER_OFFICE <= subject.distinct


def _is_vague(column: Column, role: Role) -> bool:
    return column.hint in _VAGUE_HEADERS and role not in _DECISIVE
