"""Phones, emails and websites. A cell may hold several, which become the words of its value.

The library phonenumbers takes thirty times as long for each value, and needs a country for a number without its code.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.hashing import is_ascii
from dedup_core.base.text import fold as alphabets
from dedup_core.base.text import lexicon
from dedup_core.base.text.fold import fold, fold_letters
from dedup_core.base.text.letters import last_letters
from dedup_core.base.text.rewrite import each_distinct, matching, substitute, without

EXTENSION = "x"
"""Starts the word that holds a phone's extension."""
_PHONE_DIGITS = 9
"""What is left of a long number without its trunk prefix, or a country code that no "+" marks."""
_COUNTRY_CODE = r"^\W*?(?:\+|00) ?(?:1|7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[1-9]\d\d)"
"""No code of E.164 starts another, so the first digits give its length."""
_EXTENSION = re.compile(r"(?<=\d)\W*(?:x|ext|extension|#)\W*(\d{1,5})\s*$")
_BETWEEN_PHONES = re.compile(r"[;,|\n]|\bor\b|(?<=\d{4})\s*/\s*(?=(?:\D*\d){7})(?<=.{10})")
_MORE_THAN_A_NUMBER = r"[;,|\nxX#]|\d\W+or|\d{4}\s*/"
_FEWEST_DIGITS = 6
_ONE_EMAIL = re.compile(r"[^\s;,|<>/:()]+@[^\s;,|<>/()]+")
_TAGGING_PROVIDERS = r"(?:gmail|outlook|hotmail|live|icloud|me|fastmail|proton|protonmail)\."


def phones(text: pa.Array) -> pa.Array:
    """National numbers, and any extension.

    >>> phones(pa.array(["+45 28 41 73 96", "020 7946 0018 ext. 12", "617-402-8831; 857-219-6604"])).to_pylist()
    ['28417396', '079460018 x12', '174028831 572196604']
    """
    text = text if is_ascii(text) else substitute(text, "(?i)доб", EXTENSION)
    digits = fold(substitute(text, rf"{_COUNTRY_CODE}|\.0\s*$", ""), alphabets.DIGITS)
    numbers = last_letters(pc.ascii_ltrim(digits, "0"), _PHONE_DIGITS)
    if not (several := matching(text, _MORE_THAN_A_NUMBER, needs=";,|\nxX#o/")).true_count:
        return numbers
    return pc.replace_with_mask(numbers, several, each_distinct(text.filter(several), _phones_in))


def emails(text: pa.Array) -> pa.Array:
    """Addresses, without the dots and tags that their provider ignores.

    >>> emails(pa.array(["O.Venn+news@GoogleMail.com", "Al <al.roe@example.org>; al@example.net"])).to_pylist()
    ['ovenn@gmail.com', 'al.roe@example.org al@example.net']
    """
    addresses = without(fold(text, alphabets.EMAIL), lexicon.BLANKS)
    addresses = substitute(addresses, r"^([\d.+-]+|[a-z]+)$", "")  # A phone that strayed, or a word such as "declined".
    if (several := matching(text, "[<:]|@.*@", needs="<:;,|/ \n")).true_count:
        addresses = pc.replace_with_mask(addresses, several, each_distinct(text.filter(several), _emails_in))
    if (loose := pc.match_substring_regex(addresses, r"\+|@g(oogle)?mail\.com")).true_count:
        some = substitute(addresses.filter(loose), r"@googlemail\.com", "@gmail.com")
        some = substitute(some, rf"\+[^@ ]*(@{_TAGGING_PROVIDERS})", r"\1")
        for _ in range(3):
            some = substitute(some, r"\.([^@. ]*@gmail\.com)", r"\1")
        addresses = pc.replace_with_mask(addresses, loose, some)
    return addresses


def websites(text: pa.Array) -> pa.Array:
    """The host and path of each address.

    >>> websites(pa.array(["https://www.Veltra.example/index.html", "veltra.example/"])).to_pylist()
    ['veltraexample', 'veltraexample']
    """
    bare = substitute(text, r"(?i)^\s*([a-z]+://)?(www\d?\.)?|/(index\.\w+|home|en)/?$|[?&]utm_.*|#.*", "")
    return without(fold(bare, alphabets.COMPACT), lexicon.BLANKS)


def _phones_in(cell: str) -> str:
    extension = _EXTENSION.search(cell := fold_letters(cell))
    written = _BETWEEN_PHONES.split(cell[: extension.start()] if extension else cell)
    numbers = [re.sub(rf"{_COUNTRY_CODE}|\D", "", number).lstrip("0")[-_PHONE_DIGITS:] for number in written]
    if not (whole := [number for number in numbers if len(number) >= _FEWEST_DIGITS]):
        return "".join(numbers)
    return " ".join([*dict.fromkeys(whole), *([EXTENSION + extension[1]] if extension else [])])


def _emails_in(cell: str) -> str:
    return " ".join(dict.fromkeys(_ONE_EMAIL.findall(fold_letters(cell))))
