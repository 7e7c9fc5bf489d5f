"""Names of organisations, without their legal forms."""

from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.text import lexicon
from dedup_core.base.text.fold import fold
from dedup_core.base.text.rewrite import substitute, without
from dedup_core.base.text.words import replace_words

UNSPACED_FORMS = (
    "(株式|有限|合同|合資|合名)[会會]社|(股份)?有限(责任|責任)?公司|(かふ\u3099しき|ゆうけ\u3099ん)か\u3099?いしゃ"
)
_BRACKETED_FORMS = r"[㈱㈲㈾㈴㈜]|[(（][株有資名주][)）]|주식회사|유한회사|\bS\.?p\.?A\b|\bS\.P\.A\b"
_ROMANISED_FORMS = (
    r"\b(obs\w+ s ogranich\w+ otvet\w+|t[ao]v[ao]rystv\w z [ao]bmez\w+ (vidpov|adkaz)\w+|"
    r"((otkryt|zakryt|publichn|adkryt)\w+ )?akts\w+ (obs\w+|t[ao]v[ao]rystv\w))\b"
)
"""Cyrillic legal forms have too many spellings in Latin letters to list."""
_CLERKS_NOTE = r"(?i:\bdo not use\b|[(\[*-] ?(duplicate|inactive|obsolete|old)\W*$|^m/s\b)"


def organisation_names(text: pa.Array) -> pa.Array:
    """Folded names, with the usual words abbreviated.

    >>> organisation_names(pa.array(["The Oxbow Group, S.A.", "㈱青葉精機", "青葉精機株式会社"])).to_pylist()
    ['oxbow grp', '青葉精機', '青葉精機']
    """
    text = substitute(text, f"{_BRACKETED_FORMS}|{_CLERKS_NOTE}", "")
    # Without its dots, "S.A." is one word.
    words = without(fold(pc.replace_substring(substitute(text, r"(\w\w)\.(\w\w)", r"\1 \2"), ".", "")), lexicon.BLANKS)
    bare = pc.ascii_trim(substitute(words, _legal_forms(), ""), " ")
    bare = substitute(bare, r" 0+([1-9]\d*)$", r" \1", needs="0")  # Branch 0144 is branch 144.
    return replace_words(bare, lexicon.ORGANISATION_WORDS)


@cache
def _legal_forms() -> str:
    forms = sorted(lexicon.legal_forms(), key=lambda form: (-len(form), form))
    leading = [form for form in forms if form in lexicon.LEADING_FORMS or not form.isascii()]
    leading, forms = [*leading, _ROMANISED_FORMS], [*forms, _ROMANISED_FORMS]
    return f"^({'|'.join(leading)}) |( ({'|'.join(forms)}))+$|{UNSPACED_FORMS}"
