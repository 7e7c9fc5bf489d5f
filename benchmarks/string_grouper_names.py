"""string_grouper with its defaults, on the column `name`: `python string_grouper_names.py RECORDS OUT`."""

import sys

import pandas as pd
from string_grouper import group_similar_strings


def resolve(records: str, out: str) -> None:
    table = pd.read_csv(records, dtype=str, na_filter=False)
    groups = group_similar_strings(table["name"], table["id"], ignore_index=True)
    pd.DataFrame({"source": "records", "id": table["id"], "entity": groups["group_rep_id"]}).to_csv(out, index=False)


if __name__ == "__main__":
    resolve(*sys.argv[1:])
