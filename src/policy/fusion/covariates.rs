//! Turns signal features into the filters' covariates, with their glitches taken out.

use crate::numeric::stats;
use std::collections::VecDeque;

/// The weight of the last pass in the features that foretell the next. The
/// rest is from earlier ones.
const SMOOTHING: f64 = 0.57;
/// The time constant with which a new tool runs in.
const RUN_IN_PASSES: f64 = 2.0;

/// A feature's usual range lies between these quantiles of its latest values.
const USUAL_QUANTILES: [f64; 2] = [0.15, 0.85];
/// Fewer values than this do not show a usual range.
const HISTORY_MIN: usize = 5;
const HISTORY_MAX: usize = 48;
/// A value that leaves the usual range by this many times its width is a glitch.
const GLITCH_RANGES: f64 = 8.0;
/// More glitches in a row than this are a new level.
const GLITCHES_MAX: usize = 2;

/// The covariates of one pass; NaN where there is none.
#[derive(Clone, Debug, Default)]
pub(super) struct Covariates {
    /// Those known once it is cut. Before that, the ones of the passes before stand in.
    pub late: Vec<f64>,
    /// Those known before it.
    pub early: Vec<f64>,
}

impl Covariates {
    /// The late ones, and then the early ones.
    pub fn all(&self) -> impl Iterator<Item = f64> {
        self.late.iter().chain(&self.early).copied()
    }

    pub fn counts(&self) -> (usize, usize) {
        (self.late.len(), self.early.len())
    }
}

/// The values of one feature so far.
#[derive(Default)]
struct FeatureHistory {
    origin: Option<f64>,
    /// The latest, counted from the origin.
    latest: VecDeque<f64>,
    /// The same, from the least to the greatest.
    sorted: Vec<f64>,
    glitches_in_a_row: usize,
}

impl FeatureHistory {
    fn is_far(&self, value: f64) -> bool {
        if self.latest.len() < HISTORY_MIN {
            return false;
        }
        let [low, high] = USUAL_QUANTILES
            .map(|share| stats::interpolate(&self.sorted, share * (self.sorted.len() - 1) as f64));
        (value - high).max(low - value) > GLITCH_RANGES * (high - low)
    }

    /// A value counted from the first, or NaN for a glitch.
    fn screen(&mut self, value: f64) -> f64 {
        if !value.is_finite() {
            return f64::NAN;
        }
        let value = value - *self.origin.get_or_insert(value);
        if self.is_far(value) {
            self.glitches_in_a_row += 1;
        } else {
            self.glitches_in_a_row = 0;
        }
        if self.latest.len() == HISTORY_MAX
            && let Some(oldest) = self.latest.pop_front()
        {
            self.sorted.remove(self.sorted.partition_point(|&other| other < oldest));
        }
        self.sorted.insert(self.sorted.partition_point(|&other| other < value), value);
        self.latest.push_back(value);
        let is_glitch = (1..=GLITCHES_MAX).contains(&self.glitches_in_a_row);
        if is_glitch { f64::NAN } else { value }
    }
}

fn screen_all(histories: &mut Vec<FeatureHistory>, values: &[f64], screened: &mut Vec<f64>) {
    histories.resize_with(values.len(), FeatureHistory::default);
    screened.clear();
    screened
        .extend(histories.iter_mut().zip(values).map(|(history, &value)| history.screen(value)));
}

/// Follows the features from pass to pass.
#[derive(Default)]
pub(super) struct CovariateTracker {
    late_histories: Vec<FeatureHistory>,
    early_histories: Vec<FeatureHistory>,
    /// The late features of the present tool's passes, smoothed.
    smoothed: Vec<f64>,
    /// The early features of the coming pass.
    early: Vec<f64>,
    /// The passes that the present tool has cut.
    tool_age: usize,
}

impl CovariateTracker {
    /// Takes the early features of the coming pass.
    pub fn take_early(&mut self, features: &[f64]) {
        screen_all(&mut self.early_histories, features, &mut self.early);
    }

    pub fn change_tool(&mut self) {
        self.tool_age = 0;
        self.smoothed.fill(f64::NAN);
    }

    /// Takes the features of a pass that was just cut, and sets its covariates.
    pub fn cut(&mut self, features: &[f64], covariates: &mut Covariates) {
        screen_all(&mut self.late_histories, features, &mut covariates.late);
        self.smoothed.resize(features.len(), f64::NAN);
        for (smoothed, &value) in self.smoothed.iter_mut().zip(&covariates.late) {
            if smoothed.is_finite() {
                *smoothed = stats::lerp(*smoothed, value, SMOOTHING);
            } else {
                *smoothed = value;
            }
        }
        self.set_early(covariates);
        self.tool_age += 1;
        self.early.fill(f64::NAN);
    }

    /// Sets what is known of the coming pass.
    pub fn coming(&self, covariates: &mut Covariates) {
        covariates.late.clone_from(&self.smoothed);
        self.set_early(covariates);
    }

    fn set_early(&self, covariates: &mut Covariates) {
        covariates.early.clone_from(&self.early);
        covariates.early.push(1.0 - libm::exp(-(self.tool_age as f64) / RUN_IN_PASSES));
    }
}
