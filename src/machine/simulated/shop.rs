//! Everything that the simulator is told.

use super::Fault;
use crate::process::{Setup, Surface, Thermal, Variation, Wear};
use crate::sensors::{self, Probe};
use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The time between parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Production {
    /// Time for each part in which the machine does other work, and warms.
    pub other_work_s: f64,
    /// Time for each part in which it stands, and cools.
    pub idle_s: f64,
    /// The length of a shift. Left out, there are no breaks.
    pub shift_min: Option<f64>,
    /// How long the machine stands between shifts.
    pub break_min: f64,
}

impl Default for Production {
    fn default() -> Self {
        Self { other_work_s: 60.0, idle_s: 0.0, shift_min: None, break_min: 30.0 }
    }
}

impl Production {
    /// Refuses times that make no sense.
    pub fn check(&self) -> Checked {
        Invalid::outside("other_work_s", self.other_work_s, 0.0..=1e6)?;
        Invalid::outside("idle_s", self.idle_s, 0.0..=1e6)?;
        Invalid::outside("shift_min", self.shift_min.unwrap_or(1.0), 0.01..=1e6)?;
        Invalid::outside("break_min", self.break_min, 0.0..=1e6)
    }
}

/// One cut of the part, with the tool and the register that it uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// The physics.
    pub setup: Setup,
    /// The tool's number, from 1.
    pub tool: u32,
    /// The register.
    pub offset_number: u32,
}

/// A machine, its work and its instruments.
#[derive(Clone, Debug, PartialEq)]
pub struct Shop {
    /// The cuts of one part.
    pub jobs: Vec<Job>,
    /// How many parts are made.
    pub parts: u64,
    /// The time between them.
    pub production: Production,
    /// How tools wear.
    pub wear: Wear,
    /// How the machine grows.
    pub thermal: Thermal,
    /// How blanks and tools differ.
    pub variation: Variation,
    /// The texture of walls, if their roughness is wanted.
    pub surface: Option<Surface>,
    /// The DAQ and the control.
    pub sensors: sensors::Settings,
    /// The probe.
    pub probe: Probe,
    /// What goes wrong.
    pub faults: Vec<Fault>,
}
