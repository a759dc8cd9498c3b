description: A chipped tooth, and later a tool change that nobody announces. Each costs a part or two.
extends: production
passes: 60
faults:
  - {kind: chipped_tooth, at_pass: 12}
  - {kind: unannounced_tool_change, at_pass: 30}
checks: {in_tolerance: 0.9, rms_um: 15, cpk: 0.4}
