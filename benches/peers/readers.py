"""Writes one recording in five formats, and times the usual reader with numpy's features on each.

Usage: readers.py FOLDER ROWS   Prints the best CPU seconds of each format as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import lvm_read
import nptdms
import numpy as np
import polars as pl
from python_stack import moments, twelve
from scipy.io import wavfile

RATE_HZ = 20_000
WINDOW = 2000
LVM_HEAD = (
    "LabVIEW Measurement\t\nWriter_Version\t2\nReader_Version\t2\nSeparator\tTab\n"
    "Decimal_Separator\t.\nMulti_Headings\tNo\nX_Columns\tOne\n***End_of_Header***\t\n\t\n"
    "Channels\t8\nSamples{samples}\nDelta_X{steps}\n***End_of_Header***\t\n"
)


def write(stem: str, rows: int) -> None:
    x = np.random.default_rng(0).normal(0, 0.2, (rows, 8))
    table = pl.DataFrame({"time_s": np.arange(rows) / RATE_HZ} | {f"c{i}": x[:, i] for i in range(8)})
    table.write_csv(f"{stem}.csv", float_precision=6)
    table.write_parquet(f"{stem}.parquet")
    wavfile.write(f"{stem}.wav", RATE_HZ, (x * 20_000).astype("i2"))
    with nptdms.TdmsWriter(f"{stem}.tdms") as writer:
        for part in np.split(x, rows // RATE_HZ):
            step = {"wf_increment": 1 / RATE_HZ}
            writer.write_segment([nptdms.ChannelObject("g", f"c{i}", part[:, i], step) for i in range(8)])
    with open(f"{stem}.lvm", "w") as file:
        file.write(LVM_HEAD.format(samples=f"\t{rows}" * 8, steps="\t0.000050" * 8))
        file.write(table.rename({"time_s": "X_Value"}).write_csv(separator="\t", float_precision=6))


def cpu_s(read: Callable[[], Any]) -> float:
    start = time.process_time()
    for channel in read():
        windows = np.ascontiguousarray(channel, float).reshape(-1, WINDOW)
        for first in range(0, len(windows), 24):
            twelve(windows[first : first + 24], moments)
    return time.process_time() - start


def main() -> None:
    stem = f"{sys.argv[1]}/a"
    write(stem, int(sys.argv[2]))
    lvm = {"read_from_pickle": False, "dump_file": False}
    readers: dict[str, Callable[[], Any]] = {
        "tdms": lambda: [c[:] for c in nptdms.TdmsFile.read(f"{stem}.tdms")["g"].channels()],
        "wav": lambda: (channel / 32768 for channel in wavfile.read(f"{stem}.wav")[1].T),
        "lvm": lambda: lvm_read.read(f"{stem}.lvm", **lvm)[0]["data"].T[1:],
        "csv": lambda: [c.to_numpy() for c in pl.read_csv(f"{stem}.csv").get_columns()[1:]],
        "parquet": lambda: [c.to_numpy() for c in pl.read_parquet(f"{stem}.parquet").get_columns()[1:]],
    }
    tries = {form: 1 if form == "lvm" else 4 for form in readers}
    print(json.dumps({form: min(cpu_s(read) for _ in range(tries[form])) for form, read in readers.items()}))


if __name__ == "__main__":
    main()
