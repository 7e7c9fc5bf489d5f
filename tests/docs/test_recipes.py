"""The recipes give what they promise. `test_manual` only sees that they run."""

import csv
import shlex
import shutil
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
import rispy

from tests.cli.command import dedup
from tests.docs.pages import ROOT, blocks

RECIPES = blocks(ROOT / "docs/recipes.md")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def follow(word):
    [commands] = [block.code for block in RECIPES if block.language == "sh" and word in block.code]
    for line in commands.splitlines():
        finished = dedup(*shlex.split(line)[1:], "--direct")
        assert finished.returncode == 0, finished.stderr
    return finished.stdout


def rows_of(path):
    if path.endswith(".xlsx"):
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def test_totals_per_donor():
    follow("ledger")
    gifts = defaultdict(list)
    for row in rows_of("donors/entities.csv"):
        gifts[row["entity_id"]].append(Decimal(row["amount"].replace("(", "-").translate(dict.fromkeys(b"$,)"))))
    golden = rows_of("donors/golden.csv")
    assert 38 <= len(golden) <= 44
    assert {row["entity_id"]: (Decimal(row["total"]), int(row["gifts"])) for row in golden} == {
        entity: (sum(own), len(own)) for entity, own in gifts.items()
    }


def test_matched_and_unmatched_hospitals():
    summary, links = follow("hospitals"), rows_of("hospitals/links.xlsx")
    matched = [row for row in links if row["left_id"] and row["right_id"]]
    assert len(matched) >= 26
    assert all(row["left_zip"] == row["right_postcode"] for row in matched)
    assert len(links) == 34 + 34 - len(matched)
    assert f"{len(matched)} of 34 in registry" in summary
    assert "left_address right_street" in " ".join(links[0])


def test_screening():
    follow("screening")
    rows = {row["query_id"]: row for row in rows_of("screening.xlsx")}
    assert (rows["A2"]["record_id"], rows["A2"]["agreed"]) == ("W5", "first_name; last_name; born; city")
    assert (rows["A4"]["differed"], rows["A4"]["match_last_name"][:-1]) == ("last_name", rows["A4"]["query_last_name"])
    assert (rows["A1"]["rank"], bool(rows["A1"]["query_last_name"])) == (None, True)


def test_one_ris_file_from_three_databases():
    follow("references")
    works = rispy.load(Path("papers/golden.ris"), encoding="utf-8")
    assert len(works) == len({work["doi"] for work in works}) == 12
