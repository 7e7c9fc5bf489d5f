"""PubMed's own export, also known as MEDLINE or NBIB."""

import re
from collections.abc import Iterator

from Bio import Medline

from dedup_core.inputs.entries import ris
from dedup_core.inputs.entries.entry import Syntax, Tags, with_lines

_IN_RIS = {
    "TI": "TI",
    "BTI": "T2",
    "FAU": "AU",
    "CN": "AU",
    "JT": "T2",
    "TA": "J2",
    "VI": "VL",
    "IP": "IS",
    "PG": "SP",
    "DP": "DA",
    "AB": "AB",
    "AD": "AD",
    "MH": "KW",
    "OT": "KW",
    "LA": "LA",
    "PL": "CY",
    "PT": "M3",
    "IS": "SN",
    "PMID": "AN",
    "PMC": "C2",
}


def ris_tags(entry: str) -> Tags:
    """A record under RIS tags. What RIS has no tag for becomes a note."""
    record = Medline.read(filter(str.strip, entry.splitlines(keepends=True)))
    own = {tag: [values] if isinstance(values, str) else values for tag, values in record.items()}
    if short_names := own.pop("AU", None):
        own.setdefault("FAU", short_names)
    tags: Tags = {"TY": ["BOOK" if "BTI" in own else "JOUR"]}
    for tag, values in own.items():
        values = values if tag in _IN_RIS else [f"{tag}: {value}" for value in values]
        tags.setdefault(_IN_RIS.get(tag, "N1"), []).extend(values)
    if year := re.match(r"\d{4}", record.get("DP", "")):
        tags["PY"] = [year[0]]
    if doi := re.search(r"(\S+) \[doi\]", " ".join(own.get("AID", []) + own.get("LID", []))):
        tags["DO"] = [doi[1]]
    return tags


def _split(text: str) -> Iterator[tuple[int, str]]:
    return ((line, entry.strip()) for line, entry in with_lines(text, "^PMID- "))


SYNTAX = Syntax("PubMed", _split, lambda entry: ris.row_of(ris_tags(entry)))
