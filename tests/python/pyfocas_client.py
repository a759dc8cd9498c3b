"""Drives the virtual control on the given port with pyfocas, and prints what it read."""

import json
import sys

from pyfocas.protocol.protocol import FOCAS

control = FOCAS("127.0.0.1", json.load(sys.stdin))
control.connect()
control.write_macro_double(600, -0.0125)
seen = {
    "system": str(control.get_sys_info()),
    "status": str(control.get_status_info()),
    "macro": control.read_macro(600, 600)[600],
}
print(json.dumps(seen))
