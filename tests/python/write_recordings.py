"""Writes recordings with the usual libraries into a folder, and prints what they read back."""

import json
import sys

import numpy as np
import pandas as pd
import polars as pl
from nptdms import ChannelObject, TdmsWriter
from scipy.io import wavfile
from usual_readers import describe

folder = json.load(sys.stdin)
x = np.random.default_rng(0).uniform(-0.9, 0.9, (70_000, 2))
paths = [f"{folder}/{name}" for name in ["a.tdms", "pandas.parquet", "polars.parquet", "a.csv"]]
with TdmsWriter(paths[0]) as writer:
    for part in np.split(x, 7):
        each = [part[:, 0], part[:, 1].astype("f4"), (part[:, 0] * 999).astype("i2")]
        properties = {"wf_increment": 1e-3}
        writer.write_segment([ChannelObject("g", f"c{i}", c, properties) for i, c in enumerate(each)])
table = {"time_s": np.arange(len(x)) / 1000, "a": x[:, 0], "b": x[:, 1].astype("f4")}
pd.DataFrame(table).to_parquet(paths[1], row_group_size=40_000)
pl.DataFrame(table).write_parquet(paths[2])
pd.DataFrame(table).to_csv(paths[3], index=False)
for kind, scale, zero in [("u1", 127, 128), ("i2", 2**15, 0), ("f4", 1, 0), ("f8", 1, 0)]:
    paths.append(f"{folder}/{kind}.wav")
    wavfile.write(paths[-1], 1000, (x * scale + zero).astype(kind))
print(describe(paths))
