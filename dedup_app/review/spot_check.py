"""The spot check: a random sample of pairs, shown without scores, and then what the answers say of the version."""

from typing import Literal

import numpy as np
from fastapi import APIRouter, Response

from dedup_app.review.page_request import Locked
from dedup_core.base.errors import InputError
from dedup_core.query.spot_check import keep
from dedup_core.report.records import show
from dedup_core.store.spot_checks import read_spot_check, save_spot_check

router = APIRouter()

_ANSWERS = {"same": True, "different": False, "unsure": None}


@router.get("/check")
def check(request: Locked, at: int | None = None) -> Response:
    """The pair `at` a place in the sample, or else the first without an answer."""
    opened, sample = request.session.opened, request.session.loaded.spot_sample()
    saved = read_spot_check(opened.version)
    answers = {(left, right): same for left, right, same in saved.answers}
    if at is None or not 0 <= at < len(sample.pairs):
        at = next((place for place, pair in enumerate(sample.pairs) if pair not in answers), None)
    if at is not None:
        records = show(opened.rows, opened.schema, sample.pairs[at])
        return request.render("check.html", at=at, total=len(sample.pairs), records=records)
    errors = [
        (opened.records(np.array(pair)), pair in sample.merged)
        for pair in sample.pairs
        if answers[pair] is not None and answers[pair] != (pair in sample.merged)
    ]
    return request.render("checked.html", check=saved, total=len(sample.pairs), errors=errors)


@router.post("/check")
def answer(request: Locked, version: int, at: int, verdict: Literal["same", "different", "unsure"]) -> Response:
    current, sample = request.session.opened.version, request.session.loaded.spot_sample()
    if version != current.number or not 0 <= at < len(sample.pairs):
        raise InputError(f"version {current.number} was published meanwhile, and has a spot check of its own")
    answers = {(left, right): same for left, right, same in read_spot_check(current).answers}
    graded = sample.graded(answers | {sample.pairs[at]: _ANSWERS[verdict]})
    (keep if len(graded.answers) == len(sample.pairs) else save_spot_check)(current, graded)
    return request.go_to("check")
