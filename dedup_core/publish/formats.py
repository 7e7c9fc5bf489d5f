"""Which formats a run publishes in, and whether its values fit them. All of it can be known before matching."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.errors import InputError
from dedup_core.base.parallel import fan_out
from dedup_core.config.output import ENTRY_FORMATS, TABLE_FORMATS, OutputOptions
from dedup_core.inputs.formats import REFERENCE_FORMATS
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import TEXT, unmixed
from dedup_core.publish.cells import as_cells

CELL_CHARACTERS = 32_767


def table_format(rows: Rows, options: OutputOptions) -> str:
    if options.format in TABLE_FORMATS:
        return options.format
    formats = {source.format for source in rows.sources}
    if entry_format(rows, options):
        return "csv"
    return formats.pop() if len(formats) == 1 and formats <= set(TABLE_FORMATS) else "parquet"


def entry_format(rows: Rows, options: OutputOptions) -> str | None:
    """The format of the file of merged references or cards, if the inputs are all of one of those kinds."""
    formats = {source.format for source in rows.sources}
    possible = ["vcf"] if formats == {"vcf"} else ["ris", "bib"] if formats <= set(REFERENCE_FORMATS) else []
    if options.format not in ENTRY_FORMATS:
        return "bib" if formats == {"bib"} else next(iter(possible), None)
    if options.format not in possible:
        needed = "a vCard file" if options.format == "vcf" else "a RIS, BibTeX or PubMed file"
        raise InputError(f"the format {options.format!r} needs every input to be {needed}; choose another --format")
    return options.format


def check_format(rows: Rows, options: OutputOptions) -> None:
    """Refuse a format that could not hold the input."""
    entry_format(rows, options)
    if table_format(rows, options) == "xlsx":
        fan_out(_check_part, range(len(rows.parts)), rows)


def check_workbook_cells(table: pa.Table, labels: pa.ChunkedArray, called: str) -> None:
    """Refuse a cell that no workbook holds. Its row is named by its label, after what such rows are `called`."""
    for name, values in zip(table.column_names, map(unmixed, table.columns), strict=True):
        if values.type in (TEXT, pa.large_binary()) or pa.types.is_nested(values.type):
            too_long = np.asarray(pc.utf8_length(as_cells(values)).fill_null(0)) > CELL_CHARACTERS
            if too_long.any():
                raise InputError(
                    f"{called} {labels[int(too_long.argmax())]}: column {name!r} does not fit in a workbook, "
                    f"which holds {CELL_CHARACTERS:,} characters in a cell; choose another --format"
                )


def _check_part(part: int, rows: Rows) -> None:
    source = rows.sources[rows.parts[part].source]
    labels = rows.identity(part)["input_row"]
    check_workbook_cells(rows.originals(part).select(source.columns), labels, f"{source.name}: row")
