//! What the filters assume before any reading. Each has one drift and one temperament.
//!
//! These numbers, and the weights of the other files, were fitted together on simulated plants and on the
//! logs that the manual names.

use crate::numeric::wide::{WIDTH, Wide};

/// The variance that a pass adds to the level, in units of that of the noise. It goes from a process
/// that stands still to one that outruns the noise.
const WANDERS: [f64; 5] = [0.002, 0.03, 0.2, 1.0, 4.3];
/// The slope's first variance in the same unit, from no trend at all to wear that runs away...
const SLOPES: [f64; 4] = [1e-6, 0.02, 1.3, 44.0];
/// ...and the variance that a pass adds to each.
const SLOPE_WANDERS: [f64; 4] = [1e-9, 1e-5, 0.003, 0.2];
/// How likely each wander and each slope is at first.
const WANDER_ODDS: [f64; 5] = [1.0, 0.98, 0.2, 0.19, 0.39];
const SLOPE_ODDS: [f64; 4] = [1.0, 0.43, 0.065, 0.11];

// The four temperaments. The first two expect a fine gauge, and the others a coarse one. In each pair, the
// first expects many strays and small jumps, and the second few strays and larger jumps. Deviations are in
// tolerances.
const NOISES: [f64; 4] = [0.023, 0.025, 0.11, 0.13];
const STRAYS: [f64; 4] = [0.27, 0.66, 1.6, 0.59];
const JUMPS: [f64; 4] = [0.19, 0.45, 0.29, 1.2];
const STRAY_RATES: [f64; 4] = [0.091, 0.0054, 0.21, 0.0055];
const JUMP_RATES: [f64; 4] = [0.019, 0.025, 0.012, 0.03];
const TEMPERAMENT_ODDS: [f64; 4] = [1.0, 3.4, 0.78, 1.4];
const TEMPERAMENTS: usize = NOISES.len();
/// One group of filters has this many drifts, each with every temperament.
pub(super) const DRIFTS_PER_GROUP: usize = WIDTH / TEMPERAMENTS;

/// The slope's first variance and its wander in `kalman`, for each unit of the level's wander.
const SINGLE_SLOPE: f64 = 4.0;
const SINGLE_SLOPE_WANDER: f64 = 0.03;

/// How freely the level and the slope move.
#[derive(Clone, Copy)]
pub(super) struct Drift {
    wander: f64,
    slope: f64,
    slope_wander: f64,
    odds: f64,
}

impl Drift {
    /// Those of `fusion`.
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for (wander, wander_odds) in WANDERS.into_iter().zip(WANDER_ODDS) {
            for (place, slope) in SLOPES.into_iter().enumerate() {
                let odds = wander_odds * SLOPE_ODDS[place];
                all.push(Self { wander, slope, slope_wander: SLOPE_WANDERS[place], odds });
            }
        }
        all
    }

    /// That of `kalman`.
    pub fn single(wander: f64) -> Self {
        Self {
            wander,
            slope: SINGLE_SLOPE * wander,
            slope_wander: SINGLE_SLOPE_WANDER * wander,
            odds: 1.0,
        }
    }
}

/// The assumptions of one group, with a filter in each lane.
#[derive(Clone, Copy)]
pub(super) struct Priors {
    pub wander: Wide,
    pub slope: Wide,
    pub slope_wander: Wide,
    /// The deviation of a sound reading, of a stray and of a jump.
    pub deviations_um: [Wide; 3],
    /// The share of the readings that is of each of those kinds.
    pub rates: [Wide; 3],
    pub log_odds: Wide,
}

impl Priors {
    pub fn new(drifts: [Drift; DRIFTS_PER_GROUP], tolerance_um: f64) -> Self {
        let of_drift = |part: fn(Drift) -> f64| {
            Wide(std::array::from_fn(|lane| part(drifts[lane / TEMPERAMENTS])))
        };
        let of_temperament = |values: [f64; TEMPERAMENTS]| {
            Wide(std::array::from_fn(|lane| values[lane % TEMPERAMENTS]))
        };
        let stray_rate = of_temperament(STRAY_RATES);
        let jump_rate = of_temperament(JUMP_RATES);
        Self {
            wander: of_drift(|drift| drift.wander),
            slope: of_drift(|drift| drift.slope),
            slope_wander: of_drift(|drift| drift.slope_wander),
            deviations_um: [NOISES, STRAYS, JUMPS]
                .map(|shares| of_temperament(shares) * tolerance_um),
            rates: [Wide::ONE - stray_rate - jump_rate, stray_rate, jump_rate],
            log_odds: (of_drift(|drift| drift.odds) * of_temperament(TEMPERAMENT_ODDS))
                .map(libm::log),
        }
    }
}
