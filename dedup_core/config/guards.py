"""When a run's result must not replace the current version."""

from pydantic import Field

from dedup_core.base.section import Section


class Guards(Section):
    allow_missing: bool = False
    """Publish even if a source is gone, or has lost many of its records or the values of a column."""
    max_changed: float | None = Field(None, ge=0, le=1)
    """Hold a version back if more than this share of the entities would merge, split or go.

    By default it is held if far more merge or split than its changed records explain."""
