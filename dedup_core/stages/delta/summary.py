"""The facts of the whole table: the parent's, moved by as much as the working set's have."""

from collections import Counter
from typing import Any

import numpy as np

from dedup_core.base.arrays import column, find, offsets_of
from dedup_core.inputs.rows import UNLISTED, Rows
from dedup_core.publish.deltas.parts import Base, WorkingSet, whole
from dedup_core.publish.deltas.splice import Splice, sources_of
from dedup_core.stages.delta.take import Taken
from dedup_core.stages.stage import stage
from dedup_core.storage import facts
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.job import Job
from dedup_core.store.versions import Version


def whole_facts(
    parent: Version, splice: Splice, before: Taken, given: Artifact[facts.ReadFacts] | None
) -> dict[str, Any]:
    """`given` is the whole input, if there was one. What is said of pairs is true of the working set's alone."""
    base, after = splice.base, splice.working
    read, ids = _rows(parent, splice, before, given), after.ids.facts
    records = {source["name"]: source["rows"] for source in read["sources"]}
    kept = {name: count - ids["records"][name] + ids["kept"].get(name, 0) for name, count in records.items()}
    entities = parent.facts(facts.IDENTIFY)["entities"] + ids["entities"] - before.ids.facts["entities"]
    suggested = column(whole(base.clusters, "suggestions", base.clusters.facts["groups"], ["left_row"]), "left_row")
    suggestions = after.clusters.facts["suggestions"] + int((find(splice.rows.removed, suggested) < 0).sum())
    lasting = (facts.PROFILE, facts.LEARN, facts.SEARCH_RULES, facts.REPORT)
    return {name: parent.facts(name) for name in lasting} | {
        facts.READ: read,
        facts.DECISIONS: after.decided.facts,
        facts.SCORE: after.scored.facts,
        facts.CLUSTER: base.clusters.facts
        | {"entities": entities, "suggestions": suggestions, "clustered": after.clusters.facts["clustered"]},
        facts.IDENTIFY: ids
        | {"groups": base.ids.facts["groups"], "entities": entities, "records": records, "kept": kept},
        facts.TABULATE: _tables(parent.facts(facts.TABULATE), splice, before, suggestions),
    }


@stage(facts.SPLICE, "Splicing the tables")
def spliced(out: Artifact, job: Job, base: Base, working: WorkingSet, summary: dict[str, Any]) -> facts.SpliceFacts:
    """An artifact from which `tables.parts` reads the version's tables, as it does from a full version's."""
    return {"base": [one.name for one in base], "working": [one.name for one in working], "summary": summary}


def _rows(parent: Version, splice: Splice, before: Taken, given: Artifact[facts.ReadFacts] | None) -> facts.ReadFacts:
    base, own, sizes = splice.base.rows.facts, splice.working.rows.facts, splice.rows.sizes
    owners = np.array([source for source, *_ in base["parts"]])
    then, now = (int((Rows(rows).input_rows() == UNLISTED).sum()) for rows in (before.rows, splice.working.rows))
    return own | {
        "unlisted": parent.facts(facts.READ).get("unlisted", 0) + now - then,
        "rows": int(sizes.sum()),
        "sources": [
            source | {"rows": int(sizes[owners == at].sum()), "notes": source["notes"] if given else []}
            for at, source in enumerate((given.facts if given else base)["sources"])
        ],
        "parts": list(zip(owners.tolist(), offsets_of(sizes)[:-1].tolist(), sizes.tolist(), strict=True)),
        "tables": [f"rows-{part}" for part in range(len(sizes))],
    }


def _tables(former: facts.TableFacts, splice: Splice, before: Taken, suggestions: int) -> facts.TableFacts:
    after, names = splice.working, [source.name for source in Rows(before.rows).sources]
    sizes = Counter(dict(former["entity_sizes"]))
    overlap = Counter({tuple(map(names.index, sources)): count for sources, count in former["overlap"]})
    linked = np.array([former["linked"].get(name, 0) for name in names])
    for sign, rows, ids in ((-1, Rows(before.rows), before.ids), (1, Rows(after.rows), after.ids)):
        entities, owners = np.unique(column(whole(ids, "ids", len(rows.parts)), "entity"), return_inverse=True)
        cells = owners * len(names) + sources_of(rows)
        counts = np.bincount(cells, minlength=len(entities) * len(names)).reshape(len(entities), len(names))
        sizes.update({size: sign * count for size, count in enumerate(np.bincount(counts.sum(axis=1)).tolist())})
        for present, count in zip(*np.unique(counts > 0, axis=0, return_counts=True), strict=True):
            overlap[tuple(np.flatnonzero(present).tolist())] += sign * int(count)
        linked += sign * counts[np.count_nonzero(counts, axis=1) > 1].sum(axis=0)
    records = int(splice.rows.sizes.sum())
    return splice.base.tables.facts | {
        "linked": dict(zip(names, linked.tolist(), strict=True)) if len(names) > 1 else {},
        "rows": {"entities": records, "duplicates": records - sizes[1], "golden": sizes.total(), "review": suggestions},
        "entity_sizes": sorted((+sizes).items()),
        "overlap": [([names[at] for at in sources], count) for sources, count in sorted((+overlap).items())],
    }
