//! A whole recording in memory.

use super::track::{Sink, Timing, Track};
use crate::formats::common::names::listed;
use crate::numeric::stats;
use crate::{Error, Result};
use std::path::Path;

/// The most samples that a recording may have to be held in memory whole.
const SAMPLES_MAX: usize = 100_000_000;
/// Single precision has under a hundred steps for a signal that moves by this share of its level.
const COARSE_SHARE: f64 = 1e-5;

/// A whole recording in memory, in single precision.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// Its channels.
    pub tracks: Vec<Track>,
    /// The samples of each.
    pub samples: Vec<Vec<f32>>,
    /// Whether each has a gap.
    pub has_gaps: Vec<bool>,
    /// What the user should know.
    pub notes: Vec<String>,
    /// The least and the greatest sample of each, as the file has them.
    ranges: Vec<(f64, f64)>,
    count: usize,
}

impl Recording {
    /// The one rate of these channels, whose samples must be evenly spaced and taken together.
    pub fn even_rate_hz(&self, path: &Path, tracks: &[usize]) -> Result<f64> {
        let first = &self.tracks[tracks[0]];
        let rate_hz = match first.timing {
            Timing::Even(rate_hz) if tracks.iter().all(|&track| !self.has_gaps[track]) => rate_hz,
            Timing::Unknown => {
                return Err(Error::file(path, "it gives no sample rate; add --rate-hz"));
            }
            _ => {
                return Err(Error::file(
                    path,
                    "its time stamps are uneven or have gaps, and this needs evenly spaced samples",
                ));
            }
        };
        for &track in tracks {
            let Track { name, timing, start_s, .. } = &self.tracks[track];
            if *timing != first.timing || (start_s - first.start_s).abs() * rate_hz > 0.5 {
                return Err(Error::file(
                    path,
                    format_args!(
                        "`{name}` and `{}` differ in their rate or their start",
                        first.name
                    ),
                ));
            }
        }
        Ok(rate_hz)
    }

    /// The notes on a use of these channels alone.
    pub fn account(&self, used: &[usize]) -> Vec<String> {
        let named = |is_meant: &dyn Fn(usize) -> bool| {
            let names = Vec::from_iter(
                (0..self.tracks.len())
                    .filter(|&track| is_meant(track))
                    .map(|track| &self.tracks[track].name),
            );
            (!names.is_empty()).then(|| listed(names))
        };
        let is_coarse = |track: usize| {
            let (least, greatest) = self.ranges[track];
            used.contains(&track)
                && least < greatest
                && greatest - least < COARSE_SHARE * greatest.abs()
        };
        let unused = named(&|track| !used.contains(&track))
            .map(|names| format!("nothing was taken from {names}"));
        let coarse = named(&is_coarse).map(|names| {
            format!(
                "single precision loses the small movements of {names}; take the level out of them"
            )
        });
        self.notes.iter().cloned().chain(unused).chain(coarse).collect()
    }
}

impl Sink for Recording {
    fn start(&mut self, tracks: Vec<Track>) -> Result<()> {
        self.samples = vec![Vec::new(); tracks.len()];
        self.has_gaps = vec![false; tracks.len()];
        self.ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); tracks.len()];
        self.tracks = tracks;
        Ok(())
    }

    fn samples(&mut self, track: usize, values: &[f64]) -> Result<()> {
        self.count += values.len();
        if self.count > SAMPLES_MAX {
            return Err(Error::Input(format!(
                "a recording has over {SAMPLES_MAX} samples; cut it down, or take its `features` first"
            )));
        }
        // A few samples of each block show well enough whether a channel moves.
        let (least, greatest) = stats::range(values.iter().step_by(values.len() / 64 + 1).copied());
        let range = &mut self.ranges[track];
        *range = (range.0.min(least), range.1.max(greatest));
        self.samples[track].extend(values.iter().map(|&value| value as f32));
        Ok(())
    }

    fn jump(&mut self, track: usize, _time_s: f64) {
        self.has_gaps[track] = true;
    }

    fn note(&mut self, note: String) {
        self.notes.push(note);
    }
}
