"""The pairs that shards emit are those of the blocks, each once. The oracle makes its blocks from the text."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, product

import pandas as pd
import pytest

from dedup_core import dedupe
from dedup_core.base.errors import InputError
from dedup_core.blocking.emit import slot_ranges
from dedup_core.blocking.keys import Key
from dedup_core.blocking.rules import Blocker, Rule
from dedup_core.config.settings import parse_config
from dedup_core.inputs.sources import frame_source
from dedup_core.records.clean.nodes import Nodes
from dedup_core.stages.compare import scored_pairs
from dedup_core.stages.pipeline import resolve
from dedup_core.stages.search_rules import search_rules
from dedup_core.stages.stage import Step
from dedup_core.storage.location import open_store
from dedup_core.store.start import start
from tests.production.rig import FULL

ROLES = {"serial": "code", "a": "code", "b": "code", "c": "code", "words": "title"}
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "jewel", "kayak", "lemon"]
RECIPES = {
    "value": lambda text: {text},
    "prefix1": lambda text: {text[:1]},
    "suffix1": lambda text: {text[-1:]},
    "rare6": lambda text: set(text.split()),
}
SINGLE_KEYS = [Key(recipe, field) for recipe in ("value", "prefix1", "suffix1") for field in "abc"]
SEVERAL = Key("rare6", "words")


def records(draw, count):
    """Few distinct values, so that blocks overlap; a fifth of them missing; and no two records alike."""

    def code():
        return "k" * (draw.random() < 0.3) + draw.choice("pqr") + draw.choice("stuv")

    def words():
        return " ".join(draw.sample(WORDS, draw.randint(1, 3)))

    makers = {"a": code, "b": code, "c": code, "words": words}
    columns = {name: [make() * (draw.random() > 0.2) for _ in range(count)] for name, make in makers.items()}
    return pd.DataFrame({"serial": [f"s{7 * number}x" for number in range(count)], **columns})


def keys_of(record, key):
    return RECIPES[key.recipe](record[key.field]) - {""}


def blocks_of(frame, rule, max_block, node_order=()):
    """Each block as a list of row numbers, and how many blocks were too large."""
    rows, found = frame.to_dict("records"), defaultdict(list)
    for number, record in enumerate(rows):
        for values in product(*(keys_of(record, key) for key in rule.keys)):
            found[values].append(number)
    blocks, oversized = list(found.values()), 0
    for refiner in (*rule.refiners, None):
        large, blocks = [b for b in blocks if len(b) > max_block], [b for b in blocks if len(b) <= max_block]
        oversized += len(large)
        for block in () if refiner else large:
            chain = [number for number in node_order if number in block]
            starts = range(0, len(chain) - (max_block + 1) // 2, max_block // 2)
            blocks += [chain[start : start + max_block] for start in starts]
        for block in large if refiner else ():
            values = {number: frozenset(keys_of(rows[number], refiner)) for number in block}
            blocks += [[number for number in block if values[number] == value] for value in set(values.values())]
    return blocks, oversized


@dataclass
class GivenRules(Step):
    """Blocks by these rules, with refiners that no config could state."""

    rules: tuple[Rule, ...]

    def __call__(self, stage, job, *inputs):
        out = stage(job, *inputs)
        if stage is search_rules:
            Blocker(self.rules).save(out)
            out.seal(out.facts, 0)
        return out


def run_stages(folder, frames, rules, **settings):
    store = open_store(str(folder), create=True)
    sources = [frame_source(name, frame, store=store) for name, frame in frames.items()]
    return resolve(start(store, sources, parse_config({"roles": ROLES, **settings})), GivenRules(tuple(rules)))


def pairs_by_shard(made, link=False):
    """What each shard emits, as pairs of row numbers."""
    index, nodes = made["block"], Nodes(made["clean"])
    rows = nodes.sample(nodes.count)["row"].to_numpy()
    return [
        [
            tuple(sorted(pair))
            for piece in slot_ranges(index.facts["slots"], shard, index.facts["shards"])
            for batch in scored_pairs(piece, made["profile"], made["learn"], index, link)
            for pair in zip(rows[batch["left"]].tolist(), rows[batch["right"]].tolist(), strict=True)
        ]
        for shard in range(index.facts["shards"])
    ]


@pytest.mark.parametrize("seed", range(60 if FULL else 9))
def test_shards_emit_the_union_of_the_blocks_pairs_each_once(tmp_path, seed):
    draw = random.Random(seed)
    frame, link, max_block = records(draw, 120), seed % 4 == 3, (500, 12, 5)[seed % 3]
    rules = [
        Rule(tuple(draw.sample([*SINGLE_KEYS, SEVERAL], size)), tuple(draw.sample(SINGLE_KEYS, draw.randint(0, 3))))
        for size in draw.choices([0, 1, 2, 3], [1, 8, 8, 3], k=draw.randint(0, 4))
    ]
    rules.insert(draw.randint(0, len(rules)), Rule((SEVERAL,), tuple(draw.sample(SINGLE_KEYS, 2))))
    layout = {"shards": draw.randint(1, 9), "buckets": draw.choice([1, 2, 7]), "part_rows": draw.choice([50, 1000])}
    frames = {"left": frame[:70], "right": frame[70:]} if link else {"records": frame}
    made = run_stages(tmp_path, frames, rules, link=link, layout=layout, blocking={"max_block": max_block})

    node_order = Nodes(made["clean"]).sample(len(frame))["row"].to_pylist()
    blocks, oversized = zip(*(blocks_of(frame, rule, max_block, node_order) for rule in rules), strict=True)
    slots = [pair for own in blocks for block in own for pair in combinations(sorted(block), 2)]
    expected = {(left, right) for left, right in slots if not link or left < 70 <= right}
    assert expected
    assert any(oversized) == (max_block < 500) == bool(made["block"].facts["refined_blocks"])
    assert Counter(pair for shard in pairs_by_shard(made, link) for pair in shard) == Counter(expected)
    assert made["score"].facts["compared"] == len(expected)
    assert made["block"].facts["block_pairs"] == len(slots)


@pytest.mark.parametrize(("shards", "buckets"), [(2, 1), (7, 1), (16, 4)])
def test_shards_share_a_block_that_holds_most_of_the_pairs(tmp_path, shards, buckets):
    frame = records(random.Random(0), 400).assign(a=["big"] * 150 + [f"small{n // 10}" for n in range(250)])
    rule = Rule((Key("value", "a"),))
    made = run_stages(tmp_path, {"records": frame}, [rule], layout={"shards": shards, "buckets": buckets})
    slots = [made[f"compare-{shard}"].facts["slots"] for shard in range(shards)]
    assert sum(slots) == 150 * 149 // 2 + 25 * 45
    assert max(slots) < 1.1 * min(slots)
    assert list(map(len, pairs_by_shard(made))) == slots


@pytest.mark.parametrize("name", ["b", "size (m) & weight (kg)", "a) & value(c", "b)&(", "R&D", "two\nlines"])
def test_rules_in_the_config_name_any_column(name):
    frame = records(random.Random(1), 60)
    keys = (Key("prefix1", "b"), Key("suffix1", "a"), Key("value", "b"))
    expected = {pair for block in blocks_of(frame, Rule(keys), 500)[0] for pair in combinations(block, 2)}
    config = {
        "roles": {name if column == "b" else column: role for column, role in ROLES.items()},
        "blocking": {"rules": [f"prefix1({name}) & suffix1(a)&value({name}) "]},
    }
    result = dedupe(frame.rename(columns={"b": name}).assign(id=range(60)), config=config)
    pairs = pd.concat(result.pairs(all=True))[["left_id", "right_id"]].astype(int).to_numpy()
    assert sorted(tuple(sorted(pair)) for pair in pairs.tolist()) == sorted(expected)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("value(a) & value(wrds)", "unknown 'wrds'"),
        ("valu(a) & value(b)", "unknown 'valu'"),
        ("value(a) &", "is not a key"),
        ("& value(a)", "is not a key"),
        ("value(a) & b", "is not a key"),
        ("value(a) value(b)", "unknown"),
        ("", "is not a key"),
    ],
)
def test_a_mistaken_rule_is_refused(rule, words):
    with pytest.raises(InputError, match=words):
        dedupe(records(random.Random(1), 20), config={"roles": ROLES, "blocking": {"rules": [rule]}})
