"""People's names: without titles and remarks, in one order, and split into parts."""

from functools import cache
from typing import Literal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Ints
from dedup_core.base.hashing import hash_text
from dedup_core.base.text import lexicon
from dedup_core.base.text.fold import fold
from dedup_core.base.text.letters import before
from dedup_core.base.text.rewrite import substitute, without
from dedup_core.base.text.words import WordList, Words, replace_words
from dedup_core.records.clean.organisations import organisation_names

type NamePart = Literal["given", "middle", "family", "suffix", "sex"]

_NOBODY = "^({0})( ({0}))+$".format("|".join(lexicon.NOBODY.split()))
_HONORIFICS = f"^((the )?({'|'.join(sorted(lexicon.HONORIFICS))})( and| und| et| y)?( |$)|shri )+"
"""Alone, Shri is a given name."""
_SUFFIX = "|".join(sorted({*lexicon.GENERATIONS, *lexicon.GENERATIONS.values()} - {"junior", "senior"}))
_CREDENTIAL = "|".join(r"\.?".join(word) for word in lexicon.CREDENTIALS)
_INSTITUTION = rf" ({'|'.join(sorted(lexicon.INSTITUTIONS))})( |$)"
_PARTICLES = ("al", "el", "bin", "ibn", "de", "del", "da", "dos", "di", "du", "la", "le", "van", "von", "der", "den")
_MOST_FAMILY_WORDS = 3
_ORGANISATION = "organisation"
"""Stands for the legal form of one among people, which is all that tells Jones Ltd from a Mr Jones."""
_REMARK = r"""\([^)]*\)|\[[^\]]*\]|"[^"]*"|(^|\s)[\d/.#*-]*\d[\d/.#*-]*(\s|$)"""
_AND = r"\s+(?:&|\+|and|und|et)\s+"
_SYLLABLE = "[ᄀ-ᄒ][ᅡ-ᅵ][ᆨ-ᇂ]?"
_KOREAN_FAMILY_NAME = normalize(
    "NFD",
    "|".join(
        "김이박최정강조윤장임한오서신권황안송전홍유류고문양손배백허남심노하곽성차주우구민진지엄채원천방공현함변염여추도소석선설"
    ),
)
"""Korean also spells foreign names, which start otherwise and have no such order."""
_FAMILY_FIRST = (
    r"^(\p{Han})(\p{Han}{1,2})$",
    r"^(\p{Han}{2})(\p{Han}{2,3})$",
    rf"^({_KOREAN_FAMILY_NAME})((?:{_SYLLABLE}){{1,2}})$",
    r"^(\S+) (\S+ \S+(?:вич|вна|ична|илич))$",  # A patronymic follows the given name.
    r"^(\p{Cyrillic}{2,}) (\p{Cyrillic}(?: \p{Cyrillic})?)$",
)


def without_emails(text: pa.Array) -> pa.Array:
    """The names in cells such as "Al Roe <al@example.org>"."""
    return substitute(text, r"<[^<>]*@[^<>]*>|\S+@\S+", " ", needs="@")


def without_honorifics(names: pa.Array) -> pa.Array:
    """Folded names without any leading "mr" or "sir"."""
    return substitute(without(names, sorted(lexicon.HONORIFICS)), _HONORIFICS, "", needs=" ")


def without_suffix(names: pa.Array) -> pa.Array:
    """Folded names without a "jr" or "iii" after their first word."""
    return substitute(names, rf" ({_SUFFIX})( |$)", r"\2", needs=" ")


def generation(folded: pa.Array) -> pa.Array:
    """One digit for each "sr", "jr" or "iii", so that no two are a slip apart. Any other suffix says nothing."""
    names = pa.array(list(dict.fromkeys(lexicon.GENERATIONS.values())), pa.large_string())
    found = pc.index_in(replace_words(folded, lexicon.GENERATIONS), names)
    return pc.add(found, 1).cast(pa.large_string()).fill_null("")


def given_first(text: pa.Array, *, family_first: int = 0) -> pa.Array:
    """Full names, folded, with the given name first.

    If those without a comma start with the family name, `family_first` is how many words that usually has.

    >>> given_first(pa.array(["Venn, Dr Orla", "Al Roe, Jr.", "林美月", "Лесков Иван Петрович"])).to_pylist()
    ['orla venn', 'al roe jr', '美月 林', 'иван петрович лесков']
    """
    text = substitute(text, rf"(?i)(,\s*({_CREDENTIAL})\.?)+(?-i:,\s*[A-Z]{{2,6}})*\s*$| (ph\.?d|esq|m\.d)\.?\s*$", "")
    text = substitute(text, rf"(?i),\s*({_SUFFIX}|inc|llc|ltd|llp)\b", r" \1")
    names = fold(substitute(text, r"^([^,]+),(.+)$", r"\2 \1"))
    if family_first:
        names = pc.if_else(pc.match_substring(text, ","), names, _turned(without_honorifics(names), family_first))
    names = without_honorifics(substitute(without(names, lexicon.BLANKS), _NOBODY, ""))
    if pc.string_is_ascii(names).false_count:
        for pattern in _FAMILY_FIRST:
            names = substitute(names, pattern, r"\2 \1")
    return names


def whole_names(text: pa.Array, *, family_first: int = 0) -> pa.Array:
    """Full names with the given name first. An organisation among them is cleaned as one."""
    names = given_first(text, family_first=family_first)
    if not (institutions := pc.match_substring_regex(fold(text), _INSTITUTION)).true_count:
        return names
    marked = substitute(organisation_names(text.filter(institutions)), ".$", rf"\0 {_ORGANISATION}")
    return pc.replace_with_mask(names, institutions, marked)


def part_of_names(text: pa.Array, part: NamePart, *, family_first: int = 0) -> pa.Array:
    """One part of full names. A lone word is a family name, and of two people in a cell the first is taken.

    An organisation among people keeps its whole name as its family name.

    >>> names = pa.array(["John & Mary Pruitt", "6/22 Al B. Roe Jr. (home)", "Roe Partners, LLC"])
    >>> [part_of_names(names, part).to_pylist() for part in ("given", "middle", "family", "suffix")]
    [['john', 'al', 'roe'], ['', 'b', ''], ['pruitt', 'roe', 'roe partners'], ['', '2', '']]
    """
    if part == "sex":
        return _sex_by_title(text)
    text = substitute(text, r"(?i)(\S \S+[^\s.,])(?:,\s*| )(?:(j)un|(s)en)ior\s*$", r"\1 \2\3r", needs=" ")
    if part == "suffix":
        found = pc.extract_regex(fold(text), rf" (?P<suffix>{_SUFFIX})(?: |$)")
        return generation(pc.struct_field(found, "suffix").fill_null(""))
    text = substitute(text, '^"([^"]*)"$', r"\1", needs='"')
    whole, person = fold(text), _first_person(substitute(text, _REMARK, " "), family_first)
    words = Words.of(without_suffix(without(given_first(person, family_first=family_first), lexicon.BLANKS)))
    counts = np.diff(words.offsets)
    given_end, family_start = np.minimum(1, counts - 1), counts - 1
    if family_first > 1:  # Where two family names are the rule, the first of them is no middle name.
        doubled = _family_words(Words.of(without_honorifics(fold(person))), family_first) > 1
        family_start -= doubled & (counts > 2)
    bounds = {"given": (0 * counts, given_end), "middle": (given_end, family_start), "family": (family_start, counts)}
    parts = words.between(*bounds[part])
    if part == "middle":
        parts = pc.ascii_ltrim(substitute(substitute(parts, "^.", r" \0"), rf" ({'|'.join(_PARTICLES)})\b", ""), " ")
    if not (institutions := pc.match_substring_regex(whole, _INSTITUTION)).true_count:
        return parts
    named = organisation_names(text.filter(institutions))
    kept = {"given": before(named, " "), "middle": pc.utf8_slice_codeunits(named, 0, 0), "family": named}
    return pc.replace_with_mask(parts, institutions, kept[part])


def _sex_by_title(text: pa.Array) -> pa.Array:
    """What a leading "Mr" or "Frau" says. "Mr and Mrs" says nothing."""
    titles = "|".join(lexicon.TITLES_BY_SEX)
    names = substitute(fold(substitute(text, r"^[^,]+,\s*(\S+\s\S.*)", r"\1", needs=",")), rf".* ({titles})( .*|$)", "")
    found = pc.struct_field(pc.extract_regex(names, rf"^(?P<title>{titles})(?: |$)"), "title").fill_null("")
    return replace_words(found, lexicon.TITLES_BY_SEX)


def _turned(names: pa.Array, usual: int) -> pa.Array:
    """Move the family name from the start to the end."""
    words = Words.of(without(names, lexicon.BLANKS))
    split = _family_words(words, usual)
    parts = words.between(split, np.diff(words.offsets)), words.between(0 * split, split)
    return pc.ascii_ltrim(pc.binary_join_element_wise(*parts, pa.scalar(" ", pa.large_string())), " ")


def _family_words(words: Words, usual: int) -> Ints:
    """How many words a leading family name has. It runs up to the first known given name, if one comes soon."""
    counts = np.diff(words.offsets)
    split: Ints = np.clip(counts - 1, 1, usual)
    given = np.append(_given_names().find(words.hashes()) >= 0, [False] * (_MOST_FAMILY_WORDS + 1))
    for place in range(_MOST_FAMILY_WORDS, 0, -1):
        split[(place < counts) & given[words.offsets[:-1] + place]] = place
    return split


@cache
def _given_names() -> WordList:
    return WordList(hash_text(pa.array(sorted(lexicon.given_names() - {*_PARTICLES}))))


def _first_person(text: pa.Array, family_first: int) -> pa.Array:
    text = substitute(text, rf"(?i)^(mr|dr|herr|rev)\.?{_AND}(mrs|ms|dr|frau)\b\.?", "")
    text = substitute(text, rf"(?i)^([^,]+,.+?|\S+ \S\S+){_AND}.*" if not family_first else rf"(?i){_AND}.*()", r"\1")
    return substitute(text, rf"(?i)^(\S+(?: \S\.?)?){_AND}\S+(?: \S\.?)? (\S\S.*)$", r"\1 \2")
