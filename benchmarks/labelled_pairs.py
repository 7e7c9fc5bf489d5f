"""The pairs that learning would sample from a set of things, each with its truth."""

import tempfile
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.sets import LabelledSet
from dedup_core.base.arrays import Floats
from dedup_core.config.settings import Config
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.sources import frame_source
from dedup_core.model.counts import count_sample
from dedup_core.model.sample import PairSample, sample_pairs
from dedup_core.model.starting_model import Term, terms_of
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.clean import clean
from dedup_core.stages.decisions import decisions
from dedup_core.stages.profile import profile
from dedup_core.stages.read import read
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.start import start


@dataclass(frozen=True)
class LabelledPairs:
    name: str
    family: str
    is_link: bool
    schema: Schema
    terms: list[Term]
    sample: PairSample
    """Only its near pairs, each once."""
    matches: Floats
    """For each, the share of the pairs of its records that are true."""


def labelled_pairs(labelled: LabelledSet) -> LabelledPairs | None:
    """None for a set of people who are compared part by part, which needs no starting model."""
    with tempfile.TemporaryDirectory() as store:
        sources = [frame_source(name, table, store=store) for name, table in labelled.tables.items()]
        job = start(store, sources, Config(id="id", link=labelled.is_link))
        rows = read(job)
        schema = Schema.load(profiled := profile(job, rows))
        if schema.of_people:
            return None
        nodes, counted = Nodes(clean(job, rows, profiled, decisions(job, rows))), Artifact(f"{store}/counted")
        counts = count_sample(counted, nodes, schema)
        unlabelled = pa.schema({"left": pa.int64(), "right": pa.int64(), "match": pa.bool_()}).empty_table()
        sample = sample_pairs(nodes, schema, counted, unlabelled, link=labelled.is_link)
        sample = sample.only(sample.distinct_near_pairs())
        records = (
            Rows(rows).take(np.arange(Rows(rows).count)).select([0, 1]).rename_columns(["source", "id"]).to_pandas()
        )
        records["node"] = nodes.of_rows(np.arange(len(records)))
    known = records.merge(labelled.truth).value_counts(["node", "entity"]).rename("rows").reset_index()
    sizes = np.bincount(known["node"], known["rows"], nodes.count)
    pairs = pd.DataFrame({"pair": np.arange(len(sample.anchor)), "node": sample.anchor, "other": sample.other})
    both = pairs.merge(known).merge(known.rename(columns={"node": "other", "rows": "others"}))
    true = np.bincount(both["pair"], both["rows"] * (both["others"] - (both["node"] == both["other"])), len(pairs))
    possible = sizes[sample.anchor] * (sizes[sample.other] - (sample.anchor == sample.other))
    judged = np.flatnonzero(possible)
    described = (labelled.name, labelled.family, labelled.is_link, schema, terms_of(schema, counts))
    return LabelledPairs(*described, sample.only(judged), true[judged] / possible[judged])
