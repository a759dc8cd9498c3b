version: 1
extends: shape-c45
passes: 4
policy: ewma
cut: {length_mm: 4}
sensors: {daq_rate_hz: 200}
variation: {setting_um: {uniform: [20, 22]}}
faults: [{kind: chip_on_stylus, at_pass: 3}]
checks: {startup_passes: 2, in_tolerance: 0}
