"""A version's rows and entities without some records. `erase` runs these stages in place of the usual ones."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, column, offsets_of
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CLUSTER, NUMBER, READ, RECOGNISE, ClusterFacts, ReadFacts, RecogniseFacts
from dedup_core.store.job import Job


def _rows_without(out: Artifact, job: Job, read: Artifact[ReadFacts], keys: list[int]) -> ReadFacts:
    """Write the rows again, but for those that have one of these keys."""
    rows, numbers = Rows(read), range(len(read.facts["parts"]))
    sizes = np.array(fan_out(_write_part, numbers, out, rows, np.array(keys, np.uint64)), np.int64)
    owners = np.array([part.source for part in rows.parts])
    sources = [one | {"rows": int(sizes[owners == at].sum())} for at, one in enumerate(read.facts["sources"])]
    parts = list(zip(owners.tolist(), offsets_of(sizes)[:-1].tolist(), sizes.tolist(), strict=True))
    tables = [f"rows-{part}" for part in numbers]
    return read.facts | {"rows": int(sizes.sum()), "sources": sources, "parts": parts, "tables": tables}


rows_without = stage(READ, "Removing the records")(_rows_without)
numbers_without = stage(NUMBER, "Keeping the entities' numbers")(_rows_without)


@stage(RECOGNISE, "Forgetting the records")
def register_without(
    out: Artifact, job: Job, register: Artifact[RecogniseFacts], rows: Artifact[ReadFacts], keys: list[int]
) -> RecogniseFacts:
    """The register of `rows`, which keeps no hash of the erased records' cells."""
    sizes = np.sum(fan_out(_write_group, range(register.facts["groups"]), out, register, keys), axis=0)
    counts, sources = {source["name"]: source["rows"] for source in rows.facts["sources"]}, []
    for source, size in zip(register.facts["sources"], sizes.tolist(), strict=True):
        count = counts.get(source["name"], 0)
        sources.append(source | {"registered": size + count, "rows": count, "before": count, "kept": count})
    return register.facts | {"read": rows.name, "rekeyed": False, "sources": sources}


@stage(CLUSTER, "Keeping the other records' entities")
def clusters_without(
    out: Artifact,
    job: Job,
    fresh: Artifact[ClusterFacts],
    former_rows: Artifact[ReadFacts],
    former: Artifact[ClusterFacts],
    keys: list[int],
) -> ClusterFacts:
    """The `fresh` clusters, with every record put back among those that it was with.

    A new model, or the loss of a record that joined others, would otherwise change their entity ids.
    """
    rows, erased = Rows(former_rows), np.array(keys, np.uint64)
    parts = [former.read(f"members-{part}").filter(_remains(rows, part, erased)) for part in range(len(rows.parts))]
    return regroup(out, fresh, parts)


def regroup(out: Artifact, fresh: Artifact[ClusterFacts], parts: list[pa.Table]) -> ClusterFacts:
    """Write the `fresh` clusters again with other members: a `cluster` and a `confidence` for each part's rows."""
    labels = np.concatenate([column(members, "cluster") for members in parts])
    clusters, sizes = np.unique(labels, return_counts=True)
    for part, members in enumerate(parts):
        size = sizes[np.searchsorted(clusters, column(members, "cluster"))].astype(np.int32)
        confidence = np.where(size > 1, column(members, "confidence"), np.float32("nan"))
        out.write(f"members-{part}", pa.table({"cluster": members["cluster"], "size": size, "confidence": confidence}))
    suggestions = 0
    for table in fresh.tables():
        if table.startswith("suggestions-"):
            pairs = fresh.read(table)
            pairs = pairs.filter(labels[column(pairs, "left_row")] != labels[column(pairs, "right_row")])
            out.write(table, pairs)
            suggestions += len(pairs)
        elif not table.startswith("members-"):
            out.write(table, fresh.read(table))
    return fresh.facts | {"entities": len(clusters), "suggestions": suggestions, "regrouped": True}


def _remains(rows: Rows, part: int, erased: Hashes) -> Flags:
    return ~np.isin(column(rows.identity(part), "key"), erased)


def _write_group(group: int, out: Artifact, register: Artifact[RecogniseFacts], keys: list[int]) -> Ints:
    records = register.read(f"register-{group}")
    records = records.filter(~np.isin(column(records, "key"), np.array(keys, np.uint64)))
    out.write(f"register-{group}", records)
    return np.bincount(column(records, "source"), minlength=len(register.facts["sources"]))


def _write_part(part: int, out: Artifact, rows: Rows, erased: Hashes) -> int:
    kept = _remains(rows, part, erased)
    out.write(f"identity-{part}", rows.identity(part).filter(kept))
    out.write(f"rows-{part}", rows.artifact.read(rows.artifact.facts["tables"][part]).filter(kept))
    return int(kept.sum())
