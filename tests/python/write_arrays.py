"""Writes MATLAB, HDF5, TDMS and Parquet with the usual libraries, and prints each channel as they have it.

For each file it gives the rate and, by name, each channel's count, mean, deviation, first and last sample.
"""

import decimal
import json
import sys

import h5py
import hdf5storage
import nptdms
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.io import savemat

folder = json.load(sys.stdin)
COUNT = 70_000
x = np.random.default_rng(0).normal(3, 1, (COUNT, 3))
whole = (x * 999).astype("i2")
times = np.arange(COUNT) / 2000
found = {}


def expect(name, channels, rate_hz=2000):
    described = {}
    for key, values in channels.items():
        values = np.asarray(values, float)
        described[key] = [len(values), values.mean(), values.std(), values[0], values[-1]]
    found[f"{folder}/{name}"] = {"rate_hz": rate_hz, "channels": described}
    return f"{folder}/{name}"


def columns(stem, matrix):
    return {f"{stem}_{number + 1}": column for number, column in enumerate(matrix.T)}


for packed in (False, True):
    flat = {"Fx": x[:, 0], "Fy": x[:, 1].astype("f4"), "counts": whole[:, 2], "encoder": 2e9 + whole[:, 0]}
    extras = {"t": times, "remark": "slot", "gain": 3.0, "z": x[:9, 0] * 1j}
    savemat(expect(f"flat-{packed}.mat", flat), flat | extras, do_compression=packed)
    both = columns("run/tall", x) | columns("run/wide", whole) | {"run/inner/a": x[:, 2], "cell(2)": x[:, 1]}
    cell = np.array(["name", x[:, 1]], object)
    run = {"tall": x, "label": "a", "wide": whole.T, "inner": {"a": x[:, 2:]}}
    savemat(
        expect(f"nested-{packed}.mat", both), {"run": run, "cell": cell, "Fs": 2000}, do_compression=packed
    )

channels = {"Fx": x[:, 0]} | columns("run/tall", x)
variables = {"Fx": x[:, :1], "run": {"tall": x, "name": "slot"}, "fs": 2000.0, "z": x[:9, 0] * 1j}
hdf5storage.savemat(expect("v73.mat", channels), variables, store_python_metadata=False)

LAYOUTS = {
    "plain": {},
    "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf": {"compression": "lzf"},
    "chunked": {"chunks": True},
}
for version in ("earliest", "v114"):
    for name, layout in LAYOUTS.items():
        channels = {
            "cut/big": x[:, 0].astype(">f4"),
            "cut/half": x[:, 1].astype("f2"),
            "cut/scaled": whole[:, 0] * 0.01 + 5,
        }
        channels |= columns("cut/tall", x) | columns("cut/wide", whole)
        with h5py.File(expect(f"{version}-{name}.h5", channels), "w", libver=version) as file:
            group = file.create_group("cut")
            group.attrs["sample_rate"] = 2000
            group["remark"] = "slot"
            data = {
                "big": channels["cut/big"],
                "half": channels["cut/half"],
                "tall": x,
                "wide": whole.T,
                "scaled": whole[:, 0],
            }
            for key, values in data.items():
                group.create_dataset(key, data=values, **layout)
            group["scaled"].attrs.update(scale_factor=0.01, add_offset=5.0, units="N")

with h5py.File(expect("records.h5", {"log/a": x[:, 0], "log/b": whole[:, 1]}), "w") as file:
    records = np.rec.fromarrays([x[:, 0], times, whole[:, 1], np.full(COUNT, b"ok")], names="a,time,b,state")
    file.create_dataset("log", data=records[:10], maxshape=(None,), chunks=(999,)).resize((COUNT,))
    file["log"][:] = records


def scale(kind, **terms):
    named = {f"NI_Scale[0]_{kind}_{key}": value for key, value in terms.items()}
    return {
        "NI_Number_Of_Scales": 1,
        "NI_Scale[0]_Scale_Type": kind,
        f"NI_Scale[0]_{kind}_Input_Source": 0xFFFFFFFF,
    } | named


STRAIN = {
    "Poisson_Ratio": 0.3,
    "Gage_Resistance": 350.0,
    "Lead_Wire_Resistance": 2.0,
    "Initial_Bridge_Voltage": 0.001,
    "Gage_Factor": 2.1,
    "Bridge_Shunt_Calibration_Gain_Adjustment": 1.1,
    "Voltage_Excitation": 2.5,
}
RTD = {
    "Current_Excitation": 0.001,
    "R0_Nominal_Resistance": 100.0,
    "A": 3.9083e-3,
    "B": -5.775e-7,
    "C": -4.183e-12,
}
TABLE = {"Pre_Scaled_Values_Size": 3, "Scaled_Values_Size": 3}
for place, (raw, scaled) in enumerate([(0.02, 1.0), (0.03, 5.0), (0.05, 6.0)]):
    TABLE |= {f"Pre_Scaled_Values[{place}]": raw, f"Scaled_Values[{place}]": scaled}
scales = {
    f"bridge{code}": scale("Strain", Configuration=code, **STRAIN)
    for code in (10183, 10184, 10185, 10188, 10189, 10271)
}
scales |= {
    f"rtd{wires}": scale("RTD", Lead_Wire_Resistance=1.5, Resistance_Configuration=wires, **RTD)
    for wires in (2, 3, 4)
}
scales |= {"table": scale("Table", **TABLE), "inherits": {}}
with nptdms.TdmsWriter(f"{folder}/scales.tdms") as writer:
    volts = {name: x[:300, 0] / 100 + 0.08 * name.startswith("rtd") for name in scales}
    each = [
        nptdms.ChannelObject("g", name, volts[name], own | {"wf_increment": 5e-4})
        for name, own in scales.items()
    ]
    writer.write_segment([nptdms.RootObject(scale("Linear", Slope=7.0, Y_Intercept=1.0)), *each])
expect(
    "scales.tdms",
    {channel.name: channel[:] for channel in nptdms.TdmsFile.read(f"{folder}/scales.tdms")["g"].channels()},
)

cents = [decimal.Decimal(int(value)) / 100 for value in whole[:, 0] - 3000]
table = {"time": times, "half": x[:, 0].astype("f2"), "on": x[:, 1] > 3}
table |= {f"decimal{digits}": pa.array(cents, pa.decimal128(digits, 2)) for digits in (9, 18, 30)}
channels = {name: np.asarray(values, float) for name, values in table.items() if name != "time"}
pq.write_table(pa.table(table), expect("bytes.parquet", channels))
pq.write_table(pa.table(table), expect("whole.parquet", channels), store_decimal_as_integer=True)
print(json.dumps(found))
