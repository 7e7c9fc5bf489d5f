"""Small stores, and the review page of one."""

import csv
import html
import io
import re
from contextlib import contextmanager
from functools import partial

import httpx

from dedup_app.review.server import listening
from dedup_core.config.settings import parse_config
from dedup_core.inputs.sources import find_sources
from dedup_core.stages.run import run as run_stages
from dedup_core.stages.stage import Step
from dedup_core.storage import files
from dedup_core.store.export import export
from dedup_core.store.start import start
from tests.cli.command import EXAMPLE

CUSTOMERS = EXAMPLE.read_text()
MARKUP = "<script>alert(1)</script> & =1+1"
HEADER = "id,name,email,born\n"
PEOPLE = f"""{HEADER}1,Orla Venn,orla.venn@example.org,1984-03-09
2,Orla Ven,orla.venn@example.org,1984-03-09
3,Tobin Quist,tq@example.net,1971-11-23
4,Mirel Sandu,mirel@example.com,1990-06-17
5,{MARKUP},x@example.com,1955-01-30
6,ليلى الخطيب,layla@example.com,1962-08-14
7,Orla Venn,orla.venn@example.org,1984-03-09
"""


def run(folder, store=None, settings=None, **tables):
    """Write each table as a source, run, and return the version."""
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    store = store or str(folder / "store")
    sources = find_sources([str(folder / f"{name}.csv") for name in tables], store=store)
    version = run_stages(partial(start, store, sources, parse_config({"id": "id"} | (settings or {}))), Step()).version
    export(store)
    return version


def read(store, name):
    return files.read_bytes(f"{store}/{name}").decode("utf-8-sig")


def table(store, name):
    return list(csv.DictReader(io.StringIO(read(store, f"{name}.csv"))))


def entity_of(store):
    return {row["record_id"]: row["entity_id"] for row in table(store, "entities")}


def words(page):
    """What a reader sees of a page."""
    page = re.sub(r"<style.*?</style>|</?(?:bdi|mark|span|b|code|a)\b[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@contextmanager
def reviewing(store):
    """A client that has the link."""
    with listening(store) as (link, _):
        client = httpx.Client(base_url=link, follow_redirects=True, trust_env=False, timeout=300)
        with client:
            yield client
