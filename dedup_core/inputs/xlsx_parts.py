"""What only the XML of an `.xlsx` workbook tells: what a sheet would cost to load, and whether it was calculated."""

import re
import zipfile
from functools import cached_property, reduce
from xml.etree import ElementTree

import numpy as np

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError
from dedup_core.inputs.limits import FREE_UNPACKED_BYTES, MAX_SHEET_CELLS, check_unpacked

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>(?!</)')
_FAR_CELL = re.compile(rb' r="(?:[A-Z]{2}|[A-Z]\d{7})')
"""A sheet without one is within the limit, and need not be measured."""
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")
_STRING_NUMBER = re.compile(rb't="s"[^>]*+>\s*<(?:\w+:)?v>(\d{1,9})<')
_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="(\w+)"([^>]*+)>\s*<(?:\w+:)?f\b[^>]*+>(?:(?<=/>)|[^<]*+<[^>]*+>)\s*(?:<(?:\w+:)?v>([^<]*+))?'
)


class XlsxParts:
    def __init__(self, archive: zipfile.ZipFile, packed_bytes: int) -> None:
        self._archive, self._packed_bytes = archive, packed_bytes

    def check_size(self, sheet: str) -> None:
        """calamine holds a sheet as a full rectangle, with a copy of a shared string for each cell that uses it."""
        xml = self._sheet(sheet)
        columns, last_row = set(), 0
        for cell in _FILLED_CELL.finditer(xml) if _FAR_CELL.search(xml) else ():
            columns.add(cell[1])
            last_row = max(last_row, int(cell[2]))
        last_column = max(columns, key=lambda letters: (len(letters), letters), default=b"")
        if last_row * reduce(lambda number, letter: 26 * number + letter - ord("@"), last_column, 0) > MAX_SHEET_CELLS:
            raise InputError(
                f"sheet {sheet!r} reaches to cell {last_column.decode()}{last_row}, over the limit of "
                f"{MAX_SHEET_CELLS:,} cells; delete what lies outside the table, or save it as CSV"
            )
        if xml.count(b't="s"') * self._string_sizes.max() <= FREE_UNPACKED_BYTES:
            return
        used = np.fromiter((int(found[1]) for found in _STRING_NUMBER.finditer(xml)), np.int64)
        check_unpacked(int(self._string_sizes.take(used, mode="clip").sum()), self._packed_bytes)

    def check_calculated(self, sheet: str) -> None:
        """A library that writes formulas cannot calculate them. It saves no result, or a zero for each."""
        xml = self._sheet(sheet)
        formulas = _FORMULA.findall(xml) if b"<f" in xml or b":f>" in xml else []
        missing = [cell for cell, attributes, result in formulas if not result and b't="str"' not in attributes]
        if b'fullCalcOnLoad="1"' in self._part("xl/workbook.xml") and all(result == b"0" for *_, result in formulas):
            missing = [cell for cell, *_ in formulas]
        if missing:
            raise InputError(
                f"the formula in cell {missing[0].decode()} has no saved result; "
                "open the workbook in a spreadsheet program, recalculate and save it"
            )

    @cached_property
    def _string_sizes(self) -> Ints:
        xml = b"".join(self._part(path) for path in self._archive.namelist() if path.endswith("/sharedStrings.xml"))
        starts = np.fromiter((found.start() for found in _SHARED_STRING.finditer(xml)), np.int64)
        return np.diff(starts, append=[len(xml), len(xml)])

    def _sheet(self, name: str) -> bytes:
        """Empty for the formats that are not XML."""
        if not (listing := self._part("xl/workbook.xml")):
            return b""
        links = ElementTree.fromstring(self._part("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        for sheet in ElementTree.fromstring(listing).iterfind(".//{*}sheet"):
            if sheet.get("name") == name:
                link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
                return self._part("xl/" + targets.get(link, "").removeprefix("/").removeprefix("xl/"))
        return b""

    def _part(self, path: str) -> bytes:
        return self._archive.read(path) if path in self._archive.namelist() else b""
