"""vCard, in its versions 2.1, 3.0 and 4.0."""

import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import vobject

from dedup_core.base.errors import InputError
from dedup_core.inputs.entries.entry import Syntax, with_lines


class Property(NamedTuple):
    name: str
    group: str
    """Ties a value to its label, as in `item1.TEL` and `item1.X-ABLabel`."""
    value: str
    line: str
    """As it is written, on one line and without its group."""


def properties_of(card: str) -> list[Property]:
    """All that stands between BEGIN and END."""
    found = []
    for line, number in vobject.base.getLogicalLines(io.StringIO(card)):
        name, _, value, group = vobject.base.parseLine(line, number)
        found.append(Property(name.upper(), group or "", value, line.removeprefix(f"{group}.") if group else line))
    return found[1:-1]


def text_of(properties: list[Property]) -> str:
    card = io.StringIO()
    for line in ["BEGIN:VCARD", *(f"{own.group}.{own.line}" if own.group else own.line for own in properties)]:
        if "QUOTED-PRINTABLE" in line.partition(":")[0].upper():  # Its readers would take a fold for a space.
            card.write(line + "\n")
        else:
            vobject.base.foldOneLine(card, line)
    return card.getvalue().replace("\r\n", "\n") + "END:VCARD"


def _split(text: str) -> Iterator[tuple[int, str]]:
    for line, piece in with_lines(text, "(?i)^BEGIN:VCARD"):
        if not (end := re.search("(?im)^END:VCARD", piece)):
            raise InputError(f"the card at line {line} has no END line; mend it, or export the file again")
        yield line, re.sub(r"(?im)^(BEGIN:VCARD|VERSION:\S+)[ \t]+$", r"\1", piece[: end.end()])


def _row(entry: str) -> dict[str, Any]:
    try:
        card = vobject.readOne(entry, allowQP=True).contents
    except vobject.base.VObjectError as error:
        raise ValueError from error

    def all_of(name: str) -> list[str]:
        values = (line.value for line in card.get(name, ()))
        texts = (", ".join(value) if isinstance(value, list) else str(value) for value in values)
        return [" ".join(text.split()).strip(" ,") for text in texts if text.strip(" ,\n")]

    def first(*names: str) -> str:
        return next((value for name in names for value in all_of(name)), "")

    return {
        "uid": first("uid"),
        "name": first("fn", "n"),
        "emails": all_of("email"),
        "phones": [phone.removeprefix("tel:") for phone in all_of("tel")],
        "organisation": first("org"),
        "address": first("adr"),
        "birthday": first("bday"),
        "links": all_of("url"),
    }


SYNTAX = Syntax("vCard", _split, _row)
