"""The base of every part of the config."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    """Immutable settings. An unknown key is an error that suggests the right one."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, settings: Any) -> Any:
        for key in settings if isinstance(settings, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {suggest(key, list(cls.model_fields))}")
        return settings


def suggest(wrong: str, choices: list[str]) -> str:
    """The end of an error message about a name that does not exist.

    >>> suggest("treshold", ["link", "thresholds"])
    "did you mean 'thresholds'?"
    """
    folded = {choice.casefold(): choice for choice in choices}
    if closest := get_close_matches(wrong.casefold(), folded, n=1):
        return f"did you mean {folded[closest[0]]!r}?"
    return f"choose from {', '.join(map(repr, choices[:20]))}"
