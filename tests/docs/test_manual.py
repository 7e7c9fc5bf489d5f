"""The manual's examples work and print what it shows, its reference is whole, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from itertools import pairwise
from pathlib import Path
from typing import get_args

import httpx
import pytest
from typer.main import get_command

from dedup_app.cli import app
from dedup_app.review.server import listening
from dedup_core.base.roles import Role
from dedup_core.config.output import RuleName
from dedup_core.config.settings import Config, parse_config
from tests.cli.command import BASE, dedup, ended, run_directly, spawn
from tests.docs.output import shows
from tests.docs.pages import PAGES, ROOT, anchors, blocks, links, table_rows

COMMANDS = ROOT / "docs/commands.md"
MEASUREMENTS = ("accuracy.md", "benchmarks.md")
"""Their commands take many minutes, and data that is not in the repository."""


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run_line(line, *, through_prefect):
    match shlex.split(line, comments=True):
        case ["dedup", "review", *arguments]:
            open_review(arguments)
            return ""
        case ["dedup", "run" | "update" | "match" as command, *arguments] if not through_prefect:
            finished = dedup(command, *arguments, "--direct")
        case ["dedup", *arguments, ">", file]:
            finished = dedup(*arguments)
            Path(file).write_text(finished.stdout, encoding="utf-8")
        case ["dedup", *arguments]:
            finished = ended(spawn(*arguments)) if through_prefect else dedup(*arguments)
        case ["python", *arguments]:
            finished = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
        case _:
            finished = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert finished.returncode == 0, f"{line}\n{finished.stderr}"
    return finished.stdout


def open_review(arguments):
    """The command itself serves until it is stopped, and `tests/review` starts it."""
    with listening(*arguments) as (link, _):
        assert "Are these the same?" in httpx.get(link, timeout=120, trust_env=False).text


@each([page for page in PAGES if blocks(page) and page.name not in MEASUREMENTS])
def test_the_examples_of_a_page_work_in_order(page, tmp_path, monkeypatch, capsys):
    """Only the README waits for Prefect. The other pages run the same stages in this process."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code, start, output in blocks(page):
        printed = ""
        if language == "sh":
            printed = [run_line(line, through_prefect=page.name == "README.md") for line in code.splitlines()][-1]
        elif language == "python":
            capsys.readouterr()
            exec(compile("\n" * start + code, page, "exec"), names)
            printed = capsys.readouterr().out
        elif language == "toml":
            parse_config(tomllib.loads(code), f"{page.name}:{start}")
        else:
            assert language == "text", f"{page.name}:{start}: mark the block as sh, python, toml or text"
        assert output is None or shows(output, printed), f"{page.name}:{start} prints:\n{printed}"


@each(PAGES)
def test_relative_links_lead_to_files_and_headings(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not resolves(link)] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert {page.relative_to(ROOT).as_posix() for page in others} <= set(links(readme))


def test_the_reference_gives_each_command_exactly_its_options():
    def options(*cells):
        return set(re.findall(r"--[\w-]+", " ".join(cells)))

    rows = {row[0].split()[1]: row for row in table_rows(COMMANDS, "Command")}
    assert {name: options(*row) for name, row in rows.items()} == {
        name: options(*(spelling for option in command.params for spelling in option.opts))
        for name, command in get_command(app).commands.items()
    }
    explained = options(*(row[0] for row in table_rows(COMMANDS, "Option")))
    assert options(*(row[2] for row in rows.values())) == explained


def test_the_reference_has_exactly_the_keys_of_a_runs_json(tmp_path):
    (tmp_path / "base.csv").write_text(BASE)
    listed = {key for row in table_rows(COMMANDS, "Key") for key in re.findall(r"\w+", row[0])}
    assert listed == set(run_directly(tmp_path / "base.csv", "--out", tmp_path / "store"))


def test_every_config_key_role_and_golden_rule_is_in_the_manual():
    schema = Config.model_json_schema()
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section.get("properties", ())}
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    as_code = set(re.findall(r"\w+", " ".join(code for _, code in re.findall(r"(`+)(.+?)\1", manual, re.DOTALL))))
    assert {*keys, *Role, *get_args(RuleName.__value__)} - as_code == set()


def test_a_config_that_a_page_shows_after_its_command_is_that_file():
    pairs = [
        (ROOT / named[1], shown.code)
        for page in PAGES
        for command, shown in pairwise(blocks(page))
        if shown.language == "toml" and (named := re.search(r"--config (examples/\S+)", command.code))
    ]
    assert pairs
    for file, shown in pairs:
        assert tomllib.loads(shown) == tomllib.loads(file.read_text()), file
