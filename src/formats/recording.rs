//! Recorded signals, streamed from any format that holds them.

use super::{Format, detect, lvm, mtconnect, parquet, tdms, text_signals, uff, wav};
use crate::{Error, Result};
use std::path::Path;

/// The most samples that a recording may have to be held in memory whole.
const SAMPLES_MAX: usize = 100_000_000;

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
    fn samples(&mut self, track: usize, values: &[f32]) -> Result<()>;
    /// The track's next sample was taken at this time: after a gap, or at any uneven stamp.
    fn jump(&mut self, track: usize, time_s: f64);
    /// Something that the user should know.
    fn note(&mut self, note: String);
}

/// Reads a recording into a sink, in bounded memory for the formats that can be large.
pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<Format> {
    let format = detect(path)?;
    match format {
        Format::Delimited | Format::DynoWare => text_signals::stream_delimited(path, sink),
        Format::Lvm => lvm::stream(path, sink),
        Format::Tdms => tdms::stream(path, sink),
        Format::Wav => wav::stream(path, sink),
        Format::Uff => uff::stream(path, sink),
        Format::Parquet => parquet::stream(path, sink),
        Format::MtConnect | Format::MtConnectLog => mtconnect::stream(path, format, sink),
        other => Err(Error::file(
            path,
            format_args!("it is {other}, which holds a table and not a recording"),
        )),
    }?;
    Ok(format)
}

/// A whole recording in memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// Its channels.
    pub tracks: Vec<Track>,
    /// The samples of each.
    pub samples: Vec<Vec<f32>>,
    /// Whether any channel has a gap.
    pub has_gaps: bool,
    /// What the user should know.
    pub notes: Vec<String>,
    count: usize,
}

impl Recording {
    /// Reads a recording. `rate_hz` serves the channels for which the file gives no times.
    pub fn read(path: &Path, rate_hz: Option<f64>) -> Result<Self> {
        let mut recording = Self::default();
        stream(path, &mut recording)?;
        for track in recording.tracks.iter_mut().filter(|track| track.timing == Timing::Unknown) {
            track.timing = rate_hz.map_or(Timing::Unknown, Timing::Even);
        }
        Ok(recording)
    }

    /// The rate of a channel whose samples are all evenly spaced.
    pub fn even_rate_hz(&self, path: &Path, track: usize) -> Result<f64> {
        match self.tracks[track].timing {
            Timing::Even(rate_hz) if !self.has_gaps => Ok(rate_hz),
            Timing::Unknown => Err(Error::file(path, "it gives no sample rate; add --rate-hz")),
            _ => Err(Error::file(
                path,
                "its time stamps are uneven or have gaps, and this needs evenly spaced samples",
            )),
        }
    }
}

impl Sink for Recording {
    fn start(&mut self, tracks: Vec<Track>) -> Result<()> {
        (self.samples, self.tracks) = (vec![Vec::new(); tracks.len()], tracks);
        Ok(())
    }

    fn samples(&mut self, track: usize, values: &[f32]) -> Result<()> {
        self.count += values.len();
        if self.count > SAMPLES_MAX {
            return Err(Error::Input(format!(
                "a recording has over {SAMPLES_MAX} samples; cut it down, or take its `features` first"
            )));
        }
        self.samples[track].extend_from_slice(values);
        Ok(())
    }

    fn jump(&mut self, _track: usize, _time_s: f64) {
        self.has_gaps = true;
    }

    fn note(&mut self, note: String) {
        self.notes.push(note);
    }
}
