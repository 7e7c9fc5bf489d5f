"""Tell the columns that describe another party than the subject: an agent, a contact or a payer."""

import numpy as np

from dedup_core.base.roles import Kind, Role
from dedup_core.records.profile.agreement import FEWEST_PAIRS, rows_that_agree, word_overlaps
from dedup_core.records.profile.column import Column
from dedup_core.records.profile.steadiness import CONTACTS, STEADY, WHEREABOUTS
from dedup_core.records.profile.subject import PARTIES, Subject, contacts_of_others

_ROWS_PER_ID, _JUDGED_PAIRS = 3, 1000
_SUBJECTS_PER_AGENT = 3


def of_other_parties(roles: dict[Column, Role], subject: Subject) -> set[Column]:
    """The columns that name another party, and those whose headers say that they are that party's."""
    own = {column.header.qualifier for column in subject.columns}
    people = [party for party in subject.others if party.role is Role.FULL_NAME or party.lead.header.of_other_party]
    qualifiers = {party.lead.header.qualifier for party in people} - own - {""}
    named = {column for party in people for column in party.columns}
    named |= contacts_of_others(roles, subject.party) if subject.party else set()
    return named | {column for column in roles if column.header.qualifier in qualifiers}


def of_agents(roles: dict[Column, Role], subject: Subject) -> list[Column]:
    """The agents' contact details, and all the columns of those who are people. A supplier's name may be evidence."""
    agents = [agent for agent in subject.agents if agent.contact.distinct * _SUBJECTS_PER_AGENT <= subject.distinct]
    people = [agent for agent in agents if agent.is_person]
    # An author tells works apart.
    names = {name for agent in people for name in agent.names if name.hint is not Role.LIST}
    found = {*names, *(agent.contact for agent in agents)}
    staff = {*names, *(agent.contact for agent in agents if agent.is_person or agent.contact.header.of_other_party)}
    whose = {f" {column.header.qualifier} " for column in staff if column.header.qualifier}
    whose = {words for words in whose if not any(words in f" {own.header.words} " for own in subject.columns)}
    return [
        column for column in roles if column in found or any(words in f" {column.header.words} " for words in whose)
    ]


def misleading(
    suspects: list[Column], foreign: set[Column], roles: dict[Column, Role], subject: Subject
) -> list[Column]:
    """Those suspects that are another party's, and no evidence. `foreign` is what `of_other_parties` found."""
    return [
        column
        for column in suspects
        if (column in foreign and _misleads(column, roles, subject))
        or _identifies_another(column, roles[column], subject)
    ]


def _misleads(column: Column, roles: dict[Column, Role], subject: Subject) -> bool:
    """Whether another party's column is no evidence, however steady.

    Strangers share an agent's phone, and a shop changes its contact. But an employer or an author tells something.
    """
    if subject.kind is Kind.PEOPLE:
        return roles[column] in (*CONTACTS, *WHEREABOUTS, Role.DATE, Role.ID_NUMBER, Role.SEX)
    if subject.kind not in PARTIES and not {roles[column], column.hint}.isdisjoint((*CONTACTS, Role.POSTCODE)):
        return True
    person = any(column in party.columns for party in subject.others if party.role is Role.FULL_NAME)
    return person and (column.header.of_other_party or column.hint in (Role.GIVEN_NAME, Role.FAMILY_NAME))


def _identifies_another(column: Column, role: Role, subject: Subject) -> bool:
    """Whether it is an id that recurs beside unlike names, as a payer's does beside those of its payees."""
    if role is not Role.ID_NUMBER or not subject.party:
        return False
    # One that is on two rows may show that a company changed its name.
    if subject.kind is not Kind.PEOPLE and column.distinct * _ROWS_PER_ID > column.count:
        return False
    ids = column.hashes
    first, second = rows_that_agree(ids)
    # One pair for each id, or a placeholder would make most of them.
    judged = np.unique(ids[first], return_index=True)[1][:_JUDGED_PAIRS]
    first, second = first[judged], second[judged]
    if len(first) < FEWEST_PAIRS:
        return False
    names = subject.party.lead.folded
    alike, by_chance = (
        word_overlaps(names.take(first), names.take(others)).sum() / len(first) for others in (second, second[::-1])
    )
    return bool(alike - by_chance < STEADY * (1 - by_chance))
