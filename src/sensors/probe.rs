//! The touch probe, or a gauge beside the machine.

use crate::numeric::random::Random;
use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How walls are measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Probe {
    /// Evenly spread points on each wall. The true error is judged at the same places.
    pub points: usize,
    /// Standard deviation of one reading.
    pub noise_um: f64,
    /// One part in this many is probed, starting with the first. 0 probes only on request.
    pub interval: u64,
    /// Readings arrive this many parts late.
    pub delay: u64,
    /// Whether a new tool's first part is probed whatever the interval.
    pub new_tool: bool,
    /// The share of thermal drift that the probe, carried by the same axes, cannot see.
    pub blind_share: f64,
    /// Where roughness is simulated, one part in this many has it measured. 0 measures none.
    pub roughness_interval: u64,
    /// The scatter of such a measurement, as a fraction.
    pub roughness_noise: f64,
}

impl Default for Probe {
    fn default() -> Self {
        Self {
            points: 5,
            noise_um: 1.0,
            interval: 1,
            delay: 0,
            new_tool: true,
            blind_share: 0.2,
            roughness_interval: 1,
            roughness_noise: 0.02,
        }
    }
}

impl Probe {
    /// Refuses settings that make no sense.
    pub fn check(&self) -> Checked {
        Invalid::outside("points", self.points, 1..=100)?;
        Invalid::outside("noise_um", self.noise_um, 0.0..=1000.0)?;
        Invalid::outside("roughness_noise", self.roughness_noise, 0.0..=1.0)?;
        Invalid::outside("delay", self.delay, 0..=1000)?;
        Invalid::outside("blind_share", self.blind_share, 0.0..=1.0)
    }

    /// What it reads on a wall with these true errors, `thermal_um` of which is thermal drift.
    pub fn read(&self, errors_um: &[f64], thermal_um: f64, random: &mut Random) -> Vec<f64> {
        let seen = errors_um.iter().map(|error| error - self.blind_share * thermal_um);
        seen.map(|error| ((error + self.noise_um * random.normal()) * 10.0).round() / 10.0)
            .collect()
    }
}
