"""What a column's name says about it, in several languages."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from dedup_core.base.roles import Role
from dedup_core.records.profile.vocabulary import Found, known_words, plain_words, whole_words


class Hint(StrEnum):
    """What a header can say short of a role."""

    NAME = "name"
    """Of a person, an organisation or a thing: the values decide."""
    THING = "thing"
    """The name of anything but a person, as under `wine` or `venue name`."""
    ASSOCIATE = "associate"
    """A person who is not what the record is about, unless it names nothing else."""
    BIRTH = "birth"
    ROW_ID = "row id"
    KEY = "key"
    """An id of some system, such as `customer_id`, which may or may not recur."""
    SOURCE_LABEL = "source label"
    TIMESTAMP = "timestamp"
    ACTIVITY = "activity"
    """What was done with the record, such as `last order`. Two records of one entity each have their own."""
    ADDRESS_OR_TITLE = "address or title"
    """Arabic has one word for both."""


class _Word(NamedTuple):
    """Any known word of this sense, wherever it stands."""

    sense: str


class _Whole(NamedTuple):
    """A known word of this sense that is all the header."""

    sense: str


class _Noun(NamedTuple):
    """A known word of this sense that heads the header, as in "home town" and "name of town" but not "town size"."""

    sense: str


type _Sign = str | _Word | _Whole | _Noun

# The first sign that a header shows wins, so "email address" is not an address. A pattern matches whole words.
_SIGNS: list[tuple[Role | Hint, _Sign]] = [
    (Hint.ROW_ID, r"^((row|record|rec|line|unique|entry) ?)?(id|uid|uuid|guid|key|index|idx|no|num|number|nr|pk)$"),
    (Hint.ROW_ID, r"^(row|unnamed( \d+)?|номер|(no )?п п|رقم|تسلسل|序号|编号)$"),
    (Hint.SOURCE_LABEL, r"^(data )?(source|src|origin|dataset|list|file|system)( ?(name|table|file|id|system))?$"),
    (Hint.SOURCE_LABEL, r"^(quelle|fuente|fonte|источник|مصدر|(数据)?来源)$"),
    (Hint.ACTIVITY, r"(created|updated|modified|entered) by|assigned to|sign(ed)? ?up$|sign ?up (date|at|on)|since"),
    (Hint.ACTIVITY, r"(last|first|next) (seen|login|update|activity|order|purchase|visit|contacted|payment)"),
    (Hint.ACTIVITY, r"date (joined|added|registered)|(join|registration) date|opt(ed)? ?(in|out)|lead score"),
    (Hint.TIMESTAMP, r"timestamp|(created|updated|modified|inserted|loaded|(im|ex)ported)( ?(at|on|date|time|utc))*$"),
    (Hint.TIMESTAMP, _Word("timestamp")),
    (Role.CATEGORY, r"(type|status|verified|flag|genres?|category)$|^(is|has) \w+|time ?zone|user agent"),
    (Role.CATEGORY, r"^(storage )?(bin|shelf|aisle) ?(no|num|number|location)?$"),
    (Role.CODE, r"^ip( ?addr\w*)?$|e?issn|(group|parent|family|style|series) (id|no|number|code|sku)$"),
    (Role.VARIANT, r"^(product|item|variant|pack|package|option( \d)?) (size|colou?r|edition|flavou?r|scent|variant)$"),
    (Role.VARIANT, r"^(option|attribute|variant) (\d )?value$|(?<!signal )strength$|dosage$"),
    (Role.VARIANT, r"^(eu|uk|us|shoe|dress|ring|frame|thread) size$|^size (eu|uk|us)$|^thread$"),
    (Role.VARIANT, _Whole("variant")),
    (Role.QUANTITY, r"(count|size|score|per (day|month|year))$"),
    (Role.WEBSITE, r"web ?(site|page|address)?$|url$|home ?page|domain$|^www$"),
    (Role.WEBSITE, _Word("website")),
    (Role.EMAIL, r"e ?mails?|mail$"),
    (Role.EMAIL, _Word("email")),
    (Role.PHONE, r"(tele)?phones?|tel|mob|mobile?|cell|fax|handy|portable"),
    (Role.PHONE, _Word("phone")),
    (Role.POSTCODE, r"post(al)? ?code|zip( ?code)?|cep|pin ?code|индекс"),
    (Role.POSTCODE, _Word("postcode")),
    (Role.LATITUDE, r"lat|latitude"),
    (Role.LATITUDE, _Word("latitude")),
    (Role.LONGITUDE, r"lon|lng|long$|longt?itude"),
    (Role.LONGITUDE, _Word("longitude")),
    (Hint.BIRTH, r"^birth day$|dd mm|mm dd"),
    (Role.DAY, r"(?<!of )day|dd|día(?! chi)|jour|tag|giorno|день|يوم|^日$"),
    (Role.MONTH, r"month|mon|mm|mes|mois|monat|mese|месяц|شهر|^月份?$"),
    (Role.YEAR, r"year|yr|yob|yyyy"),
    (Role.YEAR, _Word("year")),
    (Role.PLACE, r"birth ?(place|city|country)|(place|city|country) of \w+|lieu"),
    (Role.PLACE, _Word("birthplace")),
    (Hint.BIRTH, r"dob|born|birth ?(day|date)?"),
    (Hint.BIRTH, _Word("birth")),
    (Role.DATE, r"date|dod|died|released|issued|expires|^data d[aeio] \w+$"),
    (Role.DATE, _Word("date")),
    (Role.SEX, r"sex|gender"),
    (Role.SEX, _Word("sex")),
    (Role.CATEGORY, r"job|occupation|profession|position|salutation|status"),
    (Role.CATEGORY, _Word("category")),
    (Hint.KEY, r"(?<!tax )(?<!national )(?<!sec )id$|uuid|guid"),
    (Hint.KEY, r"(customer|cust|client|order|member|vendor|vend|supplier) (no|num|number|nr|code)"),
    (Role.ID_NUMBER, r"^(vin|imei|orcid|ein|tin|abn|duns|lei|rfc|nip|sire[nt]|cif|kvk|bsn)( (no|nr))?$"),
    (Role.ID_NUMBER, r"account( (no|num|number))?$|id$"),
    (Role.ID_NUMBER, r"(company|charity|registration|reg|serial) (no|num|number)$|mf[rg] (part|pn)"),
    (Role.ID_NUMBER, r"ssn|nino|passport|licen[cs]e|isbn|ean|upc|gtin|doi|iban|vat|sku|mrn|nhs|mpn|asin|barcode|pmid"),
    (Role.ID_NUMBER, r"(part|article|item|product|catalog(ue)?) (no|num|number|nr|code)"),
    (Role.ID_NUMBER, _Word("id_number")),
    (Role.PAGES, r"^((start|first) )?pages?( range)?$|^(pp|pagination|seiten|páginas)$"),
    (Role.CODE, r"(house|hse|street|building|flat|unit|track) (no|num|number|nr)"),
    (Role.CODE, r"pages?(?! (title|name))|volume|issue|model(no|nr|number)?|型号"),
    (Hint.ASSOCIATE, r"^(\w+ )?contact( person)?( name)?$|owner|director|manager|representative"),
    (Hint.ASSOCIATE, r"doctor|physician|next of kin|mother|father|spouse|guardian|اسم (أم|أب|زوج)"),
    (Hint.ASSOCIATE, _Noun("staff")),
    (Role.FULL_NAME, r"full ?name|first and \w+|(person|patient|employee) name"),
    (Role.FULL_NAME, _Word("full_name")),
    (Role.NAME_SUFFIX, r"suffix$"),
    (Role.MIDDLE_NAME, r"(middle|mid|m) ?(names?|nm|initials?)|(name )?middle$|^mi$|patronymic"),
    (Role.MIDDLE_NAME, _Word("middle_name")),
    (Role.GIVEN_NAME, r"(first|fr?st|given|gvn|fore|christian|nick|f) ?(names?|nm)|(name )?(first|given|fore)$"),
    (Role.GIVEN_NAME, r"name (first|given)"),
    (Role.GIVEN_NAME, _Word("given_name")),
    (Role.FAMILY_NAME, r"(last|lst|family|fmly|sur|maiden|l) ?(names?|nm)|name (last|family|sur)|last$|^family$"),
    (Role.FAMILY_NAME, _Word("family_name")),
    (Hint.ADDRESS_OR_TITLE, r"عنوان"),
    (Role.PLACE, r"(city|cty|town|municipality|county|state|province|country|pays|land)( code| name)?$"),
    (Role.ADDRESS, r"addr\w*|street"),
    (Role.ADDRESS, _Word("address")),
    (Role.PLACE, r"city|town|suburb|village|county|state|province|region|country|district|neighbou?rhood|locality"),
    (Role.PLACE, _Noun("place")),
    (Role.LIST, r"(co ?)?authors?|creators|editors?|inventors?|tags|keywords|members|cast"),
    (Role.LIST, _Noun("creator")),
    (Role.ORGANISATION, r"company|org|organi[sz]ation|business|employer|firma?|agency|institution|vendor|supplier"),
    (Role.ORGANISATION, r"manufacturer|mf[rg]|brands?|publisher|account name"),
    (Role.ORGANISATION, _Noun("organisation")),
    (Role.ORGANISATION, _Noun("maker")),
    (Role.ORGANISATION, _Noun("supplier")),
    (Role.TITLE, r"(item|product|article|material|part) (desc|description)$|désignation"),
    (Role.TEXT, r"description|desc|abstract|notes?|comments?|remarks?|summary|details"),
    (Role.TEXT, _Word("text")),
    (Role.TITLE, r"title|(product|item)( name)?$"),
    (Role.TITLE, _Word("title")),
    (Role.QUANTITY, r"price|amount|cost|weight|height|length|duration|size|age|quantity|qty"),
    (Role.QUANTITY, r"total|balance|revenue|salary|income|employees|population|lifetime value|rating|probability"),
    (Role.QUANTITY, _Word("quantity")),
    (Hint.THING, _Noun("product")),
    (Hint.THING, _Noun("work")),
    (Hint.THING, _Noun("site")),
    (Hint.NAME, r"(?!user ?name)(?<!user )\w*name|nm$|nombre|^(customer|client|patient|person)$"),
    (Hint.NAME, _Word("name")),
]

# Beside the known nouns, these say whose column it is.
_SUBJECTS = "author|inventor|vendor|supplier|merchant|legal|business|company|product|item|article"
_OTHER_PARTIES = (
    "emergency|candidate|committee|campaign|ordering|referring|attending|operator|assignee|sales|"
    "employer|affiliation|agency|department|(?<!written )(?<!composed )(?<!performed )(?<!directed )by$"
)
_TRANSACTIONS = "total|batch|period|report|fiscal|gift"
_BESIDE_HEAD = r"\b(names?|nm|\d+|de|del|della|di|do|da|dos|du|des|der|van|la|le|l|d)\b"
_NAMING = (
    r"\b(names?|nm|first|given|middle|last|family|sur|full|suffix|title|display|preferred|what|is|your|of|the|\w|\d+)\b"
)


@dataclass(frozen=True)
class Header:
    """A column's name as folded words, and what they say."""

    words: str

    @cached_property
    def hint(self) -> Role | Hint | None:
        """What the column holds. The values have the last word."""
        return self._found[0]

    @cached_property
    def qualifier(self) -> str:
        """Whose it is: what is left without the words that say what it is.

        >>> [Header(words).qualifier for words in ("contact first name", "surname 2", "vorname")]
        ['contact', '', '']
        """
        kept = self.hint in (Hint.ASSOCIATE, Role.ORGANISATION)
        return " ".join(re.sub(_NAMING, "", self.words if kept else self._found[1]).split())

    @property
    def is_bare_noun(self) -> bool:
        """Whether it only says what sort of thing it is, as "school" does. Many a table only mentions one."""
        return isinstance(self._found[2], _Noun) and "name" not in self.words and not self._has("name")

    @property
    def says_nothing(self) -> bool:
        """Whether it only numbers the column."""
        return bool(re.fullmatch(r"(col|column|field|unnamed|var|[cfv])?[ \d]*", self.words))

    @property
    def of_subject(self) -> bool:
        """Whether it names a party that rows are usually about."""
        return self._mentions(_SUBJECTS, "subject") and not self.of_other_party

    @property
    def of_other_party(self) -> bool:
        return self.hint is Hint.ASSOCIATE or self._mentions(_OTHER_PARTIES, "staff", "maker")

    @property
    def of_transaction(self) -> bool:
        return self._mentions(_TRANSACTIONS, "transaction")

    @property
    def of_maker(self) -> bool:
        return self._has("maker")

    @property
    def of_thing(self) -> bool:
        return self._has("product", "work")

    @property
    def of_creator(self) -> bool:
        return self._has("creator")

    @property
    def of_collaborators(self) -> bool:
        return bool(re.search(r"\bco ?(aut|invent|writ|creat)", self.words))

    @property
    def of_seller(self) -> bool:
        return self._has("seller", "supplier")

    @cached_property
    def _found(self) -> tuple[Role | Hint | None, str, _Sign | None]:
        for hint, sign in _SIGNS:
            if (rest := self._without(sign)) is not None:
                return hint, rest, sign
        return None, "", None

    def _without(self, sign: _Sign) -> str | None:
        """The words that are left beside a sign, if it shows."""
        if isinstance(sign, str):
            rest, count = whole_words(sign).subn("", self.words)
            return rest if count else None
        for found in known_words(self.words):
            rest = self.words[: found.start] + self.words[found.end :]
            placed = isinstance(sign, _Word) or not rest or (isinstance(sign, _Noun) and self._is_head(found))
            if found.sense == sign.sense and placed:
                return rest
        return None

    def _is_head(self, noun: Found) -> bool:
        """In English the head comes last. Other languages have it at either end."""
        names = [found for found in known_words(self.words) if found.sense == "name"]
        plain = "".join(
            " " if any(name.start <= at < name.end for name in names) else letter
            for at, letter in enumerate(self.words)
        )
        before, after = (re.sub(_BESIDE_HEAD, "", part).strip() for part in (plain[: noun.start], plain[noun.end :]))
        return not after or not (before or noun.english)

    def _mentions(self, pattern: str, *senses: str) -> bool:
        return bool(whole_words(pattern).search(self.words)) or self._has(*senses)

    def _has(self, *senses: str) -> bool:
        return any(found.sense in senses for found in known_words(self.words))


def headers_of(names: Sequence[str]) -> list[Header]:
    """The headers of one table, without any words that nearly all of them start with.

    >>> [header.words for header in headers_of(["id", "stg_crm_title", "stg_crm_size", "stg_crm_year"])]
    ['id', 'title', 'size', 'year']
    """
    split = [header_words(name).split() for name in names]
    while firsts := Counter(words[0] for words in split if len(words) > 1).most_common(1):
        [(prefix, count)] = firsts
        if count < max(2, len(split) - 1 - len(split) // 8) or (count < 4 and Header(prefix).hint):
            break
        shorter = [words[1:] if len(words) > 1 and words[0] == prefix else words for words in split]
        if len(set(map(tuple, shorter))) < len(set(map(tuple, split))):  # As "agent name" beside "name" would be.
            break
        split = shorter
    return [Header(" ".join(words)) for words in split]


def header_words(header: str) -> str:
    """A header as folded words.

    >>> header_words("contact.EMail2"), header_words("Né le"), header_words("firstName"), header_words("الاسم الكامل")
    ('contact email 2', 'ne le', 'first name', 'اسم كامل')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d)", " ", header)
    return plain_words(spaced)
