import gzip
import json
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

READ_UNDER_A_CAP = """
import resource, sys
from dedup_core.base.errors import InputError
from dedup_core.inputs.small import read_text_table
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        read_text_table(path, [])
    except InputError as error:
        print(error)
"""


def test_long_cells_and_many_columns_are_read(desk):
    cells = ["x" * 100_000, *map(str, range(499))]
    path = desk.save("a.csv", ",".join(f"c{at}" for at in range(500)) + "\n" + ",".join(cells))
    assert list(desk.values(path)[0].values()) == cells


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(desk):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "name", "stray"
    book.save(desk.folder / "corner.xlsx")
    text = pa.DictionaryArray.from_arrays([0] * 20_000, ["word " * 96_000])
    nested = pa.ListArray.from_arrays(range(20_001), text)
    for name, values in {"shared": text, "nested": nested}.items():
        pq.write_table(pa.table({"a": values}), desk.folder / f"{name}.parquet", compression="zstd", store_schema=False)
    with xlsxwriter.Workbook(desk.folder / "shared.xlsx") as shared:
        shared.add_worksheet().write_column(0, 0, ["word " * 6_000] * 20_000)
    megabyte = gzip.compress((b"x" * 999 + b"\n") * 1000)
    causes = {
        **{desk.folder / name: "unpacks" for name in ("shared.parquet", "nested.parquet", "shared.xlsx")},
        desk.folder / "corner.xlsx": "cell XFD1048576",
        desk.save("cell.csv", "a,b\n1,2\n3," + "x" * 1_000_001): "row 3: the cell in column 'b'",
        desk.save("row.csv", "a\n" + "x" * 17_000_000): "for a row",
        desk.save("wide.csv", ",".join(f"c{at}" for at in range(50_000))): "50,000 columns",
        desk.save("wide.jsonl", "\n".join(json.dumps({at: 1}) for at in range(20_000))): "20,000 columns",
        desk.save("deep.jsonl", '{"a":' + "[" * 20 + "1" + "]" * 20 + "}"): "nested",
        desk.save("deeper.jsonl", '{"a":' + "[" * 200_000): "nested",
        desk.save("packed.csv.gz", gzip.compress(b"\n" * 1_000_000) * 200): "unpacks",
        desk.save("rows.csv.gz", megabyte * 200): "unpacks",
    }
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *causes]
    refusals = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for cause, refusal in zip(causes.values(), refusals, strict=True):
        assert cause in refusal
        assert "over the limit" in refusal
