"""A version's spot check: the answers, and what they say of it. It names rows by number, so it holds no record."""

from math import ceil, floor
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from dedup_core.base.errors import Damaged
from dedup_core.storage import files
from dedup_core.store.versions import Version


class Estimate(NamedTuple):
    """A share, with its 90% interval and the number of answers behind it."""

    share: float
    low: float
    high: float
    answers: int

    def __str__(self) -> str:
        """The interval is rounded outwards.

        >>> str(Estimate(0.917, 0.777, 0.972, 24))
        '92% (77% to 98%)'
        """
        return f"{self.share:.0%} ({floor(100 * self.low)}% to {ceil(100 * self.high)}%)"


class SpotCheck(BaseModel):
    answers: list[tuple[int, int, bool | None]] = []
    """Two rows, the lower first, and whether they are the same. None if the reviewer could not tell."""
    precision: Estimate | None = None
    recall: Estimate | None = None

    def figures(self) -> dict[str, Any] | None:
        """The estimates as plain values, if there are any."""
        if not (self.precision or self.recall):
            return None
        return {name: own and own._asdict() for name, own in (("precision", self.precision), ("recall", self.recall))}

    def sentences(self) -> list[str]:
        """The estimates in plain words. There are none before enough is answered."""
        said = []
        if self.precision:
            said.append(f"Precision: about {self.precision} of the merged pairs are right.")
        if self.recall:
            said.append(
                f"Recall: about {self.recall} of the true pairs were merged, not counting any that look nothing alike."
            )
        answered = sum(same is not None for *_, same in self.answers)
        return [*said, f"The ranges are 90% intervals, from a spot check of {answered} pairs."] if said else []


def read_spot_check(version: Version) -> SpotCheck:
    """An empty one, if none was begun."""
    try:
        return SpotCheck.model_validate_json(files.read_bytes(_url(version)))
    except FileNotFoundError:
        return SpotCheck()
    except ValidationError:
        raise Damaged(f"{_url(version)} is damaged; delete it, and do the spot check again") from None


def save_spot_check(version: Version, check: SpotCheck) -> None:
    files.write_bytes(_url(version), check.model_dump_json().encode())


def _url(version: Version) -> str:
    return f"{version.store}/checks/{version.number:08}.json"
