import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dedup_core.base.errors import InputError
from dedup_core.config.settings import Config
from dedup_core.inputs.sources import find_sources
from dedup_core.storage import files
from dedup_core.store.commit import HeldBack, approve, commit, held, propose, rollback
from dedup_core.store.decide import decide
from dedup_core.store.decision_log import Record, read_log
from dedup_core.store.export import export
from dedup_core.store.leases import finish
from dedup_core.store.prune import prune
from dedup_core.store.start import start, start_again
from dedup_core.store.versions import Superseded, history, read_version
from tests.store.runs import Store


def test_a_repeated_run_writes_nothing_and_an_earlier_input_becomes_current_again(anywhere):
    store = Store(anywhere)
    first = store.run("ab c")
    store.run("a bc d")
    before = store.stamps()
    store.run("a bc d")
    assert store.stamps() == before
    assert store.run("ab c") == first
    assert [version.number for version in history(store.url)] == [1, 2, 3]


def test_of_racing_runs_one_commits_and_the_others_are_told_to_start_again(anywhere):
    store, runs = Store(anywhere), []
    for entities in ("ab c", "a bc", "ac b"):
        job = store.start(entities)
        runs.append((job, store.build(job, entities)))
    with ThreadPoolExecutor() as pool:
        outcomes = [pool.submit(commit, *run) for run in runs]
    [winner] = [outcome.result() for outcome in outcomes if not outcome.exception()]
    assert sum(isinstance(outcome.exception(), Superseded) for outcome in outcomes) == 2
    assert [version.artifacts for version in history(store.url)] == [winner.artifacts]


def test_a_failed_write_leaves_the_old_file(anywhere):
    files.write_bytes(f"{anywhere}/file", b"old")
    with pytest.raises(ZeroDivisionError), files.replacing(f"{anywhere}/file") as file:
        file.write(b"new")
        file.write(1 / 0)
    del file
    assert files.read_bytes(f"{anywhere}/file") == b"old"


def test_the_model_is_kept_until_something_that_it_was_learned_under_changes(store):
    learned = {"profile": store.commit("ab c").artifact("profile").name}
    assert store.start("ab c d", config={"thresholds": {"merge": 0.9}}).pin.learned == learned
    assert not store.start("ab c", retrain=True).pin.learned
    assert not store.start("ab c", config={"ignore": ["name"]}).pin.learned
    labels = store.file("labels.csv", "left_id,right_id,match\na,b,1\n")
    assert not store.start("ab c", labels=labels).pin.learned
    assert store.start("ab c").pin.learned == learned, "the run that had the labels never committed"
    store.commit("ab c", labels=labels)
    assert store.start("ab c", labels=labels).pin.learned == learned


@pytest.mark.parametrize("entities", ["", "a", "v w x y z"])
def test_a_source_that_lost_most_records_stops_the_run_unless_that_is_meant(store, entities):
    first = store.run("ab c d e")
    with pytest.raises(InputError, match=r"'records' has only \d of the 5 records.*--allow-missing"):
        store.run(entities)
    assert store.ids() == first
    assert list(store.run(entities, config={"guards": {"allow_missing": True}})) == entities.split()


def test_a_source_that_is_gone_stops_the_run(store):
    store.run("a b")
    job = start(
        store.url, find_sources(["other=" + store.file("other.csv", "id,name\nx,x\n")], store=store.url), Config()
    )
    with pytest.raises(InputError, match="'records' is not among the inputs"):
        commit(job, store.build(job, "a b"))


def test_a_dry_run_shows_the_changes_and_leaves_no_version_or_decision(store):
    store.run("a b c")
    job = store.start("ab c", labels=store.file("labels.csv", "left_id,right_id,match\na,b,yes\n"))
    proposed = propose(job, store.build(job, "ab c"))
    finish(job)
    assert (proposed.facts("identify")["changes"]["merged"], proposed.facts("decisions")["same"]) == (1, 1)
    assert len(history(store.url)) == 1 and not read_log(store.url).entries


def test_too_many_merges_wait_for_approval(store):
    limit = {"guards": {"max_changed": 0.25}}
    store.run("a b c d")
    first = store.run("ab c d", config=limit)
    with pytest.raises(HeldBack, match="2 of 3 entities"):
        store.run("abcd", config=limit)
    prune(store.url, keep=1)
    assert store.ids() == first and held(store.url).number == 3
    approve(store.url)
    export(store.url)
    assert len(set(store.ids().values())) == 1
    with pytest.raises(InputError, match="no version waits"):
        approve(store.url)


def test_a_rollback_restores_the_tables_and_later_runs_go_on_from_them(store):
    first = store.run("ab c")
    store.run("abc d")
    assert (rollback(read_version(store.url, 1)).restores, read_version(store.url).number) == (1, 3)
    export(store.url)
    assert store.ids() == first
    assert store.run("ab c e").items() > first.items()


def test_a_version_can_be_published_again_from_the_store_alone(store):
    store.run("a b c", config={"thresholds": {"merge": 0.1}})
    files.remove(f"{store.folder}/input.csv")
    job = start_again(store.url)
    assert commit(job, store.build(job, "ab c")).config.thresholds.review == 0.1


def test_prune_keeps_decisions_kept_versions_and_what_a_running_job_needs(anywhere):
    store = Store(anywhere)
    first = store.run("a b c")
    decide(store.url, [(Record("records", "a"), Record("records", "b"), "same")])
    store.commit("ab c d")
    job = store.start("ab c d e")
    artifacts = store.build(job, "ab c d e")
    assert prune(store.url, keep=1).stopped
    commit(job, artifacts)
    notes = store.file("store/artifacts/notes/mine.txt", "mine")
    assert prune(store.url, keep=1).bytes > 0
    with pytest.raises(InputError, match="pruned"):
        rollback(read_version(store.url, 1))
    assert len(history(store.url)) == 3 and len(read_log(store.url).standing) == 1 and files.stamp(notes)
    assert store.run("a b c").items() == first.items()


def test_a_killed_job_does_not_hold_up_prune(store):
    store.run("a b")
    store.run("ab")
    code = "import sys; from dedup_core.store.leases import take_lease; take_lease(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, store.url], check=True)
    assert prune(store.url, keep=1).artifacts > 0


def test_a_missing_bucket_is_bad_input(s3):
    with pytest.raises(InputError, match="create the bucket"):
        start(f"{s3}-absent/store", [], Config())


def test_what_is_no_store_of_this_format_is_refused(store):
    with pytest.raises(InputError, match="no store is there"):
        read_version(store.url)
    with pytest.raises(InputError, match="this is a file"):
        start(store.file("file.csv", "a"), [], Config())
    store.file("store/dedup-store.json", '{"format": 99}')
    with pytest.raises(InputError, match="format 99"):
        store.start("a")
