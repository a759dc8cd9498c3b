//! What training showed of one column: its scale, its range, and a stand-in for what is missing.

use super::Scale;
use super::split::{pick, thinned};
use crate::numeric::stats;
use serde::{Deserialize, Serialize};

/// Quantiles and the scale are taken from no more values than this.
const SAMPLE_MAX: usize = 4000;
/// The bulk of the values lies between these quantiles.
const BULK_QUANTILES: [f64; 2] = [0.1, 0.9];
/// A value that leaves the bulk by this many times its width is absurd, as a sensor's garbage is.
/// It must not set the range or the scale.
const ABSURD_WIDTHS: f64 = 5.0;
/// Inputs and outputs may go this share of their trained range beyond it, and no further.
const REACH: f64 = 0.15;
/// Keeps the range of a constant from being divided by.
const WIDTH_MIN: f64 = 1e-12;

/// The scale and the range of one column in training.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TrainedRange {
    scale: Scale,
    low: f64,
    high: f64,
    /// What stands in for a missing value.
    middle: f64,
}

impl TrainedRange {
    pub fn of(values: &[f64]) -> Self {
        let mut sample = pick(values, &thinned(values.len(), SAMPLE_MAX));
        sample.retain(|value| value.is_finite());
        if sample.is_empty() {
            sample.push(0.0);
        }
        sample.sort_by(f64::total_cmp);
        let quantile = |share: f64| stats::interpolate(&sample, share * (sample.len() - 1) as f64);
        let middle = quantile(0.5);
        let [bulk_low, bulk_high] = BULK_QUANTILES.map(quantile);

        let finite = values.iter().copied().chain([middle]).filter(|value| value.is_finite());
        let (mut low, mut high) = stats::range(finite);
        if bulk_high > bulk_low {
            let room = ABSURD_WIDTHS * (bulk_high - bulk_low);
            low = low.max(bulk_low - room);
            high = high.min(bulk_high + room);
        }
        for value in &mut sample {
            *value = value.clamp(low, high);
        }
        Self { scale: Scale::of(&sample), low, high, middle }
    }

    /// The value, held within reach of the range. The middle stands in for NaN.
    fn held(&self, value: f64) -> f64 {
        if value.is_nan() {
            return self.middle;
        }
        let reach = REACH * (self.high - self.low);
        value.min(self.high + reach).max(self.low - reach)
    }

    /// The z-score of a value, once it is held.
    pub fn score(&self, value: f64) -> f64 {
        self.scale.score(self.held(value))
    }

    /// The value that has this z-score, held.
    pub fn value(&self, score: f64) -> f64 {
        self.held(self.scale.value(score))
    }

    /// The z-score of 0, however far that is from the range.
    pub fn zero_score(&self) -> f64 {
        self.scale.score(0.0)
    }

    /// How far a value lies above the range, or if negative below it.
    pub fn beyond(&self, value: f64) -> f64 {
        value - value.min(self.high).max(self.low)
    }

    /// How far a value goes past the range, for each step from the middle to where it is held. It is 0
    /// unless the value is held.
    pub fn overshoot(&self, value: f64) -> f64 {
        let held = self.held(value);
        if held == value || value.is_nan() {
            return 0.0;
        }
        self.beyond(value).abs() / (held - self.middle).abs().max(WIDTH_MIN)
    }

    /// How far a value lies outside the range, in ranges, up to 1. A missing value is not outside.
    pub fn excess(&self, value: f64) -> f64 {
        let beyond = (value - self.high).max(self.low - value);
        let ranges = beyond / (self.high - self.low).max(WIDTH_MIN);
        if ranges > 0.0 { ranges.min(1.0) } else { 0.0 }
    }
}
