"""What to write into the database that the input came from. By default, nothing."""

from pydantic import Field

from dedup_core.base.section import Section


class WriteBack(Section):
    tables: bool = False
    """Load the entities, golden and changes tables."""
    prefix: str = Field("dedup_", max_length=50)
    """What the names of those tables begin with."""
    column: str | None = Field(None, min_length=1)
    """The column of the source table that gets each record's entity id. It is added if it is not there."""

    @property
    def wanted(self) -> bool:
        return self.tables or self.column is not None
