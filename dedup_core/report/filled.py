"""How often each field has a value."""

import numpy as np

from dedup_core.base.arrays import column
from dedup_core.base.hashing import buffers_of
from dedup_core.base.parallel import fan_out
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema


def filled_shares(nodes: Nodes, schema: Schema) -> list[float]:
    """For each field, the share of all records, copies included, that have a value once cleaned."""
    counts = np.sum(fan_out(_count, nodes.parts, nodes, len(schema.fields)), axis=0)
    shares: list[float] = (counts / max(1, nodes.artifact.facts["rows"])).tolist()
    return shares


def _count(part: int, nodes: Nodes, fields: int) -> list[int]:
    table = nodes.read(part, [*(f"field{number}" for number in range(fields)), "copies"])
    copies = column(table, "copies")
    return [int(copies @ np.sign(np.diff(buffers_of(values)[0]))) for values in table.columns[:fields]]
