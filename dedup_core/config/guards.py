"""When a run's result must not replace the current version."""

from pydantic import Field

from dedup_core.base.section import Section


class Guards(Section):
    allow_missing: bool = False
    """Publish even if a source is empty, gone, or has lost most of its records."""
    max_changed: float | None = Field(None, ge=0, le=1)
    """Hold a version back for approval if more than this share of the entities would merge or split."""
