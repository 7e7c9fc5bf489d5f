"""A job is everything that one run needs to know, as plain values that can cross process boundaries."""

from pydantic import BaseModel, ConfigDict

from dedup_core.config.settings import Config
from dedup_core.inputs.sources import Source
from dedup_core.store.pin import Pin


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    store: str
    """An absolute path or a URL, without a trailing slash."""
    sources: tuple[Source, ...]
    config: Config = Config()
    pin: Pin = Pin()

    def pinning(self, **values: object) -> Job:
        """This job with other values in its pin."""
        return self.model_copy(update={"pin": self.pin.model_copy(update=values)})
