//! What the columns of a recording in text hold.

use super::segments::Keys;
use crate::formats::recordings::track::Track;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Skip,
    /// The stamps of this clock, in units of this many seconds.
    Time(usize, f64),
    /// The samples of this track.
    Samples(usize),
}

/// How to read the rows.
#[derive(Default)]
pub struct Plan {
    pub separator: u8,
    pub mark: char,
    /// Whether commas are both the separator and the decimal mark, so that each number takes two cells.
    pub is_paired: bool,
    pub roles: Vec<Role>,
    /// Each track, and its clock if it has one.
    pub tracks: Vec<(Track, Option<usize>)>,
    /// The step that the file declares for each clock.
    pub clocks: Vec<Option<f64>>,
    /// The header of the first segment, in a format that has one before each. There, a line that begins
    /// with a word belongs to a header, whatever follows on it.
    pub first_header: Option<Keys>,
    /// The byte at which the rows begin.
    pub data_at: usize,
}

impl Plan {
    /// Adds a column of stamps, whose unit is `unit_s` seconds.
    pub fn add_clock(&mut self, unit_s: f64, declared_step_s: Option<f64>) {
        self.roles.push(Role::Time(self.clocks.len(), unit_s));
        self.clocks.push(declared_step_s);
    }

    /// Adds a column of samples, which the last clock so far times.
    pub fn add_track(&mut self, track: Track) {
        self.roles.push(Role::Samples(self.tracks.len()));
        self.tracks.push((track, self.clocks.len().checked_sub(1)));
    }
}
