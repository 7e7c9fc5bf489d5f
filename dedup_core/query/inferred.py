"""Write what a run would infer from some inputs as a config file, which changes nothing until it is edited."""

import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import tomli_w

from dedup_core.base.roles import Role
from dedup_core.config.settings import Config
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.rows import Rows, SourceFacts
from dedup_core.inputs.sources import find_sources
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.decisions import decisions
from dedup_core.stages.pipeline import new_model
from dedup_core.stages.profile import profile
from dedup_core.stages.read import read
from dedup_core.stages.stage import Step
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import ReadFacts, SearchFacts
from dedup_core.storage.location import absolute
from dedup_core.store.job import Job
from dedup_core.store.start import start

_WIDTH = 100


def inferred_config(inputs: Sequence[str], config: Config) -> str:
    """Run the stages as far as rule search, in a temporary store, and return their choices as TOML."""
    with tempfile.TemporaryDirectory(prefix="dedup-", ignore_cleanup_errors=True) as folder:
        job = start(folder, find_sources(inputs, store=absolute(folder)), config)
        rows = read(job)
        profiled, _, _, searched = new_model(job, Step(), rows, decisions(job, rows))
        schema = Schema.load(profiled)
        sections = [
            _comment("Inferred by `dedup init`. Edit what is wrong, and pass the file to `dedup run --config`."),
            _top(config, Rows(rows).sources),
            *_columns(job, rows, schema),
            *(_source(source, schema, config, alone=len(job.sources) == 1) for source in Rows(rows).sources),
            _blocking(searched.facts),
            _thresholds(config),
        ]
    return "\n\n".join("\n".join(lines) for lines in map(list, sections) if lines) + "\n"


def _top(config: Config, sources: list[SourceFacts]) -> Iterator[str]:
    if len(sources) == 1:
        yield _id(sources[0])
    else:
        yield _setting("link", config.link, "true if each input is mostly free of duplicates")


def _id(source: SourceFacts) -> str:
    if source.id_column is None:
        return '# id = "..."  # no id column was found, so records are known by their content'
    return _setting("id", source.id_column, "the column that identifies a record")


def _columns(job: Job, rows: Artifact[ReadFacts], schema: Schema) -> list[list[str]]:
    roles: dict[str, Role] = {}
    for field in schema.fields:
        for origin in field.origins.values():
            roles.setdefault(origin.column, Role.FULL_NAME if origin.name_part else field.role)
    ignored = {unused.column: unused.reason for unused in schema.unused if unused.column not in roles}
    ignore = ["ignore = [", *(f"    {_value(name)},  # {_one_line(why)}" for name, why in ignored.items()), "]"]
    ignore, specified = (
        ignore if ignored else ["ignore = []"],
        [_setting(name, role.value) for name, role in roles.items()],
    )
    # A specified role is final, where an inferred one may yield to the column that it lines up with.
    pinned = job.config.model_copy(update={"roles": roles, "ignore": tuple(ignored)})
    if Schema.load(profile(job.model_copy(update={"config": pinned}), rows)).fields != schema.fields:
        ignore, specified = _inactive(ignore), _inactive(specified)
    return [
        [*_comment("Columns that are no evidence. They are still published."), *ignore],
        ["[roles]", *_comment(f"What each column holds: {', '.join(Role)}."), *specified],
    ]


def _source(source: SourceFacts, schema: Schema, config: Config, *, alone: bool) -> Iterator[str]:
    specified = config.sources.get(source.name, SourceOptions())
    reading = specified.model_dump(exclude_defaults=True, exclude={"id", "rename"})
    if reading or specified.rename or not alone:
        yield tomli_w.dumps({"sources": {source.name: reading}}).strip()
    yield from ("rename." + _setting(*names) for names in specified.rename.items())
    if alone:
        return
    yield _id(source)
    for field in schema.fields:
        origin = field.origins.get(source.name)
        if origin and not origin.name_part and origin.column not in (field.name, *specified.rename):
            yield "# rename." + _setting(origin.column, field.name, "lined up by name and content")


def _blocking(searched: SearchFacts) -> Iterator[str]:
    yield "[blocking]"
    yield from _comment(
        "Only records that agree on all the keys of a rule are compared. These rules were learned; "
        "state them to use your own. Beside each: the pairs it makes, and the likely matches covered so far."
    )
    if neighbours := searched["neighbours"]:
        yield from _comment(
            f"Each record is also compared with its {neighbours} nearest neighbours, unless either key is set."
        )
    rules = [f"    {_value(r['rule'])},  # {r['pairs']:,} pairs, {r['coverage']:.1%}" for r in searched["rules"]]
    yield from _inactive(["rules = [", *rules, "]"])
    pairs = max(1, sum(rule["pairs"] for rule in searched["rules"]))
    yield from _inactive([_setting("pair_budget", pairs, "the most pairs for learned rules; this is what these make")])


def _thresholds(config: Config) -> Iterator[str]:
    yield "[thresholds]"
    yield _setting("merge", config.thresholds.merge, "records merge at or above this score")
    yield _setting("review", config.thresholds.review, "pairs from this score up are suggested for review")


def _setting(key: str, value: Any, remark: str = "") -> str:
    return tomli_w.dumps({key: value}).removesuffix("\n") + (f"  # {remark}" if remark else "")


def _value(text: str) -> str:
    return _setting("key", text).removeprefix("key = ")


def _inactive(lines: list[str]) -> list[str]:
    return [f"# {line}" for line in lines]


def _comment(text: str) -> list[str]:
    return _inactive(textwrap.wrap(text, _WIDTH))


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
