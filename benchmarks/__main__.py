"""Print the table of speed targets: `python -m benchmarks [ROW...]`. Each time is of a whole process.

The peers are no dependencies of dedup. Install `splink` and `string_grouper==0.7.1` (which needs Python 3.11) in
environments of their own, and name their interpreters. The rows `10m` and `cluster` are run only if they are named.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import cluster, customers, titles
from benchmarks.processes import DEDUP, measure
from benchmarks.speed import race

_COMMANDS = {"direct": "`--direct`", "prefect": "through Prefect"}
_FIRST_RUN_SECONDS, _CLUSTER_TIMES = 8, 2.5


class Line(NamedTuple):
    work: str
    ours: str
    other: str
    result: str
    wanted: str
    met: bool


class Peer(NamedTuple):
    name: str
    script: str


@dataclass(frozen=True)
class Race:
    """dedup must be so many times as fast as the peer, with a better F1."""

    title: str
    write: Callable[[int, Path], None]
    rows: int
    peer: Peer
    wanted: dict[str, float]
    most_gigabytes: float | None = None

    def __call__(self, options: argparse.Namespace, folder: Path) -> Iterator[Line]:
        if not (python := shutil.which(given := getattr(options, self.peer.name.lower()))):
            sys.exit(f"no interpreter {given}")
        peer: list[str | Path] = [Path(python).absolute(), Path(__file__).with_name(self.peer.script).resolve()]
        self.write(self.rows, folder)
        results = race([*self.wanted, "peer"], folder, peer, options.repeats)
        theirs = results.pop("peer")
        for name, ours in results.items():
            print(f"{self.title}, {name}: {ours.stages}", file=sys.stderr)
            times, wanted = theirs.measured.seconds / ours.measured.seconds, f"{self.wanted[name]:g}×"
            met = times >= self.wanted[name] and ours.f1 > theirs.f1
            if self.most_gigabytes:
                met &= ours.measured.peak_bytes < self.most_gigabytes * 1e9
                wanted += f", under {self.most_gigabytes:g} GB"
            work = f"{self.title}, {_COMMANDS[name]}"
            yield Line(work, str(ours), f"{self.peer.name}: {theirs}", f"{times:.1f}×", wanted, met)


def first_run(options: argparse.Namespace, folder: Path) -> Iterator[Line]:
    """With an empty cache of kernels, as after an install."""
    customers.write(1000, folder)
    for name, command in _COMMANDS.items():
        run: list[str | Path] = [DEDUP, "run", "records.csv", *["--direct"] * (name == "direct"), "--out"]
        measure([*run, f"{name}-bytecode"], folder)
        first = measure([*run, name], folder, NUMBA_CACHE_DIR=str(folder / f"{name}-kernels"))
        work, wanted = f"The first run after an install, 1,000 rows, {command}", _FIRST_RUN_SECONDS
        yield Line(work, str(first), "", f"{first.seconds:.1f} s", f"{wanted} s", first.seconds <= wanted)


def on_cluster(options: argparse.Namespace, folder: Path) -> Iterator[Line]:
    customers.write(options.cluster_rows, folder)
    shared, alone = cluster.against_one_machine(folder / "records.csv", options.store, folder)
    work = f"{options.cluster_rows:,} customers on two workers of {cluster.WORKER_MEMORY} that share only S3"
    times = shared.seconds / alone.seconds
    result, wanted = f"{times:.1f} times as long", f"{_CLUSTER_TIMES} times"
    yield Line(work, f"{shared.seconds:.1f} s", f"One machine: {alone}", result, wanted, times <= _CLUSTER_TIMES)


_SPLINK, _GROUPER = Peer("Splink", "splink_customers.py"), Peer("string_grouper", "string_grouper_names.py")
ROWS: dict[str, Callable[[argparse.Namespace, Path], Iterator[Line]]] = {
    "100k": Race("100,000 customers", customers.write, 100_000, _SPLINK, {"direct": 2}),
    "1m": Race("1M customers", customers.write, 1_000_000, _SPLINK, {"direct": 2.5, "prefect": 2}),
    "10m": Race("10M customers", customers.write, 10_000_000, _SPLINK, {"prefect": 6}, most_gigabytes=3),
    "products": Race("30,000 product titles", partial(titles.write, "products"), 30_000, _GROUPER, {"direct": 3}),
    "songs": Race("116,000 song names", partial(titles.write, "songs"), 116_000, _GROUPER, {"direct": 10}),
    "first-run": first_run,
    "cluster": on_cluster,
}
_LONG = ("10m", "cluster")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", choices=ROWS, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--splink", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--string-grouper", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--repeats", type=int, default=1, help="give the median of this many runs against a peer")
    parser.add_argument("--cluster-rows", type=int, default=10_000_000, metavar="ROWS")
    parser.add_argument("--store", help="an empty s3:// prefix for the cluster; by default moto's emulator is started")
    options = parser.parse_args()
    print("| Work | dedup | Against | Result | Wanted | Met |\n|---|---|---|--:|--:|---|")
    for name in options.rows or [name for name in ROWS if name not in _LONG]:
        with tempfile.TemporaryDirectory() as folder:
            try:
                for *cells, met in ROWS[name](options, Path(folder)):
                    print("|", " | ".join(map(str, [*cells, "yes" if met else "no"])), "|", flush=True)
            except ChildProcessError as error:
                sys.exit(str(error))


if __name__ == "__main__":
    main()
