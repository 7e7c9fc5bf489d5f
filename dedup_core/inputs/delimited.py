"""Read CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError
from dedup_core.base.parallel import map_ahead
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import Batch
from dedup_core.inputs.decoding import choose_encoding, text_blocks
from dedup_core.inputs.escapes import has_escapes, unescape_rows
from dedup_core.inputs.header import HEADER_SEARCH_ROWS, Header, find_header
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.limits import MAX_ROW_BYTES
from dedup_core.inputs.text import TEXT

_SAMPLE_BYTES = 8_000
_HIVE_DELIMITER = "\x01"


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quoted: bool

    def rows(self, chunk: bytes) -> Iterator[tuple[int, list[str]]]:
        """Each row's cells, after the number of lines up to its end. Slow: for headers and error messages."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
        lines = io.TextIOWrapper(io.BytesIO(chunk), "utf-8", newline="")
        reader = csv.reader(
            lines, delimiter=self.delimiter, quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        )
        return ((reader.line_num, cells) for cells in reader)

    def whole_rows(self, text: bytes) -> int:
        """The length of the well-quoted, complete rows that `text` starts with.

        Arrow forgives a stray quote, and would silently fold the rows after it into one cell.
        """
        if not self.quoted or b'"' not in text:
            return max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
        inside = rb"[^%b\r\n]" % re.escape(self.delimiter.encode())
        quoted_cell = rb'(?<!%b)"[^"]*+(?:""[^"]*+)*+"(?!%b)' % (inside, inside)
        row = rb'(?:%b|[^"\r\n]++|(?<=%b)")*+[\r\n]' % (quoted_cell, inside)
        match = re.match(rb'(?:[^"]*\n|%b)*+' % row, text)
        return match.end() if match else 0


class _Start(NamedTuple):
    """An opened file: its first rows, and its chunks from the first on."""

    dialect: _Dialect
    head: list[tuple[int, list[str]]]
    first_chunk: bytes
    chunks: Iterator[tuple[int, bytes]]
    notes: tuple[str, ...]


def first_rows(file: InputFile, options: SourceOptions) -> tuple[str, list[list[str]]]:
    """A file's delimiter, and the rows among which its header would be."""
    start = _start(file, options)
    return start.dialect.delimiter, [cells for _, cells in start.head]


def _start(file: InputFile, options: SourceOptions) -> _Start:
    encoding, notes = choose_encoding(file, options.encoding)
    blocks = map(str.encode, text_blocks(file, encoding))
    first_block = next(blocks)
    delimiter = options.delimiter or _sniff_delimiter(first_block, "\t" if file.format == "tsv" else ",")
    dialect = _Dialect(delimiter, options.quoted and delimiter != _HIVE_DELIMITER)
    chunks = _chunks(chain([first_block], blocks), dialect, options.escaped if dialect.quoted else False)
    _, first_chunk = next(chunks)
    head = list(islice(dialect.rows(first_chunk), HEADER_SEARCH_ROWS + (options.header_row or 0)))
    return _Start(dialect, head, first_chunk, chunks, notes)


def read_delimited(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    """Every cell as text. Rows are numbered as a spreadsheet numbers them, and those with no value are skipped."""
    dialect, head, first_chunk, chunks, notes = _start(file, options)
    header = find_header([cells for _, cells in head], options.header_row, options.names)
    header_lines = head[header.row - 1][0] if header.row else 0
    body = re.sub(rb"\A(?:[^\r\n]*+(?:\r\n?+|\n)){%d}" % header_lines, b"", first_chunk, count=1)
    notes += header.notes
    next_row = header.row + 1
    for table in map_ahead(lambda chunk: _parse(*chunk, header, dialect), chain([(header_lines, body)], chunks)):
        kept = _rows_with_values(table)
        yield Batch(table if len(kept) == table.num_rows else table.take(kept), next_row + kept, notes)
        next_row += table.num_rows


def _sniff_delimiter(block: bytes, usual: str) -> str:
    lines = block[:_SAMPLE_BYTES].decode(errors="ignore").replace("\0", "")  # The detector refuses a NUL.
    sample = lines[: lines.rfind("\n") + 1] or lines
    if _HIVE_DELIMITER in sample.partition("\n")[0]:
        return _HIVE_DELIMITER
    candidates = [delimiter for delimiter in ",;\t|" if delimiter in sample]
    if candidates in ([], [usual]):
        return usual
    import clevercsv  # Slow to import.

    dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
    return dialect.delimiter if dialect and dialect.delimiter else usual


def _chunks(blocks: Iterable[bytes], dialect: _Dialect, escaped: bool | None) -> Iterator[tuple[int, bytes]]:
    """Cut the text between rows, as standard CSV. Each chunk comes after the number of lines before it."""
    rest, lines = b"", 0
    for block in blocks:
        text = rest + block if block or rest.endswith(b"\n") else rest + b"\n"
        # A carriage return at the end may be half of a line break.
        settled = text.removesuffix(b"\r")
        if escaped is None and has_escapes(settled, dialect.delimiter):
            escaped = _reads_better_escaped(settled, dialect)
        if escaped:
            chunk, end = unescape_rows(settled, dialect.delimiter)
        else:
            chunk = settled[: (end := dialect.whole_rows(settled))]
        rest = text[end:]
        if chunk:
            yield lines, chunk
            lines += chunk.count(b"\n") or chunk.count(b"\r")
        if len(rest) > MAX_ROW_BYTES and b'"' not in rest:
            raise InputError(f"line {lines + 1} is over the limit of {MAX_ROW_BYTES:,} bytes for a row; shorten it")
        if len(rest) > MAX_ROW_BYTES or (rest and not block):
            raise InputError(
                f"line {lines + 1} has a quote that does not close at the end of its cell; "
                'mend it (a quote inside a quoted cell is written ""), or set `quoted = false` or `escaped`'
            )


def _reads_better_escaped(text: bytes, dialect: _Dialect) -> bool:
    """A backslash may just end a path. It is an escape only if more rows then come out with the same width."""

    def regular_rows(chunk: bytes) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in dialect.rows(chunk) if cells)
        regular = max(widths.values(), default=0)
        return regular, regular - widths.total()

    standard = text[: dialect.whole_rows(text)]
    return regular_rows(unescape_rows(text, dialect.delimiter)[0]) > regular_rows(standard)


def _parse(lines_before: int, chunk: bytes, header: Header, dialect: _Dialect) -> pa.Table:
    schema = pa.schema(dict.fromkeys(header.names, TEXT))
    if not chunk:
        return schema.empty_table()

    def parse(text: bytes) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=header.names, use_threads=False, block_size=len(text) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter, quote_char=dialect.quoted and '"', ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
        )

    try:
        return parse(chunk)
    except pa.ArrowInvalid:
        return parse(_clear_blank_lines(chunk, lines_before, header, dialect))


def _clear_blank_lines(chunk: bytes, lines_before: int, header: Header, dialect: _Dialect) -> bytes:
    """Empty the lines of the wrong width that hold only spaces and delimiters, and refuse any other."""
    lines, start = chunk.splitlines(keepends=True), 0
    for end, cells in dialect.rows(chunk):
        if len(cells) != len(header.names):
            if "".join(cells).strip():
                raise InputError(
                    f"line {lines_before + start + 1} has {len(cells)} cells where the header has {len(header.names)}; "
                    f"mend it (quote a cell that holds {dialect.delimiter!r}), or set `delimiter` or `header_row`"
                )
            lines[start:end] = [b"\r\n", *[b""] * (end - start - 1)]
        start = end
    return b"".join(lines)


def _rows_with_values(table: pa.Table) -> Ints:
    filled = np.zeros(table.num_rows, np.bool_)
    for cells in table.columns:
        if filled.all():
            break
        filled |= pc.binary_length(pc.ascii_trim_whitespace(cells)).to_numpy() > 0
    return np.flatnonzero(filled)
