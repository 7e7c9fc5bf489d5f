"""Line this run's sources and columns up with those of the register."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Hashes, Ints, column
from dedup_core.base.errors import DedupError
from dedup_core.base.hashing import MISSING, combine, hash_one, hash_text
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows, SourceFacts
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import RecognisedSource, RecogniseFacts
from dedup_core.store.pin import Known, KnownSource
from dedup_core.store.register import Columns, cell_name, hash_cells

_MOST_COLUMNS = 64
_SAMPLE_CELLS = 2000
_HIGHEST = np.iinfo(np.uint64).max

type Piece = tuple[Literal["input", "register", "parent"], int]
"""A part of this run's rows, a group of the records that have left, or a part of the parent's rows."""


class Fill(NamedTuple):
    """What the present records of a piece hold. The arrays have a row for every source and a column for every cell."""

    counts: Ints
    least: Hashes
    greatest: Hashes
    out_of_order: Flags
    """By source, whether its ids are anything but rising whole numbers."""

    @classmethod
    def empty(cls, sources: int, cells: int) -> Self:
        shape = sources, cells
        least, greatest = np.full(shape, _HIGHEST), np.zeros(shape, np.uint64)
        return cls(np.zeros(shape, np.int64), least, greatest, np.zeros(sources, bool))


class _Former(NamedTuple):
    name: str
    columns: list[str]
    rows: int
    registered: int


@dataclass(frozen=True)
class Lineup:
    """Sources are numbered as in `rows`, and those that have gone follow."""

    rows: Rows
    known: Known | None
    formers: list[_Former]
    """The register's sources."""
    places: list[int]
    """The number that each of those has now."""
    register: Artifact[RecogniseFacts] | None
    parent: Rows | None

    @classmethod
    def of(cls, store: str, rows: Rows, known: Known | None) -> Self:
        register, parent, formers = _open(store, known)
        names = [source.name for source in rows.sources]
        gone = [former.name for former in formers if former.name not in names]
        apart = cls(rows, known, formers, [[*names, *gone].index(one.name) for one in formers], register, parent)
        renamed = _renamed(apart) if gone and not {former.name for former in formers}.issuperset(names) else {}
        names += [name for name in gone if name not in renamed]
        return cls(rows, known, formers, [names.index(renamed.get(f.name, f.name)) for f in formers], register, parent)

    @property
    def size(self) -> int:
        return max(self.rows.count, sum(former.registered for former in self.formers))

    @property
    def pieces(self) -> list[Piece]:
        pieces: list[Piece] = [("input", part) for part in range(len(self.rows.parts))]
        pieces += [("register", group) for group in range(self.register.facts["groups"] if self.register else 0)]
        return pieces + [("parent", part) for part in range(len(self.parent.parts) if self.parent else 0)]

    @property
    def lasting_cells(self) -> list[str]:
        """Those that the next register holds. In a first run no record has left, or is to be told by its cells."""
        sources = range(self.source_count if self.formers else 0)
        return sorted({cell_name(name) for source in sources for name in self._columns(source)})

    @property
    def cells(self) -> list[str]:
        return sorted({*self.lasting_cells, *(cell_name(name) for former in self.formers for name in former.columns)})

    @property
    def source_count(self) -> int:
        return max([len(self.rows.sources), *(place + 1 for place in self.places)])

    def records(self, piece: Piece) -> pa.Table:
        """A piece as records of the register, with the `row` of each in the input, or -1."""
        side, number = piece
        if self.register and side == "register":
            table = self.register.read(f"register-{number}")
            sources = np.array(self.places)[column(table, "source")]
        elif self.parent and side == "parent":
            source = self.parent.parts[number].source
            table = _hashed(self.parent, number, self.formers[source].columns)
            sources = np.full(len(table), self.places[source])
        else:
            source = self.rows.parts[number].source
            table = _hashed(self.rows, number, self._columns(source) if self.formers else [])
            sources = np.full(len(table), source)
        rows = self.rows.parts[number].first_row + np.arange(len(table)) if side == "input" else -np.ones_like(sources)
        held, blank = set(table.column_names), np.zeros(len(table), np.uint64)
        cells = {name: table[name] if name in held else blank for name in self.cells}
        return pa.table(
            {name: table[name] for name in ("key", "name", "absent")} | {"source": sources, "row": rows} | cells
        )

    def fill(self, piece: Piece, records: pa.Table) -> Fill:
        fill = Fill.empty(self.source_count, len(cells := self.cells))
        for source in np.unique(column(records, "source")).tolist():
            own = (column(records, "source") == source) & ~column(records, "absent")
            for at, name in enumerate(cells):
                values = column(records, name)[own & (column(records, name) != MISSING)]
                fill.counts[source, at] = len(values)
                fill.least[source, at], fill.greatest[source, at] = values.min(initial=_HIGHEST), values.max(initial=0)
            if piece[0] == "input":
                fill.out_of_order[source] = not _rising(self.rows.identity(piece[1])["record_id"])
        return fill

    def compare(self, fills: list[Fill]) -> tuple[Columns, list[RecognisedSource]]:
        """From the fill of every piece: the columns that tell records apart, and each source's facts so far."""
        count = len(self.rows.parts)
        now, then = _total(fills[:count]), _total(fills[count:] or [Fill.empty(*fills[0].counts.shape)])
        cells, sources = self.cells, []
        shared, evidence, telling = (np.zeros(now.counts.shape, bool) for _ in range(3))
        for number in range(self.source_count):
            former = self._former(number) or _Former("", [], 0, 0)
            source = self.rows.sources[number] if number < len(self.rows.sources) else None
            rows, known = source.rows if source else 0, self._known(former.name)
            had, has, used, rare = (
                np.isin(cells, list(map(cell_name, names)))
                for names in (former.columns, self._columns(number), known.evidence, known.telling)
            )
            expected = then.counts[number] * min(1, rows / max(1, former.rows))
            flattened = (then.least[number] < then.greatest[number]) & (now.least[number] == now.greatest[number])
            emptied = (10 * then.counts[number] >= former.rows) & (2 * now.counts[number] < expected) | used & flattened
            shared[number] = had & has & ~emptied
            evidence[number], telling[number] = shared[number] & used, shared[number] & rare
            # A column that has gone may have been renamed, or have become the id.
            emptied &= has | used & ~(has & ~had).any() & ~np.isin(cells, _id_cell(source))
            sources.append(
                RecognisedSource(
                    name=source.name if source else former.name,
                    formerly=former.name or None,
                    columns=self._columns(number),
                    rows=rows,
                    before=former.rows,
                    in_id_order=not now.out_of_order[number],
                    emptied=[name for name in former.columns if emptied[cells.index(cell_name(name))]],
                    registered=0,
                    kept=0,
                    edited=0,
                    displaced=0,
                )
            )
        return Columns(cells, shared, evidence, telling), sources

    def _former(self, source: int) -> _Former | None:
        return self.formers[self.places.index(source)] if source in self.places else None

    def _known(self, name: str) -> KnownSource:
        """How the parent took a source. Of one that it lacked, every column is evidence."""
        columns = tuple(name for former in self.formers for name in former.columns)
        every = KnownSource(inferred_id=None, evidence=columns, telling=columns)
        return self.known.sources.get(name, every) if self.known else every

    def _columns(self, source: int) -> list[str]:
        former = self._former(source) or _Former("", [], 0, 0)
        if source >= len(self.rows.sources):
            return former.columns
        return _registered(self.rows.sources[source], self._known(former.name))


def _open(store: str, known: Known | None) -> tuple[Artifact[RecogniseFacts] | None, Rows | None, list[_Former]]:
    """The parent's rows and, unless it is damaged, the register of the records that had left."""
    if known is None:
        return None, None, []
    if (parent := Rows(Artifact.named(store, known.rows))).artifact.is_complete():
        if known.recognised and (register := Artifact[RecogniseFacts].named(store, known.recognised)).is_complete():
            sources = register.facts["sources"]
            return register, parent, [_Former(s["name"], s["columns"], s["rows"], s["registered"]) for s in sources]
        formers = [_Former(s.name, _registered(s, known.sources[s.name]), s.rows, s.rows) for s in parent.sources]
        return None, parent, formers
    if known.rekeyed:
        raise DedupError(
            f"{store}/artifacts/{known.rows}: the records and their keys are damaged; "
            "restore that folder, or roll back to an earlier version"
        )
    return None, None, []


def _registered(source: SourceFacts, known: KnownSource) -> list[str]:
    columns = [name for name in source.columns if name != source.id_column]
    return sorted(columns, key=lambda name: name not in known.evidence)[:_MOST_COLUMNS]


def _id_cell(source: SourceFacts | None) -> list[str]:
    return [cell_name(source.id_column)] if source and source.id_column else []


def _hashed(rows: Rows, part: int, columns: list[str]) -> pa.Table:
    identity = rows.identity(part)
    text = rows.text(part) if columns else identity
    records = {"key": identity["key"], "name": hash_text(identity["record_id"]), "absent": np.zeros(len(text), bool)}
    return pa.table(records | {cell_name(name): hash_cells(text[name]) for name in columns})


def _rising(ids: pa.ChunkedArray) -> bool:
    if not all(pc.all(pc.match_substring_regex(some, "^[0-9]{1,18}$")).as_py() for some in (ids[:100], ids)):
        return False
    return bool((np.diff(ids.cast(pa.int64()).to_numpy()) > 0).all())


def _total(fills: list[Fill]) -> Fill:
    counts, least, greatest, out_of_order = map(np.array, zip(*fills, strict=True))
    return Fill(counts.sum(axis=0), least.min(axis=0), greatest.max(axis=0), out_of_order.any(axis=0))


def _renamed(lineup: Lineup) -> dict[str, str]:
    """For each source that has gone, the new one that holds most of its values, if it holds half."""
    samples = [np.unique(np.concatenate(own)) for own in zip(*fan_out(_sample, lineup.pieces, lineup), strict=True)]
    shares = [
        (_share_within(samples[old], samples[new]), former.name, source.name)
        for old, former in zip(lineup.places, lineup.formers, strict=True)
        for new, source in enumerate(lineup.rows.sources)
        if old >= len(lineup.rows.sources) and new not in lineup.places
    ]
    renamed: dict[str, str] = {}
    for share, old, name in sorted(shares, reverse=True):
        if share >= 0.5 and old not in renamed and name not in renamed.values():
            renamed[old] = name
    return renamed


def _sample(piece: Piece, lineup: Lineup) -> list[Hashes]:
    """By source, the lowest hashes of its distinct cells."""
    records = lineup.records(piece)
    samples = []
    for source in range(lineup.source_count):
        own = records.filter(column(records, "source") == source)
        lowest = [np.unique(combine(column(own, name), hash_one(name)))[:_SAMPLE_CELLS] for name in lineup.cells]
        samples.append(np.unique(np.concatenate([np.zeros(0, np.uint64), *lowest]))[:_SAMPLE_CELLS])
    return samples


def _share_within(old: Hashes, new: Hashes) -> float:
    """The share of one sample that is in the other, as far as both reach."""
    if len(new) >= _SAMPLE_CELLS:
        old = old[old <= new[_SAMPLE_CELLS - 1]]
    return float(np.isin(old[:_SAMPLE_CELLS], new).sum()) / max(1, len(old[:_SAMPLE_CELLS]))
