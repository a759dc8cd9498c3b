//! The work material, as the cutting edge feels it.

use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Mechanistic force coefficients: each edge element pushes with `(kc h + ke) dz` at chip thickness h.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Material {
    /// Tangential cutting coefficient.
    pub ktc_n_mm2: f64,
    /// Radial cutting coefficient.
    pub krc_n_mm2: f64,
    /// Axial cutting coefficient.
    #[serde(default)]
    pub kac_n_mm2: f64,
    /// Tangential edge coefficient.
    #[serde(default)]
    pub kte_n_mm: f64,
    /// Radial edge coefficient.
    #[serde(default)]
    pub kre_n_mm: f64,
    /// Axial edge coefficient.
    #[serde(default)]
    pub kae_n_mm: f64,
    /// A thinner chip is ploughed and springs back, to be cut by a later tooth. It is about a
    /// third of the edge radius, and matters in micro-milling only.
    #[serde(default)]
    pub min_chip_um: f64,
    /// The size effect: the edge forces build up as `1 - exp(-h / this)`, so that a thin chip costs more
    /// force for its area. With 0 they are there in full at once. `calibrate forces` fits it.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub size_effect_um: f64,
    /// Process damping: the flank resists with this force on each millimetre of edge, times the edge's
    /// speed into the work over its cutting speed. It makes slow cuts more stable, so give it only if
    /// test cuts bear it out.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub process_damping_n_mm: f64,
}

/// The tangential force of process damping over its radial force.
pub(super) const DAMPING_FRICTION: f64 = 0.3;

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}

impl Material {
    /// How fast the tangential, radial and axial force grow with a chip that is this thick, in N/mm².
    pub(super) fn slopes_n_mm2(&self, chip_mm: f64) -> [f64; 3] {
        let size_mm = self.size_effect_um * 1e-3;
        let growth = if size_mm > 0.0 { libm::exp(-chip_mm / size_mm) / size_mm } else { 0.0 };
        [
            self.ktc_n_mm2 + growth * self.kte_n_mm,
            self.krc_n_mm2 + growth * self.kre_n_mm,
            self.kac_n_mm2 + growth * self.kae_n_mm,
        ]
    }

    /// Refuses coefficients that no material has.
    pub fn check(&self) -> Checked {
        Invalid::outside("ktc_n_mm2", self.ktc_n_mm2, 1.0..=50_000.0)?;
        Invalid::outside("krc_n_mm2", self.krc_n_mm2, -50_000.0..=50_000.0)?;
        Invalid::outside("kac_n_mm2", self.kac_n_mm2, -50_000.0..=50_000.0)?;
        Invalid::outside("min_chip_um", self.min_chip_um, 0.0..=100.0)?;
        if self.size_effect_um != 0.0 {
            Invalid::outside("size_effect_um", self.size_effect_um, 0.5..=500.0)?;
        }
        Invalid::outside("process_damping_n_mm", self.process_damping_n_mm, 0.0..=5000.0)?;
        Invalid::outside("kte_n_mm", self.kte_n_mm, -2000.0..=2000.0)?;
        Invalid::outside("kre_n_mm", self.kre_n_mm, -2000.0..=2000.0)?;
        Invalid::outside("kae_n_mm", self.kae_n_mm, -2000.0..=2000.0)
    }
}
