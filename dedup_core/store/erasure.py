"""The note that an erasure has begun. Until it ends nothing else is published; after a kill it says what is left."""

from pydantic import BaseModel, ValidationError

from dedup_core.base.errors import Damaged, DedupError
from dedup_core.storage import files


class Erasure(BaseModel):
    records: list[tuple[str, str]]
    keys: list[int]
    """Every key that those records have or had."""
    parent: int
    """The version to publish again without them. Once there is a later one, only deleting remains."""


def unfinished(store: str) -> Erasure | None:
    try:
        return Erasure.model_validate_json(files.read_bytes(_url(store)))
    except FileNotFoundError:
        return None
    except ValidationError:
        raise Damaged(f"{_url(store)} is damaged; delete it, and erase the same records again") from None


def note(store: str, erasure: Erasure | None) -> None:
    """Save an erasure, or with None say that it has ended."""
    if erasure:
        files.write_bytes(_url(store), erasure.model_dump_json().encode())
    else:
        files.remove(_url(store))


def refuse_while_erasing(store: str) -> None:
    if unfinished(store):
        raise DedupError(f"{store}: an erasure has not ended; if it was interrupted, `dedup erase {store}` finishes it")


def _url(store: str) -> str:
    return f"{store}/erasure.json"
