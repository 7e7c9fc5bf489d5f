"""What the rows that share a name show about a lone source's other columns.

A column that differs between namesakes may be the very thing that tells them apart, or noise. If it tells them apart,
they agree on it less often than strangers do. Noise agrees just as often.
"""

from collections.abc import Set
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Kind, Role
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.column import MOST, SOME, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.steadiness import CONTACTS, FEWEST_PAIRS, SELECTIVE, WHEREABOUTS, Namesakes, chance_of
from dedup_core.records.profile.subject import Subject

_DEVIATIONS, _WELL_BELOW, _SELDOM = 3, 0.75, 0.15
_FEWEST_VARIANTS, _PAIRS_PER_NAME = 5, 1.6
"""With fewer values, or fewer rows for each name, a column may label the lists that were pooled."""
_WITH_YEAR = r".*(19|20)\d\d.*"
_MAY_TELL = (Role.CATEGORY, Role.CODE, Role.TITLE, Role.LIST, Role.PLACE, Role.QUANTITY, Role.ID_NUMBER)
_OF_ONE_SUBJECT = (Role.ADDRESS, Role.PLACE, Role.LATITUDE)
_FEWEST_RETYPED, _OFTEN_RETYPED = 30, 0.25
_CONFIRMING = (*CONTACTS, Role.LATITUDE, Role.LIST, Role.PAGES, Role.ID_NUMBER)
_SUBJECTS_PER_OFFICE = 10
_LOCATING = (*CONTACTS, *WHEREABOUTS, Role.LATITUDE, Role.LONGITUDE)
_VAGUE_HEADERS = (None, Role.DATE, Role.QUANTITY, Role.TEXT, Role.CATEGORY)
_DECISIVE = (Role.SEX, Role.VARIANT, Role.PAGES)


class _Agreement(NamedTuple):
    """Of the pairs that have a column, how many agree on it, and how many would by chance."""

    pairs: int
    found: int
    expected: float

    @classmethod
    def of(cls, column: Column, first: pa.Table, second: pa.Table) -> Self:
        ours, theirs = _folded(column, first), _folded(column, second)
        filled = (ours != MISSING) & (theirs != MISSING)
        pairs = int(filled.sum())
        return cls(pairs, int((ours == theirs)[filled].sum()), pairs * chance_of(column.hashes))

    @property
    def deviations(self) -> float:
        return (self.found - self.expected) / float(np.sqrt(self.expected + 1))

    @property
    def by_chance(self) -> bool:
        return self.pairs >= FEWEST_PAIRS and abs(self.deviations) <= _DEVIATIONS

    @property
    def below_chance(self) -> bool:
        return self.deviations < -_DEVIATIONS and self.found < _WELL_BELOW * self.expected

    @property
    def of_a_few(self) -> bool:
        """Whether a few pairs agree, as the true copies among many namesakes do."""
        return self.deviations > _DEVIATIONS and self.found - self.expected < _SELDOM * self.pairs

    @property
    def mostly(self) -> bool:
        return self.found > MOST * self.pairs and self.expected < SELECTIVE * self.pairs


def telling_columns(
    roles: dict[Column, Role], subject: Subject, settled: Set[Column], namesakes: Namesakes
) -> list[Column]:
    """Those that tell things of one name apart, as a material or a bank's branch does, other than the `settled`."""
    columns = [
        column
        for column, role in roles.items()
        if column not in (*settled, *subject.columns) and _may_tell(column, role)
    ]
    if not (columns and _may_be_several(roles, subject, namesakes)):
        return []
    return [column for column in columns if _Agreement.of(column, *namesakes()).below_chance]


def names_identify(roles: dict[Column, Role], subject: Subject) -> bool:
    """Whether a name that recurs is likely one subject's: it is a company's, or the headers are a ledger's."""
    institutions = subject.party is not None and subject.party.lead.institution_share > SOME
    return institutions or any(column.header.of_transaction for column in roles)


def _may_be_several(roles: dict[Column, Role], subject: Subject, namesakes: Namesakes) -> bool:
    """Whether things of one name are many, and not plainly at one place."""
    if not subject.party or subject.kind is Kind.PEOPLE:
        return False
    names = _folded(subject.party.lead, namesakes()[0])
    places = (column for column, role in roles.items() if role in _OF_ONE_SUBJECT and column not in subject.columns)
    many = len(names) >= max(_FEWEST_RETYPED, _PAIRS_PER_NAME * len(np.unique(names)))
    return many and not any(_Agreement.of(column, *namesakes()).mostly for column in places)


def unrelated_columns(
    roles: dict[Column, Role], subject: Subject, settled: Set[Column], namesakes: Namesakes
) -> list[Column]:
    """Those that are noise, other than the `settled`, though no header says that the rows are a ledger's.

    A register writes what its namesakes share in one way. So only those that differ in case or punctuation are judged:
    they were typed separately, and are mostly of one subject.
    """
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
    sides = [rows.filter(retyped) for rows in namesakes()]
    agreements = {column: _Agreement.of(column, *sides) for column in columns}
    if any(agreement.of_a_few or agreement.below_chance for agreement in agreements.values()):
        return []
    confirmed = any(agreements[column].deviations > _DEVIATIONS for column in columns if roles[column] in _CONFIRMING)
    if not (confirmed or subject.kind is Kind.PEOPLE or names_identify(roles, subject)):
        return []
    return [column for column in doubtful if agreements[column].by_chance]


def _may_tell(column: Column, role: Role) -> bool:
    """One subject may have a row for each order, shop, customer or season."""
    if column.header.of_transaction or column.header.of_seller or column.header.of_subject or column.hint is Hint.KEY:
        return False
    return role in _MAY_TELL and column.distinct >= _FEWEST_VARIANTS and column.share(_WITH_YEAR) < MOST


def _locates(column: Column, role: Role) -> bool:
    """Words with a number may be an address in a language of which no street is known."""
    return role in _LOCATING or (role is Role.TITLE and column.digit_share > MOST)


def _is_an_offices(column: Column, subject: Subject) -> bool:
    """Whether many subjects share it, under a header that says that it is someone else's."""
    own = {"", *(name.header.qualifier for name in subject.columns)}
    return column.header.qualifier not in own and column.distinct * _SUBJECTS_PER_OFFICE <= subject.distinct


def _is_vague(column: Column, role: Role) -> bool:
    return column.hint in _VAGUE_HEADERS and role not in _DECISIVE


def _retyped(column: Column, first: pa.Table, second: pa.Table) -> Flags:
    """Which pairs have the same words in a column, written differently."""
    ours, theirs = _folded(column, first), _folded(column, second)
    retyped: Flags = hash_text(first[column.name]) != hash_text(second[column.name])
    retyped &= (ours == theirs) & (ours != MISSING)
    return retyped


def _folded(column: Column, rows: pa.Table) -> Hashes:
    return hash_text(clean_values(rows[column.name], Role.CATEGORY))
