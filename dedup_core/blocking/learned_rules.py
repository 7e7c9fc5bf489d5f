"""Which rules to block by, what they cost, and what they leave out."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, column
from dedup_core.base.hashing import combine
from dedup_core.blocking.keys import Key, KeyMaker, keys_for
from dedup_core.blocking.large_entities import set_large_entities_aside
from dedup_core.blocking.rules import Blocker, Rule, given_rules
from dedup_core.blocking.search import PairCounter, Targets, choose_rules, measure_rules, shares_hash, with_refiners
from dedup_core.config.settings import Blocking
from dedup_core.model.counts import Counts
from dedup_core.model.features import Comparer
from dedup_core.model.frequent_people import FrequentPeople
from dedup_core.model.levels import Level
from dedup_core.model.model import Model
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, SearchFacts

_EVERY_PAIR_UP_TO = 300
_NEIGHBOURS_UP_TO = 100_000
"""Finding every node's neighbours takes time that grows faster than the table."""
_NEIGHBOURS, _NEIGHBOURS_BETWEEN_SCRIPTS = 15, 25
_MOST_LIKELY_MATCHES = 8000
_IMAGINED_MATCHES = 1000


def learn_rules(
    out: Artifact, nodes: Nodes, schema: Schema, learned: Artifact[LearnFacts], options: Blocking
) -> SearchFacts:
    """Cover the likely matches with blocking rules, unless the config names the rules."""
    counts = Counts.load(learned)
    given = given_rules(options.rules, schema)
    by_neighbours = given is None and not schema.of_people and _EVERY_PAIR_UP_TO < nodes.count <= _NEIGHBOURS_UP_TO
    keys = keys_for(schema, large=not schema.of_people and nodes.count > _NEIGHBOURS_UP_TO)
    keys = list(dict.fromkeys([*keys, *(key for rule in given or () for key in rule.keys)]))
    pairs_of, frequent = PairCounter.of(nodes, schema, counts), FrequentPeople.load(learned)
    likely = _some_of(learned.read("likely"), frequent)
    targets = _targets(likely, keys, nodes, pairs_of.sample, Model.load(learned))
    for_large_entities: list[Rule] = []
    if given is not None:
        rules = given
    elif nodes.count <= _EVERY_PAIR_UP_TO and options.pair_budget is None:
        rules = [Rule(())]
    else:
        budget = options.pair_budget or 200_000 + 10 * nodes.count + 2 * learned.facts["expected_matches"]
        room = np.inf if options.pair_budget else budget / 4  # A budget that the user set is not stretched.
        rest, counter, for_large_entities = set_large_entities_aside(
            likely, targets, pairs_of, frequent, options.max_block, room
        )
        rules = choose_rules(rest, counter, budget)
    wanted = _NEIGHBOURS_BETWEEN_SCRIPTS if schema.two_scripts else _NEIGHBOURS
    neighbours = wanted * (by_neighbours and options.pair_budget is None)
    rules = [*(with_refiners(rule, targets, pairs_of) for rule in rules), *for_large_entities]
    Blocker(tuple(rules), neighbours).save(out)
    reports, covered = measure_rules(rules, targets.only(np.arange(len(likely))) if len(likely) else targets, pairs_of)
    out.write("uncovered", likely.filter(~covered[: len(likely)]))
    return {"rules": reports, "neighbours": neighbours}


def _some_of(likely: pa.Table, frequent: FrequentPeople) -> pa.Table:
    """The first matches of large entities and of the rest, standing for all. The former would fill the list."""
    of_large = column(likely, "crowded") | np.isin(column(likely, "anchor"), frequent.nodes)
    totals = np.where(of_large, of_large.sum(), (~of_large).sum())
    weights = column(likely, "weight") * np.maximum(1, totals / _MOST_LIKELY_MATCHES)
    likely = likely.drop_columns(["crowded", "weight"]).append_column("crowded", [of_large])
    places = np.where(of_large, np.cumsum(of_large), np.cumsum(~of_large))
    return likely.append_column("weight", [weights]).filter(places <= _MOST_LIKELY_MATCHES)


def _targets(likely: pa.Table, keys: list[Key], nodes: Nodes, sample: KeyMaker, model: Model) -> Targets:
    """The likely matches, then some imagined ones: the sample may be too small to show every kind of slip."""
    ends, positions = np.unique([column(likely, "anchor"), column(likely, "other")], return_inverse=True)
    first, second = positions.reshape(2, -1)
    maker = KeyMaker(nodes.take(ends), sample.schema, sample.counts)
    weights = column(likely, "score") * column(likely, "weight")
    intact, plausible = _imagine_matches(sample, model)
    agreement = {}
    for key in keys:
        imagined = intact[sample.schema.position(key.field)] & sample(key)[: len(plausible)].any(axis=1)
        agreement[key] = np.append(shares_hash(maker(key)[first], maker(key)[second]), imagined)
    imagined_weight = 0.03 * max(weights.sum(), nodes.count) / max(1, len(plausible))
    return Targets(agreement, np.append(weights, plausible * imagined_weight))


def _imagine_matches(sample: KeyMaker, model: Model) -> tuple[Flags, Flags]:
    """Pair nodes with themselves and spoil a quarter of the fields: which are intact, and which pairs still match."""
    nodes, fields = sample.nodes[:_IMAGINED_MATCHES], len(sample.schema.fields)
    draws = combine(np.arange(fields * len(nodes), dtype=np.uint64), np.uint64(1)).reshape(fields, len(nodes))
    intact = draws % np.uint64(4) != 0
    comparer = Comparer(nodes, sample.schema, sample.counts, model.transliteration)
    evidence = comparer.compare(*[np.arange(len(nodes))] * 2)
    evidence.levels[:fields][~intact] = Level.MISSING
    return intact, (model.log_odds(evidence) > 0) & intact.any(axis=0)
