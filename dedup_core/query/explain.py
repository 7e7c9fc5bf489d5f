"""Explain any two records of a version: the evidence, the score, and why they are one entity or two."""

from dataclasses import dataclass

import numpy as np

from dedup_core.base.errors import InputError
from dedup_core.inputs.text import LIST_SEPARATOR
from dedup_core.model.features import TRANSLITERATION
from dedup_core.publish.entity_ids import spell
from dedup_core.query.opened import IDENTICAL, OpenVersion
from dedup_core.query.reasons import Case, Link, Reason, path_between, why_apart, why_together
from dedup_core.storage.facts import IDENTIFY
from dedup_core.store.decide import rows_of
from dedup_core.store.decision_log import Record
from dedup_core.store.versions import Version


@dataclass(frozen=True)
class FieldShare:
    name: str
    left: str
    right: str
    level: str
    """How far the values agree, in words."""
    share: float
    """What that adds to the log-odds."""


@dataclass(frozen=True)
class Explanation:
    """The fields' shares, `prior` and `rivalry` add up to `log_odds`, and `score` is its probability.

    Under a matcher that the config spells out there are no `fields`, and `score` is that matcher's own.
    """

    left: Record
    right: Record
    left_entity: str
    right_entity: str
    same_entity: bool
    reason: Reason
    because: str
    """The reason as a sentence."""
    compared: bool
    """Whether blocking paired them. If not, the score is the one that they would have had."""
    rule: str | None
    score: float
    log_odds: float
    prior: float
    rivalry: float
    """When linking: what the pair loses to the other candidates of its records."""
    fields: list[FieldShare]
    path: list[Link]
    """The pairs that lead from `left` to `right`, if they are joined through others."""


def explain(version: Version | OpenVersion, left: Record, right: Record) -> Explanation:
    """Explain two records. To explain many, pass the same `OpenVersion` each time."""
    opened = version if isinstance(version, OpenVersion) else OpenVersion(version)
    if left == right:
        raise InputError(f"{left} is given twice; name two records")
    rows = rows_of(opened.rows, [left, right])
    if rows.min() < 0:
        raise InputError(
            f"no record {(left, right)[rows.argmin()]}; the entities table lists each source and record_id"
        )
    nodes = opened.nodes.of_rows(rows)
    weighed, kept = opened.weigh(*np.sort(nodes)[:, None]), opened.kept_pairs(nodes).to_pylist()
    if kept:
        rule, log_odds, rivalry = opened.rule_names[kept[0]["rule"]], kept[0]["log_odds"], kept[0]["rivalry"]
    else:
        rule, log_odds, rivalry = _rule_of_dropped(opened, left, right, *nodes), float(weighed.log_odds[0]), 0.0
    merges, merges_without_rivals = opened.clusterer.merges(np.array([log_odds, log_odds - rivalry])).tolist()
    case = Case((left, right), rows, nodes, rule is not None, merges, merges_without_rivals)
    entities = spell(opened.beside(IDENTIFY, "ids", "entity", rows).to_numpy()).to_pylist()
    reason, because = (why_together if entities[0] == entities[1] else why_apart)(opened, case)
    ours, theirs = (_values(opened, *end) for end in zip((left, right), rows, nodes, strict=True))
    fields = [
        FieldShare(
            feature.name,
            ours.get(feature.name, ""),
            theirs.get(feature.name, ""),
            feature.describe(level),
            share,
        )
        for feature, [level], [share] in zip(
            opened.features, weighed.levels.tolist(), weighed.shares.tolist(), strict=True
        )
        if level or not (feature.aspect or feature is TRANSLITERATION)
    ]
    return Explanation(
        left=left,
        right=right,
        left_entity=entities[0],
        right_entity=entities[1],
        same_entity=entities[0] == entities[1],
        reason=reason,
        because=because,
        compared=case.compared,
        rule=rule,
        score=float(opened.clusterer.shown(np.array([log_odds]))[0]),
        log_odds=log_odds,
        prior=float(weighed.prior[0]),
        rivalry=rivalry,
        fields=fields,
        path=path_between(opened, case) if reason is Reason.THROUGH_OTHERS else [],
    )


def _rule_of_dropped(opened: OpenVersion, left: Record, right: Record, left_node: int, right_node: int) -> str | None:
    if left_node == right_node:
        return IDENTICAL
    return None if opened.config.link and left.source == right.source else opened.rule_between(left_node, right_node)


def _values(opened: OpenVersion, record: Record, row: int, node: int) -> dict[str, str]:
    """A record's value for each field: as it came, or as it was cut from a name."""
    [own] = opened.rows.take([row]).remove_column(0).remove_column(0).to_pylist()
    cleaned, values = opened.nodes.take(np.array([node])), {}
    for number, field in enumerate(opened.schema.fields):
        if origin := field.origins.get(record.source):
            written = " ".join(filter(None, map(own.get, origin.columns))).replace(LIST_SEPARATOR, "; ")
            is_cut = origin.name_part or (field.in_name and not written)
            values[field.name] = cleaned[number][0].as_py() if is_cut else written
    return values
