"""Tell a file's format and compression from its name, or else from its first bytes."""

import re
from pathlib import PurePosixPath
from typing import Literal

from dedup_core.base.errors import InputError

type Format = Literal[
    "csv", "tsv", "xlsx", "jsonl", "json", "parquet", "ris", "bib", "pubmed", "vcf", "database", "frame", "delta"
]

REFERENCE_FORMATS: tuple[Format, ...] = ("ris", "bib", "pubmed")
HEAD_BYTES = 1 << 14

_EXTENSIONS: dict[Format, str] = {
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "xlsx": ".xlsx .xlsm .xlsb .xls .ods",
    "jsonl": ".jsonl .ndjson",
    "json": ".json",
    "parquet": ".parquet .pq",
    "ris": ".ris",
    "bib": ".bib .bibtex",
    "pubmed": ".nbib .medline",
    "vcf": ".vcf .vcard",
}
_FORMATS = {extension: format for format, listed in _EXTENSIONS.items() for extension in listed.split()}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz", ".zip": "zip"}

_PACKED_STARTS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d(1AY&SY|\x17rE8P)",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "xz": rb"\xfd7zXZ\0",
}
_BINARY_STARTS: dict[Format, bytes] = {"parquet": b"PAR1\x15", "xlsx": b"PK\3\4"}
_TEXT_STARTS: dict[Format, str] = {
    "jsonl": r'\A\s*\{\s*"',
    "json": r"\A\s*\[\s*[{\]]",
    "vcf": r"(?i)\A\s*BEGIN:VCARD",
    "pubmed": r"\A\s*PMID- ",
    "ris": r"(?m)^TY  - \w+\s*$",
    "bib": r"(?m)^@[A-Za-z]+\s*\{[^,\n]*,",
}
_NOT_READ = {
    "ORC": rb"ORC[\0-\x1f]",
    "Avro": rb"Obj\x01",
    "an EndNote or Web of Science tagged export": rb"(\xef\xbb\xbf)?(%0 \w|FN (Clarivate|Thomson|ISI))",
}


def split_name(url: str) -> tuple[str, Format | None, str | None]:
    """A file's stem, and the format and compression that its name states.

    >>> split_name("exports/crm.2024.CSV.gz")
    ('crm.2024', 'csv', 'gzip')
    """
    name = PurePosixPath(url)
    if compression := _COMPRESSIONS.get(name.suffix.lower()):
        name = name.with_suffix("")
    return name.stem, _FORMATS.get(name.suffix.lower()), compression


def compression_of(head: bytes) -> str | None:
    return next((name for name, start in _PACKED_STARTS.items() if re.match(start, head)), None)


def format_of(head: bytes) -> Format:
    """The format of content that starts so. Whatever shows no sign of another is delimited text.

    >>> format_of(b'{"id": 1}'), format_of(b"Provider: Ovid\\n\\nTY  - JOUR\\n"), format_of(b"1|Orla")
    ('jsonl', 'ris', 'csv')
    """
    for name, start in _NOT_READ.items():
        if re.match(start, head):
            raise InputError(f"it is {name}, which is not read; export Parquet or CSV, or references as RIS")
    binary = (format for format, start in _BINARY_STARTS.items() if head.startswith(start))
    text = head.replace(b"\0", b"").decode("ascii", "ignore")  # This lets UTF-16 and byte-order marks through.
    return next(binary, None) or next((own for own, start in _TEXT_STARTS.items() if re.search(start, text)), "csv")
