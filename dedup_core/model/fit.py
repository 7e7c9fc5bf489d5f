"""Learn from a table: count, sample pairs, fit the model, and mark the likely matches."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Ints, column
from dedup_core.model.competition import rivalry
from dedup_core.model.counts import Counts, count_sample
from dedup_core.model.decoys import shift_by_decoys
from dedup_core.model.drift import write_sketch
from dedup_core.model.features import Evidence, features_of
from dedup_core.model.identifiers import fit_to_identifier
from dedup_core.model.labels import taught
from dedup_core.model.levels import LEVEL_COUNT
from dedup_core.model.model import NO_EVIDENCE, Model, probability
from dedup_core.model.neighbours import nearest
from dedup_core.model.people import fit_people
from dedup_core.model.sample import PairSample, compare_nodes, sample_pairs, sources_of_ends
from dedup_core.model.steadiest import steadiest_shift
from dedup_core.model.things import fit_to_gap, matching_copies, placed, shifted, starting_model, wary_of_nameless
from dedup_core.model.two_scripts import fit_transliteration
from dedup_core.model.winners import fit_to_winners, wary_of_small_overlap
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts

_MOST_LABELS = 20_000
"""The model learns from no more than these. All of them bind the clustering."""
_SELF_PAIRS = 200
_RIVALS, _FEW_LABELS = 8, 500
_LARGE_ENTITY = 8
"""An anchor that matches this many neighbours, and all that it has, is of a large entity."""


def fit_model(out: Artifact, nodes: Nodes, schema: Schema, labelled: pa.Table, *, link: bool) -> LearnFacts:
    """Store the counts, the model and the likely matches in `out`."""
    counts = count_sample(out, nodes, schema)
    sample = sample_pairs(nodes, schema, out, labelled[:_MOST_LABELS], link=link)
    if not schema.fields:
        model = Model(NO_EVIDENCE, np.zeros((0, LEVEL_COUNT)))
    elif schema.of_people:
        mixture = fit_people(sample, [field.role for field in schema.fields], counts)
        model = Model(0.0, np.zeros(mixture.powers.shape), mixture)
    else:
        model = starting_model(schema, counts)
    if link:
        sample = sample.allowing_for_duplicates(model.log_odds(sample.evidence))
    if schema.fields and not schema.of_people:
        model = _fit_things(model, sample.only(sample.distinct_near_pairs()), nodes, schema, out, link=link)
    if learned := model.transliteration:
        sample = replace(sample, evidence=compare_nodes(sample.anchor, sample.other, nodes, schema, out, learned))
    if len(pairs := np.flatnonzero(~np.isnan(sample.labels))):
        lost = _rivalry_of(pairs, sample, model, nodes, schema, out) if link else np.zeros(len(pairs))
        model = taught(model, sample, features_of(schema), lost)
    model.save(out)
    write_sketch(out, nodes)
    likely = _likely_matches(sample, model, link)
    out.write("likely", likely)
    return {
        "nodes": nodes.count,
        "expected_matches": float(column(likely, "score") @ column(likely, "weight")),
        "rivalry_limits": sample.rivalry_limits.round(3).tolist(),
    }


def _fit_things(
    model: Model, near: PairSample, nodes: Nodes, schema: Schema, counted: Artifact, *, link: bool
) -> Model:
    some = np.arange(min(nodes.count, _SELF_PAIRS))
    copies = compare_nodes(some, some, nodes, schema, counted)
    if link:
        return _fit_link(model, near, copies, nodes, schema, counted)
    return wary_of_nameless(_fit_table(model, near, copies, nodes, schema, counted), schema)


def _fit_table(
    model: Model, near: PairSample, copies: Evidence, nodes: Nodes, schema: Schema, counted: Artifact
) -> Model:
    model, lowest = placed(model, near, schema)
    model = fit_to_gap(matching_copies(model, copies), near, schema)
    if checked := fit_to_identifier(model, near, schema, link=False):
        return matching_copies(checked, copies)
    shift = steadiest_shift(model, near, nodes, schema, counted, least=min(0, lowest - model.strictness))
    return matching_copies(shifted(model, shift, schema), copies)


def _fit_link(
    model: Model, near: PairSample, copies: Evidence, nodes: Nodes, schema: Schema, counted: Artifact
) -> Model:
    sizes = nodes.artifact.facts["by_source"]
    model = matching_copies(fit_to_winners(model, near, schema, sizes), copies)
    if schema.two_scripts:
        model = fit_transliteration(model, near, nodes, schema, Counts.load(counted))
    if model.transliteration:
        return model
    model = replace(model, bias=model.bias + shift_by_decoys(model.log_odds(near.evidence), near, sizes))
    checked = fit_to_identifier(model, near, schema, link=True)
    return matching_copies(checked or wary_of_small_overlap(model, near, sizes), copies)


def _rivalry_of(
    pairs: Ints, sample: PairSample, model: Model, nodes: Nodes, schema: Schema, counted: Artifact
) -> Floats:
    """What some pairs of the sample lose to their rivals, and those to theirs. Few of these are in the sample."""
    found = np.sort([sample.anchor[pairs], sample.other[pairs]], axis=0)
    for _ in range(1 + (len(pairs) < _FEW_LABELS)):
        near = nearest(np.unique(found), _RIVALS, nodes, schema, counted, across_sources=True)
        found = np.hstack([found, np.sort(near, axis=0)])
    (left, right), which = np.unique(found, axis=1, return_inverse=True)
    sources = sources_of_ends(left, right, nodes)
    log_odds = model.log_odds(compare_nodes(left, right, nodes, schema, counted, model.transliteration))
    lost: Floats = rivalry(left, right, log_odds, sources, sample.rivalry_limits)[which[: len(pairs)]]
    return lost


def _likely_matches(sample: PairSample, model: Model, link: bool) -> pa.Table:
    """What blocking should cover, in an order that makes the first rows a fair sample."""
    pairs = sample.distinct_near_pairs()
    log_odds = model.log_odds(sample.evidence.of(pairs))
    scores = probability(log_odds + sample.rivalry(pairs, log_odds) if link else log_odds)
    scores = np.where(np.isnan(sample.labels[pairs]), scores, sample.labels[pairs])
    anchor, other = sample.anchor[pairs], sample.other[pairs]
    likely = pa.table({"anchor": anchor, "other": other, "score": scores, "weight": np.full(len(pairs), sample.reach)})
    strangers = np.bincount(anchor, scores < 0.5)
    of_large = (strangers[anchor] == 0) & (np.bincount(anchor)[anchor] >= _LARGE_ENTITY)
    return likely.append_column("crowded", [of_large]).filter((scores > 0.2) & (anchor != other))
