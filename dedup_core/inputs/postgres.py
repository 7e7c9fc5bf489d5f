"""PostgreSQL has times that Python has not. They are read as the text that the server writes."""

import re
from typing import Any

import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format

_TYPES = ("date", "time", "timestamp", "timestamptz", "interval")
_MONTHS = re.compile(rb"mon|year")  # The driver would make each month 30 days.


class _ExactOrText(Loader):
    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, Format.TEXT)
        assert usual
        self._usual = usual(oid, context)

    def load(self, data: Buffer) -> Any:
        try:
            return bytes(data).decode() if _MONTHS.search(data) else self._usual.load(data)
        except psycopg.DataError:  # Such as infinity, a year before Christ, or 24:00.
            return bytes(data).decode()


def keep_times_exact(connection: Any) -> None:
    for name in _TYPES:
        connection.adapters.register_loader(name, _ExactOrText)
