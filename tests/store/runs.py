"""Runs of the real store around clusters that the test chooses."""

import csv
import io

import numpy as np
import pyarrow as pa

from dedup_core.base.hashing import hash_text
from dedup_core.config.settings import parse_config
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.sources import find_sources
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.decisions import decisions
from dedup_core.stages.identify import identify
from dedup_core.stages.pipeline import known_rows
from dedup_core.stages.stage import Step, stage
from dedup_core.stages.tabulate import tabulate
from dedup_core.storage import files
from dedup_core.storage.facts import StageName
from dedup_core.store.commit import commit
from dedup_core.store.export import export
from dedup_core.store.start import start


@stage(StageName("profile"), "Testing")
def profile(out, job, rows):
    out.write_json("schema.json", Schema(fields=()).model_dump(mode="json"))
    return {"fields": {}, "unused": []}


@stage(StageName("cluster"), "Testing")
def cluster(out, job, rows, groups):
    """Cluster the records by the group that each name is given; any other is alone."""
    view = Rows(rows)
    names = [view.text(part)["name"].to_pylist() for part in view.parts]
    labels = [hash_text(pa.array([groups.get(name, name) for name in part], pa.string())) for part in names]
    for number, part in enumerate(labels):
        sizes = (part[:, None] == np.concatenate(labels)).sum(axis=1, dtype=np.int32)
        confidence = np.where(sizes > 1, 0.9, np.nan).astype(np.float32)
        out.write(
            f"members-{number}", pa.table({"cluster": part.view(np.int64), "size": sizes, "confidence": confidence})
        )
    kinds = {"left_row": pa.int64(), "right_row": pa.int64(), "score": pa.float32(), "reason": pa.string()}
    out.write("suggestions-0", pa.schema(kinds).empty_table())
    return {"entities": len(np.unique(np.concatenate(labels))), "suggestions": 0, "groups": 1}


class Store:
    """A store and its input. Entities are written as words: "ab c" is the records a and b together, and c alone."""

    def __init__(self, folder, *, with_ids=True, **settings):
        self.folder, self.url, self.with_ids, self.settings = folder, f"{folder}/store", with_ids, settings

    def file(self, name, text):
        files.write_bytes(f"{self.folder}/{name}", text.encode())
        return f"{self.folder}/{name}"

    def start(self, entities, *, text=None, config=None, **options):
        names = entities.replace(" ", "")
        lines = ["id,name", *(f"{name},{name}" for name in names)] if self.with_ids else ["name", *names]
        sources = find_sources([self.file("input.csv", text or "\n".join(lines) + "\n")], store=self.url)
        return start(self.url, sources, parse_config(self.settings | (config or {})), **options)

    def build(self, job, entities):
        rows, recognised = known_rows(job, Step())
        schema = profile(job, rows)
        clusters = cluster(job, rows, {name: min(word) for word in entities.split() for name in word})
        ids = identify(job, rows, clusters)
        tables = tabulate(job, rows, schema, clusters, ids)
        made = {"rows": rows, "known": recognised, "schema": schema, "labels": decisions(job, rows)}
        return made | {"clusters": clusters, "ids": ids, "tables": tables}

    def commit(self, entities, **options):
        job = self.start(entities, **options)
        return commit(job, self.build(job, entities))

    def run(self, entities, **options):
        """Publish these entities, and return each record's entity id."""
        self.commit(entities, **options)
        export(self.url)
        return self.ids()

    def ids(self):
        return {row["name"]: row["entity_id"] for row in self.table("entities")}

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.text(f"{name}.csv"))))

    def text(self, name):
        return files.read_bytes(f"{self.url}/{name}").decode("utf-8-sig")

    def stamps(self):
        filesystem, path = files.locate(self.url)
        names = [found.removeprefix(path) for found in filesystem.find(path)]
        return {name: files.stamp(self.url + name) for name in names if not name.endswith(".lock")}
