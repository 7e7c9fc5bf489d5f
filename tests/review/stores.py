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
from dedup_core.store.decision_log import read_log
from dedup_core.store.export import export
from dedup_core.store.start import start
from tests.cli.command import EXAMPLE

CUSTOMERS = EXAMPLE.read_text()
CAUTIOUS = {"thresholds": {"merge": 0.9999, "review": 0.01}}  # Leaves suggestions, however good the model is.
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
PLAIN = {"weighted": {"columns": {"name": {"weight": 1, "scorer": "ratio"}}, "merge_above": 85, "suggest_above": 60}}
"""Settings under which the entities follow from the names alone, whatever a model would learn."""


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


def answer(client, left, right, verdict, **options):
    return client.post("decide", params={"left": left, "right": right, "verdict": verdict}, **options)


def remove(client, store, *records):
    return client.post("split", params={"entity": entity_of(store)[records[0]], "record": records})


def buttons(page, label):
    """Where the enabled buttons of a page that have this label post to."""
    found = re.findall(rf'action="([^"]*)"><button(?![^>]*disabled)[^>]*>\s*{label}', page.text)
    return list(map(html.unescape, found))


def press(client, page, label):
    return client.post(client.base_url.join(buttons(page, label)[0]))


def follow(client, page, label):
    return client.get(client.base_url.join(html.unescape(re.search(rf'href="([^"]*)">{label}', page.text)[1])))


def publish(client):
    """Publish, and agree to whatever the page announces."""
    page = client.post("publish")
    return press(client, page, "Publish these changes") if "Nothing is published yet" in page.text else page


def shown_pair(page):
    return tuple(map(words, re.findall(r'<span class="name">(.*?)</span>&ensp;', page.text)))


def verdicts(store):
    return {(a.id, b.id): decision.verdict for (a, b), (decision, _) in read_log(store).standing.items()}
