"""Find the parties that a row names: the people, organisations and things that it might be about."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from dedup_core.base.hashing import combine
from dedup_core.base.roles import Role
from dedup_core.records.profile.agreement import rows_that_agree, word_overlaps
from dedup_core.records.profile.column import ALL_BUT_SLIPS, MOST, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.shapes import full_name_share, holds_models, holds_sizes

PERSON_PARTS = (Role.GIVEN_NAME, Role.MIDDLE_NAME, Role.FAMILY_NAME, Role.NAME_SUFFIX)
LONGEST_PERSON, _LONGEST_HONORIFIC = 3.5, 1.5
"""In words, on average."""
_PARTICULARS = (Role.EMAIL, Role.PHONE, Role.POSTCODE, Role.SEX, Role.LATITUDE, Role.WEBSITE)
_FEWEST_SORTS = 3
_MAY_NAME = (Role.FULL_NAME, Role.ORGANISATION, Role.TITLE, Role.LIST, Role.TEXT, Role.ADDRESS, Role.PLACE)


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

    def is_in_parts(self, roles: dict[Column, Role]) -> bool:
        return {Role.GIVEN_NAME, Role.FAMILY_NAME} <= {roles[column] for column in self.columns}

    @property
    def distinct(self) -> int:
        return len(np.unique(reduce(combine, (column.hashes for column in self.columns))))


def find_parties(roles: dict[Column, Role], claim: Callable[[Party], float]) -> list[Party]:
    """In the order of their first columns. Stray parts of names go to the person of the best `claim`."""
    people: dict[str, Party] = {}
    parties = []
    for column, role in roles.items():
        if role in PERSON_PARTS or (role is Role.FULL_NAME and column.hint not in (None, Hint.ASSOCIATE)):
            people.setdefault(column.header.qualifier, Party([], Role.FULL_NAME)).columns.append(column)
        elif _names_one_each(column, roles):
            parties.append(Party([column], Role.FULL_NAME))
        elif holds_models(column, role):
            parties.append(Party([column], Role.TEXT))  # It names a product that has no better name.
        elif _may_name(column, role):
            parties.append(Party([column], role))
    if people:
        main = max(people.values(), key=claim)
        for party in people.values():
            # A lone part, such as "previous surname", is the main person's unless its header says otherwise.
            whole = party.is_in_parts(roles) or (party.lead.hint is Hint.NAME and roles[party.lead] is Role.FULL_NAME)
            if party is main or whole or party.lead.header.of_other_party:
                parties.append(party)
            else:
                main.columns += party.columns
    if all(party.lead.few_values and party.lead.header.of_other_party for party in parties):
        parties += _sort_of_thing(roles)
    order = list(roles)
    return sorted(parties, key=lambda party: order.index(party.columns[0]))


def _sort_of_thing(roles: dict[Column, Role]) -> list[Party]:
    """A stock list may have so few names that they pass for a category. Its rows tell nobody's particulars."""
    for column, role in roles.items():
        if (
            role in _PARTICULARS
            or column.hint is Hint.BIRTH
            or (role is Role.ID_NUMBER and column.distinct < column.count)
        ):
            return []
    worded = (column for column, role in roles.items() if role is Role.CATEGORY and column.digit_share < MOST)
    named = [column for column in worded if column.distinct > _FEWEST_SORTS and column.hint is not Role.CATEGORY]
    return [Party([column], Role.TITLE) for column in named[:1]]


def _may_name(column: Column, role: Role) -> bool:
    if role is not Role.CATEGORY:
        return role in _MAY_NAME and not (role is Role.TITLE and holds_sizes(column))
    # A list of assets has few names, and vacancies are named by their job titles.
    if column.hint in (Hint.NAME, Hint.THING):
        return not (column.header.of_other_party or column.header.is_bare_noun)
    return "title" in column.header.words and column.mean_words > _LONGEST_HONORIFIC


def _names_one_each(column: Column, roles: dict[Column, Role]) -> bool:
    """Whether it has one author or inventor in each cell, and more of them than there are works beside it."""
    if roles[column] is not Role.LIST or column.hint is not Role.LIST or column.holds_lists:
        return False
    if not (column.header.of_subject or (column.header.of_creator and full_name_share(column) > MOST)):
        return False
    if column.mean_words >= LONGEST_PERSON or column.share(r"[^,;&]+(,[^,;&]+)?") <= ALL_BUT_SLIPS:
        return False
    titles = [other for other, role in roles.items() if role is Role.TITLE or (role is Role.TEXT and not other.hint)]
    titles = [title for title in titles if title.hint is not Hint.THING or title.header.of_thing]  # Not a gallery.
    # Beside their "co-authors", a row is told from one author's side.
    if not titles or any(other.hint is Hint.BIRTH or other.header.of_collaborators for other in roles):
        return True
    return column.header.of_subject and _are_coauthors(column, max(titles, key=lambda title: title.distinct))


def _are_coauthors(authors: Column, works: Column) -> bool:
    """Whether authors outnumber works because these have several, and not because names are spelled in several ways."""
    overlaps = word_overlaps(*map(authors.folded.take, rows_that_agree(works.hashes)))
    return authors.distinct > works.distinct and bool((overlaps == 0).sum() > MOST * len(overlaps))
