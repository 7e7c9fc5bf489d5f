"""How far the model of things may be fitted to one table, by the kind of thing."""

from math import inf
from typing import NamedTuple

from dedup_core.base.roles import Kind


class Limits(NamedTuple):
    lowest_threshold: float
    """In the starting model's log-odds."""
    eased_where_steep: bool
    """Whether the model may stay eased though a little more easing would add many matches."""
    worth_mending: float
    """A model that an identifier overrules on fewer pairs than this, for each match, is left as it is."""
    system_key_agreement: float
    """A system's key is taken for an identifier if this share of the surest pairs agree on it."""


# The members of a product line make a mode of their own, which is easily taken for that of dirty copies. And a
# "reference" that most offers share is the maker's, whereas a business may hold several of a system's keys.
_OF_PRODUCTS = Limits(lowest_threshold=-3.5, eased_where_steep=False, worth_mending=0, system_key_agreement=0.5)
_OF_OTHERS = Limits(lowest_threshold=-inf, eased_where_steep=True, worth_mending=0.15, system_key_agreement=0.88)


def limits_of(kind: Kind | None) -> Limits:
    return _OF_PRODUCTS if kind is Kind.PRODUCTS else _OF_OTHERS
