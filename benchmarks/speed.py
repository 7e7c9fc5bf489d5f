"""Time dedup and a peer in turn on the same records, each as a whole process from CSV to entities.

`python -m benchmarks` does so on generated tables. For folders of your own, with records.csv and truth.csv:

    python -m benchmarks.speed DIR... --peer-python PYTHON --peer-script SCRIPT
"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import DEDUP, Measured, measure
from benchmarks.scoring import read_entities, score

CONTENDERS = ("direct", "prefect", "peer")


@dataclass(frozen=True)
class Result:
    measured: Measured
    f1: float
    stages: str

    def __str__(self) -> str:
        return f"{self.measured}, F1 {self.f1:.3f}"


def run_once(contender: str, data: Path, peer: list[str | Path]) -> Result:
    """One run from nothing, so that no stage is served from a cache."""
    records = data.resolve() / "records.csv"
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        if contender == "peer":
            measured = measure([*peer, records, "entities.csv"], scratch)
            stages = "; ".join(measured.stderr.splitlines())
        else:
            direct = ["--direct"] if contender == "direct" else []
            measured = measure([DEDUP, "run", records, "--out", "store", "--id", "id", "--json", *direct], scratch)
            stages = "; ".join(f"{name} {took:.1f} s" for name, took in json.loads(measured.stdout)["seconds"].items())
        found = read_entities(scratch / ("entities.csv" if contender == "peer" else "store/entities.csv"))
    return Result(measured, score(read_entities(data / "truth.csv"), found).f1, stages)


def race(contenders: list[str], data: Path, peer: list[str | Path], repeats: int) -> dict[str, Result]:
    """Each contender's median run. They take turns, so that a busy spell falls on all of them."""
    run_once("direct", data, peer)  # Compiles the kernels that this table needs, as happens once after an install.
    rounds = [{name: run_once(name, data, peer) for name in contenders} for _ in range(max(1, repeats))]
    return {
        name: sorted((runs[name] for runs in rounds), key=lambda run: run.measured.seconds)[len(rounds) // 2]
        for name in contenders
    }


def report(title: str, results: dict[str, Result]) -> None:
    print(f"\n{title}\n\n| run | wall s | peak GB | F1 | speed against peer | stages |\n|---|--:|--:|--:|--:|---|")
    for name, result in results.items():
        seconds, gigabytes = result.measured.seconds, result.measured.peak_bytes / 1e9
        ratio = f"{results['peer'].measured.seconds / seconds:.2f}x" if "peer" in results else ""
        print(f"| {name} | {seconds:.1f} | {gigabytes:.2f} | {result.f1:.4f} | {ratio} | {result.stages} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--repeats", type=int, default=1, help="report the median of this many runs")
    parser.add_argument("--peer-python", default=sys.executable, help="the peer's interpreter")
    parser.add_argument(
        "--peer-script",
        type=Path,
        default=Path(__file__).with_name("splink_customers.py"),
        help="is called with RECORDS OUT, writes source,id,entity to OUT, and prints its stages to stderr",
    )
    options = parser.parse_args()
    if not (python := shutil.which(options.peer_python)):
        parser.error(f"no interpreter {options.peer_python}")
    peer: list[str | Path] = [Path(python).absolute(), options.peer_script.resolve()]

    try:
        for data in options.data:
            report(str(data), race(options.only, data, peer, options.repeats))
    except ChildProcessError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
