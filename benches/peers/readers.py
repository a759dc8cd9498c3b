"""Writes one recording in each format, and times the usual reader with numpy's features on each.

Usage: readers.py FOLDER ROWS   Prints the best CPU seconds of each format as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

import h5py
import lvm_read
import nptdms
import numpy as np
import polars as pl
from python_stack import moments, twelve
from scipy.io import loadmat, savemat, wavfile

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
    channels = {f"c{i}": np.ascontiguousarray(x[:, i]) for i in range(8)}
    savemat(f"{stem}.mat", channels | {"fs": RATE_HZ}, do_compression=True)
    savemat(f"{stem}.v6.mat", channels | {"fs": RATE_HZ})
    for ending, compression in [("h5", None), ("gzip.h5", "gzip")]:
        with h5py.File(f"{stem}.{ending}", "w") as file:
            file.attrs["fs"] = RATE_HZ
            for name, channel in channels.items():
                file.create_dataset(name, data=channel, compression=compression)
    write_sinumerik(stem, x.round(6))


def write_sinumerik(stem: str, x: Any) -> None:
    signals = [{"Name": name} for name in ["CYCLE", *(f"c{i}" for i in range(8))]]
    cycles = [[cycle, *row] for cycle, row in enumerate(x.tolist())]
    payload = [{"HFData": cycles[first : first + 100]} for first in range(0, len(x), 100)]
    with open(f"{stem}.json", "w") as file:
        header = {"CycleTimeMs": 1e3 / RATE_HZ, "SignalListHFData": signals}
        file.write(json.dumps({"Header": header, "Payload": payload}))
    with open(f"{stem}.xml", "w") as file:
        file.write("<traceSession><traceData><dataFrame>\n")
        file.writelines(f'<dataSignal id="f{i}" name="c{i}" interval="{1 / RATE_HZ}"/>\n' for i in range(8))
        record = '<rec time="{:.5f}" ' + " ".join(f'f{i}="{{}}"' for i in range(8)) + "/>\n"
        file.writelines(record.format(cycle / RATE_HZ, *row) for cycle, *row in cycles)
        file.write("</dataFrame></traceData></traceSession>\n")


def read_hdf5(path: str) -> Any:
    with h5py.File(path) as file:
        return [dataset[:] for dataset in file.values()]


def read_matlab(path: str) -> Any:
    return [values for name, values in loadmat(path).items() if name.startswith("c")]


def read_edge(path: str) -> Any:
    with open(path) as file:
        return np.array([row for message in json.load(file)["Payload"] for row in message["HFData"]]).T[1:]


def read_trace(path: str) -> Any:
    records = list(ElementTree.parse(path).iter("rec"))
    return [[float(record.get(key, "nan")) for record in records] for key in (f"f{i}" for i in range(8))]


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
        "mat": lambda: read_matlab(f"{stem}.mat"),
        "v6.mat": lambda: read_matlab(f"{stem}.v6.mat"),
        "h5": lambda: read_hdf5(f"{stem}.h5"),
        "gzip.h5": lambda: read_hdf5(f"{stem}.gzip.h5"),
        "json": lambda: read_edge(f"{stem}.json"),
        "xml": lambda: read_trace(f"{stem}.xml"),
    }
    tries = {form: 1 if form in ("lvm", "json", "xml") else 4 for form in readers}
    print(json.dumps({form: min(cpu_s(read) for _ in range(tries[form])) for form, read in readers.items()}))


if __name__ == "__main__":
    main()
