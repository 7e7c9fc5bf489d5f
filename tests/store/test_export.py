import threading

import pytest

from dedup_core.base.errors import InputError
from dedup_core.stages.stage import stage
from dedup_core.storage import files
from dedup_core.storage.facts import StageName
from dedup_core.store import export as exporting
from dedup_core.store.commit import commit
from dedup_core.store.export import export
from tests.store.runs import Store


def top(store):
    return {name for name in files.names_in(store.url) if "." in name} - {"dedup-store.json"}


def test_an_edited_file_is_moved_aside_and_a_deleted_one_comes_back(anywhere):
    store = Store(anywhere)
    store.run("ab c")
    golden, review = store.text("golden.csv"), store.text("review.csv")
    store.file("store/review.csv", review.upper())
    files.remove(f"{store.url}/golden.csv")
    [moved] = export(store.url)
    assert files.read_bytes(moved).decode() == review.upper()
    assert (store.text("golden.csv"), store.text("review.csv")) == (golden, review)
    assert export(store.url) == []


def test_a_damaged_receipt_loses_no_file(store):
    store.run("ab c")
    store.file("store/exports/golden.csv.json", "")
    [moved] = export(store.url)
    assert files.read_bytes(moved).decode() == store.text("golden.csv")


def test_a_file_that_no_run_wrote_is_never_touched(store):
    store.file("store/golden.csv", "mine")
    with pytest.raises(InputError, match=r"golden\.csv: dedup did not write"):
        store.run("ab c")
    assert store.text("golden.csv") == "mine"


@pytest.mark.parametrize("format", ["parquet", "xlsx", "jsonl"])
def test_a_new_format_replaces_the_old_files_except_edited_ones(store, format):
    store.run("ab c")
    names = top(store)
    store.file("store/review.csv", "my work")
    store.commit("ab c", config={"output": {"format": format}})
    export(store.url)
    assert top(store) == {name.replace("csv", format) for name in names} | {"review.csv"}
    assert store.text("review.csv") == "my work"


def test_the_report_is_exported(store):
    @stage(StageName("report"), "Testing")
    def report(out, job):
        files.write_bytes(f"{out.url}/report.html", b"<p>Two entities")
        return {}

    job = store.start("ab c")
    commit(job, store.build(job, "ab c") | {"report": report(job)})
    export(store.url)
    assert store.text("report.html") == "<p>Two entities"


@pytest.mark.parametrize("moment", ["before the receipt", "before the file", "before the stamp"])
def test_an_export_that_was_cut_short_is_repaired(store, monkeypatch, moment):
    store.run("ab c")
    names, write_bytes = top(store), files.write_bytes
    store.commit("abc d")

    def fail(url, content):
        if moment == "before the stamp" and b'"stamp":null' in content:
            return write_bytes(url, content)
        if moment == "before the file":
            write_bytes(url, content)
        raise RuntimeError("cut short")

    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(files, "write_bytes", fail)
        patch.setattr(exporting, "map_ahead", map)
        export(store.url)
    assert list(store.ids()) == list("abcd" if moment == "before the stamp" else "abc")
    assert list(store.run("abc d e")) == list("abcde")
    assert top(store) == names


def test_a_slow_export_never_overwrites_a_newer_one(s3, monkeypatch):
    store, write_bytes = Store(s3), files.write_bytes
    store.run("a b")
    store.commit("a b c")
    overtaken, seen = threading.Event(), []

    def overtake(url, content):
        if url.endswith("entities.csv.json") and not overtaken.is_set():  # The older file is about to land.
            overtaken.set()
            store.run("a b c d")
        else:
            write_bytes(url, content)

    def one_by_one(task, items, *shared):
        outcomes = [task(item, *shared) for item in items]
        seen.append("".join(store.ids()))
        return outcomes

    monkeypatch.setattr(files, "write_bytes", overtake)
    monkeypatch.setattr(exporting, "map_ahead", one_by_one)
    assert export(store.url) == []
    assert overtaken.is_set() and set(seen) == {"abcd"}
