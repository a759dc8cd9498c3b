"""Prints the count, mean, minimum and maximum of each channel, as the usual reader gives them."""

import json
import sys

import lvm_read
import nptdms
import numpy as np
import pandas as pd
import pyuff
from scipy.io import wavfile


def channels(path):
    if path.endswith(".tdms"):
        return [c[:] for group in nptdms.TdmsFile.read(path).groups() for c in group.channels()]
    if path.endswith(".lvm"):
        segment = lvm_read.read(path, read_from_pickle=False, dump_file=False)[0]
        names = [name for name in segment["Channel names"] if name != "Comment"]
        data = segment["data"].T
        return [c for n, c in zip(names[-len(data) :], data, strict=False) if n != "X_Value"]
    if path.endswith((".unv", ".uff")):
        # pyuff keeps the zeros that pad the last line.
        record = pyuff.UFF(path).read_sets(0)
        return [record["data"][: record["num_pts"]]]
    if path.endswith(".wav"):
        data = wavfile.read(path)[1]
        half = 2.0 ** (8 * data.itemsize - 1) if data.dtype.kind in "iu" else 1
        return list((data.reshape(len(data), -1) / half - (data.dtype.kind == "u")).T)
    if path.endswith(".parquet"):
        return list(pd.read_parquet(path).to_numpy().T[1:])
    skipped = [*range(18), 19] if "dynoware" in path else 0
    return list(pd.read_csv(path, skiprows=skipped).to_numpy().T[1:])


def describe(paths):
    found = {}
    for path in paths:
        numbers = [np.asarray(c, float) for c in channels(path) if np.asarray(c[:1]).dtype.kind != "U"]
        found[path] = [[len(c), c.mean(), c.min(), c.max()] for c in numbers]
    return json.dumps(found)


if __name__ == "__main__":
    print(describe(json.load(sys.stdin)))
