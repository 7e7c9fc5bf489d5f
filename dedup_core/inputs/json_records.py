"""Read JSON Lines and JSON arrays.

Arrow's reader would be faster, but it turns strings into timestamps, rounds long ids and refuses mixed types.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, cast

import numpy as np
import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import BATCH_ROWS, Batch
from dedup_core.inputs.columns import columns_of
from dedup_core.inputs.decoding import choose_encoding, text_blocks
from dedup_core.inputs.header import unique_names
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.limits import MAX_NESTING, MAX_ROW_BYTES

_SPACE = re.compile(r"\s*")


def read_json(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    """One row for each object. Rows are numbered by line, or in an array by position."""
    encoding, notes = choose_encoding(file, options.encoding)
    cursor = _Cursor(text_blocks(file, encoding))
    in_array = cursor.skip("[")
    records = _elements(cursor) if in_array else _lines(cursor)
    yield Batch.of_no_rows([], notes)
    is_first = True
    while numbered := list(islice(records, BATCH_ROWS)):
        numbers, objects = zip(*numbered, strict=True)
        if not in_array and is_first and len(objects) == 1:
            if rows := _rows_of_frame(objects[0]):
                numbers, objects = tuple(range(1, len(rows) + 1)), tuple(rows)
            elif file.format == "json":
                _refuse_wrapper(objects[0])
        is_first = False
        columns = columns_of(objects)
        yield Batch(pa.table(list(columns.values()), unique_names(list(columns))), np.array(numbers))


def _lines(cursor: _Cursor) -> Iterator[tuple[int, dict[str, Any]]]:
    while cursor.peek():
        line = cursor.line
        if record := cursor.take_object():
            yield line, record


def _elements(cursor: _Cursor) -> Iterator[tuple[int, dict[str, Any]]]:
    position = 0
    while not cursor.skip("]"):
        if position and not cursor.skip(","):
            raise cursor.fault("is not valid JSON (expecting ',' or ']'); mend it")
        position += 1
        if record := cursor.take_object():
            yield position, record
    if cursor.peek():
        raise cursor.fault("goes on after the array; give one array of objects, or one object a line")


def _rows_of_frame(only_object: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows, if a file's one object is a whole table as pandas writes it: by column, by row label, or split."""
    members = list(only_object.values())
    if only_object.keys() - {"index"} == {"columns", "data"} and all(isinstance(own, list) for own in members):
        names, rows = unique_names(list(map(str, only_object["columns"]))), only_object["data"]
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(names, row, strict=True)) for row in rows]
    if not all(isinstance(own, dict) and own.keys() == members[0].keys() for own in members):
        return []
    if all(map(str.isdigit, members[0])):
        return _labelled({label: {name: own[label] for name, own in only_object.items()} for label in members[0]})
    return _labelled(only_object) if all(map(str.isdigit, only_object)) else []


def _labelled(rows: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Labels that do more than count the rows are kept, as a column."""
    if list(rows) == list(map(str, range(len(rows)))):
        return list(rows.values())
    return [_object_of([("index", label), *row.items()]) for label, row in rows.items()]


def _refuse_wrapper(only_object: dict[str, Any]) -> None:
    kinds = set(map(type, only_object.values()))
    if kinds == {dict} or (kinds == {list} and len(only_object) > 1):
        raise InputError('it holds one object, not a list of records; save it as to_json(orient="records") does')
    for key, value in only_object.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            raise InputError(f"it holds one object, with a list under {key!r}; save that list as the whole file")


def _object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):  # Python would keep the last value only.
        members = dict(zip(unique_names([key for key, _ in pairs]), (value for _, value in pairs), strict=True))
    return members


class _Cursor:
    """A place in text that arrives in blocks."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._text, self._at = blocks, "", 0
        self._decode = json.JSONDecoder(object_pairs_hook=_object_of, strict=False).raw_decode
        self.line = 1

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._move_to(space.end())
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def skip(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def take_object(self) -> dict[str, Any]:
        if self.peek() != "{":
            raise self.fault('has no object where one is due; write each record as {"column": value}')
        while True:
            try:
                record, end = self._decode(self._text, self._at)
            except RecursionError:
                raise self.fault(f"is nested over the limit of {MAX_NESTING} levels; flatten it") from None
            except InputError:
                raise
            except ValueError as error:
                reason = getattr(error, "msg", "a number is too long").removesuffix(" at").lower()
                if len(self._text) - self._at > MAX_ROW_BYTES:
                    limit = f"over the limit of {MAX_ROW_BYTES:,} bytes"
                    raise self.fault(f"starts a record that is not valid JSON, or {limit}; mend it") from None
                if not self._extend():
                    raise self.fault(f"starts a record that is not valid JSON ({reason}); mend it") from None
            else:
                self._move_to(end)
                return cast(dict[str, Any], record)

    def fault(self, problem: str) -> InputError:
        return InputError(f"line {self.line} {problem}")

    def _move_to(self, end: int) -> None:
        self.line += self._text.count("\n", self._at, end)
        self._at = end

    def _extend(self) -> bool:
        block = next(self._blocks, "")
        self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)
