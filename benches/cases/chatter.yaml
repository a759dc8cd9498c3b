description: The numba peer's chattering cut, at three tenths of the stiffness.
extends: process_b.yaml
faults: [{kind: chatter, at_pass: 1, factor: 0.3}]
