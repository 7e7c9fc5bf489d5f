"""How to read a source."""

from pydantic import Field, field_validator

from dedup_core.base.section import Section


class SourceOptions(Section):
    id: str | None = None
    """The column that identifies a record."""
    rename: dict[str, str] = Field(default_factory=dict)
    """Columns of this source, and the field that each belongs to."""
    sheet: str | None = None
    """The sheet of a workbook to read."""
    header_row: int | None = Field(None, ge=0)
    """The row that names the columns, counted from 1, or 0 if none does. Rows above it are not read."""
    names: tuple[str, ...] = ()
    """The names of the columns, for files that have no header."""
    delimiter: str | None = Field(None, pattern=r"^[\t\x01\x1f !#-~]$")
    """The character between the cells of a text file."""
    quoted: bool = True
    """Whether double quotes may enclose a cell of a text file. If not, they are ordinary characters."""
    escaped: bool | None = None
    """Whether a backslash in a text file escapes a quote, a delimiter or a line break. By default, if it must."""
    encoding: str | None = None
    """The encoding of a text file, such as "cp1251" or "shift_jis"."""

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}; use a name such as 'utf-8' or 'cp1252'") from None
        return encoding
