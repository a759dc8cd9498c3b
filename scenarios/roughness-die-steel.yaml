description: The roughness paper's 64 micro-milling runs, with its ELM and four rivals scored on unseen runs.
# The paper gives no tool size, dynamics, wear or Ra. These are typical of such a cut.
tool: {diameter_mm: 0.5, flutes: 2, helix_deg: 30, runout_um: 0.6}
material: {preset: die-steel, min_chip_um: 0.6}
modes:
  x: [{frequency_hz: 6000, damping_ratio: 0.03, stiffness_n_um: 2.5}]
  y: [{frequency_hz: 6200, damping_ratio: 0.03, stiffness_n_um: 2.5}]
cut: {direction: down, spindle_rpm: 60000, feed_per_tooth_mm: 0.005, axial_depth_mm: 0.06, radial_depth_mm: 0.1, length_mm: 8, air_s: 0.06}
wear: {life_min: 0.2, flank_mm: 0.03, change_at: 10}
thermal: {drift_um: 0}
variation: {setting_scatter_um: 0.5, repeatability_um: 0.1}
surface: {texture_um: 0.02, texture_um_per_flank_mm: 3, texture_um_per_chip_mm: 12, cutoff_mm: 0.25}
sensors:
  daq_rate_hz: 20000
  dynamometer: {resonance_hz: 5100, damping_ratio: 0.05, range_n: 50, noise_n: 0.008, drift_n_s: 0.02}
factorial:
  feed_mm_min: [200, 400, 600, 800]
  axial_depth_mm: [0.03, 0.06, 0.09, 0.12]
  radial_depth_mm: [0.05, 0.10, 0.15, 0.20]
  runs_per_tool: 8
  mape_percent: 15
