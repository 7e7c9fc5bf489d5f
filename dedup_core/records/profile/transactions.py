"""Tell the columns that describe a transaction, a batch or another party from those that describe the subject.

The surest sign is that they differ between rows which are plainly of one subject. Where too few such rows can be
found, the signs are headers, and columns that determine one another while the subjects change.
"""

from collections.abc import Set
from itertools import permutations

import numpy as np

from dedup_core.base.roles import Kind, Role
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.agreement import DETERMINED, determines
from dedup_core.records.profile.column import ALL_BUT_SLIPS, MANY, MOST, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.namesakes import Namesakes
from dedup_core.records.profile.noise import unrelated_columns
from dedup_core.records.profile.other_parties import misleading, of_agents, of_other_parties
from dedup_core.records.profile.parties import Party
from dedup_core.records.profile.steadiness import CONTACTS, STEADY, WHEREABOUTS, steadiness_of
from dedup_core.records.profile.subject import PARTIES, Subject, names_identify

TRANSACTION, OTHER_PARTY = "describes a transaction", "describes another party"
_OF_SUBJECT = (Role.SEX, Role.LATITUDE, Role.LONGITUDE, Role.VARIANT, Role.PAGES)
_FREE_TEXT = (Role.TITLE, Role.TEXT, Role.LIST, Role.ORGANISATION)
"""Two tellings of one thing often differ, so only hardly ever agreeing shows that it is not the subject's."""
_FIGURES = (Role.ID_NUMBER, Role.QUANTITY)
_HARDLY_EVER = 0.02
_ROWS_PER_NAME = {Kind.PEOPLE: 3, Kind.ORGANISATIONS: 2, Kind.PLACES: 3, None: 3}
_ROWS_PER_BATCH, _BEYOND_NAMESAKES = 3, 2
_MOST_OWN_DATES = 2
_LIFETIME = 25
"""Dates that span more years than this may be of birth."""


def not_of_subject(
    roles: dict[Column, Role], subject: Subject, fixed: Set[Column], namesakes: Namesakes, *, alone: bool
) -> dict[Column, str]:
    """The columns to leave out, and why. `alone` says that there is no other source."""
    foreign = of_other_parties(roles, subject)
    elsewhere = foreign | _other_whereabouts(roles, subject)
    suspects = [
        column
        for column, role in roles.items()
        if column not in fixed and column not in subject.columns and (column in elsewhere or not _is_own(column, role))
    ]
    agents = [column for column in of_agents(roles, subject) if column not in fixed]
    reasons = dict.fromkeys([*misleading(suspects, foreign, roles, subject), *agents], OTHER_PARTY)
    if not subject.party:
        return reasons
    suspects = [column for column in suspects if column not in agents]
    references = [column for column in suspects if alone and _numbers_rows(column, roles[column], namesakes)]
    varying = _of_transactions(suspects, references, foreign, roles, subject, namesakes)
    unrelated = unrelated_columns(roles, subject, {*fixed, *varying, *reasons}, namesakes) if alone else []
    return dict.fromkeys([*references, *varying, *unrelated], TRANSACTION) | reasons


def _of_transactions(
    suspects: list[Column],
    references: list[Column],
    foreign: set[Column],
    roles: dict[Column, Role],
    subject: Subject,
    namesakes: Namesakes,
) -> list[Column]:
    """Those suspects that describe a transaction, if the rows are a ledger's."""
    dates, recurring = [column for column in suspects if roles[column] is Role.DATE], _recurs(subject)
    if subject.kind is Kind.PEOPLE:
        recurring = recurring and bool(dates)
    elif recurring:
        recurring = names_identify(roles, subject) or bool(references) or _is_panel(roles, namesakes)
    if subject.kind in (Kind.ORGANISATIONS, Kind.PLACES) or recurring:  # A row for each year, as in a panel.
        dates += [column for column in suspects if roles[column] is Role.YEAR]
    batch = _batch_columns(suspects, subject)
    # An organisation's own ids and figures hold steady, so those that do not are a transaction's.
    figures = [column for column in suspects if roles[column] in _FIGURES and subject.kind is Kind.ORGANISATIONS]
    if not (signs := {*dates, *batch, *figures, *(column for column in suspects if column.header.of_transaction)}):
        return []
    births = [column for column in dates if subject.kind is Kind.PEOPLE and _may_be_of_birth(column)]
    witnesses = [column for column in roles if column in births or column not in (*suspects, *subject.columns)]
    if not (of_party := subject.kind in PARTIES or recurring):
        witnesses += [column for column in suspects if column not in (*batch, *dates)]
    steadiness = steadiness_of(suspects, witnesses, roles, namesakes, by_name=recurring)
    # A subject's licences or policies often run for the same term, and a subject has few dates of its own.
    terms = [column for column in dates if len(dates) > _MOST_OWN_DATES and column not in births]
    least = dict.fromkeys(terms, DETERMINED) | dict.fromkeys(births, STEADY / 2)
    unsteady = [column for column, steady in steadiness.items() if steady < least.get(column, STEADY)]
    doubtful = [column for column in suspects if column in unsteady or column not in (*steadiness, *births)]
    # A few works that appear again on a later date are editions.
    editions = subject.kind is Kind.PUBLICATIONS and len(signs) == 1 and _seldom_recurs(subject)
    # Things have totals and makers of their own, so it takes a date to show that they are in a ledger.
    varying = not (signs.isdisjoint(unsteady) or editions) and (of_party or bool(dates))
    if not (varying or _looks_like_ledger(doubtful, references, roles, batch, subject)):
        return []

    def describes_row(column: Column) -> bool:
        role = roles[column]
        if column in batch or column.header.of_transaction or role is Role.DATE:
            return True
        if column not in steadiness:
            # Where nothing could be tested, a column of no known kind says little for a match, and much against.
            unknown = not (column.hint or varying) and role in (Role.CODE, *_FREE_TEXT)
            return of_party and (role is Role.QUANTITY or unknown)
        if column.hint is Role.ID_NUMBER and subject.kind not in PARTIES:
            return False  # A serial number that differs is another thing's.
        if not of_party:
            return not column.hint and steadiness[column] < 2 * _HARDLY_EVER
        return column in foreign or role not in _FREE_TEXT or steadiness[column] < STEADY / 2

    return [*filter(describes_row, doubtful)]


def _numbers_rows(column: Column, role: Role, namesakes: Namesakes) -> bool:
    """Whether it is a number of no known kind that each row has to itself. It could only speak against a match."""
    if (
        role is not Role.ID_NUMBER
        or column.hint not in (None, Hint.KEY, Role.VARIANT)
        or column.distinct < (1 - _HARDLY_EVER) * len(column.text)
    ):
        return False
    first, second = namesakes.values(column, role)[namesakes.few_pairs]
    return bool((first == second).sum() <= _HARDLY_EVER * len(first))


def _recurs(subject: Subject) -> bool:
    """Whether names recur so often that the name alone shows two rows to be of one. Goods have namesakes."""
    if not subject.party or subject.kind not in _ROWS_PER_NAME:
        return False
    often = subject.party.distinct * _ROWS_PER_NAME[subject.kind] < subject.party.lead.count
    return often and (subject.kind is not Kind.PEOPLE or _more_than_namesakes(subject.party))


def _more_than_namesakes(person: Party) -> bool:
    """Whether whole names recur far more often than the same given and family names would if paired at random."""
    parts = zip(*(column.folded.to_pylist() for column in person.columns), strict=True)
    names = [words for row in parts if len(words := " ".join(row).split()) > 1]
    firsts, lasts = [words[0] for words in names], [words[-1] for words in names]
    shuffled = {*zip(firsts, reversed(lasts), strict=True)}
    return len(shuffled) > _BEYOND_NAMESAKES * len({*zip(firsts, lasts, strict=True)})


def _is_panel(roles: dict[Column, Role], namesakes: Namesakes) -> bool:
    """Whether a name has about one row for each year."""
    years = (namesakes.agreement(column, namesakes.all_pairs) for column, role in roles.items() if role is Role.YEAR)
    return any(year.share < MANY * year.chance for year in years)


def _seldom_recurs(subject: Subject) -> bool:
    return bool(subject.party and subject.party.distinct > ALL_BUT_SLIPS * subject.party.lead.count)


def _other_whereabouts(roles: dict[Column, Role], subject: Subject) -> set[Column]:
    """Beside an "employer name" and an "employer city", the likes of a "worksite city"."""
    places = [column for column, role in roles.items() if role in (*CONTACTS, *WHEREABOUTS) and column.header.qualifier]
    own = {column.header.qualifier for column in subject.columns}
    others = {column for column in places if column.header.qualifier not in own}
    return others if len(others) < len(places) else set()


def _is_own(column: Column, role: Role) -> bool:
    return (
        role in (*CONTACTS, *_OF_SUBJECT)
        or column.hint is Hint.BIRTH
        or (role in (*WHEREABOUTS, Role.MONTH, Role.DAY) and bool(column.hint))
    )


def _may_be_of_birth(column: Column) -> bool:
    dates = clean_values(column.text, Role.DATE).to_pylist()
    years = [int(date[:4]) for date in dates if len(date) == len("YYYYMMDD")]
    return bool(years and np.ptp(np.quantile(years, [0.05, 0.95])) >= _LIFETIME) and not column.header.of_transaction


def _looks_like_ledger(
    columns: list[Column], references: list[Column], roles: dict[Column, Role], batch: set[Column], subject: Subject
) -> bool:
    dates = [column for column in columns if roles[column] is Role.DATE]
    amounts = [column for column in columns if roles[column] is Role.QUANTITY]
    money = any(column.share(r"\W*\$.*|-?[\d,]+\.\d\d") > MOST for column in amounts)
    worded = any(column.header.of_transaction for column in columns)
    if subject.kind in PARTIES:
        return (
            len(dates) > _MOST_OWN_DATES
            or bool(dates and (worded or money or references or batch.intersection(dates)))
            or (worded and bool(batch))
        )
    return bool(dates) and bool(worded or references or len(batch.intersection(dates)) > 1)


def _batch_columns(columns: list[Column], subject: Subject) -> set[Column]:
    """The columns that one of them determines, whose every value is shared by several subjects."""
    shared = [
        column
        for column in columns
        if 1 < column.distinct <= subject.distinct / _ROWS_PER_BATCH and column.mostly_filled
    ]
    return {column for pair in permutations(shared, 2) if determines(*pair) for column in pair}
