//! Lets plain EWMAs compete with the bank, for a process that none of its filters describes.
//!
//! A forecaster whose last n forecasts have missed by m, where s² is usual, gets a weight in proportion to
//!
//! ```text
//! odds · (Σ m² + c s²)^(-η n) · Π (1 + m² / (ν s²))^(-b)
//! ```
//!
//! The first factor is the likelihood of normal misses whose variance is unknown, and heeds the large
//! ones. The second is Student's, and still tells the forecasters apart where strays swamp that sum.

use crate::numeric::stats;

const GAINS: [f64; 6] = [0.1, 0.2, 0.35, 0.5, 0.75, 1.0];
/// The bank, and then each EWMA.
const FORECASTERS: usize = 1 + GAINS.len();
const BANK: usize = 0;
const ODDS: [f64; FORECASTERS] = [1.0, 0.036, 0.036, 0.0066, 0.0066, 0.013, 0.013];
// η, c, b and ν above.
const SHARPNESS: f64 = 0.17;
const PRIOR_MISSES: f64 = 0.95;
const STUDENT_POWER: f64 = 0.64;
const STUDENT_FREEDOM: f64 = 4.3;
/// The share of the past that is kept at each reading.
const LOSS_FORGETTING: f64 = 0.965;
/// An EWMA follows any stray, so it counts as at most this far from the bank: in tolerances, or in usual
/// misses if that is more.
const APART_TOLERANCES_MAX: f64 = 1.4;
const APART_MISSES_MAX: f64 = 3.9;

/// What each forecaster expects of one pass.
pub(super) type Forecasts = [f64; FORECASTERS];

pub(super) struct Rivals {
    tolerance_um: f64,
    levels_um: [f64; GAINS.len()],
    /// How many readings the levels rest on.
    readings: f64,
    losses_um2: [f64; FORECASTERS],
    /// The logarithm of the product.
    student_losses: [f64; FORECASTERS],
    scored: f64,
}

impl Rivals {
    pub fn new(tolerance_um: f64) -> Self {
        Self {
            tolerance_um,
            levels_um: [0.0; GAINS.len()],
            readings: 0.0,
            losses_um2: [0.0; FORECASTERS],
            student_losses: [0.0; FORECASTERS],
            scored: 0.0,
        }
    }

    /// What each expects. With a tool that has had no reading, all follow the bank.
    pub fn forecasts(&self, bank_um: f64, tool_is_unread: bool, usual_miss_um2: f64) -> Forecasts {
        let mut forecasts_um = [bank_um; FORECASTERS];
        if !tool_is_unread {
            let reach_um = (APART_TOLERANCES_MAX * self.tolerance_um)
                .max(APART_MISSES_MAX * usual_miss_um2.sqrt());
            for (forecast_um, level_um) in forecasts_um[BANK + 1..].iter_mut().zip(self.levels_um) {
                *forecast_um += (level_um - bank_um).max(-reach_um).min(reach_um);
            }
        }
        forecasts_um
    }

    /// The mean of the forecasts, by the weights above.
    pub fn mixed_um(&self, forecasts_um: &Forecasts, usual_miss_um2: f64) -> f64 {
        let log_weight = |place: usize| {
            let loss_um2 = self.losses_um2[place] + PRIOR_MISSES * usual_miss_um2;
            -SHARPNESS * self.scored * libm::log(loss_um2)
                - STUDENT_POWER * self.student_losses[place]
        };
        let log_weights: Forecasts = std::array::from_fn(log_weight);
        let best = stats::greatest(log_weights);
        let weights: Forecasts =
            std::array::from_fn(|place| ODDS[place] * libm::exp(log_weights[place] - best));
        stats::dot(&weights, forecasts_um) / weights.iter().sum::<f64>()
    }

    pub fn change_tool(&mut self) {
        self.readings = 0.0;
    }

    /// Takes in a reading, with what was forecast of its pass.
    pub fn read(&mut self, reading_um: f64, forecasts_um: Option<&Forecasts>, usual_miss_um2: f64) {
        self.readings += 1.0;
        for (level_um, gain) in self.levels_um.iter_mut().zip(GAINS) {
            // It is a plain mean at first, or a small gain would trust the first reading for long.
            *level_um = stats::lerp(*level_um, reading_um, gain.max(1.0 / self.readings));
        }
        let Some(forecasts_um) = forecasts_um else { return };
        self.scored = LOSS_FORGETTING * self.scored + 1.0;
        for (place, forecast_um) in forecasts_um.iter().enumerate() {
            let square_um2 = (reading_um - forecast_um) * (reading_um - forecast_um);
            self.losses_um2[place] = LOSS_FORGETTING * self.losses_um2[place] + square_um2;
            self.student_losses[place] = LOSS_FORGETTING * self.student_losses[place]
                + libm::log1p(square_um2 / (STUDENT_FREEDOM * usual_miss_um2));
        }
    }
}
