"""A policy of your own: half of each measured error is taken out.

millrig run shape-c45 --policy external --set 'policy.command=python3 examples/policy.py'
"""

import json
import sys

wanted_um = 0.0
for line in sys.stdin:
    message = json.loads(line)
    if message["event"] == "measured":
        errors_um = message["errors_um"]
        wanted_um = message["offset_um"] - 0.5 * sum(errors_um) / len(errors_um)
    elif message["event"] == "tool_change":
        wanted_um = 0.0
    elif message["event"] == "decide":
        print(json.dumps({"offset_um": wanted_um}), flush=True)
