"""The spot check as a table to fill in. Its answers grade a version, and neither teach the model nor bind it."""

import numpy as np
import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.inputs.small import read_text_table
from dedup_core.query.ask import pair_table
from dedup_core.query.opened import OpenVersion
from dedup_core.query.spot_sample import draw_sample
from dedup_core.store.constraints import rows_of_pairs
from dedup_core.store.export import export, is_exported
from dedup_core.store.labels import read_labels
from dedup_core.store.spot_checks import SpotCheck, save_spot_check
from dedup_core.store.versions import Version, read_version

_VERSION = "checks_version"


def check_table(opened: OpenVersion) -> pa.Table:
    """The sampled pairs, without their scores, which would sway the answers."""
    pairs = np.array(draw_sample(opened).pairs, np.int64).reshape(-1, 2)
    return pair_table(opened.rows, pairs, {_VERSION: pa.array(np.full(len(pairs), opened.version.number))})


def checked_version(url: str) -> int:
    """The number of the version from which the pairs in a file were drawn."""
    numbers = {number.strip() for number in read_text_table(url, [_VERSION])[_VERSION].to_pylist()} - {""}
    if len(numbers) != 1 or not (number := numbers.pop()).isdecimal():
        raise InputError(f"{url}: column {_VERSION!r} must hold one version's number, as `dedup check --out` wrote it")
    return int(number)


def grade(opened: OpenVersion, url: str) -> SpotCheck:
    """Estimate precision and recall from a filled-in `check_table`, and keep that with the version."""
    version, sample = opened.version, draw_sample(opened)
    if (drawn_from := checked_version(url)) != version.number:
        raise InputError(f"{url}: these pairs were drawn from version {drawn_from}, not {version.number}")
    labels = read_labels(url, opened.source_names)
    rows = np.sort(rows_of_pairs(opened.rows, [label.pair for label in labels])).tolist()
    answers = {}
    for (left, right), label in zip(rows, labels, strict=True):
        if (left, right) not in sample.pairs:
            names = " and ".join(map(str, label.pair))
            raise InputError(f"{url}: {names} are no pair of the spot check; change only the column 'match'")
        answers[left, right] = label.verdict == "same"
    check = sample.graded(answers)
    if not check.figures():
        raise InputError(f"{url}: {len(answers)} of {len(sample.pairs)} pairs are answered, too few for an estimate")
    keep(version, check)
    return check


def keep(version: Version, check: SpotCheck) -> None:
    """Save a spot check, and bring the exported report up to date with it."""
    save_spot_check(version, check)
    if read_version(version.store).number == version.number and is_exported(version):
        export(version.store)
