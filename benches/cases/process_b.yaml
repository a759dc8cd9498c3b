description: The numba peer's four-mode case.
extends: shape-c45
tool: {flute_length_mm: 10}
modes:
  x:
    - {frequency_hz: 750, damping_ratio: 0.04, stiffness_n_um: 25}
    - {frequency_hz: 2100, damping_ratio: 0.03, stiffness_n_um: 14}
  y:
    - {frequency_hz: 780, damping_ratio: 0.04, stiffness_n_um: 22}
    - {frequency_hz: 2150, damping_ratio: 0.03, stiffness_n_um: 14}
