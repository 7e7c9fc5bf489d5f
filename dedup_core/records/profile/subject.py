"""Work out what the rows are about.

A row may name several parties: a donor and a candidate, a shop and its contact. The subject has the best claim.
"""

import re
from collections.abc import Set
from dataclasses import dataclass

from dedup_core.base.roles import Kind, Role
from dedup_core.base.text.units import UNIT_WORDS
from dedup_core.records.profile.agents import Agent, find_agents
from dedup_core.records.profile.claims import NAMING, REACHABLE, claiming_parties
from dedup_core.records.profile.column import FEW, MOST, SOME, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.parties import LONGEST_PERSON, Party
from dedup_core.records.profile.shapes import full_name_share

_CHOSEN, _CLOSE_CLAIMS, _ROWS_PER_OFFICE = 20.0, 0.7, 10
_NAME_ROLES = {
    Kind.PEOPLE: (Role.FULL_NAME,),
    Kind.ORGANISATIONS: (Role.ORGANISATION, Role.TITLE),
    Kind.PLACES: (Role.TITLE, Role.ADDRESS, Role.PLACE),
    Kind.PRODUCTS: (Role.TITLE, Role.TEXT),
    Kind.PUBLICATIONS: (Role.TITLE,),
}
_SIGNS = {
    Kind.PUBLICATIONS: re.compile(
        r"\b(authors?|journal|venue|doi|isbn|issn|pages|page range|source title|vol|publisher|abstract|"
        r"autor|auteur|verfasser|verlag)\b"
    ),
    Kind.PRODUCTS: re.compile(
        r"\b(price|brand|sku|ean|upc|gtin|mpn|product|item|model|manufacturer|preis|precio|prix|"
        r"prezzo|preco|prijs|pris|marques?|marca|hersteller|цена|бренд|артикул)\b"
    ),
}
PARTIES = (Kind.PEOPLE, Kind.ORGANISATIONS, Kind.PLACES)
_NO_HOUSE_NUMBER = (Role.POSTCODE, Role.DATE, Role.YEAR, Role.ID_NUMBER, Role.PHONE, Role.LATITUDE, Role.LONGITUDE)
_UNITS = ("unit", "unit no", "unit number")
"""Elsewhere these give a measure or a department."""
_CODE_OR_SIZE = re.compile(rf"\d[a-z]|[a-z]\d|\d ({UNIT_WORDS})\b")
_LONG_TITLE, _ROWS_PER_SELLER = 5, 3
_MOSTLY_CODED, _MANY_INSTITUTIONS, _LONGEST_NAME = 0.5, 0.25, 7


@dataclass(frozen=True)
class Subject:
    """What the rows of one source are about."""

    kind: Kind | None
    party: Party | None
    """None if the rows name nothing, and hold only contact details or numbers."""
    others: list[Party]
    agents: list[Agent]
    """Those that are not the subject."""

    @property
    def distinct(self) -> int:
        return self.party.distinct if self.party else 0

    @property
    def columns(self) -> list[Column]:
        return self.party.columns if self.party else []

    @property
    def runner_up(self) -> Party | None:
        """A party of another sort that the rows might as well be about."""
        close = (other for other in self.others if self.party and other.claim > self.party.claim - _CLOSE_CLAIMS)
        return next((other for other in close if Role.FULL_NAME in (other.role, self.party and self.party.role)), None)


def find_subjects(sources: list[dict[Column, Role]], fixed: Set[Column], kind: Kind | None) -> list[Subject]:
    """The subject of each source, all of one kind. The user chose the roles of the `fixed` columns, and any `kind`."""
    subjects = [_subject(roles, fixed, kind) for roles in sources]
    if len(kinds := {subject.kind for subject in subjects}) == 1:
        return subjects
    if len(kinds - {None}) > 1 or Kind.PEOPLE in kinds:
        named = [subject for subject in subjects if subject.party and subject.kind]
        kind = max(named, key=lambda subject: subject.party.claim if subject.party else 0, default=subjects[0]).kind
    return [_subject(roles, fixed, kind or next(iter(kinds - {None}))) for roles in sources]


def recurring_person(roles: dict[Column, Role], subject: Subject) -> Column | None:
    """Beside things, a column that names the same people again and again. Each row may be one of their deeds."""
    columns = (
        column for column, role in roles.items() if role in (Role.LIST, Role.TITLE) and column not in subject.columns
    )
    recurring = (column for column in columns if not column.few_values and column.distinct < MOST * column.count)
    alone = (column for column in recurring if column.mean_words < LONGEST_PERSON and full_name_share(column) > MOST)
    return None if subject.kind is Kind.PEOPLE else next(alone, None)


def names_identify(roles: dict[Column, Role], subject: Subject) -> bool:
    """Whether a name that recurs is likely one subject's: it is a person's or a company's, or in a ledger."""
    institutions = subject.party is not None and subject.party.lead.institution_share > SOME
    return institutions or subject.kind is Kind.PEOPLE or any(column.header.of_transaction for column in roles)


def rest_of_address(roles: dict[Column, Role], subject: Subject) -> list[Column]:
    """If the rows are about addresses, the columns that hold their flats, or the house numbers that they lack."""
    if not (party := subject.party) or party.role is not Role.ADDRESS:
        return []
    if party.lead.digit_share > MOST:
        lines = (column for column, role in roles.items() if role is Role.ADDRESS and column is not party.lead)
        numbered = (column for column in lines if column.digit_share > MOST)  # Others name a district or an addressee.
        units = [column for column in roles if column.header.words in _UNITS and column.digit_share > MOST]
        return [column for column in numbered if column.header.qualifier == party.lead.header.qualifier] or units
    at = list(roles).index(party.lead)
    beside = [column for column in list(roles)[max(0, at - 2) : at + 2] if roles[column] not in _NO_HOUSE_NUMBER]
    return [column for column in beside if column.digit_share > MOST and column.hint in (None, Role.CODE, Role.ADDRESS)]


def contacts_of_others(roles: dict[Column, Role], party: Party) -> set[Column]:
    """Beside a title, the contact details, if their headers say that they are a seller's or a named organisation's."""
    if party.role is not Role.TITLE:
        return set()
    if party.lead.mean_words < _LONG_TITLE:
        # Unlike an agent's, a seller's contacts may be many for each name.
        sellers = (column for column, role in roles.items() if role in REACHABLE and column.header.of_seller)
        return {column for column in sellers if column.distinct * _ROWS_PER_SELLER < party.distinct}
    named = {column.header.qualifier for column, role in roles.items() if role is Role.ORGANISATION} - {""}
    contacts = {column for column, role in roles.items() if role in REACHABLE or column.hint in REACHABLE}
    return contacts if any(column.header.qualifier in named for column in contacts) else set()


def _subject(roles: dict[Column, Role], fixed: Set[Column], kind: Kind | None) -> Subject:
    agents = find_agents(roles)
    own_roles = {column: role for column, role in roles.items() if column not in [agent.contact for agent in agents]}
    parties = claiming_parties(own_roles, agents)
    for party in parties:
        if kind and party.role in _NAME_ROLES[kind]:
            party.claim += _CHOSEN + 2 * (party.role is _NAME_ROLES[kind][0])
        elif not kind and party.role is Role.FULL_NAME and not fixed.isdisjoint(party.columns):
            party.claim += _CHOSEN
    parties.sort(key=lambda party: -party.claim)
    contacts = (column for column, role in own_roles.items() if role in (Role.EMAIL, Role.PHONE))
    if not parties or (
        kind in (None, Kind.PEOPLE)
        and parties[0].role not in NAMING
        and any(_may_be_own(contact, parties[0]) for contact in contacts)
    ):
        return Subject(Kind.PEOPLE, None, [], [])
    others = [party for party in parties[1:] if party.role in NAMING]
    agents = [agent for agent in agents if {*agent.names}.isdisjoint(parties[0].columns)]
    theirs = {agent.contact for agent in agents}
    own_roles = {column: role for column, role in roles.items() if column not in theirs}
    return Subject(kind or _kind(parties[0], own_roles), parties[0], others, agents)


def _may_be_own(contact: Column, party: Party) -> bool:
    """Whether a column of contact details is varied enough, or blank enough, to be the party's and not an office's."""
    return contact.distinct * _ROWS_PER_OFFICE > min(party.distinct, contact.count)


def _kind(party: Party, roles: dict[Column, Role]) -> Kind | None:
    if party.role is Role.FULL_NAME:
        return Kind.PEOPLE
    if party.role in (Role.ADDRESS, Role.PLACE):
        return Kind.PLACES
    if party.role is Role.ORGANISATION:
        return Kind.ORGANISATIONS
    born = any(column.hint is Hint.BIRTH for column in roles)
    if born and party.lead.mean_words < LONGEST_PERSON and party.lead.institution_share < FEW:
        return Kind.PEOPLE
    # The few "authors" of a web site's posts are its staff.
    headers = [column.header.words for column in roles if not (column.hint is Role.LIST and column.few_values)]
    signs = {kind: sum(map(bool, map(sign.search, headers))) for kind, sign in _SIGNS.items()}
    theirs = contacts_of_others(roles, party)
    contacts = {column: role for column, role in roles.items() if role in REACHABLE and column not in theirs}
    contacts = {column: role for column, role in contacts.items() if _may_be_own(column, party)}
    # A product has a web page too, but no postcode.
    reachable = sum(1 - (role is Role.WEBSITE) / 2 for column, role in contacts.items() if column.hint)
    if max(signs.values()) > reachable:
        return max(signs, key=signs.__getitem__)
    coded = party.lead.share(lambda words: bool(_CODE_OR_SIZE.search(" ".join(words))))
    if coded > _MOSTLY_CODED and not reachable:
        return Kind.PRODUCTS
    if party.lead.institution_share > _MANY_INSTITUTIONS and party.lead.mean_words < _LONGEST_NAME:
        return Kind.ORGANISATIONS
    if reachable or {Role.PHONE, Role.ADDRESS} & {*contacts.values()}:
        return Kind.ORGANISATIONS
    if Role.LATITUDE in roles.values():
        return Kind.ORGANISATIONS if party.lead.institution_share > _MANY_INSTITUTIONS / 3 else Kind.PLACES
    return None
