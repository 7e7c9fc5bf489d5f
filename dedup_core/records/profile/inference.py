"""Give each column of a source its role: from its header, else from its values, and last from the other columns."""

from dedup_core.base.roles import NAMES, Role
from dedup_core.base.text import lexicon
from dedup_core.records.clean.dates import month_number
from dedup_core.records.profile.column import FEW, KNOWN_NAMES, MANY, MOST, NEARLY_ALL, SOME, Column
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.shapes import full_name_share, holds_addresses, holds_dates, shaped_role

_MEANINGS: dict[Role | Hint | None, Role] = {Hint.BIRTH: Role.DATE, Hint.KEY: Role.ID_NUMBER}
_SOME_PEOPLE, _LONE_WORDS = 0.35, 0.6
_KNOWN_GIVEN, _KNOWN_FAMILY = 0.6, 0.25
"""The shares of people's names that the lists of common names know."""
_LONGEST_NAME, _LONGEST_PART = 5.5, 2.2
"""In words, on average."""
_MOST_COORDINATES, _FEW_THINGS = 4, 12
_GENERATIONS = {*lexicon.GENERATIONS, *lexicon.GENERATIONS.values()}
_DATE_PARTS = {Role.YEAR, Role.MONTH, Role.DAY}
_PERSONAL = {Hint.BIRTH, Role.SEX, Role.FAMILY_NAME}
_OF_PEOPLE = (Hint.NAME, Role.FULL_NAME)
_JOB_TITLE = {"title", "titel", "titulo", "titre", "titolo"}
_MOBILE = {"mobile", "mob", "cell", "handy", "movil", "celular", "cellulare", "portable"}
_FREE_MAIL = r".*@(gmail|yahoo|hotmail|outlook|live|aol|icloud|gmx|web|yandex|mail|qq|naver)\..*"
_ADDRESSED = {*_PERSONAL, *NAMES, Hint.NAME, Role.PHONE, Role.EMAIL, Role.POSTCODE}


def infer_roles(columns: list[Column]) -> dict[Column, Role]:
    """The role of each column of one source."""
    private = any(map(_is_private_contact, columns))
    roles = {
        column: _named_role(column, _hints_beside(column, columns), private=private) or shaped_role(column)
        for column in columns
    }
    _read_numbers_by_neighbours(roles)
    _find_name_parts(roles)
    _read_names_of_goods(roles)
    return roles


def _is_private_contact(column: Column) -> bool:
    mobile = column.hint is Role.PHONE and not _MOBILE.isdisjoint(column.header.words.split())
    return column.mostly_filled and (mobile or column.share(_FREE_MAIL) > MOST)


def _hints_beside(column: Column, columns: list[Column]) -> set[Role | Hint | None]:
    return {other.hint for other in columns if other is not column}


def _named_role(column: Column, beside: set[Role | Hint | None], *, private: bool) -> Role | None:
    """The role that the header names, unless the values contradict it. `beside` is what the other headers say.

    `private` says that the rows have a private person's contact details.
    """
    if column.holds_coordinates:
        return Role.LATITUDE
    says_otherwise = column.hint in (Role.EMAIL, Role.LIST, Role.ORGANISATION)
    if column.holds_names_with_emails and not says_otherwise and column.institution_share < MANY:
        return Role.FULL_NAME
    # A fund or a school has a "full name" too.
    if column.hint is Hint.NAME or (column.hint is Role.FULL_NAME and not _may_name_people(column)):
        # Where the person is named elsewhere, a "campaign name" is not theirs.
        named = Role.FULL_NAME in beside or {Role.GIVEN_NAME, Role.FAMILY_NAME} <= beside
        return _kind_of_name(
            column, personal=not named and bool(beside & _PERSONAL or (private and _shaped_as_people(column)))
        )
    if column.hint is Hint.THING:
        if column.distinct <= min(_FEW_THINGS, column.count / 4):
            return Role.CATEGORY
        return Role.TITLE if (shown := _kind_of_name(column, personal=False)) in (*NAMES, Role.CATEGORY) else shown
    if column.hint is Hint.ADDRESS_OR_TITLE:
        return Role.ADDRESS if beside & _ADDRESSED or holds_addresses(column) else Role.TITLE
    if column.hint is Hint.ASSOCIATE and column.share(r"[^\d@]+") > NEARLY_ALL:
        return Role.FULL_NAME if column.institution_share < MANY else Role.ORGANISATION
    if not isinstance(role := _MEANINGS.get(column.hint, column.hint), Role):
        return None
    if column.holds_lists:
        return Role.LIST
    if role is Role.DATE and column.share(r"\d{4}") > NEARLY_ALL:
        return Role.YEAR
    if (role is Role.TITLE or (role is Role.ORGANISATION and column.header.is_bare_noun)) and _plainly_people(column):
        return Role.FULL_NAME
    return role if _fits(column, role) else None


def _plainly_people(column: Column) -> bool:
    return (
        column.institution_share < SOME
        and full_name_share(column) > NEARLY_ALL
        and column.given_name_share > _KNOWN_GIVEN
    )


def _shaped_as_people(column: Column) -> bool:
    return (
        column.institution_share < FEW
        and column.name_share(lambda words: 2 <= len(words) <= 3) > NEARLY_ALL
        and full_name_share(column) > MANY
    )


def _may_name_people(column: Column) -> bool:
    return column.mean_words <= _LONGEST_NAME and max(column.digit_share, column.institution_share) < MOST


def _fits(column: Column, role: Role) -> bool:
    match role:
        case Role.EMAIL:
            return column.share(r".*@.*") > MANY
        case Role.CATEGORY | Role.ADDRESS:
            return column.share(r".*@.*") < MOST
        case Role.PHONE:
            return column.share(r"(\D*\d){5}.*") > MOST
        case Role.DATE:
            return column.share(r"(\D*\d){4}.*|.*[a-z]{3}.*\d.*") > MANY
        case Role.YEAR | Role.LATITUDE | Role.LONGITUDE:
            return column.digit_share > MOST
        case Role.MONTH:
            return column.share(lambda words: month_number(words[0]) is not None) + column.share_within(0, 12) > MOST
        case Role.DAY:
            return column.share_within(0, 31) > MOST
        case Role.QUANTITY:
            return column.share(r"\D{0,7}\d.{0,20}") > NEARLY_ALL
        case Role.ID_NUMBER:
            return column.share(r".*\d.*|\w+([-_]\w+){2,}") > MOST and not (column.few_values or holds_dates(column))
        case Role.LIST:
            return not column.few_values
        case Role.VARIANT:
            named = column.mean_words > _LONGEST_PART and column.distinct > MOST * column.count > _FEW_THINGS
            return column.share(r"\d{5,}") < MOST and not named  # A file has a size too, and an episode a title.
        case Role.NAME_SUFFIX:
            return column.share(lambda words: words[0] in _GENERATIONS) > MANY
        case Role.WEBSITE:
            return column.share(r"\S+\.[a-z]{2}.*") > MOST
        case Role.PAGES:
            return column.digit_share > MOST
        case Role.ORGANISATION:
            return column.share(r"[\d\W]+|\S*\d\d\S*") < NEARLY_ALL  # As a "company phone" or a "maker's code" is.
        case Role.TITLE if len(column.numbers) > NEARLY_ALL * len(column.values):
            return False
        case Role.TITLE:
            # A catalogue may have few names, and a list of people few job titles.
            few = column.few_values and not _JOB_TITLE.isdisjoint(column.header.words.split())
            jobs = few and not column.header.of_thing
            return not jobs and column.share(lambda words: set(words) <= lexicon.HONORIFICS) < MOST
        case Role.GIVEN_NAME | Role.MIDDLE_NAME | Role.FAMILY_NAME:
            return column.digit_share < MOST
        case _:
            return True


def _kind_of_name(column: Column, *, personal: bool) -> Role:
    """What a column that is just called a name holds. `personal` says that other columns are a person's."""
    people = full_name_share(column) * (1 - column.institution_share)
    if column.share_written_as_people > _SOME_PEOPLE and column.mean_words <= _LONGEST_NAME:
        return Role.FULL_NAME  # Any organisations among them are kept whole.
    # A product's name may start with its maker's, but few companies have a number in theirs.
    if column.legal_form_share > SOME and people < MOST and column.digit_share < NEARLY_ALL:
        return Role.ORGANISATION
    if holds_addresses(column):
        return Role.ADDRESS
    if column.mean_words > _LONGEST_NAME or column.numbered:
        return Role.CATEGORY if column.few_values else Role.TITLE
    # Shops are often named after someone, but only people's names both start and end as such.
    if people > MOST and (column.family_name_share > _KNOWN_FAMILY or column.given_name_share > _KNOWN_GIVEN):
        return Role.FULL_NAME
    if column.few_values:
        return Role.CATEGORY
    if column.name_share(lambda words: len(words) == 1) > _LONE_WORDS:
        return Role.GIVEN_NAME if personal or column.given_name_share > KNOWN_NAMES else Role.TITLE
    return Role.FULL_NAME if personal else Role.TITLE


def _read_numbers_by_neighbours(roles: dict[Column, Role]) -> None:
    """Coordinates come in pairs, days and months beside other parts of a date, and a second postcode has a header."""
    columns, found = list(roles), list(roles.values())
    by_header = {role for column, role in roles.items() if role is column.hint}
    measurements = found.count(Role.LATITUDE) > _MOST_COORDINATES
    for position, (column, role) in enumerate(roles.items()):
        before, after = found[max(0, position - 1) : position], found[position + 1 : position + 2]
        if role is column.hint or column.holds_coordinates:
            continue
        stray = role in (Role.DAY, Role.MONTH) and _DATE_PARTS.isdisjoint(before + after)
        if role is Role.LATITUDE and measurements:
            roles[column] = Role.QUANTITY
        elif role is Role.LATITUDE and (lead := _lead_coordinate(columns, found, position)):
            roles[lead if lead.share_within(-90, 90) < column.share_within(-90, 90) else column] = Role.LONGITUDE
        elif role is Role.LATITUDE and after != [Role.LATITUDE] and found.count(role) != 2:
            roles[column] = Role.QUANTITY
        elif stray or (role is Role.POSTCODE and role in by_header and column.numbers):
            roles[column] = Role.CODE


def _lead_coordinate(columns: list[Column], roles: list[Role], position: int) -> Column | None:
    """The earlier column of degrees that this one pairs with: its neighbour, or the only other."""
    degrees = [at for at, role in enumerate(roles) if role is Role.LATITUDE]
    return next((columns[at] for at in degrees if at == position - 1 or (at < position and len(degrees) == 2)), None)


def _read_names_of_goods(roles: dict[Column, Role]) -> None:
    """Makers are named after people, so a title that starts with its brand may look like a person's name.

    But a person has no vintage.
    """
    makers = [column for column, role in roles.items() if role is Role.ORGANISATION and column.header.of_maker]
    unnamed_variants = Role.VARIANT in roles.values() and Role.TITLE not in roles.values()
    for column, role in roles.items():
        if role is not Role.FULL_NAME:
            continue
        unexplained = not (column.hint in _OF_PEOPLE or column.header.of_subject or column.header.of_other_party)
        if (unexplained and unnamed_variants and not _plainly_people(column)) or any(
            maker.found_in([column]) > MOST for maker in makers
        ):
            roles[column] = Role.TITLE


def _find_name_parts(roles: dict[Column, Role]) -> None:
    """No list holds most family names, so they are known by standing near the given names."""
    columns = list(roles)
    given = [column for column in columns if roles[column] is Role.GIVEN_NAME and column.mostly_filled]
    if not given or Role.FAMILY_NAME in roles.values():
        return
    lead = max(given, key=lambda column: (column.hint is Role.GIVEN_NAME, column.given_name_share))
    position = columns.index(lead)
    near = [
        column
        for column in columns[position + 1 : position + 3] + columns[max(0, position - 1) : position]
        if roles[column] in (Role.GIVEN_NAME, Role.PLACE, Role.TITLE) and column.hint in (None, Hint.NAME)
        if column.mostly_filled and column.mean_words < _LONGEST_PART and column.digit_share < FEW
    ]
    if near:
        roles[max(near, key=lambda column: (column.hint is Hint.NAME, column.family_name_share))] = Role.FAMILY_NAME
