//! The last word on every offset, in simulation and on a machine alike.

use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The limits that no policy can pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    /// The largest change from one pass to the next. A new tool's first offset is free of it.
    pub step_limit_um: f64,
    /// The largest offset, plus or minus.
    pub total_limit_um: f64,
    /// The register's smallest step. 0 leaves offsets unrounded.
    pub resolution_um: f64,
    /// Whether to stop compensating when a correction does not move the wall as it should.
    pub check_effect: bool,
    /// Whether to set aside the signals of a pass in which a sensor has failed.
    pub check_sensors: bool,
}

impl Default for Guard {
    fn default() -> Self {
        Self {
            step_limit_um: 50.0,
            total_limit_um: 250.0,
            resolution_um: 1.0,
            check_effect: true,
            check_sensors: true,
        }
    }
}

/// Keeps a limit that is a whole number of steps from being lost to rounding.
const SLACK: f64 = 1e-9;

impl Guard {
    /// No limits and no checks, for arithmetic on a log.
    pub const OPEN: Self = Self {
        step_limit_um: f64::MAX,
        total_limit_um: f64::MAX,
        resolution_um: 0.0,
        check_effect: false,
        check_sensors: false,
    };

    /// Refuses limits that make no sense.
    pub fn check(&self) -> Checked {
        Invalid::outside("resolution_um", self.resolution_um, 0.0..=100.0)?;
        let least = self.resolution_um.max(0.001);
        Invalid::outside("step_limit_um", self.step_limit_um, least..=100_000.0)?;
        Invalid::outside("total_limit_um", self.total_limit_um, least..=100_000.0)
    }

    /// The offset nearest to `wanted_um` that may be written, or `None` if there is none.
    /// `in_force_um` is `None` for a new tool.
    pub fn admit(&self, wanted_um: f64, in_force_um: Option<f64>) -> Option<f64> {
        let (mut low, mut high) = (-self.total_limit_um, self.total_limit_um);
        if let Some(in_force_um) = in_force_um {
            (low, high) = (
                low.max(in_force_um - self.step_limit_um),
                high.min(in_force_um + self.step_limit_um),
            );
        }
        let mut unit = 1.0;
        let mut wanted = wanted_um;
        if self.resolution_um > 0.0 {
            unit = self.resolution_um;
            (low, wanted, high) = (
                (low / unit - SLACK).ceil(),
                (wanted / unit).round(),
                (high / unit + SLACK).floor(),
            );
        }
        let sound = wanted_um.is_finite() && in_force_um.is_none_or(f64::is_finite) && low <= high;
        sound.then(|| wanted.clamp(low, high) * unit + 0.0)
    }
}
