"""Prints the numba peer's stability limits as JSON, for the benchmark to compare with."""

import json
import math

import milling_numba as peer

limits = {
    name: [None if math.isnan(depth) else depth for depth in peer.boundary(peer.lobe_map(*job), job[2])]
    for name, job in peer.LOBE_JOBS.items()
}
print(json.dumps(limits))
