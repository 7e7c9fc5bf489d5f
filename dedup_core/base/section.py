"""The base of every part of the config."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationInfo, model_validator

STORED = "stored"
"""The validation context of settings that are read back from a store, where another release may have put them."""


class Section(BaseModel):
    """Immutable settings. An unknown key is an error that suggests the right one."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, settings: Any, info: ValidationInfo) -> Any:
        if not isinstance(settings, dict):
            return settings
        if info.context == STORED:
            return {key: value for key, value in settings.items() if key in cls.model_fields}
        for key in settings:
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
