"""Whatever is written to an artifact is read back exactly, however it is stored."""

from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from dedup_core.base.errors import Damaged
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.compression import compress, decompress
from dedup_core.storage.scratch import scratch_folder
from dedup_core.storage.shrinking import make_whole, shrink

ROWS = 3000


def assorted(seed, rows=ROWS):
    random = np.random.default_rng(seed)
    hashes, small = random.integers(2**64, size=rows, dtype=np.uint64), random.integers(-70_000, 70_000, rows)
    gaps, words = random.random(rows) < 0.2, np.array(["", "Zoë", "東京", "a" * 300])[small % 4]
    columns = {
        "hash": hashes,
        "sorted": np.sort(hashes),
        "sorted in the middle": np.append(hashes[:9], np.sort(hashes[9:])),
        "runs": np.repeat(hashes, 3)[:rows],
        "signed": small,
        "extremes": np.where(gaps, np.iinfo(np.int64).min, np.iinfo(np.int64).max),
        "narrow": small.astype(np.int32),
        "row": np.arange(rows),
        "constant": np.full(rows, -1),
        "float": np.where(gaps, -0.0, small / 7).astype(np.float32),
        "flag": gaps,
        "with nulls": pa.array(small % 2, mask=gaps),
        "text": pa.array(words, pa.large_string(), mask=np.roll(gaps, 1)),
        "blank": pa.array([""] * rows, pa.large_string()),
        "short text": pa.array(words, pa.string()),
        "lists": pa.LargeListArray.from_arrays(np.arange(rows + 1) // 2, hashes),
        "date": pa.array([date(2000, 1, 1) + timedelta(int(days)) for days in small]),
        "decimal": pa.array([Decimal(int(number)) / 100 for number in small], pa.decimal128(9, 2)),
        "nothing": pa.nulls(rows),
    }
    return pa.table(columns)


def saved(store, name, table, parts=3):
    artifact = Artifact.named(store, f"test/{name}")
    with scratch_folder(store) as scratch:
        building, size = Artifact(artifact.url, scratch=scratch), -(-len(table) // parts)
        for part in range(parts):
            building.write(f"rows-{part}", table[part * size : (part + 1) * size])
        building.write_json("note.json", name)
        building.seal({"parts": parts}, 0)
    return artifact


def loaded(artifact, columns=None):
    return pa.concat_tables(artifact.read(f"rows-{part}", columns) for part in range(artifact.facts["parts"]))


def size_of(artifact):
    return sum(Artifact(artifact.url).manifest["files"].values())


@pytest.mark.parametrize("span", [slice(None), slice(3, 2001), slice(7, 8), slice(7, 9), slice(0)])
def test_every_kind_of_column_comes_back(span):
    for values in (own.chunk(0)[span] for own in assorted(0).columns):
        assert decompress(compress(values), values.type).equals(values), values.type


@pytest.mark.parametrize("anywhere", ["local", "s3"], indirect=True)
def test_a_chain_of_patches_gives_each_table_back(anywhere):
    random, tables = np.random.default_rng(1), [assorted(0)]
    for night in range(1, 4):
        more = pa.concat_tables([tables[-1], assorted(night, 40)])
        places = np.append(np.arange(len(tables[-1])), random.integers(len(tables[-1]), size=40))
        tables.append(more.take(np.argsort(places, kind="stable")).filter(random.random(len(more)) > 0.01))
    artifacts = [saved(anywhere, str(night), table, parts=2 + night % 2) for night, table in enumerate(tables)]
    early_reader, whole = Artifact(artifacts[0].url, checked=set()), size_of(artifacts[0])
    assert loaded(early_reader).equals(tables[0])
    for night in range(3):
        shrink(Artifact(artifacts[night].url), Artifact(artifacts[night + 1].url))
    assert size_of(artifacts[0]) < whole / 2 and artifacts[0].is_complete()
    for artifact, table in zip([early_reader, *artifacts[1:]], tables, strict=True):
        assert loaded(artifact).equals(table)
        assert loaded(artifact, ["row", "text"]).equals(table.select(["row", "text"]))
    make_whole(Artifact(artifacts[1].url))
    saved(anywhere, "3", assorted(9))  # No patch may be read against other rows than it was made for.
    assert not artifacts[2].is_complete()
    with pytest.raises(Damaged):
        loaded(Artifact(artifacts[2].url))
    assert loaded(Artifact(artifacts[0].url)).equals(tables[0]) and artifacts[0].read_json("note.json") == "0"
