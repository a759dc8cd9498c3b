description: Wear outruns a frozen roughness model. The online ELM keeps up, and calls for a new tool in time.
extends: production
passes: 120
wear: {change_at: 2}
probe: {roughness_interval: 2}
roughness: {new_tool_um: 0.8}
checks: {ra_um: 0.95, ra_rmse_um: 0.1, in_tolerance: 0.95, rms_um: 8, cpk: 0.8}
