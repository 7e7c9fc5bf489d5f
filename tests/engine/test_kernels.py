"""The kernels that stand in for a library on large inputs give what the library gives."""

import random

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA

from benchmarks import customers
from dedup_app.compile_ahead import listed_kernels
from dedup_core import dedupe
from dedup_core.base.arrays import order_of, run_holding, sorted_by_hash
from dedup_core.base.take import take
from dedup_core.base.text.edits import edit_distances
from dedup_core.base.text.vectors import Vectors, cosines
from dedup_core.storage import shuffle_file
from tests.s3 import s3, s3_endpoint  # noqa: F401


def texts(count, seed):
    draw = random.Random(seed)
    alphabets, lengths = ["ab", "abc ", "abcdef", "abé"], [0, 1, 2, 3, 5, 8, 13, 31, 32, 33, 63, 64, 65, 100]
    values = ["".join(draw.choices(draw.choice(alphabets), k=draw.choice(lengths))) for _ in range(count + 7)]
    return pa.array(values, pa.large_string())[7:]


def test_edit_distances_are_rapidfuzzs():
    first, second = texts(8000, 1), texts(8000, 2)
    expected = list(map(OSA.distance, first.to_pylist(), second.to_pylist(), strict=True))
    assert edit_distances(first, second).tolist() == expected


def test_cosines_are_dot_products_even_of_tokens_that_lie_close():
    draw = np.random.default_rng(0)
    tokens = np.unique(draw.integers(2**32, size=(10, 1)) // 64 * 64 + draw.integers(64, size=(10, 6)))
    dense = (draw.random((50, len(tokens))) * (draw.random((50, len(tokens))) < np.arange(50)[:, None] / 50)).astype(
        "f"
    )
    rows, columns = dense.nonzero()
    vectors = Vectors(np.searchsorted(rows, np.arange(51)), tokens[columns].astype(np.uint32), dense[rows, columns])
    left, right = draw.integers(50, size=1000).repeat(2), draw.integers(50, size=2000)
    assert cosines(vectors, left, right) == pytest.approx((dense @ dense.T)[left, right], rel=1e-5)


def test_taking_rows_is_arrows_take():
    text, numbers = texts(3000, 3), np.arange(3000)
    columns = {"text": text, "blank": text.take(numbers * 0), "gaps": pa.array(numbers, mask=numbers % 3 == 0)}
    table = pa.table(columns | {"small": numbers.astype(np.uint8), "share": numbers / 7, "flag": numbers % 2 == 0})
    positions = np.random.default_rng(0).integers(3000, size=25_000)
    for whole in (table, pa.concat_tables([table[1000:], table[:1000]])):
        assert take(whole, positions) == whole.take(positions)


@pytest.mark.parametrize("largest", [5, 10**7, 2**64 - 1])
def test_sorting_is_numpys_stable_sort(largest):
    keys = np.random.default_rng(0).integers(largest, size=20_000, dtype=np.uint64).repeat(2)
    order = np.argsort(keys, kind="stable")
    assert (order_of(keys) == order).all()
    assert (sorted_by_hash(keys, np.arange(len(keys)))[1] == order).all()


def test_runs_are_found_among_empty_ones():
    sizes = np.array([0, 9000, 0, 0, 1, 20_000, 0])
    found = run_holding(np.append(0, sizes.cumsum()), np.arange(sizes.sum()))
    assert (found == np.arange(len(sizes)).repeat(sizes)).all()


def test_each_receiver_gets_its_batch_from_a_file_on_s3_or_disk(s3, tmp_path):  # noqa: F811
    sizes = [0, 10, 9000, 200_000, 0, 50_000, 50_000, 50_000, 1]
    batches = [pa.record_batch({"number": np.arange(size) + at}) for at, size in enumerate(sizes)]
    for url in (f"{s3}/sent", str(tmp_path / "sent")):
        shuffle_file.write_shuffle_file(url, batches)
        assert [shuffle_file.read_shuffle_file(url, at) for at in range(len(sizes))] == batches


def test_the_kernels_that_are_compiled_ahead_are_those_that_a_run_uses():
    dedupe(customers.generate(1000).drop(columns="entity"))
    listed = list(listed_kernels())
    stale = [kernel for kernel, types in listed if types not in kernel.signatures]
    assert len(listed) > 20
    assert not stale, "run `python -m benchmarks.kernels`"
