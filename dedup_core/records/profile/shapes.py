"""The role that a column's values suggest, whatever it is called."""

import re
from collections import Counter

import pyarrow.compute as pc

from dedup_core.base.roles import Role
from dedup_core.base.text import lexicon
from dedup_core.base.text.units import NUMBER, UNITS
from dedup_core.records.clean.dates import month_number, standard_date
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.column import ALL_BUT_SLIPS, FEW, KNOWN_NAMES, MANY, MOST, NEARLY_ALL, SOME, Column

_MOST_SIZES = 30
_STREET_TYPES = {*lexicon.STREET_TYPES, *lexicon.STREET_TYPES.values()}
_SEXES = {*lexicon.SEXES, *lexicon.SEXES.values()}
_LIST = r"[^;|*]{1,50}((;|\|+|\*{2,})[^;|*]{1,50})+[;|*]*"
_YEAR = r"\(?(1[5-9]|20)\d\d\D{0,3}"
_IP_ADDRESS = r"\d{1,3}(\.\d{1,3}){3}"
_NUMBERED_BY_YEAR = r"(19|20)\d\d[-/]\d{4,}"
_POSTCODE = r"[a-z]{1,2}\d[a-z\d]{0,2} ?\d?[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}|\d{5}(-\d{4})?"
_NUMBER = r"-?\d[\d.,']*( \d{3})*([.,]\d+)?(e[-+]\d+)?"
_AMOUNT = rf"\(?\$? ?{_NUMBER}[-)]? ?[a-z]{{0,3}}|\d{{1,3}}(:| ?m(in)? ?)\d\d? ?(s|sec)?"


def shaped_role(column: Column) -> Role:
    """The likeliest role. Words that are nothing in particular are a title."""
    return _patterned_role(column) or _worded_role(column)


def holds_dates(column: Column) -> bool:
    return sum(map(_is_date, column.values)) > NEARLY_ALL * len(column.values)


def holds_addresses(column: Column) -> bool:
    if column.share(r"\S+[路街道巷]\S*\d+号.*") > MOST:
        return True
    return column.mean_words < 9 and column.share(lambda words: len(words) > 1 and _has_street_type(words)) > MOST


def holds_sizes(column: Column) -> bool:
    """Whether it gives one of a few sizes, as "16 GB" or "450 g" does. Shops round a product's weight as they like."""
    if "weight" in column.header.words or column.digit_share < MOST:
        return False
    sizes = clean_values(column.text, Role.VARIANT).filter(pc.not_equal(column.folded, ""))
    sized = pc.match_substring_regex(sizes, rf"^{NUMBER}({'|'.join(UNITS)})( \w+)?$").true_count
    return sized > NEARLY_ALL * len(sizes) and len(sizes.unique()) <= _MOST_SIZES


def holds_counts(column: Column) -> bool:
    """Whether it counts something, such as stock. Volumes and tracks start at 1, and sizes skip most numbers."""
    return len(column.numbers) == len(column.values) and {"0", "1", "2"} <= {*column.folded.unique().to_pylist()}


def holds_models(column: Column, role: Role) -> bool:
    return role is Role.CODE and any(word.startswith("model") for word in column.header.words.split())


def full_name_share(column: Column) -> float:
    """The share of values that are a few words, among them a common name where such a name belongs."""
    if column.mean_words > 5 or column.numbered or column.ends_in_few_nouns:
        return 0
    given, family = lexicon.given_names(), lexicon.family_names()
    return column.name_share(lambda words: 2 <= len(words) <= 6 and (words[0] in given or words[-1] in family))


def _patterned_role(column: Column) -> Role | None:
    share = column.share
    if column.holds_lists or (share(_LIST) > MANY and not column.few_values):
        return Role.LIST
    if column.holds_emails:
        return Role.EMAIL
    if share(r"(https?://|www\.)\S+") > MOST and not column.few_values:
        return Role.WEBSITE
    if share(lambda words: len(words) == 1 and words[0] in _SEXES) > ALL_BUT_SLIPS:
        return Role.SEX
    if share("true|false|yes|no|y|n") > ALL_BUT_SLIPS:
        return Role.CATEGORY
    if share(_YEAR) > MANY and share(rf"{_YEAR}|'?\d\d") > NEARLY_ALL and column.distinct < 400:
        return Role.YEAR
    if holds_dates(column):
        return Role.DATE
    if column.distinct > 5 and share(lambda words: len(words) < 3 and month_number(words[0]) is not None) > NEARLY_ALL:
        return Role.MONTH
    if len(column.numbers) > ALL_BUT_SLIPS * len(column.values):
        return _numeric_role(column)
    if share(_IP_ADDRESS) > ALL_BUT_SLIPS:
        return Role.CODE
    if share(_NUMBERED_BY_YEAR) > ALL_BUT_SLIPS:
        return Role.ID_NUMBER
    if share(r"\+?[\d\s()./-]{8,20}( ?(x|ext).{1,7})?") > NEARLY_ALL and share(r"(\D*\d){7}.*") > NEARLY_ALL:
        return Role.PHONE
    if share(_POSTCODE) > NEARLY_ALL:
        return Role.POSTCODE
    return Role.QUANTITY if share(_AMOUNT) > ALL_BUT_SLIPS else None


def _numeric_role(column: Column) -> Role:
    if column.share(r"-?\d+[.,]\d{3,}") > MANY * (1 - column.share_within(0, 0)):
        degrees = column.share_within(-180, 180) > 0.98 and column.share_within(0, 1) < 1
        return Role.LATITUDE if degrees else Role.QUANTITY
    if column.share(r"-?\d+") < ALL_BUT_SLIPS:
        return Role.QUANTITY
    for role, last in ((Role.MONTH, 12), (Role.DAY, 31)):
        if column.share_within(1, last) > ALL_BUT_SLIPS and column.share_within(last / 2, last) > MANY:
            return role
    if column.few_values and column.distinct < 10:
        return Role.CATEGORY
    digits = Counter(map(len, column.values)).most_common(1)[0][0]
    return Role.ID_NUMBER if digits > 6 else Role.POSTCODE if digits > 3 else Role.CODE


def _worded_role(column: Column) -> Role:
    if column.few_values:
        return Role.CATEGORY
    if column.digit_share < FEW and column.share(r".+(, | and | & ).+") > MOST and _mostly_names(column):
        return Role.LIST
    if column.mean_words > 15:
        return Role.TEXT
    if holds_addresses(column):
        return Role.ADDRESS
    if column.share(r"([a-z]{1,5}\.? )?\S*\d\S*( \S*\d\S*)*") > NEARLY_ALL:
        return (
            Role.ID_NUMBER if column.distinct > column.count / 4 and column.share(r"\S{6,}") > NEARLY_ALL else Role.CODE
        )
    if column.mean_words < 6 and column.legal_form_share > SOME:
        return Role.ORGANISATION
    if full_name_share(column) > NEARLY_ALL or (column.share_written_as_people > MOST and column.mean_words < 5):
        return Role.FULL_NAME
    if column.mean_words < 1.5 and column.given_name_share > max(KNOWN_NAMES, column.family_name_share):
        return Role.GIVEN_NAME
    if column.mean_words < 2.2 and column.share(_are_given_names) > KNOWN_NAMES:
        return Role.GIVEN_NAME
    if column.mean_words < 1.8 and column.distinct <= MOST * column.count:
        return Role.PLACE
    return Role.TITLE


def _are_given_names(words: list[str]) -> bool:
    """Whether they are a common given name and any more, or initials."""
    given = lexicon.given_names()
    return words[0] in given and all(len(word) == 1 or word in given for word in words[1:])


def _mostly_names(column: Column) -> bool:
    """Whether the values name several people each. Lists of names know only about half of all names."""
    words = [word for value in column.words for word in value if len(word) > 1]
    known = sum(word in lexicon.given_names() or word in lexicon.family_names() for word in words)
    return column.mean_words > 4.5 and known > MANY * len(words)


def _is_date(value: str) -> bool:
    if not re.fullmatch(r"\d{8}|(\w{1,9}[-/., 年月]+){2,4}\d{1,4}日?([t ]\d.*)?", value):
        return False
    return bool(re.fullmatch(r"(1\d|20)\d\d(0\d|1[0-2])[0-3]\d", standard_date(value, day_first=True)))


def _has_street_type(words: list[str]) -> bool:
    # Leading a name, "Dr" and "St" are a doctor and a saint.
    return not _STREET_TYPES.isdisjoint(words[words[0] in ("dr", "st", "saint") :])
