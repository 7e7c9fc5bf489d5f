"""The template environment that the report and the review page share. Every value is escaped."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dedup_core.report.records import headings

TEMPLATES = Path(__file__).parent / "templates"


@cache
def environment(*folders: Path) -> Environment:
    """Templates from these folders, and from the report's own."""
    templates = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,}".format, "signed": "{:+z.1f}".format}
    templates.filters |= {"counted": counted, "percent": percent, "headings": headings}
    return templates


def counted(count: int, one: str, many: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "record"), counted(1200, "entity", "entities")
    ('1 record', '1,200 entities')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(share: float) -> str:
    """A share that is never rounded to all or to nothing.

    >>> [percent(share) for share in (0, 0.0001, 0.5, 0.994, 0.99999, 1)]
    ['0%', '<0.1%', '50%', '99.4%', '>99.9%', '100%']
    """
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{round(100 * share, 1):g}%"
