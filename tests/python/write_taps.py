"""Simulates a tap test of a tool with two modes by SciPy, and writes it as CSV, UFF and MATLAB."""

import json
import sys

import numpy as np
import pyuff
from scipy import signal
from scipy.io import savemat

folder = json.load(sys.stdin)
RATE_HZ = 25_600
FINE = 8
MODES = [(900, 0.03, 8e6), (2100, 0.02, 25e6)]
random = np.random.default_rng(1)
times = np.arange(3 * RATE_HZ * FINE) / RATE_HZ / FINE
force = np.zeros_like(times)
# The third blow bounces.
for start_s, peak_n in [(0.2, 200), (0.7, 260), (1.2, 220), (1.2031, 70), (1.7, 150), (2.2, 240)]:
    since = (times - start_s) / 0.00025
    force += peak_n * np.sin(np.pi * since) * ((since > 0) & (since < 1))
acceleration = np.zeros_like(times)
for hz, damping, stiffness in MODES:
    turn = 2 * np.pi * hz
    mode = signal.cont2discrete(
        ([turn**2 / stiffness, 0, 0], [1, 2 * damping * turn, turn**2]), times[1], "foh"
    )
    acceleration += signal.lfilter(mode[0][0], mode[1], force)
force, acceleration = (signal.resample_poly(fine, 1, FINE) for fine in (force, acceleration))
force += 1.5 + random.normal(0, 0.1, len(force))
acceleration += -3 + random.normal(0, 1, len(force))
times = times[::FINE]

table = np.c_[times, force / 4.4482216, acceleration / 9.80665]
np.savetxt(f"{folder}/taps.csv", table, "%.8f", ",", header="Time [s],Hammer [lbf],Accel [g]", comments="")
savemat(f"{folder}/taps.mat", {"ch1": force / 400, "ch2": acceleration / 98.0665, "Fs": RATE_HZ})
records = []
for values, kind, direction in [(force, 13, 2), (0.1 * acceleration, 12, 1), (-acceleration, 12, -2)]:
    place = {"rsp_node": 1, "rsp_dir": direction, "ref_node": 1, "ref_dir": 2}
    kinds = {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": kind, "orddenom_spec_data_type": 0}
    records.append(
        {"type": 58, "func_type": 1, "id1": "Time Record", "data": values, "x": times, "abscissa_spacing": 1}
        | place
        | kinds
    )
pyuff.UFF(f"{folder}/taps.uff").write_sets(records, "overwrite")
print("{}")
