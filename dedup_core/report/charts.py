"""The report's charts, as inline SVG that takes its colours from the page's stylesheet."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, Concatenate

import numpy as np
import pygal
from markupsafe import Markup
from pygal.style import Style

from dedup_core.config.settings import Thresholds
from dedup_core.model.model import probability

SCORE_EDGES = np.arange(71) / 2 - 5
"""The log-odds between the steps of the score stage's histogram. The outer steps also count all beyond them."""

_SIZE_EDGES = (1, 2, 3, 4, 5, 6, 11, 21, 51, 101, 1001)
_SCORE_TICKS = {"1%": 0.01, "99%": 0.99, "99.99%": 0.9999}
_LABEL_PIXELS = 56
_WIDTHS = {"wide": 1180, "medium": 640, "narrow": 320}
"""Text shrinks with its drawing, so a chart is drawn at each width, and the stylesheet shows one."""
_LOOK = {
    "height": 250,
    "margin": 12,
    "js": [],
    "css": [],
    "show_legend": False,
    "disable_xml_declaration": True,
    "truncate_label": -1,
    "style": Style(label_font_size=12, major_label_font_size=12, title_font_size=12, value_font_size=12),
}


def _at_each_width[**Values](draw: Callable[Concatenate[int, Values], Any]) -> Callable[Values, Markup]:
    def drawn(*values: Values.args, **named: Values.kwargs) -> Markup:
        charts = {name: _svg(draw(width, *values, **named)) for name, width in _WIDTHS.items()}
        return Markup().join(Markup('<div class="chart {}">{}</div>').format(*chart) for chart in charts.items())

    return drawn


@_at_each_width
def coverage_chart(width: int, rules: Sequence[dict[str, Any]]) -> Any:
    """The share of likely matches covered against the pairs made, with a dot for each rule."""
    pairs = list(accumulate(rule["pairs"] for rule in rules))
    lowest = max(floor for floor in (0, 50, 75, 90) if floor <= 100 * rules[0]["coverage"])
    chart = pygal.XY(
        **_LOOK,
        width=width,
        x_title="Pairs made by the rules so far",
        y_title="Likely matches covered",
        x_value_formatter=_compact,
        range=(lowest, 100),
        xrange=(0, 1.05 * max(pairs[-1], 10)),
        max_scale=min(8, width // 80),
        min_scale=2,
        dots_size=4,
    )
    chart.y_labels = [{"value": at, "label": f"{at:g}%"} for at in np.linspace(lowest, 100, 6).tolist()]
    chart.add("", [(made, 100 * rule["coverage"]) for made, rule in zip(pairs, rules, strict=True)])
    return chart


@_at_each_width
def score_chart(width: int, histogram: Sequence[int], thresholds: Thresholds) -> Any:
    """Pairs by log-odds, in three colours that meet at the thresholds."""
    low, high = SCORE_EDGES[0], SCORE_EDGES[-1]
    review, merge = (float(np.clip(_log_odds(at), low, high)) for at in (thresholds.review, thresholds.merge))
    chart = pygal.Histogram(
        **_LOOK, width=width, x_title="Score, on a log-odds scale", y_title="Pairs", xrange=(low, high)
    )
    for start, stop in ((low, review), (review, merge), (merge, high)):
        edges = np.clip(SCORE_EDGES, start, stop).tolist()
        steps = zip(histogram, edges, edges[1:], strict=False)
        chart.add("", [(_height(count), left, right) for count, left, right in steps if count and left < right])
    marks = {at: f"{probability(np.array(at)):.0%}" for at in (review, merge)}
    gap = _LABEL_PIXELS * (high - low) / width
    ticks = {_log_odds(score): label for label, score in _SCORE_TICKS.items()} | {high - gap: "certain"}
    ticks = {at: label for at, label in ticks.items() if min(abs(at - mark) for mark in marks) > gap} | marks
    # The key above the chart names both thresholds, so one may go without its label.
    ticks |= {review: " "} if 0 < merge - review < gap / 2 else {}
    chart.x_labels = [{"value": at, "label": label} for at, label in sorted(ticks.items())]
    chart.x_labels_major = [ticks[at] for at in marks]
    return _on_log_scale(chart, max(histogram))


@_at_each_width
def size_chart(width: int, sizes: Sequence[tuple[int, int]]) -> Any:
    """Entities by their number of records, given (size, entities) in order."""
    size, entities = np.transpose(sizes)
    counts = np.bincount(np.searchsorted(_SIZE_EDGES, size, side="right") - 1, entities, 5).astype(np.int64).tolist()
    ranges = [(first, after - 1) for first, after in pairwise(_SIZE_EDGES)]
    names = [f"{first}–{last:,}" if last > first else f"{first}" for first, last in ranges] + ["more"]
    chart = pygal.Bar(
        **_LOOK,
        width=width,
        x_title="Records in the entity",
        y_title="Entities",
        print_values=True,
        print_values_position="top",
    )
    chart.x_labels = names[: len(counts)]
    chart.x_label_rotation = 45 if len(counts) * _LABEL_PIXELS > 1.2 * width else 0
    chart.add("", [{"value": _height(count), "formatter": lambda _, count=count: f"{count:,}"} for count in counts])
    return _on_log_scale(chart, max(counts))


def _log_odds(score: float) -> float:
    return math.log(score / (1 - score)) if score < 1 else math.inf


def _height(count: int) -> float | None:
    """A logarithm that leaves a count of one visible, as pygal's own log scale does not."""
    return math.log10(count) + 0.5 if count else None


def _on_log_scale(chart: Any, largest: int) -> Any:
    decades = len(str(largest))
    chart.range = (0, decades + 0.75)
    chart.y_labels = [{"value": _height(10**power), "label": _compact(10**power)} for power in range(decades + 1)]
    return chart


def _compact(number: float) -> str:
    """A round number in few characters.

    >>> _compact(500), _compact(20_000), _compact(1_500_000)
    ('500', '20k', '1.5M')
    """
    unit, suffix = next((step for step in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if number >= step[0]), (1, ""))
    return f"{number / unit:g}{suffix}"


def _svg(chart: Any) -> Markup:
    """No text of the user's is in a chart, so it is safe as it is."""
    chart.add_xml_filter(_without_scripts)
    return Markup(chart.render())


def _without_scripts(svg: Any) -> Any:
    """pygal puts its config in a script, beside a stylesheet that the page's own replaces."""
    svg.remove(svg.find("defs"))
    return svg
