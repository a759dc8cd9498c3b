//! A channel of a recording, and what takes its samples.

use crate::Result;

/// The note on a binary file that ends too soon.
pub(super) const CUT_OFF: &str = "the file is cut off; its complete samples were read";

/// When a channel's samples were taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timing {
    /// At this rate, but for any gaps.
    Even(f64),
    /// Each at a time of its own.
    Uneven,
    /// The file does not say.
    Unknown,
}

/// One channel of a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// Its name.
    pub name: String,
    /// Its unit, or empty.
    pub unit: String,
    /// When its samples were taken.
    pub timing: Timing,
    /// The time of the first.
    pub start_s: f64,
}

impl Track {
    /// Its rate, if it has one.
    pub fn rate_hz(&self) -> Option<f64> {
        if let Timing::Even(rate_hz) = self.timing { Some(rate_hz) } else { None }
    }
}

/// Takes a recording as it is read. Each track's samples come in order.
pub trait Sink {
    /// The tracks, once and first.
    fn start(&mut self, tracks: Vec<Track>) -> Result<()>;
    /// More samples of one track; NaN where one is missing.
    fn samples(&mut self, track: usize, values: &[f64]) -> Result<()>;
    /// The track's next sample was taken at this time: after a gap, or at any uneven stamp.
    fn jump(&mut self, track: usize, time_s: f64);
    /// Something that the user should know.
    fn note(&mut self, note: String);
}
