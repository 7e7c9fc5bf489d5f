"""What a column's role is, once it is known what the rows are about."""

from collections.abc import Set

from dedup_core.base.roles import NAMES, Kind, Role
from dedup_core.records.profile.column import ALL_BUT_SLIPS, MOST, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.parties import PERSON_PARTS
from dedup_core.records.profile.shapes import holds_counts, holds_models, holds_sizes
from dedup_core.records.profile.subject import PARTIES, Subject

_MAY_SPECIFY = (Role.QUANTITY, Role.CATEGORY, Role.CODE, Role.TITLE)
_ROWS_PER_CLASS = 20
_ISSUE = ("number", "no", "num", "nr")
"""What bibliographies call a journal's issue."""


def settle_roles(roles: dict[Column, Role], subject: Subject, fixed: Set[Column]) -> None:
    """Change the roles to suit the subject. Any other person is compared as a list of words."""
    people = subject.kind is Kind.PEOPLE
    varied = not all(column.few_values for column in subject.columns)
    for column, role in roles.items():
        if column in fixed:
            continue
        if column in subject.columns:
            roles[column] = _name_role(role, subject.kind)
        elif role in (*NAMES, Role.NAME_SUFFIX):
            roles[column] = Role.LIST
        elif role is Role.VARIANT and subject.kind in PARTIES:
            roles[column] = Role.CATEGORY
        elif role is Role.PLACE and not people and column.hint is not role and not _ends_address(column, roles):
            roles[column] = Role.CATEGORY  # Short words that recur are as often a genre or a sponsor.
        elif subject.kind is Kind.PRODUCTS and holds_models(column, role) and column.digit_share > MOST:
            roles[column] = Role.CODE if column.few_values else Role.ID_NUMBER
        elif _tells_variants(column, role, subject.kind):
            roles[column] = Role.VARIANT
        elif role is Role.CODE and not people and column.hint is None and holds_counts(column):
            roles[column] = Role.QUANTITY
        elif subject.kind is Kind.PUBLICATIONS and role is Role.CATEGORY and column.header.words in _ISSUE:
            roles[column] = Role.CODE
        elif subject.kind not in PARTIES and role is Role.PHONE and column.hint is not role:
            roles[column] = Role.ID_NUMBER
        elif role is Role.ORGANISATION and subject.kind is Kind.PRODUCTS and _handles_goods(column, roles):
            roles[column] = Role.CATEGORY  # One product has many sellers and carriers, and one brand.
        elif role in (Role.EMAIL, Role.PHONE, Role.WEBSITE) and varied and column.few_values:
            roles[column] = Role.CATEGORY  # An agent's, a branch's or a shop's.
        elif (
            role is Role.TITLE
            and column.hint in (None, Hint.THING)
            and column.distinct * _ROWS_PER_CLASS < column.count
        ):
            roles[column] = Role.CATEGORY
        elif people and role is Role.TITLE and column.header.words in ("title", "titel"):
            roles[column] = Role.CATEGORY  # "Dr", or "Head of Sales".


def _name_role(role: Role, kind: Kind | None) -> Role:
    if kind is Kind.PEOPLE:
        return role if role in PERSON_PARTS else Role.FULL_NAME
    if role is Role.ADDRESS:
        return role
    return Role.ORGANISATION if kind is Kind.ORGANISATIONS else Role.TITLE


def _handles_goods(column: Column, roles: dict[Column, Role]) -> bool:
    """Some shops call the brand a "vendor", but not beside a column that names the maker."""
    unexplained = column.header.is_bare_noun or any(other.header.of_maker for other in roles)
    return column.header.of_seller or (unexplained and not column.header.of_maker)


def _tells_variants(column: Column, role: Role, kind: Kind | None) -> bool:
    """Whether it gives a size, or says by a name with a code which of a few parts a product has, as "Core i5" does."""
    if kind in (Kind.PRODUCTS, None) and role in _MAY_SPECIFY and holds_sizes(column):
        return True
    unexplained = kind is Kind.PRODUCTS and role is Role.CATEGORY and column.hint is None
    always = column.count > ALL_BUT_SLIPS * len(column.text)  # Else it was scraped, and shops word it as they like.
    return unexplained and always and column.mean_words >= 2 and column.share(r".*\b[a-z]+\d.*") > MOST


def _ends_address(column: Column, roles: dict[Column, Role]) -> bool:
    """Whether a column without a header follows a street or a postcode, as a town does."""
    before = list(roles.values())[: list(roles).index(column)]
    return column.header.says_nothing and bool(before) and before[-1] in (Role.ADDRESS, Role.POSTCODE, Role.PLACE)
