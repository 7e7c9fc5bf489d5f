from concurrent.futures import ThreadPoolExecutor

import pytest

from dedup_core.base.errors import InputError
from dedup_core.inputs.rows import Rows
from dedup_core.stages.decisions import decisions
from dedup_core.stages.pipeline import known_rows
from dedup_core.stages.stage import Step
from dedup_core.storage import files
from dedup_core.store.decide import decide
from dedup_core.store.decision_log import Contradiction, Record, read_log
from tests.store.runs import Store


def say(store, pair, verdict, **options):
    return decide(store.url, [(Record("records", pair[0]), Record("records", pair[1]), verdict)], **options)


def pairs(job):
    """The rows of the decisions stage, by the names in them."""
    rows, _ = known_rows(job, Step())
    names = Rows(rows).text(0)["name"].to_pylist()
    return {
        (*sorted([names[pair.pop("left_row")], names[pair.pop("right_row")]]), *(key for key in pair if pair[key]))
        for pair in decisions(job, rows).read("pairs").to_pylist()
    }


def test_a_run_uses_the_decisions_that_stood_when_it_began(store):
    store.commit("a b c d")
    say(store, "ab", "same")
    [_, entry] = say(store, "dc", "different", who="steward").entries
    assert entry.who == "steward" and entry.when.tzinfo
    job = store.start("d c b a")
    say(store, "ba", "forget")
    say(store, "cd", "same")
    assert pairs(job) == {("a", "b", "match"), ("c", "d")}
    assert pairs(store.start("a b c d")) == {("c", "d", "match")}
    assert pairs(store.start("a b c")) == set()


def test_a_contradiction_is_refused_with_its_chain(store):
    store.commit("a b c d")
    say(store, "ab", "same")
    say(store, "ad", "different")
    say(store, "bc", "same")
    with pytest.raises(Contradiction, match="records:a = records:b, records:b = records:c"):
        say(store, "ac", "different")
    with pytest.raises(Contradiction) as refusal:
        say(store, "cd", "same")
    assert [record.id for record in refusal.value.chain] == list("abcd")
    assert len(read_log(store.url).entries) == 3


@pytest.mark.parametrize(
    ("pair", "verdict", "message"),
    [("az", "same", "no record records:z"), ("aa", "same", "twice"), ("ab", "forget", "none to forget")],
)
def test_a_mistaken_decision_is_refused(store, pair, verdict, message):
    store.commit("a b")
    with pytest.raises(InputError, match=message):
        say(store, pair, verdict)


def test_concurrent_writers_lose_nothing_and_cannot_contradict_each_other(anywhere):
    store = Store(anywhere)
    store.commit("a b c d e f g")
    verdicts = {"ab": "same", "bc": "same", "ac": "different", "de": "same", "fg": "different"}
    with ThreadPoolExecutor(5) as pool:
        outcomes = [pool.submit(say, store, *verdict) for verdict in verdicts.items()]
    assert [type(outcome.exception()) for outcome in outcomes if outcome.exception()] == [Contradiction]
    assert len(read_log(store.url).standing) == 4


def test_a_long_log_is_read_in_few_requests_and_outlives_its_checkpoint(store, monkeypatch):
    store.commit("a b")
    for number in range(50):
        log = say(store, "ab", ["same", "different"][number % 2])
    requests, read_bytes = [], files.read_bytes
    monkeypatch.setattr(files, "read_bytes", lambda url: requests.append(url) or read_bytes(url))
    assert read_log(store.url) == log and len(requests) < 6
    store.file("store/decisions/checkpoint.json", "[{")
    assert read_log(store.url) == log


def test_labels_imported_again_do_not_undo_later_decisions(store):
    text = "left_id,right_id,match,score\na,b,Yes,0.4\nc,d,,0.3\na,d,0,0.2\n"
    assert pairs(store.start("a b c d", labels=store.file("labels.csv", text))) == {
        ("a", "b", "match", "imported"),
        ("a", "d", "imported"),
    }
    store.commit("a b c d", labels=f"{store.folder}/labels.csv")
    say(store, "ab", "different")
    assert store.start("a b c d", labels=store.file("copy.csv", text)).pin.decisions == 2
    longer = store.start("a b c d", labels=store.file("labels.csv", text + "b,c,true,0.1\n"))
    assert pairs(longer) == {("a", "b"), ("a", "d", "imported"), ("b", "c", "match", "imported")}


def test_ids_in_a_review_table_are_read_without_their_spreadsheet_guard(store):
    labels = store.file("review.csv", "left_id,right_id,match,reason\n'@a,'@b,yes,close\n")
    assert pairs(store.start("", text="id,name\n@a,a\n@b,b\n", labels=labels)) == {("a", "b", "match", "imported")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left_id,right_id\na,b\n", "no column 'match'"),
        ("left_id,right_id,match\na,b,maybe\n", "holds 'maybe'"),
        ("left_id,right_id,match\na,b,1\nb,a,0\n", "both ways"),
        ("left_id,right_id,match\na,b,1\nb,c,1\na,c,0\n", "cannot be different"),
        ("left_id,right_id,match,left_source\na,b,1,crm\n", "no source 'crm'"),
    ],
)
def test_bad_labels_are_refused_whole(store, text, message):
    with pytest.raises(InputError, match=rf"labels\.csv.*{message}"):
        store.start("a b c", labels=store.file("labels.csv", text))
    assert not read_log(store.url).entries


def test_a_different_decision_on_an_edited_record_without_an_id_returns_as_a_doubt(store):
    text = "name,email,born\n{},ov@example.org,1984\n{},ov@example.org,1984\nTobin Quist,tq@example.net,1984\n"

    def ids(job):
        return Rows(known_rows(job, Step())[0]).identity(0)["record_id"].to_pylist()[:2]

    store.commit("", text=text.format("Orla Venn", "Orla Ven"))
    say(store, ids(store.start("", text=text.format("Orla Venn", "Orla Ven"))), "different")
    # Where a run can tell which record each row was, the decision simply stands.
    assert pairs(store.start("", text=text.format("Orla Vén", "Orla Wenn"))) == {("Orla Vén", "Orla Wenn")}
    names = ["Orla Ven", "Orla Wenn"]
    job = store.start("", text=text.format(*names))
    assert pairs(job) == {(*names, "doubted")}
    store.commit("", text=text.format(*names), config={"guards": {"allow_missing": True}})
    say(store, ids(job), "same")
    assert pairs(store.start("", text=text.format(*names))) == {(*names, "match")}
    assert pairs(store.start("", text=text.replace("{},ov@example.org,1984\n", "", 1).format("Orla Ven"))) == set()
