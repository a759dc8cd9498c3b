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
}

impl Material {
    /// Refuses coefficients that no material has.
    pub fn check(&self) -> Checked {
        Invalid::outside("ktc_n_mm2", self.ktc_n_mm2, 1.0..=50_000.0)?;
        Invalid::outside("krc_n_mm2", self.krc_n_mm2, -50_000.0..=50_000.0)?;
        Invalid::outside("kac_n_mm2", self.kac_n_mm2, -50_000.0..=50_000.0)?;
        Invalid::outside("min_chip_um", self.min_chip_um, 0.0..=100.0)?;
        Invalid::outside("kte_n_mm", self.kte_n_mm, -2000.0..=2000.0)?;
        Invalid::outside("kre_n_mm", self.kre_n_mm, -2000.0..=2000.0)?;
        Invalid::outside("kae_n_mm", self.kae_n_mm, -2000.0..=2000.0)
    }
}
