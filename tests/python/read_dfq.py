"""Prints the valid values of each characteristic of a DFQ file, as aqdefreader gives them."""

import contextlib
import json
import sys

from aqdefreader import DfqFile

with open(json.load(sys.stdin), encoding="latin-1") as file, contextlib.redirect_stdout(sys.stderr):
    part = DfqFile(file.read().splitlines()).get_part(0)
values = {}
for characteristic in part.get_characteristics():
    measurements = characteristic.get_measurements()
    values[characteristic.get_data("K2002")] = [float(its.value) for its in measurements if not its.attribute]
print(json.dumps(values))
