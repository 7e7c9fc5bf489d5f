"""Give every row of a source its record id: from a column, or else from its content."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Hashes, Ints, column, order_of, owners_of, runs_of, sorted_by_hash
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import MISSING, combine, hash_one, hash_text, range_of, text_from
from dedup_core.base.parallel import fan_out
from dedup_core.base.section import suggest
from dedup_core.inputs.header import fold_name, match_column
from dedup_core.inputs.pieces import name_of
from dedup_core.inputs.rows import record_keys
from dedup_core.inputs.sources import Source
from dedup_core.inputs.text import TEXT, as_text
from dedup_core.storage.artifacts import Artifact

# Best first. A tax id or a national id is evidence about a person, not the name of a row.
_ID_NAMES = ("id", "(rec|record|row|unique)id|uu?id|guid|pk", "(customer|client|contact|member|person|user)id")
_HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


@dataclass(frozen=True)
class StoredPart:
    number: int
    """Among the parts of all sources."""
    position: int
    """Among the parts of its source."""
    values: str
    origins: str


@dataclass(frozen=True)
class _Task:
    """What every task on one source shares. Shuffles have as many receivers as the source has parts."""

    out: Artifact
    source_name: str
    part_count: int
    shuffle: str
    id_column: str | None


def write_identities(
    out: Artifact, source: Source, columns: list[str], parts: list[StoredPart], specified: str | None, kept: str | None
) -> str | None:
    """Write each part's identity table, and return the id column, or None if ids are generated.

    The column is the one `specified`, or the one `kept` from an earlier version, or else found by its name.
    """
    if kept is not None:
        candidates = [kept]
    elif specified is None:
        candidates = [name for pattern in _ID_NAMES for name in columns if re.fullmatch(pattern, fold_name(name))]
    elif name := match_column(specified, columns):
        candidates = [name]
    else:
        raise InputError(f"{source.location}: no id column {specified!r}; {suggest(specified, columns)}")
    for name in candidates:
        task = _Task(out, source.name, len(parts), f"keys-{parts[0].number}-{columns.index(name)}", name)
        if not (fault := _find_fault(task, source, parts)):
            fan_out(_write_identity, parts, task)
            return name
        if kept is not None:
            raise InputError(f"{fault}; the store knows these records by that column, so mend it")
        if specified is not None:
            raise InputError(f"{fault}; mend it, or name no id column to have ids generated")
    task = _Task(out, source.name, len(parts), f"contents-{parts[0].number}", None)
    fan_out(_send_contents, parts, task)
    fan_out(_count_occurrences, range(len(parts)), task)
    fan_out(_write_identity, parts, task)
    return None


def _find_fault(task: _Task, source: Source, parts: list[StoredPart]) -> str | None:
    """Say where the id column is first empty, or where it repeats a value."""
    for part, blank in zip(parts, fan_out(_send_keys, parts, task), strict=True):
        if blank is not None:
            file, row = _origin(task, source, part, blank)
            return f"{file}: the id column {task.id_column!r} is empty in row {row}"
    repeats = [places for places in fan_out(_first_repeat, range(len(parts)), task) if places]
    if not repeats:
        return None
    second, first = min(repeats)
    (file, row), (other_file, other_row) = (_origin(task, source, parts[at], row) for at, row in (first, second))
    value = _ids(parts[first[0]], task)[first[1]].as_py()
    rows = f"rows {row} and {other_row}" if file == other_file else f"row {row} and in row {other_row} of {other_file}"
    return f"{file}: the id column {task.id_column!r} has {value[:80]!r} in {rows}"


def _origin(task: _Task, source: Source, part: StoredPart, position: int) -> tuple[str, int]:
    [origin] = task.out.read(part.origins).slice(position, 1).to_pylist()
    return name_of(source.files[origin["file"]], source), origin["input_row"]


def _ids(part: StoredPart, task: _Task) -> pa.Array:
    return as_text(task.out.read(part.values, [task.id_column or ""]).column(0))


def _send_keys(part: StoredPart, task: _Task) -> int | None:
    """Shuffle the hashes of the ids, unless one is blank: then return its position."""
    ids = _ids(part, task)
    if len(blank := np.flatnonzero(pc.binary_length(pc.ascii_trim_whitespace(ids)).to_numpy() == 0)):
        return int(blank[0])
    _send(part, hash_text(ids), task)
    return None


def _send_contents(part: StoredPart, task: _Task) -> None:
    _send(part, content_of(task.out.read(part.values)), task)


def _send(part: StoredPart, hashes: Hashes, task: _Task) -> None:
    places = np.arange(len(hashes)) + (part.position << 32)
    table = pa.table({"hash": hashes, "place": places})
    task.out.scatter(task.shuffle, part.position, table, range_of(hashes, task.part_count), task.part_count)


def _receive(receiver: int, task: _Task) -> tuple[Ints, Ints]:
    """The places (part and position, packed) grouped by hash, and how many equal hashes come before each."""
    table = task.out.gather(task.shuffle, receiver, task.part_count)
    hashes, places = sorted_by_hash(column(table, "hash"), column(table, "place"))
    return places, _equals_before(hashes)


def _equals_before(ordered: Hashes) -> Ints:
    runs = runs_of(ordered)
    return np.arange(len(ordered)) - runs[owners_of(runs)]


def _first_repeat(receiver: int, task: _Task) -> tuple[tuple[int, int], tuple[int, int]] | None:
    """The part and position of the earliest repeat, and of what it repeats."""
    places, earlier = _receive(receiver, task)
    if not len(repeats := np.flatnonzero(earlier)):
        return None
    at = repeats[places[repeats].argmin()]
    return divmod(int(places[at]), 1 << 32), divmod(int(places[at - 1]), 1 << 32)


def _count_occurrences(receiver: int, task: _Task) -> None:
    places, earlier = _receive(receiver, task)
    parts, positions = np.divmod(places[earlier > 0], 1 << 32)
    repeats = pa.table({"position": positions, "occurrence": earlier[earlier > 0] + 1})
    task.out.scatter(f"{task.shuffle}-repeats", receiver, repeats, parts, task.part_count)


def _write_identity(part: StoredPart, task: _Task) -> None:
    values = task.out.read(part.values)
    if task.id_column is None:
        content = content_of(values)
        ids = _generated_ids(content, task.out.gather(f"{task.shuffle}-repeats", part.position, task.part_count))
    else:
        content, ids = content_of(values.drop_columns(task.id_column)), as_text(values[task.id_column])
    identity = {
        "record_id": ids,
        "key": record_keys(hash_one(task.source_name), ids),
        "content": content,
        "input_row": task.out.read(part.origins)["input_row"],
    }
    task.out.write(f"identity-{part.number}", pa.table(identity))


def content_of(values: pa.Table) -> Hashes:
    """Hash each row. It is a sum over filled cells, so neither column order nor a new, empty column changes it."""
    total = np.zeros(values.num_rows, np.uint64)
    for name, cells in zip(values.column_names, values.columns, strict=True):
        hashes = hash_text(as_text(cells))
        total += combine(hashes, hash_one(name)) * (hashes != MISSING)
    return combine(total, MISSING)


def ids_of_content(content: Hashes) -> pa.Array:
    """The ids that are generated for rows with these hashes, if they are a whole source."""
    order = order_of(content)
    return _generated_ids(content, pa.table({"position": order, "occurrence": _equals_before(content[order]) + 1}))


def _generated_ids(content: Hashes, repeats: pa.Table) -> pa.Array:
    """Such as `r5f0c2a9be3d47781`, and `r5f0c2a9be3d47781-2` for its copy. The letter keeps spreadsheets off it."""
    octets = content.astype(">u8").view(np.uint8).reshape(-1, 8)
    letters = np.full((len(content), 17), ord("r"), np.uint8)
    letters[:, 1::2], letters[:, 2::2] = _HEX_DIGITS[octets >> 4], _HEX_DIGITS[octets & 15]
    ids = text_from(17 * np.arange(len(content) + 1), letters.ravel())
    occurrences = np.ones(len(content), np.int64)
    occurrences[column(repeats, "position")] = column(repeats, "occurrence")
    numbered = pc.binary_join_element_wise(ids, pa.array(occurrences).cast(TEXT), pa.scalar("-", TEXT))
    return pc.if_else(occurrences > 1, numbered, ids)
