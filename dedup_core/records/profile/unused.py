"""Tell the columns that say where a row came from, and not what it describes."""

import re

from dedup_core.base.roles import Role
from dedup_core.records.clean.dates import TIME_OF_DAY
from dedup_core.records.profile.column import ALL_BUT_SLIPS, MOST, NEARLY_ALL, Column
from dedup_core.records.profile.headers import Hint

_MOST_COLUMNS = 80
BEYOND_MOST_COLUMNS = f"beyond the {_MOST_COLUMNS} most promising columns"
_FILE_NAME = r".+\.(csv|tsv|txt|xlsx?|jsonl?|parquet)"
_FILE_PATH = r"(?!https?:).*[/\\:].*[/\\:].*\.(mp3|m4[ap]|flac|wav|mp4|mkv|pdf|docx?|epub|jpe?g|png|tiff?)"


def reason_to_ignore(column: Column, table_rows: int, *, alone: bool) -> str | None:
    """Why a column is no evidence, if it is none. `alone` says that there is no other source."""
    if not column.count:
        return "empty"
    labels = column.hint is Hint.SOURCE_LABEL or column.share(_FILE_NAME) > ALL_BUT_SLIPS
    if labels and column.distinct <= max(30, column.count / 10):
        return "a source label"
    if column.share(_FILE_PATH) > ALL_BUT_SLIPS and column.hint is not Role.TITLE:
        return "where a file is kept"
    if column.hint is Hint.ACTIVITY:
        return "the record's history"
    if column.hint is Hint.TIMESTAMP or (column.hint is not Hint.BIRTH and _holds_moments(column)):
        return "a timestamp"
    return "a row id" if _identifies_rows(column, table_rows, alone) else None


def _holds_moments(column: Column) -> bool:
    """Dates may be written with a time as well, but then it is always much the same one."""
    times = [time[0] for value in column.values if len(value) < 40 and (time := TIME_OF_DAY.search(value, 6))]
    return (
        len(times) > NEARLY_ALL * len(column.values) and len(set(times)) > 2 and column.share(r".*\d{4}.*") > NEARLY_ALL
    )


def _identifies_rows(column: Column, table_rows: int, alone: bool) -> bool:
    if column.hint is Hint.ROW_ID:
        return column.distinct > NEARLY_ALL * column.count and column.share(r"\S+( \S+)?") > MOST
    # A row of totals has no id.
    if column.distinct < column.count or column.count < 0.99 * len(column.text) - 1:
        return False
    if column.hint is Hint.KEY and alone and len(column.text) == table_rows:
        return True
    enough = column.count >= 20 or "serial" in column.header.words
    # A product code may well run in sequence, and be shared with another source.
    return (alone or column.hint is not Role.ID_NUMBER) and enough and _counts_rows(column, table_rows)


def _counts_rows(column: Column, table_rows: int) -> bool:
    serials = [serial for value in column.values if (serial := re.fullmatch(r"(\D*)([0-9]{1,18})", value))]
    if len(serials) < len(column.values) or len({serial[1] for serial in serials}) > 1:
        return False
    numbers = [int(serial[2]) for serial in serials]
    return max(numbers) - min(numbers) < 3 * table_rows


def beyond_most_columns(columns: list[Column]) -> list[Column]:
    """The least promising columns of a table so wide that weighing each against the rest would take long."""
    ranked = sorted(columns, key=lambda column: (column.hint is None, column.digit_share > MOST, -column.distinct))
    return ranked[_MOST_COLUMNS:]
