import os

import pytest

from dedup_core.base.errors import InputError
from dedup_core.inputs import pieces
from dedup_core.inputs.sources import find_sources
from dedup_core.stages.read import read
from dedup_core.storage import files
from dedup_core.storage.location import open_store
from dedup_core.store.job import Job
from tests.s3 import s3, s3_endpoint  # noqa: F401

ORLA, MIRA = "id,name\n1,Orla\n", "id,name\n2,Mira\n"


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        (["crm.csv"], ["records"]),
        (["crm.csv", "shop"], ["crm", "shop"]),
        (["old=crm.csv", "shop/*.csv"], ["old", "shop"]),
        (["day=5/list[1].csv"], ["records"]),
    ],
)
def test_sources_are_named_after_their_inputs(desk, monkeypatch, inputs, names):
    monkeypatch.chdir(desk.folder)
    for name in ("crm.csv", "shop/crm.csv", "day=5/list[1].csv"):
        desk.save(name, ORLA)
    job = desk.job(*inputs)
    assert [source.name for source in job.sources] == names
    assert Job.model_validate_json(job.model_dump_json()) == job
    assert read(job).facts["rows"] == len(names)


def test_inputs_that_cannot_be_used_are_refused(desk):
    assert "NAME=INPUT" in desk.refusal(desk.save("a/crm.csv", ORLA), desk.save("b/crm.csv", ORLA))
    assert "no such file" in desk.refusal(desk.folder / "absent.csv")
    assert "not a plain file" in desk.refusal(os.devnull)
    assert "no CSV" in desk.refusal(desk.folder / "*.parquet")
    assert "folder of its own" in desk.refusal(desk.save("store/a.csv", ORLA).parent)


@pytest.mark.parametrize("url", ["s3://key:hunter2@bucket/a.csv", "https://127.0.0.1/a.csv?token=hunter2"])
def test_a_url_with_a_credential_is_refused_unseen(desk, s3_endpoint, url):  # noqa: F811
    assert "hunter2" not in desk.refusal(url)


@pytest.mark.parametrize("pattern", ["", "**/*.csv"])
def test_a_folder_gains_files_but_never_a_store(desk, pattern):
    for name in ("store/entities.csv", ".hidden.csv", "~$open.csv", "_temporary/a.csv", "README.md", "a.csv"):
        desk.save(name, ORLA)
    open_store(str(desk.save("runs/earlier/entities.csv", ORLA).parent), create=True)
    assert desk.values(desk.folder / pattern) == [{"id": "1", "name": "Orla"}]
    desk.save("later/b.csv", "town;ID \nYork;2\n")
    assert desk.values(desk.folder / pattern) == [
        {"id": "1", "name": "Orla", "town": ""},
        {"id": "2", "name": "", "town": "York"},
    ]


def test_a_thousand_small_files_make_few_parts(desk):
    for number in range(1000):
        desk.save(f"in/{number:04}.csv", f"id,name\n{number},Orla\n")
    rows = desk.read(desk.folder / "in", part_rows=400)
    assert [part.size for part in rows.parts] == [400, 400, 200]
    assert desk.whole(rows.identity)["record_id"].to_pylist() == [str(number) for number in range(1000)]


def test_files_read_side_by_side_share_one_schema(desk, monkeypatch):
    monkeypatch.setattr(pieces, "_TASK_BYTES", 1)
    desk.save("in/a.csv", ORLA)
    desk.save("in/b.jsonl", '{"Id": 2, "age": 40}')
    rows = desk.read(desk.folder / "in")
    assert (len(rows.parts), rows.sources[0].format) == (2, "parquet")
    assert desk.whole(rows.text).to_pydict() == {"name": ["Orla", ""], "age": ["", "40"]}


def test_the_cache_goes_by_content(desk):
    path = desk.save("monday.csv", ORLA)
    first, stamp = desk.read(path), path.stat()
    assert desk.read(desk.save("tuesday.csv", ORLA), rename={"name": "given"}).artifact == first.artifact
    desk.save("monday.csv", MIRA)
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert desk.values(path) == [{"id": "2", "name": "Mira"}]


@pytest.mark.parametrize("while_reading", [False, True])
def test_a_file_that_changes_during_a_run_does_not_poison_the_cache(desk, monkeypatch, while_reading):
    job, read_file = desk.job(desk.save("a.csv", ORLA)), pieces.read_file
    with monkeypatch.context() as patch:
        if while_reading:
            patch.setattr(pieces, "read_file", lambda *given: desk.save("a.csv", MIRA) and read_file(*given))
        else:
            desk.save("a.csv", MIRA)
        with pytest.raises(InputError, match="changed during the run"):
            read(job)
    assert desk.values(desk.save("a.csv", ORLA)) == [{"id": "1", "name": "Orla"}]


def test_inputs_and_store_on_s3(desk, s3):  # noqa: F811
    def put(name, text):
        with files.replacing(f"{s3}/{name}") as file:
            file.write(text.encode())

    desk.store = f"{s3}/store"
    put("store/entities.csv", ORLA)
    put("a.csv", ORLA)
    assert desk.values(s3) == desk.values(f"{s3}/*.csv") == [{"id": "1", "name": "Orla"}]
    assert find_sources([s3], store=desk.store)[0].content == desk.job(f"{s3}/a.csv").sources[0].content
    put("a.csv", MIRA)
    assert desk.values(f"{s3}/a.csv") == [{"id": "2", "name": "Mira"}]
    assert "no such file" in desk.refusal(f"{s3}/absent.csv")
    assert "no such file" in desk.refusal(f"{s3}-absent/a.csv")
