//! The state-space model of the uncompensated error.
//!
//! The machine and the tool each have a level and a slope that wander, as in the local linear trend
//! of Harvey, "Forecasting, Structural Time Series Models and the Kalman Filter" (1989). From one
//! pass to the next, the state x and its covariance P become
//!
//! ```text
//! x ← T x          P ← T P Tᵀ + Q
//! ```
//!
//! where T adds each slope to its level, and starts a new tool's level afresh. A reading is
//! y = Z x + noise, where Z adds the two levels. All variances are in units of that of the noise.

use super::priors::Priors;
use crate::numeric::wide::Wide;

const MACHINE_LEVEL: usize = 0;
const MACHINE_SLOPE: usize = 1;
const TOOL_LEVEL: usize = 2;
const TOOL_SLOPE: usize = 3;
const STATES: usize = 4;

/// Nothing is known of the machine's level before the first reading.
const DIFFUSE_VARIANCE: f64 = 1e9;
/// Wear is taken to cause this share of the level's wander, and the machine the rest.
const TOOL_WANDER_SHARE: f64 = 0.75;
/// The variance of the machine's slope over that of the tool's.
const MACHINE_SLOPE_RATIO: f64 = 0.3;
// A new tool is set to about this many readings' variance, and so many passes' wander on top of that.
const SETTING_VARIANCE: f64 = 5.0;
const SETTING_PASSES: f64 = 3.0;

/// Some passes that are yet to be read.
#[derive(Clone, Copy, Default)]
pub(super) struct Horizon {
    passes: f64,
    /// How many of them came after the first of a new tool, if the tool was changed.
    since_new_tool: Option<f64>,
}

impl Horizon {
    /// With one more pass, which may be a new tool's first.
    pub fn and(self, new_tool: bool) -> Self {
        let since_new_tool =
            if new_tool { Some(0.0) } else { self.since_new_tool.map(|since| since + 1.0) };
        Self { passes: self.passes + 1.0, since_new_tool }
    }
}

/// The estimate x of one series.
#[derive(Clone, Copy, Default)]
pub(super) struct TrendState([Wide; STATES]);

impl TrendState {
    /// Z x, which is the value that the series is expected to have.
    #[inline(always)]
    pub fn level(&self) -> Wide {
        self.0[MACHINE_LEVEL] + self.0[TOOL_LEVEL]
    }

    /// x ← T x, for a pass that may be a new tool's first.
    #[inline(always)]
    pub fn predict(&mut self, new_tool: bool) {
        self.0[MACHINE_LEVEL] += self.0[MACHINE_SLOPE];
        self.0[TOOL_LEVEL] =
            if new_tool { Wide::ZERO } else { self.0[TOOL_LEVEL] + self.0[TOOL_SLOPE] };
    }

    /// Z Tⁿ x, the level after some passes.
    #[inline(always)]
    pub fn level_after(&self, horizon: Horizon) -> Wide {
        let of_machine = self.0[MACHINE_LEVEL] + self.0[MACHINE_SLOPE] * horizon.passes;
        match horizon.since_new_tool {
            Some(age) => of_machine + self.0[TOOL_SLOPE] * age,
            None => of_machine + self.0[TOOL_LEVEL] + self.0[TOOL_SLOPE] * horizon.passes,
        }
    }

    /// Adds a multiple of another.
    #[inline(always)]
    pub fn add(&mut self, other: &Self, factor: Wide) {
        for state in 0..STATES {
            self.0[state] += other.0[state] * factor;
        }
    }

    /// As P Zᵀ, once the machine's level may have jumped by this variance.
    #[inline(always)]
    pub fn after_jump(mut self, variance: Wide) -> Self {
        self.0[MACHINE_LEVEL] += variance;
        self
    }
}

/// What was not foreseen of a value. A missing value is taken to be as expected.
#[inline(always)]
pub(super) fn innovation(value: f64, expected: Wide) -> Wide {
    if value.is_finite() { Wide::from(value) - expected } else { Wide::ZERO }
}

/// The covariance P, which all series of one filter share. T and Z act on a row as on a state.
#[derive(Clone, Copy, Default)]
pub(super) struct StateCovariance([TrendState; STATES]);

/// The variance of a new tool's level.
#[inline(always)]
fn setting_variance(priors: &Priors) -> Wide {
    priors.wander * SETTING_PASSES + priors.slope + SETTING_VARIANCE
}

impl StateCovariance {
    /// The covariance before any reading.
    pub fn new(priors: &Priors) -> Self {
        let mut covariance = Self::default();
        covariance.add_variance(MACHINE_LEVEL, DIFFUSE_VARIANCE.into());
        covariance.add_variance(MACHINE_SLOPE, priors.slope * MACHINE_SLOPE_RATIO);
        covariance.add_variance(TOOL_LEVEL, setting_variance(priors));
        covariance.add_variance(TOOL_SLOPE, priors.slope);
        covariance
    }

    #[inline(always)]
    fn add_variance(&mut self, state: usize, variance: Wide) {
        self.0[state].0[state] += variance;
    }

    /// P ← T P Tᵀ + Q.
    #[inline(always)]
    pub fn predict(&mut self, priors: &Priors, new_tool: bool) {
        for row in &mut self.0 {
            row.predict(new_tool);
        }
        let [machine_level, machine_slope, tool_level, tool_slope] = &mut self.0;
        machine_level.add(machine_slope, Wide::ONE);
        if new_tool {
            *tool_level = TrendState::default();
            self.add_variance(TOOL_LEVEL, setting_variance(priors));
        } else {
            tool_level.add(tool_slope, Wide::ONE);
        }
        self.add_variance(MACHINE_LEVEL, priors.wander * (1.0 - TOOL_WANDER_SHARE));
        self.add_variance(MACHINE_SLOPE, priors.slope_wander * MACHINE_SLOPE_RATIO);
        self.add_variance(TOOL_LEVEL, priors.wander * TOOL_WANDER_SHARE);
        self.add_variance(TOOL_SLOPE, priors.slope_wander);
    }

    /// P Zᵀ, the covariance of each state with the sum of the levels.
    #[inline(always)]
    pub fn with_level(&self) -> TrendState {
        let mut sum = self.0[MACHINE_LEVEL];
        sum.add(&self.0[TOOL_LEVEL], Wide::ONE);
        sum
    }

    /// Lets the machine's level have jumped by this variance.
    #[inline(always)]
    pub fn allow_jump(&mut self, variance: Wide) {
        self.add_variance(MACHINE_LEVEL, variance);
    }

    /// Adds a multiple of another.
    #[inline(always)]
    pub fn add(&mut self, other: &Self, factor: Wide) {
        for row in 0..STATES {
            self.0[row].add(&other.0[row], factor);
        }
    }

    /// Adds a multiple of u uᵀ.
    #[inline(always)]
    pub fn add_square(&mut self, vector: &TrendState, factor: Wide) {
        for row in 0..STATES {
            self.0[row].add(vector, vector.0[row] * factor);
        }
    }

    /// Makes its lower half the mirror of its upper one, or rounding would part them more with each pass.
    #[inline(always)]
    pub fn symmetrise(&mut self) {
        for row in 1..STATES {
            for column in 0..row {
                self.0[row].0[column] = self.0[column].0[row];
            }
        }
    }
}
