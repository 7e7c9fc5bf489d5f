"""How often each field has a value."""

import numpy as np
import pyarrow.compute as pc

from dedup_core.base.parallel import fan_out
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema


def filled_shares(nodes: Nodes, schema: Schema) -> list[float]:
    """For each field, the share of all records, copies included, that have a value once cleaned."""
    counts = np.sum(fan_out(_count, nodes.parts, nodes, len(schema.fields)), axis=0)
    shares: list[float] = (counts / max(1, nodes.artifact.facts["rows"])).tolist()
    return shares


def _count(part: int, nodes: Nodes, fields: int) -> list[int]:
    table = nodes.read(part)
    filled = (table["copies"].filter(pc.not_equal(values, "")) for values in table.columns[:fields])
    return [pc.sum(copies, min_count=0).as_py() for copies in filled]
