description: One part in five is probed, and the signals carry the offset in between.
extends: production
passes: 200
probe: {interval: 5}
checks: {startup_passes: 11, in_tolerance: 0.97, rms_um: 8, cpk: 0.8}
