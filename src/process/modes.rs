//! The flexibility between tool and work.

use crate::numeric::stats;
use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most modes on one axis.
pub const MODES_MAX: usize = 8;
/// The least and the greatest factor on the limit of chatter.
pub const LIMIT_FACTORS: [f64; 2] = [0.005, 200.0];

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
    /// A factor on the depth at which chatter starts. The change that vibration makes to the chip is
    /// divided by it, which leaves the forces and the wall of a stable cut alone. `calibrate cuts` gives
    /// it a range, for the doubt about its fit. Left out, 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit_factor: Option<f64>,
    /// A further such factor that depends on the speed, as pairs of rising rpm and factor. It changes
    /// evenly between them, and is held beyond the ends. `calibrate cuts` fits it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub limit_factors_by_rpm: Vec<(f64, f64)>,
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
    /// Whether test cuts have corrected the limit of chatter.
    pub fn are_corrected(&self) -> bool {
        self.limit_factor.is_some() || !self.limit_factors_by_rpm.is_empty()
    }

    /// The factor on the change that vibration makes to the chip, at a speed.
    pub(super) fn regeneration(&self, spindle_rpm: f64) -> f64 {
        let by_speed = if self.limit_factors_by_rpm.is_empty() {
            1.0
        } else {
            stats::along(&self.limit_factors_by_rpm, spindle_rpm)
        };
        1.0 / (self.limit_factor.unwrap_or(1.0) * by_speed)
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
        let [least, most] = LIMIT_FACTORS;
        for &(_, factor) in &self.limit_factors_by_rpm {
            Invalid::outside("limit_factors_by_rpm", factor, least..=most)?;
        }
        let rise = self.limit_factors_by_rpm.is_sorted_by(|one, next| one.0 < next.0);
        Invalid::unless(rise, "limit_factors_by_rpm", "list the speeds from the lowest up")?;
        Invalid::outside("limit_factor", self.limit_factor.unwrap_or(1.0), least..=most)
    }
}
