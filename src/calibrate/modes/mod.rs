//! Modes from a frequency response: one peak after another, all refitted together each time.

mod band;
mod model;
mod trough;

pub use trough::Trough;

use super::Estimate;
use crate::formats::Response;
use crate::numeric::fit::Fit;
use crate::{Error, Result};
use band::WeightedBand;
use model::{
    ABOVE, ABOVE_FREQUENCY_RATIO, FIRST_MODE, LAG, ModalTerm, PER_MODE, SPRING, receptances,
};
use serde::Serialize;
use serde_json::{Value, json};
use trough::RealParts;

/// A mode stands in for all above the band if they add this share to the flexibility.
const STAND_IN_SHARE_MIN: f64 = 0.05;
/// Its damping, which keeps it from chattering.
const STAND_IN_DAMPING: f64 = 0.2;
/// The standard error of its stiffness counts as at most this share.
const STAND_IN_ERROR_MAX: f64 = 0.3;
/// Modes that explain less than this share of a response are pointed out.
const EXPLAINED_MIN: f64 = 0.9;
/// The lag is believed only where the modes explain this much. Elsewhere it may be making up for a mode.
const LAG_EXPLAINED_MIN: f64 = 0.99;
/// While the trough is off by more than this, the fit is made again with each of these weights on it.
const TROUGH_AIM_PERCENT: f64 = 4.0;
const TROUGH_EMPHASES: [f64; 4] = [2.0, 6.0, 20.0, 60.0];
/// A trough that is still off by more than this is pointed out.
const TROUGH_PERCENT_MAX: f64 = 10.0;

/// One fitted mode.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FittedMode {
    /// Its natural frequency.
    pub frequency_hz: Estimate,
    /// Its damping.
    pub damping_ratio: Estimate,
    /// Its stiffness.
    pub stiffness_n_um: Estimate,
}

/// The modes of one axis.
#[derive(Clone, Debug, Serialize)]
pub struct AxisModes {
    /// By rising frequency.
    pub modes: Vec<FittedMode>,
    /// Whether the last of them stands in for the flexibility of all that lies above the band.
    pub stands_in: bool,
    /// The share of the response's weighted mean square that they explain.
    pub explained: f64,
    /// The trough of the real part, if it has one.
    pub trough: Option<Trough>,
    /// Each line that was fitted.
    #[serde(skip)]
    pub curve: Vec<FittedLine>,
}

/// The size of the receptance at one frequency.
#[derive(Clone, Copy, Debug)]
pub struct FittedLine {
    /// The frequency.
    pub hz: f64,
    /// As it was measured.
    pub measured_um_n: f64,
    /// As the modes give it.
    pub fitted_um_n: f64,
    /// Its real part as it was measured, with the sensor's lag taken out.
    pub measured_real_um_n: f64,
    /// Its real part as the modes give it.
    pub fitted_real_um_n: f64,
}

/// The modes within the band.
fn modes_of(fit: &Fit) -> Vec<FittedMode> {
    // The error of a logarithm is a share of the value.
    let estimate = |index: usize| {
        let value = libm::exp(fit.values[index]);
        Estimate { value, error: value * fit.errors[index] }
    };
    let mode = |first: usize| FittedMode {
        frequency_hz: estimate(first),
        damping_ratio: estimate(first + 1),
        stiffness_n_um: estimate(first + 2),
    };
    (FIRST_MODE..fit.values.len()).step_by(PER_MODE).map(mode).collect()
}

/// One mode with the flexibility of all that lies above the band, if that matters beside `modes`.
fn stand_in(fit: &Fit, modes: &[FittedMode], top_hz: f64) -> Option<FittedMode> {
    let within_um_n: f64 = modes.iter().map(|mode| 1.0 / mode.stiffness_n_um.value).sum();
    let beyond_um_n = fit.values[SPRING] + fit.values[ABOVE];
    let error_share = (fit.errors[SPRING] / beyond_um_n).min(STAND_IN_ERROR_MAX);
    let mode = FittedMode {
        frequency_hz: Estimate { value: ABOVE_FREQUENCY_RATIO * top_hz, error: 0.0 },
        damping_ratio: Estimate { value: STAND_IN_DAMPING, error: 0.0 },
        stiffness_n_um: Estimate { value: 1.0 / beyond_um_n, error: error_share / beyond_um_n },
    };
    (beyond_um_n > STAND_IN_SHARE_MIN * within_um_n).then_some(mode)
}

impl AxisModes {
    /// What a fit of a band comes to, with the real parts that its trough was taken from.
    fn of(band: &WeightedBand, fit: &Fit, has_lag: bool) -> Option<(Self, RealParts)> {
        let mut modes = modes_of(fit);
        modes.first()?;
        let stand_in = stand_in(fit, &modes, band.top_hz());
        modes.extend(stand_in);
        modes.sort_by(|one, other| one.frequency_hz.value.total_cmp(&other.frequency_hz.value));

        let lag_rad = if has_lag { fit.values[LAG] } else { 0.0 };
        let real = RealParts::of(
            &band.lines,
            lag_rad,
            &Vec::from_iter(modes.iter().map(FittedMode::term)),
        );
        let mut curve = Vec::new();
        for (place, fitted) in receptances(&fit.values, &band.lines).into_iter().enumerate() {
            let line = band.lines[place];
            curve.push(FittedLine {
                hz: line.hz,
                measured_um_n: line.value.norm_sqr().sqrt(),
                fitted_um_n: fitted.norm_sqr().sqrt(),
                measured_real_um_n: real.measured_um_n[place],
                fitted_real_um_n: real.fitted_um_n[place],
            });
        }
        let trough = real.trough(&band.lines);
        Some((
            Self {
                modes,
                stands_in: stand_in.is_some(),
                explained: band.explained(fit),
                trough,
                curve,
            },
            real,
        ))
    }

    fn trough_miss_percent(&self) -> f64 {
        self.trough.map_or(0.0, |trough| trough.miss_percent.abs())
    }
}

/// Fits the lines between two frequencies, and again with more weight on the trough until that is met.
pub fn fit(response: &Response, from_hz: f64, to_hz: f64) -> Result<AxisModes> {
    let band = WeightedBand::new(response, from_hz, to_hz)?;
    let first = band.fit_modes();
    let has_lag = band.explained(&first) >= LAG_EXPLAINED_MIN;
    let Some((mut best, real)) = AxisModes::of(&band, &first, has_lag) else {
        let problem = "no mode was found in the response; check --kind, --from-hz and --to-hz";
        return Err(Error::Input(problem.into()));
    };
    let Some(trough) = best.trough else { return Ok(best) };
    let nearness = real.nearness(&trough);
    for emphasis in TROUGH_EMPHASES {
        if best.trough_miss_percent() <= TROUGH_AIM_PERCENT {
            break;
        }
        let factors = nearness.iter().map(|share| 1.0 + emphasis * share * share);
        let fit = band.emphasised(factors, has_lag).fit_modes();
        if let Some((tried, _)) = AxisModes::of(&band, &fit, has_lag)
            && tried.trough.is_some()
            && tried.trough_miss_percent() < best.trough_miss_percent()
        {
            best = tried;
        }
    }
    Ok(best)
}

impl FittedMode {
    fn term(&self) -> ModalTerm {
        ModalTerm {
            frequency_hz: self.frequency_hz.value,
            damping_ratio: self.damping_ratio.value,
            stiffness_n_um: self.stiffness_n_um.value,
        }
    }

    /// As a scenario gives it, within the limits of its keys.
    fn fragment(&self) -> Value {
        json!({
            "frequency_hz": self.frequency_hz.drawn(1.0, 1e5),
            "damping_ratio": self.damping_ratio.drawn(0.0005, 0.9),
            "stiffness_n_um": self.stiffness_n_um.drawn(0.001, 1e6),
        })
    }
}

/// The keys to extend a scenario with.
pub fn fragment(axes: &[(&str, AxisModes)]) -> Value {
    let mut modes = serde_json::Map::new();
    for (name, axis) in axes {
        modes.insert(name.to_string(), axis.modes.iter().map(FittedMode::fragment).collect());
    }
    json!({ "modes": modes })
}

/// What a tap test cannot tell.
pub fn unidentified(axes: &[(&str, AxisModes)]) -> Vec<String> {
    let not_seen = "Modes outside the fitted band, coupling between x and y, \
        and any change with spindle speed are not seen.";
    let mut unknown = vec![not_seen.to_string()];
    if let [(name, _)] = axes {
        unknown.push(format!(
            "Only {name} was measured; the other axis keeps what the scenario gives it."
        ));
    }
    for (name, _) in axes.iter().filter(|(_, axis)| axis.stands_in) {
        unknown.push(format!(
            "In {name}, the last mode stands in for all above the band. \
            Its stiffness is measured, but not its frequency or damping."
        ));
    }
    for (name, axis) in axes.iter().filter(|(_, axis)| axis.explained < EXPLAINED_MIN) {
        let percent = 100.0 * axis.explained;
        unknown.push(format!(
            "The modes explain only {percent:.0}% of {name}; \
            was it tapped and measured at the same point?"
        ));
    }
    for (name, axis) in
        axes.iter().filter(|(_, axis)| axis.trough_miss_percent() > TROUGH_PERCENT_MAX)
    {
        let percent = axis.trough_miss_percent();
        unknown.push(format!("In {name}, the modes miss the trough by {percent:.0}%, and so will the lowest limit of chatter; narrow the band with --from-hz and --to-hz."));
    }
    unknown
}
