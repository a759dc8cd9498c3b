//! Takes the samples of a file, settles each channel's rate, and resamples uneven ones.

use super::narrow::Narrowed;
use super::{ChannelSurvey, Survey, SurveyOptions};
use crate::formats::{Format, Sink, Timing, Track};
use crate::study::{Progress, stop_if_cancelled};
use crate::{Error, Result};
use std::path::Path;

const WINDOWS_MAX: usize = 4_000_000;
/// A held value is repeated at most this often, or the rate is not meant for this log.
const REPEATS_MAX: f64 = 1e8;
/// A held value is passed on in blocks of this many samples.
const REPEAT_BLOCK: usize = 1024;
/// A rate that is given may differ from the file's own by this share.
const RATE_SLACK: f64 = 0.01;
/// Keeps rounding from adding a sample to a pause that is a whole number of them.
const ROUNDING_SAMPLES: f64 = 1e-6;

/// The last value of a channel that is resampled.
struct Held {
    value: f64,
    /// The time of the next change.
    until_s: f64,
}

pub(super) struct Reader<'a> {
    path: &'a Path,
    options: SurveyOptions,
    progress: &'a dyn Progress,
    channels: Vec<ChannelSurvey>,
    /// One for each channel.
    held: Vec<Option<Held>>,
    notes: Vec<String>,
    windows: usize,
    narrowed: Narrowed,
}

impl<'a> Reader<'a> {
    pub fn new(path: &'a Path, options: SurveyOptions, progress: &'a dyn Progress) -> Self {
        Self {
            path,
            options,
            progress,
            channels: Vec::new(),
            held: Vec::new(),
            notes: Vec::new(),
            windows: 0,
            narrowed: Narrowed::default(),
        }
    }

    /// Closes each channel, and leaves out those with no samples.
    pub fn finish(mut self, format: Format) -> Survey {
        for (channel, held) in self.channels.iter_mut().zip(&self.held) {
            if let Some(held) = held {
                channel.push(&[held.value], &mut self.narrowed);
            }
            self.notes.extend(channel.finish());
        }
        self.channels.retain(|channel| channel.whole.count > 0);
        Survey { format, channels: self.channels, notes: self.notes }
    }

    /// Gives a track the rate that was asked for, or refuses one that cannot be right.
    fn settle_rate(&mut self, track: &mut Track, file_has_rate: bool) -> Result<()> {
        let name = &track.name;
        match (track.timing, self.options.rate_hz) {
            (Timing::Unknown, None) if file_has_rate => {
                let note =
                    format!("`{name}` has no rate, and so no windows; --rate-hz gives it one");
                self.notes.push(note);
            }
            (Timing::Unknown, None) if !self.options.outline => {
                return Err(Error::file(self.path, "it gives no sample rate; add --rate-hz"));
            }
            (Timing::Even(own), Some(given)) if (own / given - 1.0).abs() > RATE_SLACK => {
                let problem =
                    format!("it gives a rate of {own} Hz, not {given}; leave out --rate-hz");
                return Err(Error::file(self.path, problem));
            }
            (_, Some(given)) => track.timing = Timing::Even(given),
            (_, None) => {}
        }
        if let Some((rate_hz, window_s)) = track.rate_hz().zip(self.options.window_s)
            && rate_hz * window_s < 0.5
        {
            let problem = format!("--window-s is shorter than one sample of `{name}`");
            return Err(Error::file(self.path, problem));
        }
        Ok(())
    }
}

impl Held {
    /// Repeats the value up to the time of its change.
    fn fill(
        &self,
        channel: &mut ChannelSurvey,
        narrowed: &mut Narrowed,
        path: &Path,
    ) -> Result<()> {
        let rate_hz = channel.track.rate_hz().unwrap_or(0.0);
        let repeats = ((self.until_s - channel.end_s()) * rate_hz - ROUNDING_SAMPLES).ceil();
        if repeats > REPEATS_MAX {
            return Err(Error::file(path, "--rate-hz is too high for the pauses in this log"));
        }
        let block = [self.value; REPEAT_BLOCK];
        let mut left = repeats as usize;
        while left > 0 {
            let count = left.min(REPEAT_BLOCK);
            channel.push(&block[..count], narrowed);
            left -= count;
        }
        Ok(())
    }
}

impl Sink for Reader<'_> {
    fn start(&mut self, tracks: Vec<Track>) -> Result<()> {
        let file_has_rate = tracks.iter().any(|track| track.timing != Timing::Unknown);
        let count = tracks.len();
        for mut track in tracks {
            let is_resampled = track.timing == Timing::Uneven && self.options.rate_hz.is_some();
            self.held
                .push(is_resampled.then_some(Held { value: f64::NAN, until_s: track.start_s }));
            self.settle_rate(&mut track, file_has_rate)?;
            self.channels.push(ChannelSurvey::new(track, &self.options, count));
        }
        Ok(())
    }

    fn samples(&mut self, track: usize, values: &[f64]) -> Result<()> {
        stop_if_cancelled(self.progress)?;
        let channel = &mut self.channels[track];
        let windows_before = channel.windows.len();
        match (&mut self.held[track], values.last()) {
            (Some(held), Some(&next)) => {
                held.fill(channel, &mut self.narrowed, self.path)?;
                held.value = next;
            }
            _ => channel.push(values, &mut self.narrowed),
        }
        self.windows += channel.windows.len() - windows_before;
        if self.windows > WINDOWS_MAX {
            let problem = format!("that makes over {WINDOWS_MAX} windows; lengthen --window-s");
            return Err(Error::file(self.path, problem));
        }
        Ok(())
    }

    fn jump(&mut self, track: usize, time_s: f64) {
        match &mut self.held[track] {
            Some(held) => held.until_s = time_s,
            None => self.channels[track].jump(time_s),
        }
    }

    fn note(&mut self, note: String) {
        self.notes.push(note);
    }
}
