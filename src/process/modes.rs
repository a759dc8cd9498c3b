//! The flexibility between tool and work.

use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most modes on one axis.
pub const MODES_MAX: usize = 8;

/// One mode of vibration, as seen at the tool's tip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mode {
    /// Undamped natural frequency.
    pub frequency_hz: f64,
    /// Share of critical damping, typically 0.02 to 0.08.
    pub damping_ratio: f64,
    /// Modal stiffness.
    pub stiffness_n_um: f64,
    /// For a thin wall: factors on the stiffness at evenly spaced places from start to end of a pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stiffness_along: Vec<f64>,
}

/// The modes of both axes. An axis without any is rigid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Modes {
    /// Along the feed.
    pub x: Vec<Mode>,
    /// Normal to the wall.
    pub y: Vec<Mode>,
    /// A factor on the change that vibration makes to the chip. It divides the depth at which chatter
    /// starts, and leaves the forces and the wall of a stable cut alone. `calibrate cuts` fits it.
    /// Left out, 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regeneration: Option<f64>,
}

impl Mode {
    /// The least factor on the stiffness along the pass.
    pub(super) fn softest(&self) -> f64 {
        self.stiffness_along.iter().copied().reduce(f64::min).unwrap_or(1.0)
    }

    fn check(&self) -> Checked {
        Invalid::outside("frequency_hz", self.frequency_hz, 1.0..=100_000.0)?;
        let ratio = self.damping_ratio / 100.0;
        let percent = format_args!("this is a fraction, not a percentage; did you mean {ratio}?");
        Invalid::unless(!(1.0..=100.0).contains(&self.damping_ratio), "damping_ratio", percent)?;
        Invalid::outside("damping_ratio", self.damping_ratio, 0.0005..=0.9)?;
        Invalid::outside("stiffness_n_um", self.stiffness_n_um, 0.001..=1e6)?;
        self.stiffness_along
            .iter()
            .try_for_each(|&f| Invalid::outside("stiffness_along", f, 0.01..=100.0))
    }
}

impl Modes {
    /// The factor on the change that vibration makes to the chip.
    pub fn regeneration(&self) -> f64 {
        self.regeneration.unwrap_or(1.0)
    }

    /// The greater of the two axes' acceleration for each newton, in mm/s²: the sum of ω² / k.
    pub(super) fn inverse_mass(&self) -> f64 {
        let of_mode = |mode: &Mode| {
            let natural = std::f64::consts::TAU * mode.frequency_hz;
            natural * natural / (mode.stiffness_n_um * 1e3 * mode.softest())
        };
        self.x.iter().map(of_mode).sum::<f64>().max(self.y.iter().map(of_mode).sum())
    }

    /// Whether any stiffness changes along the pass.
    pub fn vary_along(&self) -> bool {
        self.x.iter().chain(&self.y).any(|mode| !mode.stiffness_along.is_empty())
    }

    /// Whether there are no modes at all.
    pub fn rigid(&self) -> bool {
        self.x.is_empty() && self.y.is_empty()
    }

    /// Refuses modes that no structure has, and more of them than the solver takes.
    pub fn check(&self) -> Checked {
        for (axis, modes) in [("x", &self.x), ("y", &self.y)] {
            let problem = format_args!("give at most {MODES_MAX} modes; keep the most flexible");
            Invalid::unless(modes.len() <= MODES_MAX, axis, problem)?;
            for (index, mode) in modes.iter().enumerate() {
                Invalid::under(format_args!("{axis}.{index}"), mode.check())?;
            }
        }
        Invalid::outside("regeneration", self.regeneration(), 0.01..=100.0)
    }
}
