import re
from collections import Counter
from pathlib import Path

import pytest

from dedup_core.stages.run import roll_back
from dedup_core.store.decide import decide
from dedup_core.store.decision_log import Record
from tests.review.stores import CUSTOMERS, HEADER, MARKUP, PEOPLE, read, run, table, words


def section(store, name):
    return words(re.search(rf'id="{name}">(.*?)</section>', read(store, "report.html"), re.DOTALL)[1])


@pytest.fixture(scope="module")
def customers(tmp_path_factory):
    return run(tmp_path_factory.mktemp("customers"), settings={"layout": {"part_rows": 300}}, records=CUSTOMERS).store


def test_the_report_opens_with_the_figures_of_the_tables(customers):
    entities, suggestions = len(table(customers, "golden")), len(table(customers, "review"))
    answer = section(customers, "answer")
    assert answer.startswith(f"1,000records {entities}entities {1000 - entities}duplicates")
    assert f"{suggestions}suggestions" in answer
    assert f"has {len(table(customers, 'duplicates'))} rows" in answer


def test_the_largest_and_weakest_entities_are_those_of_the_tables(customers):
    rows = [row for row in table(customers, "entities") if row["confidence"]]
    sizes = Counter(row["entity_id"] for row in rows)
    lowest = {entity: min(float(row["confidence"]) for row in rows if row["entity_id"] == entity) for entity in sizes}
    largest, weakest = (re.findall("e[0-9a-f]{16}", section(customers, name)) for name in ("largest", "weakest"))
    assert [sizes[entity] for entity in largest] == sorted(sizes.values(), reverse=True)[:5]
    assert [lowest[entity] for entity in weakest] == sorted(lowest.values())[:5]


def test_the_report_draws_its_charts_and_fetches_nothing(customers):
    page = read(customers, "report.html")
    assert page.count('<div class="chart wide"><svg') == 3
    assert not re.search(r"\b(src|href)=|url\(|@import", page)
    differing, agreeing = map(float, re.search(r"dob (\S+) (\S+)", section(customers, "worth")).groups())
    assert differing < 0 < agreeing


def test_an_identical_run_keeps_the_report_and_a_change_is_reported(tmp_path):
    first = run(tmp_path, records=PEOPLE)
    made = Path(first.artifact("report").url, "report.html").stat().st_mtime_ns
    assert Path(run(tmp_path, records=PEOPLE).artifact("report").url, "report.html").stat().st_mtime_ns == made
    decide(first.store, [(Record("records", "3"), Record("records", "4"), "same")])
    run(tmp_path, records=PEOPLE)
    assert "since the last version: 1 merged, 1 grown" in section(first.store, "version")


def test_the_report_names_its_version_date_and_input_and_a_rollback(tmp_path):
    first = run(tmp_path, records=PEOPLE)
    about = section(first.store, "version")
    assert about.startswith(f"Version 1, made on {first.created:%Y-%m-%d}")
    assert "records.csv. This is the first version" in about
    run(tmp_path, records=PEOPLE + "8,Ilse Brandt,ib@example.com,1980-02-02\n")
    roll_back(first.store, 1)
    assert re.match("Version 3.*rollback to the entities of version 1.$", section(first.store, "version"))


def test_a_split_counts_once_and_a_rerun_tells_of_the_pairs_that_it_reused(tmp_path):
    store = run(tmp_path, records=CUSTOMERS).store
    twos = [row["merged_from"].split("; ") for row in table(store, "golden") if row["merged_from"].count(";") == 1]
    decide(store, [(Record("records", left), Record("records", right), "different") for left, right in twos[:2]])
    scored = run(tmp_path, records=CUSTOMERS).facts("score")
    assert section(store, "version").endswith("since the last version: 2 split.")
    assert f"reused the scores of {scored['emitted'] - scored['compared']:,} " in section(store, "blocking")


def test_filled_counts_every_record_and_not_the_distinct_ones(tmp_path):
    copies = "".join(f"{n},Tobin Quist,tq@example.net,\n" for n in range(10, 23))
    assert "born date 35%" in section(run(tmp_path, records=PEOPLE + copies).store, "columns")


def test_overlap_counts_each_entity_under_its_sources(tmp_path):
    lines = PEOPLE.splitlines(keepends=True)
    store = run(tmp_path, crm=HEADER + lines[1] + lines[3] + lines[4], shop=HEADER + lines[2]).store
    assert section(store, "overlap").endswith("crm only 2 crm + shop 1")


def test_placeholders_are_named_as_they_were_written(tmp_path):
    names = {" ".join(line.split(",")[1:3]) for line in CUSTOMERS.splitlines()[1:60]}
    rows = "".join(f"{n},{name},1900-01-01,0000000000\n" for n, name in enumerate(sorted(names)))
    columns = section(run(tmp_path, records="id,name,born,phone\n" + rows).store, "columns")
    assert "1900-01-01" in columns
    assert "0000000000" in columns


def test_the_report_says_when_there_is_too_little_to_learn_from(tmp_path, customers):
    names = "id,name\n1,Orla Venn\n2,Orla Ven\n3,O. Venn\n4,Orla Fenn\n5,Orla M. Venn\n6,Tobin Quist\n7,T. Quist\n"
    page = words(read(run(tmp_path, records=names).store, "report.html"))
    assert "This result may be unreliable." in page
    assert "7 records are few to learn from" in page
    assert "unreliable" not in read(customers, "report.html")


@pytest.mark.parametrize("rows", [0, 1])
def test_a_tiny_input_has_a_report(tmp_path, rows):
    store = run(tmp_path, records="".join(PEOPLE.splitlines(keepends=True)[: rows + 1])).store
    assert section(store, "answer").startswith(f"{rows}records {rows}entities 0duplicates")


def test_long_values_are_cut_and_markup_stays_text(tmp_path):
    rows = "".join(f"{n},Orla Venn,orla@example.org,{MARKUP} {'long ' * 20_000}\n" for n in range(30))
    page = read(run(tmp_path, records=f"id,name,email,{MARKUP}\n{rows}").store, "report.html")
    assert len(page) < 100_000
    assert "<script" not in page
    assert f"{MARKUP} long" in words(page)
