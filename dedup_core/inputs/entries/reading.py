"""Read references and contact cards: a row of what each is matched on, and the entry itself, whole."""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import batched
from typing import Any

import numpy as np
import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import BATCH_ROWS, Batch
from dedup_core.inputs.columns import columns_of
from dedup_core.inputs.decoding import choose_encoding, text_blocks
from dedup_core.inputs.entries.entry import Syntax
from dedup_core.inputs.formats import Format
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.text import ENTRY

_MODULES: dict[Format, str] = {"ris": "ris", "bib": "bibtex", "pubmed": "pubmed", "vcf": "vcard"}


def read_entries(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    """Rows are numbered by the line on which their entry starts."""
    syntax: Syntax = import_module(f"{__package__}.{_MODULES[file.format]}").SYNTAX  # Most runs need no such parser.
    encoding, notes = choose_encoding(file, options.encoding)
    # Exports that were joined into one file each bring their byte-order mark.
    text = re.sub(r"\r\n?", "\n", "".join(text_blocks(file, encoding))).replace("\ufeff", "")
    entries = list(syntax.split(text))
    if not entries:
        raise InputError(f"it holds no {syntax.name} entry; export it again or mend its name")
    for batch in batched(entries, BATCH_ROWS, strict=False):
        rows = [_row(syntax, *entry) for entry in batch]
        yield Batch(pa.table(columns_of(rows)), np.array([line for line, _ in batch]), notes)


def _row(syntax: Syntax, line: int, entry: str) -> dict[str, Any]:
    try:
        return syntax.row(entry) | {ENTRY: entry}
    except ValueError, LookupError:
        raise InputError(f"the entry at line {line} is not valid {syntax.name}; mend it") from None
