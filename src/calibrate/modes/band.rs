//! The lines that are fitted, and the search for one mode after another among them.

use super::model::{FIRST_MODE, LAG, ModalTerm, PER_MODE, receptances};
use crate::formats::{Response, ResponseLine};
use crate::numeric::fit::{self, Fit};
use crate::numeric::stats;
use crate::{Error, Result};
use std::ops::Range;

const LINES_MIN: usize = 20;
/// A finer response is thinned to this, which is enough for the sharpest peak of a tool.
const LINES_MAX: usize = 2500;
/// A line is weighed against the mobility within this many lines of it.
const WEIGHT_REACH: usize = 5;
/// This share of the highest mobility is added to that, so that a valley's
/// noise gets no great weight.
const MOBILITY_FLOOR_SHARE: f64 = 0.1;

/// This weight on the lag keeps it at nothing.
const HELD_LAG_WEIGHT: f64 = 1e4;

/// An axis takes eight modes, and the last place is kept for the one above the band.
const MODES_MAX: usize = 7;
/// A further mode must take away this share of the misfit that is left.
const GAIN_MIN: f64 = 0.05;
/// A misfit of this share of the response is only rounding.
const MISFIT_SHARE_MIN: f64 = 1e-8;
/// The search ends when none of this many peaks gives a further mode.
const PEAKS_TRIED: usize = 3;
/// A peak is sought in the mean over this many lines each way.
const PEAK_REACH: usize = 2;
// The damping that a peak's width suggests is held between these.
const GUESSED_DAMPING_MIN: f64 = 0.002;
const GUESSED_DAMPING_MAX: f64 = 0.2;
/// A fitted mode with another damping is an artefact.
const REAL_DAMPING: Range<f64> = 0.0005..0.5;
/// So is one above this many times the top line's frequency.
const REAL_FREQUENCY_RATIO_MAX: f64 = 1.1;
/// And so is one that has under these shares both of the highest mobility and of all the flexibility.
/// Noise at low frequencies, which an accelerometer magnifies, looks like that.
const REAL_MOBILITY_SHARE_MIN: f64 = 0.02;
const REAL_FLEXIBILITY_SHARE_MIN: f64 = 0.03;

/// Whether each mode is large enough to be told from noise.
fn all_matter(modes: &[ModalTerm]) -> bool {
    let mobility =
        |mode: &ModalTerm| mode.frequency_hz / (mode.stiffness_n_um * mode.damping_ratio);
    let highest = stats::greatest(modes.iter().map(mobility));
    let flexibility: f64 = modes.iter().map(|mode| 1.0 / mode.stiffness_n_um).sum();
    modes.iter().all(|mode| {
        mobility(mode) >= REAL_MOBILITY_SHARE_MIN * highest
            || 1.0 / mode.stiffness_n_um >= REAL_FLEXIBILITY_SHARE_MIN * flexibility
    })
}

/// The mean of the values within `reach` places of one.
pub(super) fn mean_near(values: &[f64], place: usize, reach: usize) -> f64 {
    stats::mean(&values[place.saturating_sub(reach)..(place + reach + 1).min(values.len())])
}

#[derive(Clone)]
pub(super) struct WeightedBand {
    /// By rising frequency.
    pub lines: Vec<ResponseLine>,
    /// Misfit is taken against the mobility nearby, so the noise on a tall peak
    /// does not hide a low one.
    weights: Vec<f64>,
    /// Whether the sensor's lag is fitted, and not held at nothing.
    has_lag: bool,
}

impl WeightedBand {
    pub fn new(response: &Response, from_hz: f64, to_hz: f64) -> Result<Self> {
        let mut lines = response.lines.clone();
        lines.retain(|line| (from_hz..=to_hz).contains(&line.hz));
        lines.sort_by(|one, other| one.hz.total_cmp(&other.hz));
        let stride = lines.len().div_ceil(LINES_MAX).max(1);
        let mut lines: Vec<ResponseLine> = lines.into_iter().step_by(stride).collect();
        if lines.len() < LINES_MIN {
            return Err(Error::Input(format!(
                "the response has only {} lines between {from_hz} and {to_hz} Hz",
                lines.len()
            )));
        }
        // A structure takes energy in, so its imaginary part is negative.
        let sensor_is_reversed =
            lines.iter().map(|line| line.hz * line.value.im).sum::<f64>() > 0.0;
        if sensor_is_reversed {
            for line in &mut lines {
                line.value = -line.value;
            }
        }

        let mobilities: Vec<f64> =
            lines.iter().map(|line| line.hz * line.value.norm_sqr().sqrt()).collect();
        let least = MOBILITY_FLOOR_SHARE * stats::greatest(mobilities.iter().copied());
        let weights = (0..lines.len())
            .map(|line| lines[line].hz / (mean_near(&mobilities, line, WEIGHT_REACH) + least))
            .collect();
        Ok(Self { lines, weights, has_lag: true })
    }

    /// The same with more weight on each line, by its own factor.
    pub fn emphasised(&self, factors: impl Iterator<Item = f64>, has_lag: bool) -> Self {
        let weights =
            self.weights.iter().zip(factors).map(|(weight, factor)| weight * factor).collect();
        Self { lines: self.lines.clone(), weights, has_lag }
    }

    pub fn top_hz(&self) -> f64 {
        self.lines[self.lines.len() - 1].hz
    }

    /// The real and then the imaginary part of each line's weighted miss.
    fn residuals(&self, parameters: &[f64]) -> Vec<f64> {
        let mut residuals = Vec::with_capacity(2 * self.lines.len());
        for (index, fitted) in receptances(parameters, &self.lines).into_iter().enumerate() {
            let miss = (self.lines[index].value - fitted) * self.weights[index];
            residuals.extend([miss.re, miss.im]);
        }
        if !self.has_lag {
            residuals.push(HELD_LAG_WEIGHT * parameters[LAG]);
        }
        residuals
    }

    fn squares(&self, parameters: &[f64]) -> f64 {
        let residuals = self.residuals(parameters);
        stats::dot(&residuals, &residuals)
    }

    /// The misfit of no model at all.
    fn total_squares(&self) -> f64 {
        self.squares(&[0.0; FIRST_MODE])
    }

    /// The share of the weighted mean square that a fit explains.
    pub fn explained(&self, fit: &Fit) -> f64 {
        1.0 - self.squares(&fit.values) / self.total_squares()
    }

    /// Guesses a mode from the deepest of the dips, and then clears that dip.
    ///
    /// A mode's imaginary part dips by 1 / (2 k ζ) at fₙ, and by half of that at fₙ (1 ± ζ).
    fn pick_peak(&self, dips: &mut [f64]) -> ModalTerm {
        let depths: Vec<f64> =
            (0..dips.len()).map(|line| mean_near(dips, line, PEAK_REACH)).collect();
        let last = depths.len() - 1;
        let peak = (0..=last).max_by(|&one, &other| depths[one].total_cmp(&depths[other]));
        let peak = peak.unwrap_or(0);
        let is_outside = |line: &usize| depths[*line] < depths[peak] / 2.0;
        let from = (0..peak).rfind(is_outside).unwrap_or(0);
        let to = (peak..=last).find(is_outside).unwrap_or(last);
        dips[from..=to].fill(0.0);

        let frequency_hz = self.lines[peak].hz;
        let width_hz = self.lines[to].hz - self.lines[from].hz;
        let damping_ratio =
            (width_hz / frequency_hz / 2.0).clamp(GUESSED_DAMPING_MIN, GUESSED_DAMPING_MAX);
        let stiffness_n_um = self.weights[peak] / (2.0 * damping_ratio * depths[peak]);
        ModalTerm { frequency_hz, damping_ratio, stiffness_n_um }
    }

    fn is_real(&self, mode: ModalTerm) -> bool {
        let band_hz = self.lines[0].hz..self.top_hz() * REAL_FREQUENCY_RATIO_MAX;
        band_hz.contains(&mode.frequency_hz) && REAL_DAMPING.contains(&mode.damping_ratio)
    }

    /// A fit with one more mode, if there is one that is real and worth having.
    fn with_another_mode(&self, best: &Fit) -> Option<Fit> {
        let residuals = self.residuals(&best.values);
        let mut dips: Vec<f64> =
            residuals.as_chunks().0.iter().map(|[_, imaginary]| -imaginary).collect();
        for _ in 0..PEAKS_TRIED {
            let mut start = best.values.clone();
            start.extend(self.pick_peak(&mut dips).parameters());
            let tried = fit::nonlinear(start, |parameters| self.residuals(parameters));
            let gains_enough = tried.squares < (1.0 - GAIN_MIN) * best.squares;
            let modes = Vec::from_iter(ModalTerm::all(&tried.values));
            if gains_enough && modes.iter().all(|&mode| self.is_real(mode)) && all_matter(&modes) {
                return Some(tried);
            }
        }
        None
    }

    /// Adds one mode after another, and refits all together each time.
    pub fn fit_modes(&self) -> Fit {
        let total = self.total_squares();
        let zeros = vec![0.0; FIRST_MODE];
        let mut best = Fit { values: zeros.clone(), errors: zeros, squares: total };
        while best.values.len() < FIRST_MODE + PER_MODE * MODES_MAX
            && best.squares > MISFIT_SHARE_MIN * total
            && let Some(better) = self.with_another_mode(&best)
        {
            best = better;
        }
        best
    }
}
