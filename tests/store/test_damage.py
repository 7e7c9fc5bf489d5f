"""Lost and altered files are noticed. What can be made again is, and the rest is named."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli.command import BASE, dedup, error_of, printed, run_directly
from tests.release.stores import entity_ids, unpack

NIGHT = ("base.csv", "--out", "store")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Two versions, and three decisions of which the last is not yet published."""
    folder = tmp_path_factory.mktemp("made")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        Path("base.csv").write_text(BASE + "5,Ines Koval,ines@example.com,1966-01-30\n")
        run_directly(*NIGHT)
        dedup("decide", "store", 1, 2, "--different")
        dedup("decide", "store", 3, 4, "--same")
        run_directly(*NIGHT)
        dedup("decide", "store", 4, 5, "--same")
    return folder


@pytest.fixture(autouse=True)
def folder(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "copy"))


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


def empty(path):
    path.write_bytes(b"")


def change_a_digit(path):
    assert '"4"' in path.read_text()
    path.write_text(path.read_text().replace('"4"', '"1"'))


def alter_names(folder):
    altered = [path for path in Path(folder).rglob("*.arrow") if b"uist" in path.read_bytes()]
    assert altered
    for path in altered:
        path.write_bytes(path.read_bytes().replace(b"uist", b"xxxt"))


def decisions_hold():
    ids = entity_ids("store")
    return ids["records:1"] != ids["records:2"] and ids["records:3"] == ids["records:4"] == ids["records:5"]


@pytest.mark.parametrize(("number", "damage"), [(1, Path.unlink), (3, Path.unlink), (2, empty), (2, change_a_digit)])
def test_a_decision_is_read_from_its_copy(number, damage):
    damage(path := Path(f"store/decisions/{number:08}.json"))
    run_directly(*NIGHT)
    assert decisions_hold() and path.exists()


def test_a_decision_that_is_lost_with_its_copy_is_named_and_can_be_given_up():
    for path in Path("store/decisions").rglob("00000001.json"):
        path.unlink()
    for command in (("run", *NIGHT, "--direct"), ("decide", "store", 1, 3, "--different")):
        assert "decisions/00000001.json is missing" in error_of(dedup(*command), 1)
    Path("store/decisions/00000001.json").write_text("{}\n")
    run_directly(*NIGHT)
    assert len({entity_ids("store")[f"records:{number}"] for number in (3, 4, 5)}) == 1


def test_the_loss_of_the_whole_log_is_noticed():
    shutil.rmtree("store/decisions")
    assert "decisions/00000001.json is missing" in error_of(dedup("run", *NIGHT, "--direct"), 1)


@pytest.mark.parametrize("damage", [empty, Path.unlink])
def test_a_version_is_read_from_its_copy(damage):
    damage(path := Path("store/versions/00000002.json"))
    assert [entry["version"] for entry in printed(dedup("history", "store", "--json"))] == [1, 2]
    assert run_directly(*NIGHT)["version"] == 3
    assert json.loads(path.read_text())["number"] == 2


def test_a_version_without_a_copy_is_named_and_the_others_stay_usable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments, _ = unpack("weighted", tmp_path)
    empty(Path("store/versions/00000003.json"))
    listed = dedup("history", "store", "--json")
    assert [entry["version"] for entry in printed(listed)] == [1, 2] and "00000003.json" in listed.stderr
    assert "versions/00000003.json" in error_of(dedup("run", *arguments, "--out", "store", "--direct"), 1)
    assert dedup("rollback", "store", 2).returncode == 0
    assert entity_ids("store") == entity_ids("expected/2")
    assert run_directly(*arguments, "--out", "store")["version"] == 5


def test_altered_bytes_reach_no_table():
    alter_names("store/artifacts")
    assert "is damaged" in error_of(dedup("explain", "store", 3, 4), 1)
    assert "damaged" in error_of(dedup("rollback", "store", 1), 2)
    run_directly(*NIGHT)
    assert "Quist" in Path("store/entities.csv").read_text() and decisions_hold()
    assert not [path for path in Path("store").glob("*.*") if "Qxxxt" in path.read_text()]


@pytest.mark.parametrize("pattern", ["*.arrow", "*.json", "*.html"])
def test_zeroed_caches_are_made_again_with_the_same_ids(pattern):
    run_directly(*NIGHT)
    before = entity_ids("store")
    for path in Path("store/artifacts").rglob(pattern):
        if path.parts[2] not in ("identify", "recognise"):
            zero(path)
    Path("store/report.html").unlink()
    assert run_directly(*NIGHT)["computed"]
    assert entity_ids("store") == before and "</html>" in Path("store/report.html").read_text()


def test_ids_that_cannot_be_made_again_are_named():
    for path in Path("store/artifacts/identify").rglob("*.arrow"):
        zero(path)
    assert "artifacts/identify/" in error_of(dedup("run", *NIGHT, "--direct"), 1)


def test_a_damaged_marker_is_named():
    empty(Path("store/dedup-store.json"))
    assert "dedup-store.json is damaged" in error_of(dedup("history", "store"), 1)
