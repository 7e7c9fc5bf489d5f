"""Entity ids that were written back are no evidence: they would only confirm the last run."""

import pyarrow.compute as pc

from dedup_core.config.settings import Config
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import TEXT


def ignoring_written_ids(config: Config, rows: Rows) -> Config:
    """The config, also ignoring the column to be written, and any database column that holds our entity ids."""
    written = set()
    for number, part in enumerate(rows.parts):
        if rows.sources[part.source].format == "database":
            table = rows.originals(number)
            for name, values in zip(table.column_names, table.columns, strict=True):
                ours = values.type == TEXT and pc.any(pc.match_substring_regex(values, "^e[0-9a-f]{16}$")).as_py()
                if ours or name == config.write_back.column:
                    written.add(name)
    return config.model_copy(update={"ignore": (*config.ignore, *sorted(written))})
