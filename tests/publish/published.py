"""Publish frames whose entities are given, so that the tables are tested apart from the matching."""

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from dedup_core.base.hashing import hash_text
from dedup_core.config.settings import parse_config
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.sources import find_sources
from dedup_core.publish import tables
from dedup_core.publish.trace import trace_golden
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.read import read
from dedup_core.stages.tabulate import tabulate
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.job import Job

SUGGESTION = pa.schema({"left_row": pa.int64(), "right_row": pa.int64(), "score": pa.float32(), "reason": pa.string()})
NO_FIELDS = Schema(fields=())


class Published:
    """`sources` maps file names to columns, `entities` labels each row, and a suggestion is (row, row, score)."""

    def __init__(self, folder, sources, entities, *, suggestions=(), schema=NO_FIELDS, part_rows=1000, **output):
        folder.mkdir(exist_ok=True)
        for name, columns in sources.items():
            (csv.write_csv if name.endswith(".csv") else parquet.write_table)(pa.table(columns), folder / name)
        store = (folder / "store").as_posix()
        self.job = Job(
            store=store,
            sources=find_sources([str(folder / name) for name in sources], store=store),
            config=parse_config({"output": output, "layout": {"part_rows": part_rows}}),
        )
        self.rows, self.schema, self.labels = Rows(read(self.job)), schema, np.array(entities, str)
        profile, clusters, ids = (Artifact(f"{store}/artifacts/{kind}/given") for kind in ("schema", "cluster", "ids"))
        profile.write_json("schema.json", schema.model_dump(mode="json"))
        self._write_entities(clusters, ids)
        for half in range(2):
            found = [dict(zip(SUGGESTION.names, (*pair, "doubt"), strict=True)) for pair in suggestions[half::2]]
            clusters.write(f"suggestions-{half}", pa.Table.from_pylist(found, SUGGESTION))
        ids.write("changes-0", pa.table({"change": ["new"]}))
        clusters.seal({"groups": 2}, 0)
        ids.seal({"groups": 1}, 0)
        self.artifact = tabulate(self.job, self.rows.artifact, profile, clusters, ids)
        self.facts = self.artifact.facts

    def _write_entities(self, clusters, ids):
        entities = hash_text(pa.array(self.labels, pa.string()))
        _, entity, sizes = np.unique(entities, return_inverse=True, return_counts=True)
        confidence = np.where(sizes[entity] > 1, 0.9, np.nan).astype(np.float32)
        for number, part in enumerate(self.rows.parts):
            own = slice(part.first_row, part.first_row + part.size)
            clusters.write(f"members-{number}", pa.table({"confidence": confidence[own]}))
            ids.write(f"ids-{number}", pa.table({"entity": entities[own]}))

    def table(self, name):
        return pa.concat_tables(tables.parts(self.artifact, name))

    def golden(self):
        """The golden records by entity label."""
        label_of = dict(zip(self.table("entities")["entity_id"].to_pylist(), self.labels.tolist(), strict=True))
        return {label_of[record["entity_id"]]: record for record in self.table("golden").to_pylist()}

    def trace(self, label):
        return trace_golden(self.rows, self.schema, self.job.config.output, np.flatnonzero(self.labels == label))
