"""Opens the tables of `simulate` with pandas and polars, and prints each column's count and RMS."""

import json
import sys

import pandas as pd
import polars as pl

folder, form = json.load(sys.stdin)
found = {}
for table in ["daq", "controller", "probe", "truth"]:
    frame = getattr(pd, f"read_{form}")(f"{folder}/{table}.{form}")
    other = getattr(pl, f"read_{form}")(f"{folder}/{table}.{form}")
    assert other.shape == frame.shape
    for name, column in frame.select_dtypes("number").items():
        assert other[name].count() == column.count()
        key = name if table in ("daq", "controller") else f"{table}.{name}"
        found[key] = [int(column.count()), float((column.astype(float) ** 2).mean() ** 0.5)]
print(json.dumps(found))
