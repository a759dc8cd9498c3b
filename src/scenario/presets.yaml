# Typical values for carbide end mills. Calibrate before a verdict rests on them.
material:
  c45: {ktc_n_mm2: 2100, krc_n_mm2: 900, kac_n_mm2: 500, kte_n_mm: 30, kre_n_mm: 35, kae_n_mm: 5}
  al7075: {ktc_n_mm2: 800, krc_n_mm2: 170, kac_n_mm2: 220, kte_n_mm: 28, kre_n_mm: 31, kae_n_mm: 2}
  al6061: {ktc_n_mm2: 700, krc_n_mm2: 280, kac_n_mm2: 150, kte_n_mm: 15, kre_n_mm: 15, kae_n_mm: 2}
  ti6al4v: {ktc_n_mm2: 1750, krc_n_mm2: 350, kac_n_mm2: 600, kte_n_mm: 24, kre_n_mm: 43, kae_n_mm: 3}
  die-steel: {ktc_n_mm2: 4000, krc_n_mm2: 2400, kac_n_mm2: 900, kte_n_mm: 12, kre_n_mm: 18, kae_n_mm: 3}
tool:
  flat-16x2: {diameter_mm: 16, flutes: 2, helix_deg: 30, flute_length_mm: 32}
  flat-16x4: {diameter_mm: 16, flutes: 4, helix_deg: 35, flute_length_mm: 32}
  flat-12x3: {diameter_mm: 12, flutes: 3, helix_deg: 45, flute_length_mm: 26}
  flat-10x4: {diameter_mm: 10, flutes: 4, helix_deg: 35, flute_length_mm: 22}
  flat-6x3: {diameter_mm: 6, flutes: 3, helix_deg: 40, flute_length_mm: 13}
  corner-12x4: {diameter_mm: 12, flutes: 4, helix_deg: 38, flute_length_mm: 26, corner_radius_mm: 1, pitch_deg: [85, 95, 85, 95]}
modes:
  rigid: {x: [], y: []}
  # A 40-taper vertical machining centre with a short 16 mm tool: spindle, tool and frame.
  vmc-40:
    x:
      - {frequency_hz: 750, damping_ratio: 0.04, stiffness_n_um: 25}
      - {frequency_hz: 2100, damping_ratio: 0.03, stiffness_n_um: 14}
      - {frequency_hz: 350, damping_ratio: 0.08, stiffness_n_um: 40}
    y:
      - {frequency_hz: 780, damping_ratio: 0.04, stiffness_n_um: 22}
      - {frequency_hz: 2150, damping_ratio: 0.03, stiffness_n_um: 14}
      - {frequency_hz: 380, damping_ratio: 0.08, stiffness_n_um: 40}
