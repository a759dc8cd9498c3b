//! Turns samples into single precision, in which their features are taken, without erasing a signal.

use crate::signal::Moments;

/// Samples that all lie within this share of the first are counted from it.
const NEAR_SHARE: f64 = 1e-3;

/// Some samples, each less `origin`.
#[derive(Default)]
pub(super) struct Narrowed {
    pub origin: f64,
    pub values: Vec<f32>,
}

impl Narrowed {
    /// Replaces its samples, and gives their moments. An encoder may swing by a few counts about 2 · 10⁹,
    /// where single precision has steps of 128.
    pub fn set(&mut self, samples: &[f64]) -> Moments {
        let first = samples[0];
        let reach = NEAR_SHARE * first.abs();
        let is_level = samples.iter().all(|sample| (sample - first).abs() < reach);
        let origin = if is_level { first } else { 0.0 };
        self.origin = origin;
        self.values.clear();
        self.values.extend(samples.iter().map(|sample| (sample - origin) as f32));
        let moments = Moments::of(&self.values);
        if is_level { moments.about(origin) } else { moments }
    }

    /// Adds later samples, and keeps its own origin if it has any samples.
    pub fn extend(&mut self, later: &Self) {
        if self.values.is_empty() {
            self.origin = later.origin;
        }
        let shift = (later.origin - self.origin) as f32;
        self.values.extend(later.values.iter().map(|value| value + shift));
    }
}
