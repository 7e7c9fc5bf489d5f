"""Work out what the rows are about.

A row may name several parties: a donor and a candidate, a shop and its contact. The subject is the one that varies
the most, with some regard for what its header says and where it stands.
"""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import reduce
from math import log

import numpy as np

from dedup_core.base.hashing import combine
from dedup_core.base.roles import Kind, Role
from dedup_core.records.profile.agents import Agent, find_agents
from dedup_core.records.profile.agreement import rows_that_agree, word_overlaps
from dedup_core.records.profile.column import ALL_BUT_SLIPS, FEW, MOST, SOME, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.shapes import full_name_share, holds_models, holds_sizes

PERSON_PARTS = (Role.GIVEN_NAME, Role.MIDDLE_NAME, Role.FAMILY_NAME, Role.NAME_SUFFIX)
_REACHABLE = (Role.ADDRESS, Role.PHONE, Role.EMAIL, Role.WEBSITE, Role.POSTCODE)
# A claim is the log of a party's distinct values plus such terms, so 0.7 is worth twice the variety.
_CLAIMS = {
    Role.LIST: -5.5,
    Role.FULL_NAME: 0,
    Role.ORGANISATION: 0,
    Role.TITLE: 0,
    Role.TEXT: -2,
    Role.CATEGORY: -1,
    Role.ADDRESS: -4,
    Role.PLACE: -5,
}
_NAMED_BY_HEADER, _FIRST, _OTHER_PARTY, _PERSONAL_COLUMNS, _IN_PARTS, _CHOSEN = 2.0, 0.4, -1.5, 2.5, 1.5, 20.0
_UNEXPLAINED_TEXT, _DATED_TEXT = 1.5, 2.0
"""Long text that no header calls a description may be the thing itself, above all a whole citation, with its year."""
_NO_NAMES = (None, Role.CATEGORY, Role.QUANTITY, Role.VARIANT, Role.DATE, Role.YEAR, Role.MONTH, Role.DAY)
"""A header that says so, over words that do not fit it, is no claim."""
_PLAIN_NAMES, _WITH_CONTACTS = (Role.ORGANISATION, Role.TITLE), 1.5
"""A "consignee" is the likelier subject if there is a "consignee address"."""
_ROWS_PER_OFFICE = 10
_CLOSE_CLAIMS = 0.7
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
_LONGEST_HONORIFIC, _LONGEST_PERSON, _USUAL_WORDS, _LONG_TITLE = 1.5, 3.5, 2.5, 5
_MOSTLY_CODED, _MANY_INSTITUTIONS, _LONGEST_NAME = 0.5, 0.25, 7


@dataclass(eq=False)
class Party:
    """The columns that name someone or something. A person's name may be in several."""

    columns: list[Column]
    role: Role
    """`FULL_NAME` for any person."""
    claim: float = 0.0

    @property
    def lead(self) -> Column:
        return max(self.columns, key=lambda column: column.distinct)

    @property
    def distinct(self) -> int:
        return len(np.unique(reduce(combine, (column.hashes for column in self.columns))))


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
    alone = (column for column in recurring if column.mean_words < _LONGEST_PERSON and full_name_share(column) > MOST)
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
        return [column for column in numbered if column.header.qualifier == party.lead.header.qualifier]
    at = list(roles).index(party.lead)
    beside = [column for column in list(roles)[max(0, at - 2) : at + 2] if roles[column] not in _NO_HOUSE_NUMBER]
    return [column for column in beside if column.digit_share > MOST and column.hint in (None, Role.CODE, Role.ADDRESS)]


def contacts_of_others(roles: dict[Column, Role], party: Party) -> set[Column]:
    """Beside a long title, the contact details, if their headers say that they are a named organisation's."""
    if party.role is not Role.TITLE or party.lead.mean_words < _LONG_TITLE:
        return set()
    named = {column.header.qualifier for column, role in roles.items() if role is Role.ORGANISATION} - {""}
    contacts = {column for column, role in roles.items() if role in _REACHABLE or column.hint in _REACHABLE}
    return contacts if any(column.header.qualifier in named for column in contacts) else set()


def _subject(roles: dict[Column, Role], fixed: Set[Column], kind: Kind | None) -> Subject:
    parties, agents = _parties(roles), find_agents(roles)
    listed = {name for agent in agents for name in agent.names}
    own_roles = {column: role for column, role in roles.items() if column not in [agent.contact for agent in agents]}
    first = next((party for party in parties if party.role is not Role.CATEGORY), None)
    for party in parties:
        party.claim = _claim(party, own_roles, first=party is first) + _OTHER_PARTY * (party.lead in listed)
        if kind and party.role in _NAME_ROLES[kind]:
            party.claim += _CHOSEN + 2 * (party.role is _NAME_ROLES[kind][0])
        elif not kind and party.role is Role.FULL_NAME and not fixed.isdisjoint(party.columns):
            party.claim += _CHOSEN
    parties.sort(key=lambda party: -party.claim)
    contacts = (column for column, role in own_roles.items() if role in (Role.EMAIL, Role.PHONE))
    if not parties or (
        kind in (None, Kind.PEOPLE)
        and _CLAIMS[parties[0].role] < 0
        and any(_may_be_own(contact, parties[0]) for contact in contacts)
    ):
        return Subject(Kind.PEOPLE, None, [], [])
    others = [party for party in parties[1:] if _CLAIMS[party.role] == 0]
    agents = [agent for agent in agents if {*agent.names}.isdisjoint(parties[0].columns)]
    theirs = {agent.contact for agent in agents}
    own_roles = {column: role for column, role in roles.items() if column not in theirs}
    return Subject(kind or _kind(parties[0], own_roles), parties[0], others, agents)


def _may_be_own(contact: Column, party: Party) -> bool:
    """Whether a column of contact details is varied enough, or blank enough, to be the party's and not an office's."""
    return contact.distinct * _ROWS_PER_OFFICE > min(party.distinct, contact.count)


def _parties(roles: dict[Column, Role]) -> list[Party]:
    """In the order of their first columns."""
    people: dict[str, Party] = {}
    parties = []
    for column, role in roles.items():
        if role in PERSON_PARTS or (role is Role.FULL_NAME and column.hint not in (None, Hint.ASSOCIATE)):
            people.setdefault(column.header.qualifier, Party([], Role.FULL_NAME)).columns.append(column)
        elif _names_one_each(column, roles):
            parties.append(Party([column], Role.FULL_NAME))
        elif holds_models(column, role):
            parties.append(Party([column], Role.TEXT))  # It names a product that has no better name.
        elif role is Role.CATEGORY and not _may_name(column):
            continue
        elif role in _CLAIMS and not (role is Role.TITLE and holds_sizes(column)):
            parties.append(Party([column], role))
    if people:
        main = max(people.values(), key=lambda party: _claim(party, roles))
        for party in people.values():
            # A lone part, such as "previous surname", is the main person's unless its header says otherwise.
            whole = _in_parts(party, roles) or (party.lead.hint is Hint.NAME and roles[party.lead] is Role.FULL_NAME)
            if party is main or whole or party.lead.header.of_other_party:
                parties.append(party)
            else:
                main.columns += party.columns
    order = list(roles)
    return sorted(parties, key=lambda party: order.index(party.columns[0]))


def _may_name(category: Column) -> bool:
    """A list of assets or courses has few names, and vacancies are named by their job titles."""
    if category.hint in (Hint.NAME, Hint.THING):
        return True
    return "title" in category.header.words and category.mean_words > _LONGEST_HONORIFIC


def _names_one_each(column: Column, roles: dict[Column, Role]) -> bool:
    """Whether it has one author or inventor in each cell, and more of them than there are works beside it."""
    if not (roles[column] is column.hint is Role.LIST and column.header.of_subject) or column.holds_lists:
        return False
    if column.mean_words >= _LONGEST_PERSON or column.share(r"[^,;&]+(,[^,;&]+)?") <= ALL_BUT_SLIPS:
        return False
    titles = [other for other, role in roles.items() if role is Role.TITLE or (role is Role.TEXT and not other.hint)]
    return not titles or _are_coauthors(column, max(titles, key=lambda title: title.distinct))


def _are_coauthors(authors: Column, works: Column) -> bool:
    """Whether authors outnumber works because these have several, and not because names are spelled in several ways."""
    overlaps = word_overlaps(*map(authors.folded.take, rows_that_agree(works.hashes)))
    return authors.distinct > works.distinct and bool((overlaps == 0).sum() > MOST * len(overlaps))


def _in_parts(party: Party, roles: dict[Column, Role]) -> bool:
    return {Role.GIVEN_NAME, Role.FAMILY_NAME} <= {roles[column] for column in party.columns}


def _claim(party: Party, roles: dict[Column, Role], *, first: bool = False) -> float:
    header, hint = party.lead.header, party.lead.hint
    # Beside a paper's title, a "venue" or a "project" is only mentioned.
    mentioned = hint is Hint.THING and not header.qualifier and any(other.hint is Role.TITLE for other in roles)
    claim = log(party.distinct) + _CLAIMS[party.role] + _FIRST * first
    if hint is not None and not party.lead.mostly_filled:  # Such as a trading name beside the legal one.
        claim += log(max(1, party.lead.count) / len(party.lead.text))
    # A list of contacts starts with the person, and a list of companies with the company.
    own = header.of_subject or not header.qualifier or (first and header.qualifier == "contact")
    own |= not header.of_other_party and _starts_most_headers(header.qualifier, roles)
    if (header.of_other_party and not own) or hint is Hint.SOURCE_LABEL:
        claim += _OTHER_PARTY
    elif hint is None and header.of_subject and " " not in header.words:
        claim += _NAMED_BY_HEADER
    elif not mentioned and hint not in _NO_NAMES and (own or party.role is not Role.FULL_NAME):
        plainly = own or hint is Hint.NAME or (hint is Role.ORGANISATION and not party.lead.few_values)
        if hint is Hint.THING:
            plainly = "name" in header.words
        claim += _NAMED_BY_HEADER * (1 if plainly else 0.5)
    contacts = {column.header.qualifier for column in roles if column.hint in _REACHABLE}
    if party.role is Role.FULL_NAME:
        reachable = not own and contacts == {header.qualifier}
    else:
        reachable = party.role in _PLAIN_NAMES and header.words in contacts
    if reachable and not header.of_other_party:
        claim += _WITH_CONTACTS
    if party.role is Role.FULL_NAME:
        claim += _PERSONAL_COLUMNS * any(
            role is Role.SEX or column.hint is Hint.BIRTH for column, role in roles.items()
        )
        if _in_parts(party, roles) and (own or hint is None):
            claim += _IN_PARTS
        elif own and hint is not None:
            claim += _IN_PARTS / 2
    elif party.role is Role.ORGANISATION:
        claim += _FIRST * any(column.hint in _REACHABLE for column in roles)
        variants = (column for column, role in roles.items() if role is Role.VARIANT)
        claim += _OTHER_PARTY * any(column.header.words != "size" for column in variants)  # A company has no colour.
    elif party.role is Role.TITLE and (mentioned or hint is None):
        claim += log(party.lead.count / len(party.lead.text)) + log(party.lead.mean_words / _USUAL_WORDS) / 2
    elif party.role is Role.TITLE and "description" in header.words.split():
        claim += _OTHER_PARTY * bool(contacts)  # Goods have no address, so the rows are of whoever has it.
    elif party.role is Role.TEXT and any(column.header.of_transaction for column in roles):
        claim += _OTHER_PARTY  # It describes what was paid for.
    elif party.role is Role.TEXT and hint is None:
        claim += _UNEXPLAINED_TEXT + _DATED_TEXT * (party.lead.share(r".*\b(19|20)\d\d\b.*") > MOST)
    return claim


def _starts_most_headers(qualifier: str, roles: dict[Column, Role]) -> bool:
    return sum(column.header.words.startswith(f"{qualifier} ") for column in roles) > MOST * len(roles)


def _kind(party: Party, roles: dict[Column, Role]) -> Kind | None:
    if party.role is Role.FULL_NAME:
        return Kind.PEOPLE
    if party.role in (Role.ADDRESS, Role.PLACE):
        return Kind.PLACES
    if party.role is Role.ORGANISATION:
        return Kind.ORGANISATIONS
    born = any(column.hint is Hint.BIRTH for column in roles)
    if born and party.lead.mean_words < _LONGEST_PERSON and party.lead.institution_share < FEW:
        return Kind.PEOPLE
    # The few "authors" of a web site's posts are its staff.
    headers = [column.header.words for column in roles if not (column.hint is Role.LIST and column.few_values)]
    signs = {kind: sum(map(bool, map(sign.search, headers))) for kind, sign in _SIGNS.items()}
    theirs = contacts_of_others(roles, party)
    contacts = {column: role for column, role in roles.items() if role in _REACHABLE and column not in theirs}
    contacts = {column: role for column, role in contacts.items() if _may_be_own(column, party)}
    # A product has a web page too, but no postcode.
    reachable = sum(1 - (role is Role.WEBSITE) / 2 for column, role in contacts.items() if column.hint)
    if max(signs.values()) > reachable:
        return max(signs, key=signs.__getitem__)
    coded = party.lead.share(lambda words: any(re.search(r"\d[a-z]|[a-z]\d", word) for word in words))
    if coded > _MOSTLY_CODED and not reachable:
        return Kind.PRODUCTS
    if party.lead.institution_share > _MANY_INSTITUTIONS and party.lead.mean_words < _LONGEST_NAME:
        return Kind.ORGANISATIONS
    if reachable or {Role.PHONE, Role.ADDRESS} & {*contacts.values()}:
        return Kind.ORGANISATIONS
    if Role.LATITUDE in roles.values():
        return Kind.ORGANISATIONS if party.lead.institution_share > _MANY_INSTITUTIONS / 3 else Kind.PLACES
    return None
