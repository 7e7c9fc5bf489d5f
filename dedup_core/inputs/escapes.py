"""Spark and Redshift write a backslash before a special character, where standard CSV quotes it."""

import re


def has_escapes(text: bytes, delimiter: str) -> bool:
    return b"\\" in text and bool(re.search(rb'\\["\r\n%b]' % re.escape(delimiter.encode()), text))


def unescape_rows(text: bytes, delimiter: str) -> tuple[bytes, int]:
    """The complete rows that `text` starts with as standard CSV, and how much of `text` they were."""
    mark = re.escape(delimiter.encode())
    cell = rb'"(?:[^"\\]++|\\.)*+"|(?!")(?:[^\\\r\n%b]++|\\.)*+' % mark
    rows = re.match(rb"(?:(?:%b)(?:%b(?:%b))*+[\r\n])*+" % (cell, mark, cell), text, re.DOTALL)
    end = rows.end() if rows else 0
    escape = re.compile(rb"""\\([\\"'\r\n%b])""" % mark)

    def standard(found: re.Match[bytes]) -> bytes:
        if not escape.search(written := found[0]):
            return written
        content = written[1:-1] if written.startswith(b'"') else written
        return b'"%b"' % escape.sub(rb"\1", content).replace(b'"', b'""')

    return re.sub(cell, standard, text[:end], flags=re.DOTALL), end
