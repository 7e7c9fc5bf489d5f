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
    "not specified,unspecified,not stated,withheld,redacted,information requested,no name,name unknown,unnamed,"
    "anonymous,anon,unknown unknown,test test,keine angabe,anonym,anonyme,anonimo,sin nombre,sin datos,non renseigne,"
    "walk in,no fixed abode,homeless,unidentified,none given,not on file,no email,no phone,"
    "tbd,tba,undefined,xxx,xxxx,desconocido,inconnu,unbekannt,неизвестно,нет данных,غير معروف,مجهول,不明,未知,不详"
)
BLANKS = tuple(sorted({*_BLANKS.split(","), *_BLANKS.replace(" ", "").split(",")}))
"""Folded values that people write for "no value", with and without their spaces."""
NOBODY = (
    "anonymous unknown unidentified no name walk in cash guest valued test customer client donor patient user sale "
    "male female"
)
"""A full name that is made of these words alone stands for anyone."""
ERROR_VALUES = ("\\N", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!")
"""What exports and spreadsheets write for no value. Folded, they would be words."""
NAMES_LIKE_BLANKS = ("Na", "Nan", "Nil", "Null")
"""Written just so in a column of given or family names, these are names."""

TITLES_BY_SEX = _abbreviations(
    "m mr sir lord herr herrn monsieur dhr السيد, "
    "f mrs ms miss dame lady frau madame mme mlle sra srta dra mevr smt السيده"
)
_HONORIFICS = (
    "mx sr dr prof rev doctor professor reverend hon honorable honourable dott capt col sgt lt cmdr rabbi "
    "sheikh shaykh haji hajji mullah maulana الدكتور الشيخ الحاج الشهيد الشهيده الطفل الطفله"
)
HONORIFICS = frozenset((*_HONORIFICS.split(), *TITLES_BY_SEX))
CREDENTIALS = ("phd", "md", "dds", "dmd", "dvm", "esq", "cpa", "rn", "mba", "obe", "mbe", "ret")
GENERATIONS = _abbreviations("sr senior snr, jr junior jnr ii 2nd, iii 3rd, iv 4th")
NUMERALS = _abbreviations(
    "2 ii two, 3 iii three, 4 iv four, 5 five, 6 vi six, 7 vii seven, 8 viii eight, 9 ix nine, 10 ten, 11 eleven, "
    "12 xii twelve, 13 xiii, 14 xiv, 15 xv, 16 xvi, 17 xvii, 18 xviii, 19 xix, 20 xx, 1 one, 1st first, 2nd second, "
    "3rd third, 4th fourth, 5th fifth, 6th sixth, 7th seventh, 8th eighth, 9th ninth, 10th tenth, 11th eleventh, "
    "12th twelfth"
)
SIZES = _abbreviations("s small sm, m medium med, l large lg, xl xlarge, xxl 2xl, xs xsmall")
COLOURS = _abbreviations(
    "black blk schwarz noir noire negro negra nero zwart preto, white wht weiss blanc blanche blanco blanca bianco "
    "branco, red rot rouge rojo roja rosso rood vermelho, blue blau bleu bleue azul blu blauw, green grun vert verte "
    "verde groen, yellow gelb jaune amarillo giallo geel amarelo, gray grey grau gris grise grigio grijs cinza, "
    "silver silber argent argente plata plateado argento zilver prata, gold dore dorado oro goud, pink rosa roze, "
    "brown marron marrone bruin, purple lila morado"
)

STREET_TYPES = _abbreviations(
    "st street str strasse saint, ave avenue av avenida, rd road, ln lane, dr drive, blvd boulevard bd, ct court, "
    "pl place, sq square, ter terrace, cres crescent, hwy highway, pkwy parkway, cir circle, cl close, cct circuit, "
    "way wy, rue, calle, via, rua, ул улица, пр проспект, пер переулок, شارع"
)
ADDRESS_WORDS = STREET_TYPES | _abbreviations(
    "n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest, "
    "fl floor, bldg building, mt mount, ft fort, box pobox postfach"
)
ADDRESS_WORDS |= {word: short for word, short in NUMERALS.items() if not short.isdigit()}
ADDRESS_WORDS |= dict.fromkeys(("apt", "apartment", "ste", "suite", "unit", "flat", "po"), "")  # "#2A" says as much.
ORGANISATION_WORDS = _abbreviations(
    "intl international, natl national, univ university, inst institute, assn association assoc, dept department, "
    "mfg manufacturing, svc service services svcs, bros brothers, ctr center centre, grp group, st saint, "
    "tech technology technologies, lab labs laboratory laboratories, hosp hospital, mgmt management, "
    "org organisation organization"
) | {"the": "", "and": ""}
ORGANISATION_WORDS |= NUMERALS
_INSTITUTIONS = (
    "inc incorporated llc llp lp ltd limited corp corporation company gmbh plc pty group holdings partners associates "
    "enterprises industries properties services systems solutions technologies international bank foundation fund "
    "trust association society council committee pac union federation alliance institute university universidad "
    "universite universitat universidade college school academy hospital clinic center centre agency ministry "
    "department club"
)
INSTITUTIONS = frozenset(_INSTITUTIONS.split())
"""Words that make a name an organisation's, and that are hardly anyone's family name."""

_LEADING_FORMS = (
    "ооо,оао,зао,пао,ао,ип,شركه,موسسه,ooo,oao,zao,pao,jsc,ojsc,cjsc,pjsc,llc,uab,limited liability company,"
    "тов,тоо,общество с ограниченнои ответственностю,"
    "акционерное общество,открытое акционерное общество,закрытое акционерное общество,публичное акционерное общество,"
    "товариство з обмеженою відповідалністю,фгуп,гуп,fgup,fsue,federal state unitary enterprise,"
    "joint stock company,open joint stock company,closed joint stock company,public joint stock company"
)
LEADING_FORMS = frozenset(_LEADING_FORMS.split(","))
"""The legal forms that may also come before a name."""
_MORE_FORMS = (
    "comp,corpn,lllp,sa de cv,public limited company,limited partnership,limited liability partnership,"
    "aktiengesellschaft,gesellschaft mit beschrankter haftung,kommanditgesellschaft,besloten vennootschap,"
    "naamloze vennootschap,aktiebolag,aksjeselskap,aktieselskab,osakeyhtio,sociedad anonima,sociedad limitada,"
    "sociedade anonima,limitada,societe anonyme,societe a responsabilite limitee,societe par actions simplifiee,"
    "societa per azioni,societa a responsabilita limitata,spolka akcyjna,spolka z ograniczona odpowiedzialnoscia,"
    "spolka z oo,sp z o o,pvt,private limited,anonim sirketi,limited sirketi,kabushiki kaisha,sendirian berhad,"
    "fze,fzc,fzco,dmcc,wll,saoc,saog,eireli,ulc,ltee,pllc,s de rl de cv,sapi de cv,youxian gongsi,"
    "sanayi ve ticaret,ohg,tbk,eood"
)
"""Mostly the forms in full, of which the package has the abbreviations."""

SEXES = _abbreviations(
    "m male man masculino hombre homme mannlich h м муж мужскои ذكر 男, "
    "f female woman femenino feminino mujer femme weiblich w ж жен женскии انثي 女"
)

_NICKNAMES_ABROAD = (
    "francisco paco curro pancho fco, jose pepe, josefa pepa, manuel manolo, ignacio nacho, jesus chucho, maria ma, "
    "guillermo memo, eduardo lalo, enrique quique, dolores lola, concepcion concha conchita, guadalupe lupe, "
    "rosario charo, antonio tono, giuseppe beppe peppe, giovanni gianni, luigi gino, salvatore toto, josef sepp, "
    "johannes hans hannes, friedrich fritz, heinrich heinz, wilhelm willi, willem wim, hendrik henk, cornelis kees, "
    "petrus piet pieter, katarzyna kasia, malgorzata gosia, joanna asia, jakub kuba, aleksandra ola sasha, "
    "aleksandr sasha, dmitrii dima, mikhail misha, ivan vanya, nikolai kolya, evgenii zhenya, vladimir volodya vova, "
    "natalya natasha, ekaterina katya, mariya masha, anastasiya nastya, tatyana tanya, elena lena, olga olya, "
    "william wm, john jno, james jas, charles chas, thomas thos, george geo"
)
"""The package of nicknames knows only English ones, and few that clerks write."""


@cache
def legal_forms() -> frozenset[str]:
    """Legal forms of companies, such as "ltd" and "sa de cv". Without its dots, "S.p.A." is a word."""
    from cleanco.termdata import terms_by_type

    terms = [term.replace(".", "") for terms in terms_by_type.values() for term in terms]
    terms += _MORE_FORMS.split(",")
    return frozenset(term for term in fold(pa.array(terms)).to_pylist() if len(term) > 1) - {"spa"} | LEADING_FORMS


@cache
def nickname_pairs() -> list[tuple[str, str]]:
    """Given names, each with a name that stands for it."""
    from nicknames import name_triplets

    listed = [(name, nickname) for name, _, nickname in name_triplets()]
    abroad = map(str.split, _NICKNAMES_ABROAD.split(","))
    return listed + [(name, nickname) for name, *nicknames in abroad for nickname in nicknames]


@cache
def given_names() -> frozenset[str]:
    """Common given names of many countries, each in its own script."""
    return _names_of_all_locales("first_names") - {"le", "la", "el", "il", "lo", "the"}  # These start many a title.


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
