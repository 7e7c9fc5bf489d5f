"""The pairs most worth labelling, as a table to fill in and pass to `--labels`."""

import pyarrow as pa

from dedup_core.base.arrays import column
from dedup_core.base.errors import InputError
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.choice import matcher_of
from dedup_core.publish.columns import free_names
from dedup_core.publish.tables import rounded
from dedup_core.publish.writers import write_table
from dedup_core.query.pairs import output_format
from dedup_core.query.questions import questions
from dedup_core.storage import files
from dedup_core.storage.facts import PROFILE, READ
from dedup_core.store.versions import Version

_SIDES = ("left", "right")


def question_table(version: Version, count: int) -> pa.Table:
    """The columns of a labels file with `match` empty, then the score and both records' values."""
    if not matcher_of(version.artifact(PROFILE)).learns:
        raise InputError(f"{version.store}: a [{version.config.matcher}] matcher learns nothing from labels")
    asked, rows = questions(version, count), Rows(version.artifact(READ))
    records = {side: rows.take(column(asked, f"{side}_row")) for side in _SIDES}
    table = {f"{side}_id": records[side][1] for side in _SIDES} | {"match": pa.nulls(len(asked), pa.string())}
    table |= {f"{side}_source": records[side][0] for side in _SIDES} | {"score": rounded(column(asked, "score"))}
    names, ids = records["left"].column_names[2:], {source.id_column for source in rows.sources}
    for name, shown in free_names([name for name in names if name not in ids], ["id", "source"]).items():
        table |= {f"{side}_{shown}": records[side][2 + names.index(name)] for side in _SIDES}
    return pa.table(table)


def write_questions(version: Version, url: str, count: int) -> int:
    """Write `question_table` to a new file, and return how many pairs it has."""
    filesystem, path = files.locate(url)
    if filesystem.exists(path):
        raise InputError(f"{url}: it exists, and may hold answers; name a new file")
    format, table = output_format(url, version), question_table(version, count)
    with files.replacing(url) as file:
        write_table(file, [table], format, spreadsheet_safe=True)
    return len(table)
