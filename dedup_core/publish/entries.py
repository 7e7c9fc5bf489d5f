"""One reference or contact card for each entity, with every tag that any of its records has."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import pyarrow as pa

from dedup_core.inputs.entries import bibtex, pubmed, ris, vcard
from dedup_core.inputs.entries.entry import Tags
from dedup_core.inputs.formats import HEAD_BYTES, format_of

_RIS_LISTS = ("KW", "UR", "N1", "AN", "DB", "DP", "SN", "AD", "L1", "L2", "L4", "LK")
"""Tags whose values add up. Of any other, the fullest record's are kept."""
_ONCE_IN_A_CARD = ("VERSION", "FN", "N", "UID", "BDAY", "ANNIVERSARY", "GENDER", "KIND", "PRODID", "REV", "PHOTO")


def merge_entries(entities: Iterable[Sequence[str]], format: str) -> pa.Table:
    """An `entry` in this format for each entity, given its records' entries with the fullest first."""
    merge = {"ris": _merge_ris, "bib": _merge_bibtex, "vcf": _merge_cards}[format]
    merged = [own[0] if len(own) == 1 and _format(own[0]) == format else merge(own) for own in entities]
    return pa.table({"entry": pa.array(merged, pa.large_string())})


def file_of(parts: Iterable[pa.Table], format: str) -> Iterator[bytes]:
    """The content of the file, from the tables that `merge_entries` made."""
    entries = (entry for part in parts for entry in part["entry"].to_pylist())
    for entry in _with_unique_keys(entries) if format == "bib" else entries:
        text = entry + "\n" * (1 if format == "vcf" else 2)
        yield (text if format == "bib" else text.replace("\n", "\r\n")).encode()


def _format(entry: str) -> str:
    return "bib" if entry.startswith("@") else format_of(entry[:HEAD_BYTES].encode())


def _ris_tags(entry: str) -> Tags:
    if (format := _format(entry)) == "bib":
        return bibtex.ris_tags(bibtex.parse(entry))
    return pubmed.ris_tags(entry) if format == "pubmed" else ris.tags_of(entry)


def _merge_ris(entries: Sequence[str]) -> str:
    merged, *others = map(_ris_tags, entries)
    for tags in others:
        # A second list of authors, under the other tag for them, would be read as more authors.
        said = {tag for own in ris.SYNONYMS.values() if merged.keys() & own for tag in own} - ris.SHORT_TITLES
        for tag, values in tags.items():
            if tag in _RIS_LISTS:
                known = merged.setdefault(tag, [])
                known += [value for value in values if value.casefold() not in map(str.casefold, known)]
            elif tag not in said:
                merged.setdefault(tag, values)
    return ris.text_of(merged)


def _merge_bibtex(entries: Sequence[str]) -> str:
    references = [bibtex.parse(own) if _format(own) == "bib" else bibtex.from_ris(_ris_tags(own)) for own in entries]
    fields: dict[str, str] = {}
    for reference in references:
        fields |= {name: value for name, value in reference.fields.items() if fields.get(name, "{}") == "{}"}
    return references[0]._replace(fields=fields).text()


def _with_unique_keys(entries: Iterator[str]) -> Iterator[str]:
    """Two exports may give one key to different works, and BibTeX would drop the second."""
    taken = set()
    for entry in entries:
        start, _, rest = entry.partition(",")
        kind, _, key = start.partition("{")
        spellings = (f"{key or 'entry'}-{number}" if number > 1 or not key else key for number in count(1))
        taken.add((free := next(own for own in spellings if own.casefold() not in taken)).casefold())
        yield f"{kind}{{{free},{rest}"


def _merge_cards(entries: Sequence[str]) -> str:
    merged, *others = map(vcard.properties_of, entries)
    for number, card in enumerate(others, 2):
        known = set(map(_identity, merged))
        new = [own for own in card if _identity(own) not in known]
        # A group's label goes wherever its value does.
        groups = {own.group for own in new if own.group and not own.name.startswith("X-AB")}
        kept = [own for own in card if own.group in groups or (own in new and not own.name.startswith("X-ABLABEL"))]
        merged += [own._replace(group=own.group and f"card{number}-{own.group}") for own in kept]
    return vcard.text_of(merged)


def _identity(own: vcard.Property) -> tuple[str, str]:
    """What two properties share if a card needs only one of them."""
    if own.name in _ONCE_IN_A_CARD:
        return own.name, ""
    return own.name, re.sub(r"^tel:|[\s().-]" if own.name == "TEL" else r"\s", "", own.value.casefold())
