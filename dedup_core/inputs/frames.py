"""Hand tables back as pandas frames."""

from collections.abc import Mapping, Sequence

import pandas as pd
import pyarrow as pa

from dedup_core.inputs.rows import SourceFacts


def to_frame(table: pa.Table) -> pd.DataFrame:
    """The table in pandas' usual types, but integers with gaps stay integers: as floats, long ids would be rounded."""
    frame: pd.DataFrame = table.to_pandas()
    for name, values in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_integer(values.type) and values.null_count:
            frame[name] = pd.array(values.to_pandas(types_mapper=pd.ArrowDtype)).astype(_nullable(values.type))
    return frame


def like_inputs(
    entities: pd.DataFrame, frames: Sequence[pd.DataFrame], sources: Sequence[SourceFacts], renamed: Mapping[str, str]
) -> pd.DataFrame:
    """The entities table under the index of its input frames, with every column whose dtype they share as it was."""
    # A source's columns are its frame's named index levels, then its frame's columns under unique names.
    named = [
        frame.set_axis(source.columns[len(source.columns) - frame.shape[1] :], axis="columns")
        for frame, source in zip(frames, sources, strict=True)
    ]
    kept = {
        renamed.get(str(name), name): pd.concat([frame[name] for frame in named], ignore_index=True)
        for name, dtype in named[0].dtypes.items()
        if all(name in frame and frame[name].dtype == dtype for frame in named)
    }
    index = frames[0].index.append([frame.index for frame in frames[1:]])
    levels = [name for name in index.names if name in entities and not any(name in frame for frame in named)]
    columns = {name: kept.get(name, values) for name, values in entities.items()}
    return pd.DataFrame(columns).drop(columns=[renamed.get(str(name), name) for name in levels]).set_axis(index)


def _nullable(integer: pa.DataType) -> str:
    return str(integer).replace("int", "Int").replace("uI", "UI")
