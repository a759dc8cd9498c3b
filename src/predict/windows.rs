//! The roughness paper's first steps: drift out, the cut found, windows, and
//! twelve features of each.

use crate::learn::Rows;
use crate::numeric::stats;
use crate::signal::{FEATURES, Moments, isolate_cut};

/// The paper takes this many windows from each run.
pub const WINDOWS: usize = 15;
/// Fewer samples than this give no meaningful features, so a short cut gets fewer windows.
pub const WINDOW_SAMPLES_MIN: usize = 16;
/// A network on raw signals sees this many samples from the start of a window.
pub const RAW_SAMPLES: usize = 200;

/// The windows of one run.
pub struct Windows {
    /// For each window, the features of one channel after another.
    pub features: Rows,
    /// For each window, its first samples, one step of all channels after another.
    pub raw: Rows,
}

/// The name of each feature of these channels.
pub fn feature_names(channels: &[String]) -> Vec<String> {
    channels
        .iter()
        .flat_map(|channel| FEATURES.map(|feature| format!("{channel}.{feature}")))
        .collect()
}

impl Windows {
    /// Cuts the longest cut into disjoint windows, each a whole number of
    /// `period` samples if it can be.
    pub fn of(channels: &mut [Vec<f32>], rate_hz: f64, period: f64) -> Self {
        let cut = isolate_cut(channels, rate_hz, None);
        let count = WINDOWS.min(cut.len() / WINDOW_SAMPLES_MIN).max(1);
        let room = (cut.len() / count) as f64;
        let length = if room >= period { (room / period).floor() * period } else { room };
        let mut windows = Self {
            features: Rows::new(FEATURES.len() * channels.len()),
            raw: Rows::new(RAW_SAMPLES * channels.len()),
        };
        for window in 0..count {
            let start = cut.start + (window as f64 * length) as usize;
            windows.push(channels, start, length as usize);
        }
        windows
    }

    /// Adds one window. Raw samples past the end of the recording are zero.
    fn push(&mut self, channels: &[Vec<f32>], start: usize, length: usize) {
        let features = |values: &Vec<f32>| Moments::of(&values[start..][..length]).features();
        self.features.push(channels.iter().flat_map(features));

        let step = |index: usize| {
            channels.iter().map(move |values| values.get(index).copied().map_or(0.0, f64::from))
        };
        self.raw.push((start..start + RAW_SAMPLES).flat_map(step));
    }

    /// The median of each feature over the windows, which a burst of garbage does not move.
    pub fn typical(&self) -> Vec<f64> {
        (0..self.features.width())
            .map(|column| stats::median(&self.features.column(column)))
            .collect()
    }
}
