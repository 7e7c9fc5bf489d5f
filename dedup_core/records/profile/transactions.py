"""Tell the columns that describe a transaction, a batch or another party from those that describe the subject.

The surest sign is that they differ between rows which are plainly of one subject. Where too few such rows can be
found, the signs are headers, and columns that determine one another while the subjects change.
"""

from collections.abc import Callable, Set

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, order_of
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Kind, Role
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.column import Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.subject import Subject

TRANSACTION, OTHER_PARTY = "describes a transaction", "describes another party"
_CONTACTS = (Role.EMAIL, Role.PHONE, Role.ADDRESS, Role.WEBSITE)
_WHEREABOUTS = (Role.POSTCODE, Role.PLACE)
_OF_SUBJECT = (Role.SEX, Role.LATITUDE, Role.LONGITUDE, Role.VARIANT, Role.PAGES)
_FREE_TEXT = (Role.TITLE, Role.TEXT, Role.LIST, Role.ORGANISATION)
"""Two tellings of one thing often differ, so only hardly ever agreeing shows that it is not the subject's."""
_FIGURES = (Role.ID_NUMBER, Role.QUANTITY)
_PARTIES = (Kind.PEOPLE, Kind.ORGANISATIONS, Kind.PLACES)
_FEWEST_PAIRS, _JUDGED_PAIRS = 15, 1000
_STEADY = 0.4
"""The least agreement beyond chance, among rows of one subject, of a column that describes it."""
_SELECTIVE = 0.03
"""Strangers agree less often than this on a column that can confirm a name."""
_BEYOND_CHANCE, _LOCAL = 5, 0.3
_DETERMINED = 0.9
_RECURRING = 0.8
_ROWS_PER_NAME = {Kind.ORGANISATIONS: 2, Kind.PLACES: 3, None: 3}
_ROWS_PER_BATCH = 3
_MOST_OWN_DATES = 2
_LIFETIME = 25
"""Dates that span more years than this may be of birth."""


def not_of_subject(
    roles: dict[Column, Role], subject: Subject, fixed: Set[Column], namesakes: Callable[[], tuple[pa.Table, pa.Table]]
) -> dict[Column, str]:
    """The columns to leave out, and why. `namesakes` gives pairs of rows that name the subject alike."""
    foreign = _of_other_parties(roles, subject)
    suspects = [
        column
        for column, role in roles.items()
        if column not in fixed and column not in subject.columns and (column in foreign or not _is_own(column, role))
    ]
    reasons = {column: OTHER_PARTY for column in suspects if column in foreign and _misleads(column, roles, subject)}
    reasons |= {column: TRANSACTION for column in suspects if _numbers_rows(column, roles[column], subject)}
    reasons |= {column: OTHER_PARTY for column in suspects if _identifies_another(column, roles[column], subject)}
    dates = [column for column in suspects if roles[column] is Role.DATE]
    recurring = _recurs(subject)
    if subject.kind in (Kind.ORGANISATIONS, Kind.PLACES) or recurring:  # A row for each year, as in a panel.
        dates += [column for column in suspects if roles[column] is Role.YEAR]
    batch = _batch_columns(suspects, subject)
    # An organisation's own ids and figures hold steady, so those that do not are a transaction's.
    figures = [column for column in suspects if roles[column] in _FIGURES and subject.kind is Kind.ORGANISATIONS]
    signs = {*dates, *batch, *figures, *(column for column in suspects if column.header.of_transaction)}
    if not (subject.party and signs):
        return reasons
    births = [column for column in dates if subject.kind is Kind.PEOPLE and _may_be_of_birth(column)]
    witnesses = [column for column in roles if column in births or column not in (*suspects, *subject.columns)]
    if not (of_party := subject.kind in _PARTIES or recurring):
        witnesses += [column for column in suspects if column not in (*batch, *dates)]
    steadiness = _steadiness(suspects, witnesses, roles, *namesakes(), by_name=recurring)
    # A subject's licences or policies often run for the same term, and a subject has few dates of its own.
    terms = [column for column in dates if len(dates) > _MOST_OWN_DATES and column not in births]
    least = dict.fromkeys(terms, _DETERMINED) | dict.fromkeys(births, _STEADY / 2)
    unsteady = [column for column, kappa in steadiness.items() if kappa < least.get(column, _STEADY)]
    unproven = [column for column in suspects if column not in (*steadiness, *births)]
    varying = not signs.isdisjoint(unsteady)
    varying &= of_party or bool(dates)  # Things have totals and makers of their own.
    if not (varying or _looks_like_ledger([*unsteady, *unproven], roles, batch, subject)):
        return reasons
    for column in (*unsteady, *unproven):
        role, plain = roles[column], column in batch or column.header.of_transaction
        varies = column in unsteady and (
            column in foreign or role not in _FREE_TEXT or steadiness[column] < _STEADY / 2
        )
        if plain or role is Role.DATE or (of_party and (varies or role is Role.QUANTITY)):
            reasons[column] = TRANSACTION
    return reasons


def _recurs(subject: Subject) -> bool:
    """Whether names recur so often that the name alone shows two rows to be of one. People and goods have namesakes."""
    if not subject.party or subject.kind not in _ROWS_PER_NAME:
        return False
    return subject.party.distinct * _ROWS_PER_NAME[subject.kind] < subject.party.lead.count


def _is_own(column: Column, role: Role) -> bool:
    return (
        role in (*_CONTACTS, *_OF_SUBJECT)
        or column.hint is Hint.BIRTH
        or (role in (*_WHEREABOUTS, Role.MONTH, Role.DAY) and bool(column.hint))
    )


def _numbers_rows(column: Column, role: Role, subject: Subject) -> bool:
    """Whether it is a number of no known kind that every row has to itself, while organisations' names recur."""
    if subject.kind is not Kind.ORGANISATIONS or not subject.party or role is not Role.ID_NUMBER or column.hint:
        return False
    return column.distinct == column.count and subject.party.distinct < _RECURRING * subject.party.lead.count


def _identifies_another(column: Column, role: Role, subject: Subject) -> bool:
    """Whether it is an id that recurs beside unlike names, as a payer's does beside those of its payees."""
    if role is not Role.ID_NUMBER or not subject.party or subject.kind is Kind.PEOPLE:
        return False
    if column.distinct * _ROWS_PER_BATCH > column.count:  # One that is on two rows may show a change of name.
        return False
    first, second = (rows[:_JUDGED_PAIRS] for rows in _rows_that_agree(hash_text(column.folded)))
    if len(first) < _FEWEST_PAIRS:
        return False
    ours, theirs = (
        [set(name.split()) for name in subject.party.lead.folded.take(rows).to_pylist()] for rows in (first, second)
    )
    alike, by_chance = (
        np.mean([len(own & other) / max(1, min(len(own), len(other))) for own, other in zip(ours, others, strict=True)])
        for others in (theirs, theirs[::-1])
    )
    return bool(alike - by_chance < _STEADY * (1 - by_chance))


def _rows_that_agree(values: Hashes) -> tuple[Ints, Ints]:
    """Pairs of rows with one value, each row with the next that has it."""
    order = order_of(values)
    together = (values[order[1:]] == values[order[:-1]]) & (values[order[1:]] != MISSING)
    return order[1:][together], order[:-1][together]


def _of_other_parties(roles: dict[Column, Role], subject: Subject) -> set[Column]:
    """The columns that name another party, and those whose headers say that they are that party's."""
    own = {column.header.qualifier for column in subject.columns}
    people = [party for party in subject.others if party.role is Role.FULL_NAME or party.lead.header.of_other_party]
    qualifiers = {party.lead.header.qualifier for party in people} - own - {""}
    named = {column for party in people for column in party.columns}
    return named | {column for column in roles if column.header.qualifier in qualifiers}


def _misleads(column: Column, roles: dict[Column, Role], subject: Subject) -> bool:
    """Whether another party's column is no evidence, however steady.

    Strangers share an agent's phone, and a shop changes its contact. But an employer or an author tells something.
    """
    if subject.kind is Kind.PEOPLE:
        return roles[column] in (*_CONTACTS, *_WHEREABOUTS, Role.DATE, Role.ID_NUMBER, Role.SEX)
    person = any(column in party.columns for party in subject.others if party.role is Role.FULL_NAME)
    return person and (column.header.of_other_party or column.hint in (Role.GIVEN_NAME, Role.FAMILY_NAME))


def _may_be_of_birth(column: Column) -> bool:
    dates = clean_values(column.text, Role.DATE).to_pylist()
    years = [int(date[:4]) for date in dates if len(date) == len("YYYYMMDD")]
    return bool(years and np.ptp(np.quantile(years, [0.05, 0.95])) >= _LIFETIME) and not column.header.of_transaction


def _looks_like_ledger(columns: list[Column], roles: dict[Column, Role], batch: set[Column], subject: Subject) -> bool:
    dates = [column for column in columns if roles[column] is Role.DATE]
    money = any(roles[column] is Role.QUANTITY and column.share(r"\W*\$.*") > 0.5 for column in columns)
    worded = any(column.header.of_transaction for column in columns)
    if subject.kind in _PARTIES:
        return (
            len(dates) > _MOST_OWN_DATES
            or bool(dates and (worded or money or batch.intersection(dates)))
            or (worded and bool(batch))
        )
    return bool(dates) and (worded or len(batch.intersection(dates)) > 1)


def _batch_columns(columns: list[Column], subject: Subject) -> set[Column]:
    """The columns that one of them determines, whose every value is shared by several subjects."""
    subjects = subject.party.distinct if subject.party else 0
    values = {column: hash_text(column.folded) for column in columns if column.distinct > 1 and column.mostly_filled}
    shared = [column for column in values if column.distinct * _ROWS_PER_BATCH <= subjects]
    batch = set()
    for key in shared:
        first, second = _rows_that_agree(values[key])
        for other in shared:
            if other is not key and _kappa(values[other][first], values[other][second], values[other]) > _DETERMINED:
                batch |= {key, other}
    return batch


def _steadiness(
    suspects: list[Column],
    witnesses: list[Column],
    roles: dict[Column, Role],
    first: pa.Table,
    second: pa.Table,
    *,
    by_name: bool,
) -> dict[Column, float]:
    """How far each suspect agrees between namesakes that some other column shows to be one, if there are enough."""
    values = {
        column: [hash_text(clean_values(rows[column.name], roles[column])) for rows in (first, second)]
        for column in {*suspects, *witnesses}
    }
    confirmed = {}
    for column in witnesses:
        ours, theirs = values[column]
        agree, chance = (ours == theirs) & (ours != MISSING), _chance(hash_text(column.folded))
        selective = chance < _SELECTIVE and agree.sum() >= _BEYOND_CHANCE * chance * len(agree)
        # In a local register many share a postcode. It still confirms, if namesakes mostly agree on it.
        local = (
            roles[column] in _WHEREABOUTS
            and chance < _LOCAL
            and _kappa(ours, theirs, hash_text(column.folded)) > _STEADY
        )
        if selective or local:
            confirmed[column] = agree
    steadiness = {}
    for column in suspects:
        ours, theirs = values[column]
        sure = np.any(
            [
                np.full(len(ours), by_name and not confirmed),
                *(agree for by, agree in confirmed.items() if by is not column),
            ],
            axis=0,
        )
        if (sure & (ours != MISSING) & (theirs != MISSING)).sum() >= _FEWEST_PAIRS:
            steadiness[column] = _kappa(ours[sure], theirs[sure], hash_text(column.folded))
    return steadiness


def _kappa(first: Hashes, second: Hashes, all_values: Hashes) -> float:
    """Cohen's kappa: 0 if the pairs agree as often as any two values do, and 1 if they always agree."""
    filled, chance = (first != MISSING) & (second != MISSING), _chance(all_values)
    return float(((first == second)[filled].mean() - chance + 1e-9) / (1 - chance + 1e-9)) if filled.any() else 0.0


def _chance(values: Hashes) -> float:
    counts = np.unique_counts(values[values != MISSING]).counts
    total = int(counts.sum())
    return int(counts @ (counts - 1)) / max(1, total * (total - 1))
