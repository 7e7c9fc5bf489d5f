"""What a column can hold. The role decides how values are cleaned, compared and blocked."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Literal


class Kind(StrEnum):
    """What the rows of a table describe."""

    PEOPLE = "people"
    ORGANISATIONS = "organisations"
    PLACES = "places"
    PRODUCTS = "products"
    PUBLICATIONS = "publications"


class Measure(Enum):
    """How two values are compared."""

    SPELLING = auto()
    WORDS = auto()
    RATIO = auto()
    DISTANCE = auto()


type Cleaning = Literal[
    "words",
    "prose",
    "given_name",
    "family_name",
    "full_name",
    "generation",
    "sex",
    "date",
    "date_part",
    "email",
    "phone",
    "identifier",
    "website",
    "first_page",
    "variant",
    "code",
    "address",
    "organisation",
    "number",
]


@dataclass(frozen=True)
class Handling:
    """All that is done with a role. No field has a default, so a new role cannot leave one out."""

    cleaning: Cleaning
    measure: Measure
    keys: str
    """The recipes of the blocking keys that are tried on it."""
    chance: float
    """The chance that two strangers have the same value, before a table is seen."""


class Role(StrEnum):
    GIVEN_NAME = "given_name"
    FAMILY_NAME = "family_name"
    MIDDLE_NAME = "middle_name"
    NAME_SUFFIX = "name_suffix"
    FULL_NAME = "full_name"
    SEX = "sex"
    DATE = "date"
    YEAR = "year"
    MONTH = "month"
    DAY = "day"
    EMAIL = "email"
    PHONE = "phone"
    WEBSITE = "website"
    ID_NUMBER = "id_number"
    ADDRESS = "address"
    POSTCODE = "postcode"
    PLACE = "place"
    LATITUDE = "latitude"
    LONGITUDE = "longitude"
    ORGANISATION = "organisation"
    TITLE = "title"
    TEXT = "text"
    LIST = "list"
    QUANTITY = "quantity"
    VARIANT = "variant"
    PAGES = "pages"
    CODE = "code"
    CATEGORY = "category"

    @property
    def handling(self) -> Handling:
        return _HANDLING[self]


NAMES = (Role.GIVEN_NAME, Role.MIDDLE_NAME, Role.FAMILY_NAME, Role.FULL_NAME)


_NAME_KEYS = "value prefix1 prefix3 suffix3 sound"
_WORD_KEYS = "value prefix5 suffix5 initials sorted_prefix sorted_suffix rare2 rare6"
_HANDLING = {
    Role.GIVEN_NAME: Handling("given_name", Measure.SPELLING, _NAME_KEYS, 3e-3),
    Role.FAMILY_NAME: Handling("family_name", Measure.SPELLING, _NAME_KEYS, 5e-4),
    Role.MIDDLE_NAME: Handling("given_name", Measure.SPELLING, "value prefix1", 1e-2),
    Role.NAME_SUFFIX: Handling("generation", Measure.SPELLING, "value", 0.4),
    Role.FULL_NAME: Handling("full_name", Measure.WORDS, _WORD_KEYS, 1e-4),
    Role.SEX: Handling("sex", Measure.SPELLING, "value", 0.5),
    Role.DATE: Handling("date", Measure.SPELLING, "value year year_month suffix4", 1e-4),
    Role.YEAR: Handling("date_part", Measure.SPELLING, "value", 0.03),
    Role.MONTH: Handling("date_part", Measure.SPELLING, "value", 1 / 12),
    Role.DAY: Handling("date_part", Measure.SPELLING, "value", 1 / 30),
    Role.EMAIL: Handling("email", Measure.SPELLING, "value mailbox prefix5", 1e-7),
    Role.PHONE: Handling("phone", Measure.SPELLING, "value prefix5 suffix4", 1e-6),
    Role.WEBSITE: Handling("website", Measure.SPELLING, "value prefix5", 1e-5),
    Role.ID_NUMBER: Handling("identifier", Measure.SPELLING, "value prefix4 suffix4", 1e-6),
    Role.ADDRESS: Handling("address", Measure.SPELLING, "value prefix3 prefix7 suffix7 rare1", 1e-5),
    Role.POSTCODE: Handling("identifier", Measure.SPELLING, "value prefix3", 1e-2),
    Role.PLACE: Handling("words", Measure.SPELLING, "value prefix3", 0.05),
    Role.LATITUDE: Handling("number", Measure.DISTANCE, "cell cell_fine", 1e-4),
    Role.LONGITUDE: Handling("number", Measure.DISTANCE, "cell cell_fine", 1e-4),
    Role.ORGANISATION: Handling("organisation", Measure.WORDS, _WORD_KEYS, 1e-4),
    Role.TITLE: Handling("prose", Measure.WORDS, _WORD_KEYS, 1e-4),
    Role.TEXT: Handling("prose", Measure.WORDS, _WORD_KEYS, 1e-4),
    Role.LIST: Handling("words", Measure.WORDS, _WORD_KEYS, 1e-3),
    Role.QUANTITY: Handling("number", Measure.RATIO, "value", 0.02),
    Role.VARIANT: Handling("variant", Measure.SPELLING, "value", 0.15),
    Role.PAGES: Handling("first_page", Measure.SPELLING, "value", 3e-3),
    Role.CODE: Handling("code", Measure.SPELLING, "value", 0.02),
    Role.CATEGORY: Handling("words", Measure.SPELLING, "value", 0.2),
}
assert _HANDLING.keys() == set(Role)
