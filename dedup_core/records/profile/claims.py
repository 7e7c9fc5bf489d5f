"""How good a claim each party has to be the subject.

A claim is the log of the party's distinct values, plus terms for its header, its place and the columns beside it. So a
term of 0.7 is worth twice the variety.
"""

from functools import partial
from math import log

from dedup_core.base.roles import Role
from dedup_core.records.profile.agents import Agent
from dedup_core.records.profile.column import MOST, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.parties import Party, find_parties

NAMING = (Role.FULL_NAME, Role.ORGANISATION, Role.TITLE)
REACHABLE = (Role.ADDRESS, Role.PHONE, Role.EMAIL, Role.WEBSITE, Role.POSTCODE)
_NO_PLAIN_NAME = {Role.CATEGORY: -1, Role.TEXT: -2, Role.ADDRESS: -4, Role.PLACE: -5, Role.LIST: -5.5}
_NAMED_BY_HEADER, _FIRST, _OTHER_PARTY, _PERSONAL_COLUMNS, _IN_PARTS = 2.0, 0.4, -1.5, 2.5, 1.5
_UNEXPLAINED_TEXT, _DATED_TEXT = 1.5, 2.0
"""Long text that no header calls a description may be the thing itself, above all a whole citation, with its year."""
_NO_NAMES = (None, Role.CATEGORY, Role.QUANTITY, Role.VARIANT, Role.DATE, Role.YEAR, Role.MONTH, Role.DAY)
"""A header that says so, over words that do not fit it, is no claim."""
_WITH_CONTACTS = 1.5
"""A "consignee" is the likelier subject if there is a "consignee address"."""
_FAR_MORE, _USUAL_WORDS = 3, 2.5


def claiming_parties(roles: dict[Column, Role], agents: list[Agent]) -> list[Party]:
    """The parties that a source names, each with its claim."""
    parties = find_parties(roles, partial(_claim, roles=roles))
    first = next((party for party in parties if party.role is not Role.CATEGORY), None)
    distinct = {party: party.distinct for party in parties}
    for party in parties:
        rivals = [rival for rival in parties if rival is not party]
        most_varied = all(distinct[party] > _FAR_MORE * distinct[rival] for rival in rivals)
        most_varied &= not any(rival.lead.header.of_subject for rival in rivals)  # Patients share names, unlike owners.
        party.claim = _claim(party, roles, first=party is first, most_varied=most_varied)
        party.claim += _OTHER_PARTY * any(party.lead in agent.names for agent in agents)
    return parties


def _claim(party: Party, roles: dict[Column, Role], *, first: bool = False, most_varied: bool = False) -> float:
    lead, header = party.lead, party.lead.header
    claim = log(party.distinct) + _NO_PLAIN_NAME.get(party.role, 0) + _FIRST * first
    if lead.hint is not None and not lead.mostly_filled:  # Such as a trading name beside the legal one.
        claim += log(max(1, lead.count) / len(lead.text))
    # A list of contacts or of teachers starts with the person, and a list of companies with the company.
    listed = party.role is Role.FULL_NAME and (first or most_varied) and party.distinct * _FAR_MORE > lead.count
    own = header.of_subject or not header.qualifier or listed or (first and header.qualifier == "contact")
    own |= not header.of_other_party and _starts_most_headers(header.qualifier, roles)
    if party.role is Role.FULL_NAME:
        return claim + _by_header(party, roles, own=own) + _as_person(party, roles, own=own)
    return claim + _by_header(party, roles, own=own) + _as_thing(party, roles)


def _by_header(party: Party, roles: dict[Column, Role], *, own: bool) -> float:
    """`own` says that its header does not make it someone else's."""
    hint, header, person = party.lead.hint, party.lead.header, party.role is Role.FULL_NAME
    if (header.of_other_party and not own) or hint is Hint.SOURCE_LABEL:
        return _OTHER_PARTY
    if hint is None and header.of_subject and " " not in header.words:
        return _NAMED_BY_HEADER
    if hint in _NO_NAMES or (person and not own) or _is_mentioned(party, roles):
        return 0
    plainly = own or hint in (Hint.NAME, Hint.THING) or (hint is Role.ORGANISATION and not party.lead.few_values)
    return _NAMED_BY_HEADER * (1 if plainly and (person or not header.is_bare_noun) else 0.5)


def _as_person(party: Party, roles: dict[Column, Role], *, own: bool) -> float:
    hint, header = party.lead.hint, party.lead.header
    personal = any(role is Role.SEX or column.hint is Hint.BIRTH for column, role in roles.items())
    if own:  # A "buyer" has a "buyer email". A header that says what it holds has its claim already.
        reachable = hint is None and not header.of_seller and _whose_contacts(roles) == {header.words}
    else:
        reachable = _whose_contacts(roles) == {header.qualifier}
    reachable &= not header.of_other_party
    claim = _PERSONAL_COLUMNS * personal + _WITH_CONTACTS * reachable
    if party.is_in_parts(roles) and (own or hint is None):
        return claim + _IN_PARTS
    return claim + _IN_PARTS / 2 * (own and hint is not None)


def _as_thing(party: Party, roles: dict[Column, Role]) -> float:
    lead, contacts = party.lead, _whose_contacts(roles)
    claim = _WITH_CONTACTS * (party.role in NAMING and lead.header.words in contacts and not lead.header.of_other_party)
    if party.role is Role.ORGANISATION:
        variants = (column for column, role in roles.items() if role is Role.VARIANT)
        claim += _FIRST * bool(contacts)
        claim += _OTHER_PARTY * any(column.header.words != "size" for column in variants)  # A company has no colour.
    elif party.role is Role.TITLE and (lead.hint is None or _is_mentioned(party, roles)):
        claim += log(lead.count / len(lead.text)) + log(lead.mean_words / _USUAL_WORDS) / 2
    elif party.role is Role.TITLE and "description" in lead.header.words.split():
        claim += _OTHER_PARTY * bool(contacts)  # Goods have no address, so the rows are of whoever has it.
    elif party.role is Role.TEXT and any(column.header.of_transaction for column in roles):
        claim += _OTHER_PARTY  # It describes what was paid for.
    elif party.role is Role.TEXT and lead.hint is None:
        claim += _UNEXPLAINED_TEXT + _DATED_TEXT * (lead.share(r".*\b(19|20)\d\d\b.*") > MOST)
    return claim


def _is_mentioned(party: Party, roles: dict[Column, Role]) -> bool:
    """As a "venue" or a "project" is, beside a paper's title."""
    plain = party.lead.hint is Hint.THING and not party.lead.header.qualifier
    return plain and any(other.hint is Role.TITLE for other in roles)


def _whose_contacts(roles: dict[Column, Role]) -> set[str]:
    return {column.header.qualifier for column in roles if column.hint in REACHABLE}


def _starts_most_headers(qualifier: str, roles: dict[Column, Role]) -> bool:
    return sum(column.header.words.startswith(f"{qualifier} ") for column in roles) > MOST * len(roles)
