"""The manual's examples work as they are written, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest
from typer.main import get_command

from dedup_app.cli import app
from dedup_core.config.settings import parse_config
from tests.cli.command import dedup, ended, spawn
from tests.docs.pages import PAGES, ROOT, anchors, blocks, links

MEASUREMENTS = ("accuracy.md", "benchmarks.md")
"""Their commands take many minutes, and data that is not in the repository."""


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run_line(line, *, through_prefect):
    match shlex.split(line, comments=True):
        case ["dedup", "review", *arguments]:
            open_review(arguments)
            return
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


def open_review(arguments):
    with spawn("review", *arguments) as server:
        try:
            link = re.search(r"http://127\.0\.0\.1\S+", server.stdout.readline())
            assert link, server.stderr.read()
            assert "Are these the same?" in httpx.get(link[0], timeout=120, trust_env=False).text
        finally:
            server.kill()


@each([page for page in PAGES if blocks(page) and page.name not in MEASUREMENTS])
def test_the_examples_of_a_page_work_in_order(page, tmp_path, monkeypatch):
    """Only the README waits for Prefect. The other pages run the same stages in this process."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code, start in blocks(page):
        if language == "sh":
            for line in code.splitlines():
                run_line(line, through_prefect=page.name == "README.md")
        elif language == "python":
            exec(compile("\n" * start + code, page, "exec"), names)
        elif language == "toml":
            parse_config(tomllib.loads(code), f"{page.name}:{start}")
        else:
            assert language == "text", f"{page.name}:{start}: mark the block as sh, python, toml or text"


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


def test_every_command_and_option_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    commands = get_command(app).commands
    options = {name for command in commands.values() for option in command.params for name in option.opts}
    wanted = [*(f"dedup {name}" for name in commands), *(name for name in options if name.startswith("--"))]
    assert [words for words in wanted if not re.search(rf"{words}(?![\w-])", manual)] == []
