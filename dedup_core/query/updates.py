"""The Python call that applies changes to a store."""

import os
from collections.abc import Hashable, Iterable, Mapping
from functools import partial

import pandas as pd

from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.inputs.changes import Changes
from dedup_core.inputs.sources import frame_source
from dedup_core.query.api import Frame, Location, Result
from dedup_core.stages.run import run
from dedup_core.stages.stage import Step
from dedup_core.store.decide import parse_record
from dedup_core.store.leases import leased
from dedup_core.store.start import start_update
from dedup_core.store.versions import read_version


def update(
    store: Location,
    records: Frame | Mapping[str, Frame] | None = None,
    *,
    delete: pd.DataFrame | Iterable[Hashable] | None = None,
    allow_missing: bool = False,
    export: bool = True,
) -> Result:
    """Apply new, changed and deleted records to a store, and publish a version.

    Args:
        store: A folder or `s3://` prefix that `dedupe`, `link` or `dedup run` wrote to.
        records: New and changed records, with the store's id column. With several sources, a frame for each by name.
        delete: The records to delete, each as its id, `"source:id"` or `(source, id)`; or a frame with the id column,
            and `source` if there are several.
        allow_missing: Publish even if a source loses many of its records or the values of a column.
        export: Whether to write the files at the top of the store.

    Raises:
        InputError: If the changes do not fit the store. The message says what to change.
    """
    version = read_version(os.fspath(store))
    url, names = version.store, [source.name for source in version.sources]
    with leased(url):
        changes = Changes(
            records=tuple(frame_source(name, frame, store=url) for name, frame in _by_source(records, names).items()),
            deletions=None if delete is None else frame_source("delete", _as_frame(delete, names), store=url),
        )
        begin = partial(start_update, url, changes, allow_missing=allow_missing)
        return Result(run(begin, Step(), exports=export).version)


def _by_source(records: Frame | Mapping[str, Frame] | None, names: list[str]) -> Mapping[str, Frame]:
    if records is None:
        return {}
    if not isinstance(records, Mapping):
        if len(names) > 1:
            raise InputError(f"the store has several sources; give the records as {{{names[0]!r}: frame}}")
        return {names[0]: records}
    if unknown := [name for name in records if name not in names]:
        raise InputError(f"the store has no source {unknown[0]!r}; {suggest(str(unknown[0]), names)}")
    return records


def _as_frame(delete: pd.DataFrame | Iterable[Hashable], names: list[str]) -> pd.DataFrame:
    if isinstance(delete, pd.DataFrame):
        return delete
    given = [delete] if isinstance(delete, str) else delete
    own = names[0] if len(names) == 1 else None
    pairs = [
        one
        if isinstance(one, tuple)
        else (own, one)
        if own and not isinstance(one, str)
        else parse_record(str(one), names)
        for one in given
    ]
    return pd.DataFrame(pairs, columns=["source", "record_id"], dtype=object)
