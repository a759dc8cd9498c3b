description: Insperger and Stépán's benchmark at 5% immersion.
tool: {diameter_mm: 10, flutes: 2, helix_deg: 0, flute_length_mm: 10}
material: {ktc_n_mm2: 600, krc_n_mm2: 200}
modes: {x: [{frequency_hz: 922, damping_ratio: 0.011, stiffness_n_um: 1.34005}]}
cut: {direction: down, spindle_rpm: 10000, axial_depth_mm: 1, radial_depth_mm: 0.5}
