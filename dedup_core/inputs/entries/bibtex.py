"""BibTeX, and its fields as RIS tags and back."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from bibtexparser.entrypoint import parse_string
from bibtexparser.model import Entry, ParsingFailedBlock, String
from pylatexenc.latex2text import LatexNodes2Text

from dedup_core.base.errors import InputError
from dedup_core.inputs.entries import ris
from dedup_core.inputs.entries.entry import Syntax, Tags

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # Its warnings become our errors.

_IN_RIS = {
    "title": "TI",
    "author": "AU",
    "editor": "A2",
    "year": "PY",
    "date": "DA",
    "journal": "T2",
    "journaltitle": "T2",
    "booktitle": "T2",
    "volume": "VL",
    "number": "IS",
    "pages": "SP",
    "doi": "DO",
    "abstract": "AB",
    "keywords": "KW",
    "url": "UR",
    "issn": "SN",
    "isbn": "SN",
    "publisher": "PB",
    "address": "CY",
    "language": "LA",
    "note": "N1",
}
_TYPES = {
    "article": "JOUR",
    "book": "BOOK",
    "incollection": "CHAP",
    "inproceedings": "CONF",
    "phdthesis": "THES",
    "techreport": "RPRT",
    "unpublished": "UNPB",
    "misc": "GEN",
}
_FROM_RIS = {tag: name for name, tag in reversed(_IN_RIS.items())}
_FIELD_NAME = re.compile(r"[A-Za-z][ -~]*")  # The parser takes any stray text for part of the next name.
_NAME_LISTS = ("author", "editor")
_VERBATIM = ("doi", "url")
_SPECIAL = {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}", "~": r"\textasciitilde{}"}
_LATEX = LatexNodes2Text()


class Reference(NamedTuple):
    type: str
    key: str
    fields: dict[str, str]
    """Each value as it is written: in braces or quotes, or a bare number or month."""

    def text(self) -> str:
        fields = "".join(f"  {name} = {value},\n" for name, value in self.fields.items())
        return f"@{self.type}{{{self.key},\n{fields}}}"


def parse(entry: str) -> Reference:
    """An entry that `SYNTAX.split` gave."""
    return next(_references(entry))[1]


def ris_tags(reference: Reference) -> Tags:
    """A reference under RIS tags. What RIS has no tag for becomes a note."""
    tags: Tags = {"TY": [_TYPES.get(reference.type, "GEN")], "ID": [reference.key]}
    for name, written in reference.fields.items():
        value = " ".join(_bare(written).split())
        values = _outside_braces(value, r" (and|AND) ") if name in _NAME_LISTS else [value]
        values = values if name in _VERBATIM else [_plain(own.replace("--", "-")) for own in values]
        values = values if name in _IN_RIS else [f"{name}: {own}" for own in values]
        tags.setdefault(_IN_RIS.get(name, "N1"), []).extend(values)
    return {tag: values for tag, values in tags.items() if any(values)}


def from_ris(tags: Tags) -> Reference:
    """A tag that BibTeX has no field for becomes a field of its own name."""
    row = ris.row_of(tags)
    fields = {name: row[name] for name in ("title", "year", "journal", "pages", "doi", "abstract")}
    fields["author"] = " and ".join(tags.get("AU") or tags.get("A1", []))
    for tag, values in tags.items():
        name, value = _FROM_RIS.get(tag, tag.lower()), (" and " if tag == "A2" else "; ").join(values)
        if tag not in ("TY", "ID", "AU", "A1", "SP", "EP") and value != fields.get(_column_of(tag)):
            fields[tag.lower() if fields.get(name) else name] = value
    kind = next((name for name, own in _TYPES.items() if [own] == tags["TY"]), "misc")
    key = tags.get("ID", [row["authors"].partition(",")[0][:30] + row["year"]])[0]
    written = {name: f"{{{_escaped(value, name)}}}" for name, value in fields.items() if value}
    return Reference(kind, re.sub(r"[^\w:.-]", "", key), written)


def _column_of(tag: str) -> str:
    return next((name for name, tags in ris.SYNONYMS.items() if tag in tags), "")


def _references(text: str) -> Iterator[tuple[int, Reference]]:
    """Exports repeat keys and fields. The parser sets such entries aside, but they are references like any other."""
    strings: dict[str, str] = {}
    for block in parse_string(text, parse_stack=[]).blocks:
        line = (block.start_line or 0) + 1
        while isinstance(block, ParsingFailedBlock):
            if block.ignore_error_block is None:
                raise _malformed(line)
            block = block.ignore_error_block
        if isinstance(block, String):
            strings[block.key.lower()] = _bare(_expanded(block.value, strings))
        elif isinstance(block, Entry):
            if not all(_FIELD_NAME.fullmatch(field.key) for field in block.fields):
                raise _malformed(line)
            fields: dict[str, str] = {}
            for field in block.fields:
                name, value = field.key.lower(), _expanded(field.value, strings)
                fields[name] = f"{{{_bare(fields[name])}; {_bare(value)}}}" if name in fields else value
            yield line, Reference(block.entry_type.lower(), block.key, fields)


def _malformed(line: int) -> InputError:
    return InputError(f"the entry at line {line} is not valid BibTeX; mend its braces and commas")


def _expanded(value: str, strings: dict[str, str]) -> str:
    """A value that needs none of its file's @string definitions."""
    pieces = [piece.strip() for piece in _outside_braces(value, "#")]
    if len(pieces) == 1 and pieces[0].lower() not in strings:
        return pieces[0]
    return "{" + "".join(strings.get(piece.lower(), _bare(piece)) for piece in pieces) + "}"


def _outside_braces(value: str, separator: str) -> list[str]:
    """Split at a pattern, but not within braces or quotes."""
    pieces, start, depth, quoted = [], 0, 0, False
    for found in re.finditer(rf'\\.|[{{}}"]|(?P<separator>{separator})', value):
        depth += (found[0] == "{") - (found[0] == "}")
        quoted ^= found[0] == '"' and not depth
        if found["separator"] and not depth and not quoted:
            pieces.append(value[start : found.start()])
            start = found.end()
    return [*pieces, value[start:]]


def _bare(value: str) -> str:
    return value[1:-1] if value.startswith(("{", '"')) else value


def _plain(latex: str) -> str:
    if "\\" not in latex:
        return re.sub("[{}]", "", latex)
    # Exports leave these bare, where LaTeX would take them for a comment and a column.
    return " ".join(_LATEX.latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex)).split())


def _escaped(value: str, name: str) -> str:
    if name in _VERBATIM:
        return value.replace("{", "%7B").replace("}", "%7D").replace("\\", "%5C")
    return re.sub(r"[\\{}~&%$#_]", lambda found: _SPECIAL.get(found[0], "\\" + found[0]), value)


SYNTAX = Syntax(
    "BibTeX",
    lambda text: ((line, reference.text()) for line, reference in _references(text)),
    lambda entry: ris.row_of(ris_tags(parse(entry))),
)
