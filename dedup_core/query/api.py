"""The Python API: pandas in and out, through the same stages as `dedup run`."""

import os
import uuid
import weakref
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property, partial
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.base.memory import release_freed_memory
from dedup_core.config.settings import Config, parse_config, read_settings
from dedup_core.inputs.alignment import concatenate
from dedup_core.inputs.frames import like_inputs, to_frame
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.snapshots import tables_of
from dedup_core.inputs.sources import LONE_SOURCE, frame_source
from dedup_core.publish import tables
from dedup_core.publish.identify import resolve_id
from dedup_core.publish.trace import GoldenValue, rows_of_entity, trace_golden
from dedup_core.publish.writers import write_table
from dedup_core.query.ask import question_table
from dedup_core.query.evaluate import Evaluation, evaluate
from dedup_core.query.explain import Explanation, explain
from dedup_core.query.opened import OpenVersion
from dedup_core.query.pairs import stream_pairs
from dedup_core.query.spot_check import check_table, grade
from dedup_core.query.summary import figures, summarise
from dedup_core.stages.delta.reporting import report_of
from dedup_core.stages.run import run
from dedup_core.stages.stage import AnyStage, Step
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import IDENTIFY, MOVES, READ, TABULATE
from dedup_core.storage.location import open_store
from dedup_core.store import moves
from dedup_core.store.decide import parse_record
from dedup_core.store.decision_log import Record
from dedup_core.store.job import Job
from dedup_core.store.leases import leased
from dedup_core.store.spot_checks import SpotCheck
from dedup_core.store.start import start
from dedup_core.store.versions import Version, read_version

if TYPE_CHECKING:
    import dask.dataframe

type Frame = pd.DataFrame | dask.dataframe.DataFrame
type Location = str | os.PathLike[str]
type Settings = Mapping[str, Any] | Config | Location


class Result:
    """One version of a store. Each table is read when it is first used."""

    def __init__(self, version: Version) -> None:
        self.version = version

    @cached_property
    def _opened(self) -> OpenVersion:
        return OpenVersion(self.version)

    @cached_property
    def entities(self) -> pd.DataFrame:
        """Every record in input order: `entity_id`, `source`, `record_id`, `confidence`, then its own columns."""
        return self._table("entities")

    @cached_property
    def golden(self) -> pd.DataFrame:
        """One row for each entity, with the values that survive."""
        return self._table("golden")

    @cached_property
    def duplicates(self) -> pd.DataFrame:
        """The records that share an entity with another, grouped by entity."""
        return self._table("duplicates")

    @cached_property
    def review(self) -> pd.DataFrame:
        """Suggested merges, most likely first. With `match` filled in, it can be passed as `labels`."""
        return self._table("review")

    @cached_property
    def changes(self) -> pd.DataFrame:
        """The entities that are new, grown, merged, split or gone since the version before."""
        return self._table("changes")

    @cached_property
    def moves(self) -> pd.DataFrame:
        """The records whose entity id differs from the version before, with the new and the deleted ones."""
        if not self.version.key_of(MOVES):
            raise InputError(f"version {self.version.number} has no moves; take the whole entities table")
        return to_frame(pa.concat_tables(moves.parts(self.version.artifact(MOVES))))

    @cached_property
    def links(self) -> pd.DataFrame:
        """The records of different sources that matched, side by side, and then those that matched nothing."""
        return self._table("links")

    @cached_property
    def overlap(self) -> pd.DataFrame:
        """How many entities are found in each combination of sources."""
        return self._table("overlap")

    @property
    def summary(self) -> dict[str, Any]:
        """The run's figures, as plain values."""
        return summarise(self.version)

    def explain(self, left: Hashable, right: Hashable) -> Explanation:
        """Why two records are one entity, or why not.

        A record is its id, or with several sources `"source:id"` or `(source, id)`. Where a frame has no id column,
        a label of its index will do for the id.
        """
        return explain(self._opened, self._record(left), self._record(right))

    def resolve_id(self, entity_id: str) -> str | None:
        """The id that now stands for one of any earlier version, or None if its records are gone."""
        return resolve_id(self._opened.artifact(IDENTIFY), entity_id)

    def trace(self, entity_id: str) -> dict[str, GoldenValue]:
        """For each column of an entity's golden record: its value, its rule and the records that it came from."""
        if (current := self.resolve_id(entity_id)) is None:
            raise InputError(f"the records of entity {entity_id!r} are gone; open an earlier version")
        opened = self._opened
        rows = rows_of_entity(opened.rows, opened.artifact(IDENTIFY), current)
        return trace_golden(opened.rows, opened.schema, opened.config.output, rows)

    def pairs(self, *, all: bool = False, values: bool = False) -> Iterator[pd.DataFrame]:
        """The scored pairs with their feature vectors, a chunk at a time.

        `all` adds those that were dropped as hopeless, and `values` the columns of both records.
        """
        yield from map(to_frame, stream_pairs(self._opened, all=all, values=values))

    def questions(self, count: int = 200) -> pd.DataFrame:
        """The pairs whose labels would teach the model most. With `match` filled in, they can be passed as `labels`."""
        return to_frame(question_table(self._opened, count))

    def spot_check(self) -> pd.DataFrame:
        """About 40 random pairs, merged or nearly so. With `match` filled in, they can be passed to `grade`."""
        return to_frame(check_table(self._opened))

    def grade(self, answers: pd.DataFrame | Location) -> SpotCheck:
        """Estimate `precision` and `recall` from an answered `spot_check`, and keep them with the version."""
        with _as_file(answers, "answers") as url:
            return grade(self._opened, url)

    def evaluate(self, truth: pd.DataFrame | Location) -> Evaluation:
        """Measure the entities against a frame or file of `id` and `entity`, and `source` if there are several."""
        with _as_file(truth, "truth") as url:
            return evaluate(self._opened, url)

    def report(self, path: Location | None = None) -> str:
        """The run's report, as a page of HTML that needs no other file. It is also saved at `path`, if one is given."""
        page = report_of(self.version)
        if path is not None:
            files.write_bytes(os.fspath(path), page)
        return page.decode()

    def _repr_html_(self) -> str:
        """The summary, as a notebook shows it."""
        lines = [*figures(summary := self.summary), *(("Caution", own) for own in summary["cautions"])]
        rows = "".join(f"<tr><th>{escape(name)}</th><td>{escape(value)}</td></tr>" for name, value in lines)
        return f"<table>{rows}</table>"

    def __repr__(self) -> str:
        return "<Result: {records:,} records, {entities:,} entities, {suggestions:,} to review>".format(**self.summary)

    def _record(self, given: Hashable) -> Record:
        sources = {source.name: source for source in self._opened.rows.sources}
        if isinstance(given, tuple) and len(given) == 2 and given[0] in sources:
            record, label = Record(given[0], str(given[1])), given[1]
        else:
            record, label = parse_record(str(given), list(sources)), given
        if sources[record.source].id_column is None:
            ids = self.entities["record_id"][self.entities["source"] == record.source]
            if len(labelled := ids[ids.index.isin([label])]) == 1:
                return Record(record.source, labelled.iloc[0])
        return record

    def _table(self, name: str) -> pd.DataFrame:
        tabulated = self._opened.version.artifact(TABULATE)
        if name not in tables.names(tabulated):
            raise InputError(f"version {self.version.number} has no table {name!r}; a run of several sources makes it")
        return to_frame(pa.concat_tables(tables.parts(tabulated, name)))


class _Tidy(Step):
    """The process is the caller's, so what a stage has freed goes back to the system."""

    def __call__(self, stage: AnyStage, job: Job, *inputs: Any, **named: Any) -> Artifact:
        artifact = stage(job, *inputs, **named)
        release_freed_memory()
        return artifact


def dedupe(
    frame: Frame,
    *,
    id: str | None = None,
    columns: Sequence[str] | None = None,
    kind: str | None = None,
    threshold: float | None = None,
    config: Settings | None = None,
    labels: pd.DataFrame | Location | None = None,
    store: Location | None = None,
    retrain: bool = False,
) -> Result:
    """Find the rows of a pandas or Dask frame that describe the same thing. The frame is left as it is.

    Args:
        frame: The records. An index that has a name counts as a column.
        id: The column that identifies a record. By default, one that is plainly named as an id, if there is one.
        columns: The only columns that are evidence. By default, those that describe the entity.
        kind: "people", "organisations", "places", "products" or "publications". By default it is inferred.
        threshold: The score at which records merge; 0.5 by default.
        config: The settings of a config file, or its path.
        labels: Pairs with known answers, as a frame or a file with the columns `left_id`, `right_id` and `match`.
        store: A folder or `s3://` prefix that keeps the result, and with it entity ids and decisions, for the next
            run. By default the result is held in memory, and freed with the returned object.
        retrain: Learn again even if the store's model still suits the data.

    Raises:
        InputError: If the frame, the config or the labels are at fault. The message says what to change.
    """
    return _resolve(
        {LONE_SOURCE: frame}, _config(config, threshold, id=id, columns=columns, kind=kind), labels, store, retrain
    )


def link(
    left: Frame,
    right: Frame,
    *,
    id: str | None = None,
    columns: Sequence[str] | None = None,
    kind: str | None = None,
    threshold: float | None = None,
    config: Settings | None = None,
    labels: pd.DataFrame | Location | None = None,
    store: Location | None = None,
    retrain: bool = False,
) -> Result:
    """Match two frames, each mostly free of duplicates, as the sources `left` and `right`.

    The options are those of `dedupe`. Labels also need the columns `left_source` and `right_source`.
    """
    return _resolve(
        {"left": left, "right": right},
        _config(config, threshold, id=id, columns=columns, kind=kind, link=True),
        labels,
        store,
        retrain,
    )


def open_result(store: Location, version: int | None = None) -> Result:
    """A version of a store that `dedup run` or this API made; by default the current one."""
    found = read_version(os.fspath(store), version)
    if not found.artifact(TABULATE).is_complete():
        raise InputError(f"{store}: version {found.number} was pruned or is damaged; choose a later one")
    return Result(found)


def _config(config: Settings | None, threshold: float | None, **arguments: Any) -> Config:
    if isinstance(config, str | os.PathLike):
        settings, origin = read_settings(os.fspath(config)), os.fspath(config)
    else:
        settings = config.model_dump(exclude_unset=True) if isinstance(config, Config) else dict(config or {})
        origin = "config"
    if threshold is not None:
        parse_config(settings, origin)  # Alone first, so that `thresholds` is known to be a section.
        arguments["thresholds"] = dict(settings.get("thresholds", {})) | {"merge": threshold}
    return parse_config(settings | {key: value for key, value in arguments.items() if value is not None}, origin)


def _resolve(
    frames: dict[str, Frame],
    config: Config,
    labels: pd.DataFrame | Location | None,
    store: Location | None,
    retrain: bool,
) -> Result:
    url = open_store(_scratch() if store is None else os.fspath(store), create=True)
    begin = partial(start, url, configured=not config.model_fields_set <= {"id", "columns", "kind", "link"})
    try:
        with leased(url), nullcontext() if labels is None else _as_file(labels, "labels") as labels_url:
            sources = [frame_source(name, frame, store=url) for name, frame in frames.items()]
            result = Result(run(partial(begin, sources, config, labels=labels_url, retrain=retrain), _Tidy()).version)
    except BaseException:
        if store is None:
            files.remove(url)
        raise
    if store is None:
        weakref.finalize(result, files.remove, url).atexit = False
    if len(local := [frame for frame in frames.values() if isinstance(frame, pd.DataFrame)]) == len(frames):
        rows, renamed = Rows(result.version.artifact(READ)), result.version.facts(TABULATE)["renamed"]
        # Records that were added one by one follow those of their source, and have no place in its frame.
        listed = np.concatenate(
            [np.arange(own.rows) < len(frame) for own, frame in zip(rows.sources, local, strict=True)]
        )
        entities = result.entities if listed.all() else result.entities[listed].reset_index(drop=True)
        result.entities = like_inputs(entities, local, rows.sources, renamed)
    return result


@contextmanager
def _as_file(table: pd.DataFrame | Location, name: str) -> Iterator[str]:
    """Frames are read as files are, and called by `name` in errors."""
    if not isinstance(table, pd.DataFrame):
        yield os.fspath(table)
        return
    url = f"{_scratch()}/{name}.parquet"
    try:
        with files.replacing(url) as file:
            write_table(file, [concatenate(list(tables_of(table)), all_text=False)], "parquet")
        yield url
    except InputError as error:
        error.args = (str(error).replace(url, name),)
        raise
    finally:
        files.remove(url)


def _scratch() -> str:
    return f"memory://dedup-{uuid.uuid4().hex}"
