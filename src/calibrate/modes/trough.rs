//! The most negative real part of a receptance, to which the lowest limit of chatter is inversely
//! proportional (Tlusty and Polacek, 1963).

use super::band::mean_near;
use super::model::ModalTerm;
use crate::formats::ResponseLine;
use crate::numeric::stats;
use serde::Serialize;

/// Both real parts are averaged over this many lines each way, or the noise would deepen the trough.
const SMOOTHING_REACH: usize = 2;
/// Far below the lowest mode, an accelerometer's noise outweighs any trough.
const LOWEST_FREQUENCY_SHARE: f64 = 0.7;

/// The trough as it was measured, and as the modes give it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Trough {
    /// Where it was measured.
    pub hz: f64,
    /// Its measured depth, which is negative.
    pub measured_um_n: f64,
    /// That of the modes, wherever they have theirs.
    pub fitted_um_n: f64,
    /// How much deeper theirs is. Where this is negative, they make the limit too hopeful.
    pub miss_percent: f64,
}

/// The real parts at each line of a band.
pub(super) struct RealParts {
    pub measured_um_n: Vec<f64>,
    pub fitted_um_n: Vec<f64>,
    /// The first line that may hold the trough.
    first: usize,
}

fn smoothed(values: &[f64]) -> Vec<f64> {
    (0..values.len()).map(|line| mean_near(values, line, SMOOTHING_REACH)).collect()
}

impl RealParts {
    /// The measured lines are first turned back by the sensor's lag, which is `lag_rad` at the top one.
    pub fn of(lines: &[ResponseLine], lag_rad: f64, modes: &[ModalTerm]) -> Self {
        let top_hz = lines[lines.len() - 1].hz;
        let measured = |line: &ResponseLine| {
            let (sin, cos) = libm::sincos(lag_rad * line.hz / top_hz);
            line.value.re * cos - line.value.im * sin
        };
        let fitted =
            |line: &ResponseLine| modes.iter().map(|mode| mode.receptance(line.hz).re).sum();
        let lowest_hz =
            LOWEST_FREQUENCY_SHARE * stats::least(modes.iter().map(|mode| mode.frequency_hz));
        Self {
            measured_um_n: lines.iter().map(measured).collect(),
            fitted_um_n: lines.iter().map(fitted).collect(),
            first: lines.partition_point(|line| line.hz < lowest_hz),
        }
    }

    /// The trough, if the real part goes below zero.
    pub fn trough(&self, lines: &[ResponseLine]) -> Option<Trough> {
        let measured = smoothed(&self.measured_um_n);
        let place = (self.first..lines.len())
            .min_by(|&one, &other| measured[one].total_cmp(&measured[other]))?;
        let measured_um_n = measured[place];
        let fitted_um_n = stats::least(smoothed(&self.fitted_um_n));
        let miss_percent = 100.0 * (fitted_um_n / measured_um_n - 1.0);
        (measured_um_n < 0.0).then_some(Trough {
            hz: lines[place].hz,
            measured_um_n,
            fitted_um_n,
            miss_percent,
        })
    }

    /// How near each line is to the depth of a trough, from 0 to 1.
    pub fn nearness(&self, trough: &Trough) -> Vec<f64> {
        let share = |(line, real_um_n): (usize, f64)| {
            if line < self.first { 0.0 } else { (real_um_n / trough.measured_um_n).max(0.0) }
        };
        smoothed(&self.measured_um_n).into_iter().enumerate().map(share).collect()
    }
}
