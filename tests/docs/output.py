"""Compare the output that a page shows with the real one."""

import re
from math import isclose

_VARYING = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d|\be[0-9a-f]{16}\b")
_SCORE = re.compile(r"[-+]?\d+\.\d+")
_COUNT = re.compile(r"\d[\d,]*")
_FIXED_COUNTS = 5
"""Numbers below this, such as versions, must be exact. Larger ones move a little with the model's weights."""


def shows(shown, printed):
    """Whether this was printed, but for `...`, layout, times, entity ids and small changes in scores and counts.

    >>> shows("Version 1 ... Entities 639 Score 0.25", "Version 1  Records 1,000  Entities 641  Score 0.27")
    True
    >>> shows("equal +4.07", "equal -4.07")
    False
    >>> [shows("Version 1 ... 639", wrong) for wrong in ("Version 2 of 639", "Version 1 of 700", "Version 1 639 more")]
    [False, False, False]
    """
    return _matches(_words(shown), _words(printed))


def _words(text):
    return [word for word in _VARYING.sub("*", text).split() if word.strip("▇#")]


def _matches(shown, printed):
    for place, word in enumerate(shown):
        if word == "...":
            return any(_matches(shown[place + 1 :], printed[rest:]) for rest in range(place, len(printed) + 1))
        if place == len(printed) or not _alike(word, printed[place]):
            return False
    return len(shown) == len(printed)


def _alike(shown, printed):
    if _SCORE.fullmatch(shown) and _SCORE.fullmatch(printed):
        return isclose(float(shown), float(printed), rel_tol=0.2, abs_tol=0.02)
    if not (_COUNT.fullmatch(shown) and _COUNT.fullmatch(printed)):
        return shown == printed
    expected, found = (int(word.replace(",", "")) for word in (shown, printed))
    return expected == found if expected < _FIXED_COUNTS else isclose(expected, found, rel_tol=0.02, abs_tol=6)
