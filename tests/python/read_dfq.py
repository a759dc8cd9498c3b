"""Prints the valid values of each characteristic of a DFQ file, as aqdefreader gives them."""

import contextlib
import json
import sys

from aqdefreader import read_dfq_file

with contextlib.redirect_stdout(sys.stderr):
    part = read_dfq_file(json.load(sys.stdin)).get_part(0)
values = {}
for characteristic in part.get_characteristics():
    measurements = characteristic.get_measurements()
    values[characteristic.get_data("K2002")] = [float(its.value) for its in measurements if not its.attribute]
print(json.dumps(values))
