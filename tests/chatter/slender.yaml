# The tool of Gradišek, Kalveram, Insperger, Weinert, Stépán, Govekar and Grabec, "On stability
# prediction for milling" (2005). slender.csv has the deepest stable and the shallowest chattering cut
# at each of their speeds. Those are second-hand, machine-read from their figure 7, and some may be wrong.
tool: {diameter_mm: 8, flutes: 1, helix_deg: 45}
material: {ktc_n_mm2: 644, krc_n_mm2: 238}
modes: {x: [{frequency_hz: 722.3, damping_ratio: 0.00855, stiffness_n_um: 0.414}], y: [{frequency_hz: 721.5, damping_ratio: 0.00887, stiffness_n_um: 0.409}]}
cut: {direction: up, spindle_rpm: 16000, feed_per_tooth_mm: 0.05, axial_depth_mm: 0.3, radial_depth_mm: 0.8}
