"""Writes 100 unsigned samples at 500 Hz as Parquet, once for each type of time."""

import numpy as np
import polars as pl

ms = pl.Series("time", np.arange(100) * 2)
moments = (ms + 1_700_000_000_000).cast(pl.Datetime("ms"))
times = {
    "duration_ms": ms.cast(pl.Duration("ms")),
    "duration_ns": (ms * 1_000_000).cast(pl.Duration("ns")),
    "of_day": (ms * 1_000_000).cast(pl.Time),
    "moment": moments,
    "text": moments.dt.to_string("%Y-%m-%dT%H:%M:%S%.3f"),
    "epoch_ms": ms + 1_700_000_000_000,
}
count = pl.Series("count", [4_000_000_000] * 100, pl.UInt32)
for name, time in times.items():
    pl.DataFrame([time, count]).write_parquet(f"{name}.parquet")
