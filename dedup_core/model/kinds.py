"""The ways in which two records of people can be related, and what each way says about every role.

With only matches and strangers, expectation-maximisation takes any pair that agrees beyond chance for a match, and a
household agrees on much. So each other reason to agree gets a kind of its own, which may not learn to agree on what
belongs to one person.
"""

from typing import NamedTuple

from dedup_core.base.roles import Role
from dedup_core.model.levels import Level

WHEN = (Role.DATE, Role.YEAR, Role.MONTH, Role.DAY)
PERSONAL = (Role.GIVEN_NAME, Role.MIDDLE_NAME, Role.NAME_SUFFIX, *WHEN, Role.SEX, Role.ID_NUMBER, Role.EMAIL)
AREA = (Role.POSTCODE, Role.PLACE, Role.LATITUDE, Role.LONGITUDE)
HOME = (*AREA, Role.ADDRESS, Role.PHONE, Role.CODE)


class Belief(NamedTuple):
    """What a kind of pair says of a role."""

    copied: float
    """The chance that both records have their value from the same original, and not each by chance."""
    learns: bool = True
    """Whether the table may overrule this."""
    by_chance: bool = False
    """Whether the values agree without being copies, as namesakes' do, so that their rarity says nothing more."""


_UNRELATED = Belief(0, learns=False)
_SELDOM = Belief(0.02, learns=False)
_SHARED_NAME = Belief(1, by_chance=True, learns=False)
_FOLLOWS_NAME = Belief(0.001, by_chance=True)


class Kind(NamedTuple):
    name: str
    per_record: float
    """How many such pairs a table is expected to have for each record."""
    beliefs: dict[Role, Belief]
    otherwise: Belief = _UNRELATED
    at_most: dict[str, float] | None = None
    """A bound on the number of such pairs, as shares of other kinds. Without it this kind could pass for another."""
    at_least: float = 0
    """How many there are taken to be for each match, even if the sample shows none. Any table may hold twins."""

    def about(self, role: Role) -> Belief:
        return self.beliefs.get(role, self.otherwise)


_ONE_PERSON = dict.fromkeys((*PERSONAL, Role.FAMILY_NAME), Belief(0.95)) | {Role.EMAIL: Belief(0.8)}
# Until a table shows that its matches differ on these, a pair that does is taken for relatives.
_ONE_PERSON |= dict.fromkeys((Role.GIVEN_NAME, Role.MIDDLE_NAME, Role.DATE), Belief(0.997))
_ONE_PERSON[Role.NAME_SUFFIX] = Belief(0.9999, learns=False)
# What stands between the given and the family name may be a patronymic or a second surname.
_RELATIVES = {Role.FAMILY_NAME: Belief(0.9, learns=False), Role.MIDDLE_NAME: Belief(0.1)}
_AT_ONE_EVENT = dict.fromkeys((*WHEN, *AREA, Role.CODE, Role.CATEGORY), Belief(0.9))
_TWINS = dict.fromkeys((Role.ADDRESS, Role.PHONE), Belief(0.8)) | {Role.EMAIL: Belief(0.1)}
_TWINS[Role.SEX] = Belief(0.33, learns=False)  # A third of twins are identical.
_OF_JOINT_WORK = (Role.TITLE, Role.TEXT, Role.LIST, Role.ORGANISATION)
_NAMED_ALIKE = dict.fromkeys((Role.GIVEN_NAME, Role.FAMILY_NAME, Role.SEX), Belief(0.999, learns=False))
_NAMED_ALIKE |= dict.fromkeys(HOME, Belief(0.8, learns=False)) | {Role.EMAIL: _SELDOM}
_NAMED_ALIKE[Role.MIDDLE_NAME] = Belief(0.8, learns=False)
_NAMED_ALIKE_NEARBY = dict.fromkeys((*PERSONAL, Role.FAMILY_NAME, Role.PHONE), _SELDOM)
_NAMED_ALIKE_NEARBY |= dict.fromkeys((Role.GIVEN_NAME, Role.SEX), Belief(0.999, learns=False))
"""A family name may change, but a given name and a home do not show that it did."""
_ONE_GIVEN_NAME = {Role.GIVEN_NAME: _SHARED_NAME, Role.EMAIL: _FOLLOWS_NAME, Role.SEX: Belief(0.9)}
_ONE_FAMILY_NAME = {Role.FAMILY_NAME: _SHARED_NAME, Role.EMAIL: _FOLLOWS_NAME}
_ONE_ORIGIN = dict.fromkeys((Role.PLACE, Role.CATEGORY), Belief(0.05))
"""A name that is rare in the table may be common in one country, and then the country adds nothing to it."""

MATCHING = 2
KINDS = (
    Kind("one person", 0.1, _ONE_PERSON, Belief(0.85)),
    Kind(
        "one person who moved", 0.02, _ONE_PERSON | dict.fromkeys(HOME, Belief(0.1)), Belief(0.85), {"one person": 0.5}
    ),
    Kind(
        "one household",
        0.1,
        dict.fromkeys(PERSONAL, _SELDOM) | _RELATIVES | {Role.EMAIL: Belief(0.1)},
        Belief(0.8),
        at_least=0.1,
    ),
    Kind("neighbours", 0.1, dict.fromkeys(AREA, Belief(0.9)) | {Role.ADDRESS: Belief(0.2), Role.CODE: Belief(0.2)}),
    Kind("one event", 0.001, _AT_ONE_EVENT | dict.fromkeys(_OF_JOINT_WORK, Belief(0.5))),
    Kind(
        "twins, or relatives at one event",
        0.001,
        _AT_ONE_EVENT | _RELATIVES | _TWINS,
        at_most={"one household": 0.02, "one event": 0.1},
        at_least=0.02,
    ),
    Kind("relatives of one name", 0.002, _NAMED_ALIKE, at_most={}, at_least=0.02),
    Kind("neighbours of one given name", 0.005, _NAMED_ALIKE_NEARBY, Belief(0.8, learns=False), {}, at_least=0.08),
    Kind("one given name", 0.01, _ONE_GIVEN_NAME | _ONE_ORIGIN),
    Kind("one family name", 0.01, _ONE_FAMILY_NAME | _ONE_ORIGIN),
    Kind("namesakes", 0.001, _ONE_GIVEN_NAME | _ONE_FAMILY_NAME, at_most={"one family name": 0.02}, at_least=0.2),
)
EVENT, NAMESAKES = map([kind.name for kind in KINDS].index, ("one event", "namesakes"))

_SLIPS = {Level.TWO_EDITS: 0.08, Level.PART: 0.3, Level.VARIANT: 0.2, Level.SWAPPED: 0.15, Level.ONE_EDIT: 0.25}
_OF_NAMES = _SLIPS | {Level.DIFFERENT: 0.12, Level.FAINT: 0.03, Level.SIMILAR: 0.03, Level.INITIAL: 0.1}
_OF_DATES = _SLIPS | {Level.DIFFERENT: 0.25, Level.FAINT: 0.1, Level.SIMILAR: 0.1, Level.TWO_EDITS: 0.15}
MOST_OFTEN = dict.fromkeys((Role.GIVEN_NAME, Role.FAMILY_NAME), _OF_NAMES) | dict.fromkeys(WHEN, _OF_DATES)
"""How often matches may learn to be at each level. Left free in a table without duplicates, they would
become whichever strangers look most alike."""
MOST_OFTEN[Role.SEX] = {Level.DIFFERENT: 0.05}
