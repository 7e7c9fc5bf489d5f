"""Keys: the hashes that blocking derives from a field. Two records can only be compared if they share one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Hashes, order_of, owners_of
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import MISSING, combine, hash_text
from dedup_core.base.roles import Measure, Role
from dedup_core.base.section import suggest
from dedup_core.base.text.letters import before, hash_ends, holds_any, letter_runs
from dedup_core.base.text.vectors import slots_of
from dedup_core.base.text.words import Words
from dedup_core.model.counts import Counts
from dedup_core.model.levels import measure_of
from dedup_core.model.several_values import SEVERAL_IN_A_CELL
from dedup_core.model.spelling import sound_of
from dedup_core.model.tokens import all_present
from dedup_core.records.profile.schema import Schema

_BANDS, _ROWS_PER_BAND = 8, 3
_FOR_LARGE_TABLES = " rare1 rare2of2 rare2of3 rare3of3 rare3of4 rare4of4 rare4of5 minhash minhash_rare"


@dataclass(frozen=True, order=True)
class Key:
    """A recipe such as `prefix3(surname)`."""

    recipe: str
    field: str

    def __str__(self) -> str:
        return f"{self.recipe}({self.field})"

    @classmethod
    def parse(cls, text: str, schema: Schema) -> Self:
        if not (written := re.fullmatch(r"\s*(\w+)\((.+)\)\s*", text, re.DOTALL)):
            raise InputError(f"config: blocking.rules: {text!r} is not a key; write one as prefix3(column)")
        for name, known in zip(written.groups(), (list(RECIPES), [field.name for field in schema.fields]), strict=True):
            if name not in known:
                raise InputError(
                    f"config: blocking.rules: unknown {name!r} in {text.strip()!r}; {suggest(name, known)}"
                )
        return cls(written[1], written[2])

    @property
    def gives_several(self) -> bool:
        return self.recipe.startswith(("rare", "minhash", "cell", "either"))


class KeyMaker:
    """Derives keys from some nodes, each key once."""

    def __init__(self, nodes: pa.Table, schema: Schema, counts: Counts) -> None:
        self.nodes, self.schema, self.counts = nodes, schema, counts
        self._made: dict[Key, Hashes] = {}

    def __call__(self, key: Key) -> Hashes:
        """A row for each node and a column for each hash that the key gives it, with `MISSING` for none."""
        if key not in self._made:
            hashes = RECIPES[key.recipe](self, key.field)
            self._made[key] = hashes[:, None] if hashes.ndim == 1 else hashes
        return self._made[key]

    def text(self, field: str) -> pa.ChunkedArray:
        """A field's values. Of several phones or emails in a cell, the first."""
        text = self.nodes[position := self.schema.position(field)]
        several = self.schema.fields[position].role in SEVERAL_IN_A_CELL and holds_any(text, " ").any()
        return pa.chunked_array([before(text, " ")]) if several else text


def keys_for(schema: Schema, *, large: bool) -> list[Key]:
    """The keys that are worth trying on each field. A `large` table of things needs narrower ones, which are dear."""
    keys = []
    for field in schema.fields:
        recipes = field.role.handling.keys
        if measure_of(field.role) is Measure.WORDS:
            recipes += _FOR_LARGE_TABLES * (large and field.role is not Role.TEXT)
        if field.swaps_with and field.name < field.swaps_with:
            recipes += " either"
        keys += [Key(recipe, field.name) for recipe in recipes.split()]
    return keys


def _ends(length: int, maker: KeyMaker, field: str) -> Hashes:
    return hash_ends(maker.text(field), length)


def _either(maker: KeyMaker, field: str) -> Hashes:
    """The values of this field and of the one that it is confused with."""
    other = maker.schema.fields[maker.schema.position(field)].swaps_with or field
    return np.hstack([maker(Key("value", field)), maker(Key("value", other))])


def _initials(maker: KeyMaker, field: str) -> Hashes:
    return hash_text(pc.replace_substring_regex(maker.text(field), r"(\S)\S* ?", r"\1"))


def _sorted_end(step: int, maker: KeyMaker, field: str) -> Hashes:
    """The first or last two words in an order that does not depend on how they were written."""
    words = Words.of(maker.text(field))
    hashes = words.hashes()
    first, second = _lowest(words, hashes, (hashes if step > 0 else ~hashes) >> np.uint64(40), 2).T
    both: Hashes = first + second
    return both


def _rare(count: int, maker: KeyMaker, field: str) -> Hashes:
    words = Words.of(maker.text(field))
    hashes = words.hashes()
    seen = np.minimum(maker.counts.tokens[slots_of(hashes)], 0xFFFF).astype(np.uint64)
    return _lowest(words, hashes, seen << np.uint64(16) | hashes >> np.uint64(48), count)


def _rare_together(some: int, count: int, maker: KeyMaker, field: str) -> Hashes:
    """Any `some` of the `count` rarest words. Among millions of names, every single word is in too many."""
    rarest = _rare(count, maker, field)
    # A name of fewer words has them all in its first key.
    keys = [
        rarest[:, list(chosen)].sum(axis=1) * (rarest[:, chosen[-1] * bool(at)] != MISSING)
        for at, chosen in enumerate(combinations(range(count), some))
    ]
    return np.column_stack(keys)


def _lowest(words: Words, hashes: Hashes, ranks: Hashes, count: int) -> Hashes:
    """Each value's `count` words of the lowest 32-bit rank."""
    owners = owners_of(words.offsets)
    order = order_of(owners.view(np.uint64) << np.uint64(32) | ranks)
    places = np.arange(len(owners)) - words.offsets[owners]
    chosen, kept = np.full((len(words.offsets) - 1, count), MISSING), places < count
    chosen[owners[kept], places[kept]] = hashes[order[kept]]
    return chosen


def _minhash(drop_common: bool, maker: KeyMaker, field: str) -> Hashes:
    """Bands of a MinHash sketch of the letter runs: values that share most of them are likely to share a band."""
    from datasketch import MinHash

    distinct = maker.text(field).combine_chunks().dictionary_encode()
    offsets, runs = letter_runs(distinct.dictionary, 3)
    if drop_common:
        rare = maker.counts.tokens[slots_of(combine(runs, np.uint64(3)))] <= max(10, maker.counts.sampled / 50)
        offsets, runs = np.append(0, np.cumsum(rare))[offsets], runs[rare]
    sets = (tokens.tolist() for tokens in np.split(runs >> np.uint64(32), offsets[1:-1]))
    sketches = MinHash.generator(sets, num_perm=_BANDS * _ROWS_PER_BAND, hashfunc=int)
    minima = np.array([sketch.hashvalues for sketch in sketches], np.uint64).reshape(-1, _ROWS_PER_BAND, _BANDS)
    bands = [all_present(list(minima[:, :, band].T), np.uint64(band)) for band in range(_BANDS)]
    of_values = np.column_stack(bands)[: len(offsets) - 1] * (np.diff(offsets) > 0)[:, None]
    keys: Hashes = of_values[distinct.indices.to_numpy()]
    return keys


def _cell(degrees: float, maker: KeyMaker, field: str) -> Hashes:
    """Two overlapping strips of the map, so that neighbours on either side of a border share one."""
    text = maker.text(field)
    present = pc.not_equal(text, "")
    position = pc.if_else(present, text, "0").cast(pa.float64()).to_numpy().clip(-360, 360) / degrees
    strips = [
        combine(np.floor(position + shift / 2).astype(np.int64).view(np.uint64), np.uint64(shift)) for shift in (0, 1)
    ]
    keys: Hashes = np.column_stack(strips) * present.to_numpy()[:, None]
    return keys


RECIPES: dict[str, Callable[[KeyMaker, str], Hashes]] = {
    "value": lambda maker, field: hash_text(maker.text(field)),
    **{f"prefix{length}": partial(_ends, length) for length in range(1, 9)},
    **{f"suffix{length}": partial(_ends, -length) for length in range(1, 9)},
    "year": partial(_ends, 4),
    "year_month": partial(_ends, 6),
    "mailbox": lambda maker, field: hash_text(before(maker.text(field), "@")),
    "sound": lambda maker, field: sound_of(maker.text(field).combine_chunks()),
    "either": _either,
    "initials": _initials,
    "sorted_prefix": partial(_sorted_end, 1),
    "sorted_suffix": partial(_sorted_end, -1),
    "rare1": partial(_rare, 1),
    "rare2": partial(_rare, 2),
    "rare6": partial(_rare, 6),
    **{
        f"rare{some}of{count}": partial(_rare_together, some, count)
        for some in range(2, 5)
        for count in (some, some + 1)
    },
    "minhash": partial(_minhash, False),
    "minhash_rare": partial(_minhash, True),
    "cell": partial(_cell, 0.2),
    "cell_fine": partial(_cell, 0.005),
}
