"""Tell the agents that a table mentions: a handler, a supplier or an office that serves many of its rows.

Whatever their columns are called, they were filled in from a list. So a name comes with the same phone or email
wherever it recurs. Such a party has no duplicates to find, and its contact details are not the subject's.
"""

from typing import NamedTuple

from dedup_core.base.roles import NAMES, Role
from dedup_core.records.profile.agreement import determines
from dedup_core.records.profile.column import FEW, MOST, Column
from dedup_core.records.profile.shapes import full_name_share

_ROWS_PER_AGENT = 5
_NAMING = (*NAMES, Role.ORGANISATION, Role.TITLE, Role.CATEGORY, Role.LIST, Role.PLACE)
_AS_VARIED = 0.6


class Agent(NamedTuple):
    names: list[Column]
    contact: Column
    is_person: bool


def find_agents(roles: dict[Column, Role]) -> list[Agent]:
    """One for each column of such phones or emails."""
    recurring = [column for column in roles if 1 < column.distinct <= column.count / _ROWS_PER_AGENT]
    agents = []
    for contact in (column for column in recurring if roles[column] in (Role.PHONE, Role.EMAIL)):
        if names := [column for column in recurring if roles[column] in _NAMING and _go_together(column, contact)]:
            people = [name for name in names if roles[name] in NAMES or _names_people(name)]
            if not any(name.header.of_subject and not name.header.of_seller for name in people):  # Such as a customer.
                agents.append(Agent(people or names, contact, bool(people)))
    return agents


def _go_together(first: Column, second: Column) -> bool:
    """Two agents may share a name, or a phone."""
    fewer, more = sorted((first, second), key=lambda column: column.distinct)
    return fewer.distinct >= _AS_VARIED * more.distinct and determines(more, fewer)


def _names_people(column: Column) -> bool:
    return column.institution_share < FEW and full_name_share(column) > MOST
