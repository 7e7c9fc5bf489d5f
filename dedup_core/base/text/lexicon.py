"""What is known about words before any table is seen."""

import importlib
import pkgutil
from functools import cache

import pyarrow as pa

from dedup_core.base.text.fold import fold


def _abbreviations(listing: str) -> dict[str, str]:
    return {word: short for short, *words in map(str.split, listing.split(",")) for word in words}


_BLANKS = (
    "n a,null,none,nil,nan,unknown,unk,not known,not available,not applicable,not given,not provided,no data,missing,"
    "tbd,tba,undefined,xxx,xxxx,desconocido,inconnu,unbekannt,неизвестно,нет данных,غير معروف,مجهول,不明,未知,不详"
)
BLANKS = tuple(sorted({*_BLANKS.split(","), *_BLANKS.replace(" ", "").split(",")}))
"""Folded values that people write for "no value", with and without their spaces."""
NAMES_LIKE_BLANKS = ("Na", "Nan", "Nil", "Null")
"""Written just so in a column of given or family names, these are names."""

_HONORIFICS = (
    "mr mrs ms miss mx dr prof rev sir dame lord lady herr frau mme mlle sr sra srta "
    "السيد السيده الدكتور الشيخ الحاج الشهيد الشهيده الطفل الطفله"
)
HONORIFICS = frozenset(_HONORIFICS.split())

STREET_TYPES = _abbreviations(
    "st street str strasse saint, ave avenue av avenida, rd road, ln lane, dr drive, blvd boulevard bd, ct court, "
    "pl place, sq square, ter terrace, cres crescent, hwy highway, pkwy parkway, cir circle, cl close, cct circuit, "
    "way wy, rue, calle, via, rua, ул улица, пр проспект, пер переулок, شارع"
)
ADDRESS_WORDS = STREET_TYPES | _abbreviations(
    "n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest, apt apartment, "
    "ste suite, fl floor, bldg building, mt mount, 1st first, 2nd second, 3rd third, 4th fourth, 5th fifth"
)
ORGANISATION_WORDS = _abbreviations(
    "intl international, natl national, univ university, inst institute, assn association assoc, dept department, "
    "mfg manufacturing, svc service services svcs, bros brothers, ctr center centre, grp group, st saint, "
    "tech technology technologies, lab labs laboratory laboratories, hosp hospital, mgmt management"
) | {"the": "", "and": ""}

SEXES = _abbreviations(
    "m male man masculino hombre homme mannlich h м муж мужскои ذكر 男, "
    "f female woman femenino feminino mujer femme weiblich w ж жен женскии انثي 女"
)


@cache
def legal_forms() -> frozenset[str]:
    """One-word legal forms of companies, such as "ltd" and "gmbh"."""
    from cleanco.termdata import terms_by_type

    terms = [term.replace(".", "") for terms in terms_by_type.values() for term in terms]
    terms += ["ооо", "оао", "зао", "пао", "ао", "ип", "شركة", "مؤسسة"]
    return frozenset(term for term in fold(pa.array(terms)).to_pylist() if len(term) > 1 and " " not in term)


@cache
def nickname_pairs() -> list[tuple[str, str]]:
    """Given names, each with a name that stands for it."""
    from nicknames import name_triplets

    return [(name, nickname) for name, _, nickname in name_triplets()]


@cache
def given_names() -> frozenset[str]:
    """Common given names of many countries, each in its own script."""
    return _names_of_all_locales("first_names")


@cache
def family_names() -> frozenset[str]:
    """Common family names of many countries, each in its own script."""
    return _names_of_all_locales("last_names")


def _names_of_all_locales(kind: str) -> frozenset[str]:
    from faker.providers import person

    names: list[str] = []
    for locale in pkgutil.iter_modules(person.__path__):
        listed = getattr(importlib.import_module(f"{person.__name__}.{locale.name}").Provider, kind)
        names += () if isinstance(listed, property) else listed  # A few locales derive theirs from other lists.
    return frozenset(fold(pa.array(names)).to_pylist())
