//! Streams a recording into windows of features, and notes the health of its channels.

use super::tracked::Tracked;
use crate::formats::{Format, Sink, Timing, Track, stream};
use crate::signal::{Orders, find_cuts};
use crate::{Error, Result};
use std::path::Path;

const WINDOWS_MAX: usize = 4_000_000;
/// A held value is repeated at most this often, or the rate is not meant for this log.
const REPEATS_MAX: f64 = 1e8;

/// What is asked of a survey.
#[derive(Clone, Copy, Debug, Default)]
pub struct Asked {
    /// The rate of channels that have none. Uneven ones are resampled to it, holding each value.
    pub rate_hz: Option<f64>,
    /// The length of a window. Left out, the whole channel is one.
    pub window_s: Option<f64>,
    /// The orders to take band energies at.
    pub orders: Option<Orders>,
    /// Whether to keep what plots and cut finding need, and to do without a rate.
    pub outline: bool,
}

/// What was found in a recording.
pub struct Survey {
    /// Its format.
    pub format: Format,
    /// Each channel.
    pub channels: Vec<Tracked>,
    /// What the user should know.
    pub notes: Vec<String>,
    asked: Asked,
    name: String,
    windows: usize,
    /// For each channel that is resampled: the value held, and the time of the next change.
    held: Vec<Option<(f32, f64)>>,
}

impl Survey {
    /// Reads a recording.
    pub fn of(path: &Path, asked: Asked) -> Result<Self> {
        let name = path.display().to_string();
        let mut survey = Self {
            format: Format::Delimited,
            channels: Vec::new(),
            notes: Vec::new(),
            asked,
            name,
            windows: 0,
            held: Vec::new(),
        };
        survey.format = stream(path, &mut survey)?;
        for (channel, held) in survey.channels.iter_mut().zip(&survey.held) {
            held.iter().for_each(|(value, _)| channel.push(&[*value]));
            survey.notes.extend(channel.finish());
        }
        survey.channels.retain(|channel| channel.whole.count > 0);
        if survey.channels.is_empty() {
            Err(Error::file(path, "it holds no samples"))
        } else {
            Ok(survey)
        }
    }

    /// When the tool was cutting, if the record shows air as well.
    pub fn cuts_s(&self) -> Option<Vec<(f64, f64)>> {
        let first = self
            .channels
            .iter()
            .filter(|channel| channel.track.timing != Timing::Uneven)
            .max_by_key(|channel| channel.whole.count)?;
        let alike = self.channels.iter().filter(|channel| {
            channel.outline.len() == first.outline.len() && channel.health().is_none()
        });
        let cuts = find_cuts(
            &alike
                .map(|channel| channel.outline.iter().map(|block| block.1).collect())
                .collect::<Vec<_>>(),
        )?;
        let time_s = |block: usize| first.outline.get(block).map_or(first.end_s(), |block| block.0);
        Some(cuts.into_iter().map(|cut| (time_s(cut.start), time_s(cut.end))).collect())
    }
}

impl Sink for Survey {
    fn start(&mut self, tracks: Vec<Track>) -> Result<()> {
        let untimed = tracks.iter().all(|track| track.timing == Timing::Unknown);
        for mut track in tracks {
            let fault = |problem: String| Err(Error::Input(format!("{}: {problem}", self.name)));
            self.held.push(
                (track.timing == Timing::Uneven && self.asked.rate_hz.is_some())
                    .then_some((f32::NAN, track.start_s)),
            );
            match (track.timing, self.asked.rate_hz) {
                (Timing::Unknown, None) if untimed && !self.asked.outline => {
                    return fault("it gives no sample rate; add --rate-hz".into());
                }
                (Timing::Unknown, None) if !untimed => self.notes.push(format!(
                    "`{}` has no rate, and so no windows; --rate-hz gives it one",
                    track.name
                )),
                (Timing::Even(own), Some(given)) if (own / given - 1.0).abs() > 0.01 => {
                    return fault(format!(
                        "it gives a rate of {own} Hz, not {given}; leave out --rate-hz"
                    ));
                }
                (_, Some(given)) => track.timing = Timing::Even(given),
                _ => {}
            }
            if track
                .rate_hz()
                .zip(self.asked.window_s)
                .is_some_and(|(rate_hz, window_s)| rate_hz * window_s < 0.5)
            {
                return fault(format!("--window-s is shorter than one sample of `{}`", track.name));
            }
            self.channels.push(Tracked::new(track, &self.asked));
        }
        Ok(())
    }

    fn samples(&mut self, track: usize, values: &[f32]) -> Result<()> {
        let channel = &mut self.channels[track];
        let before = channel.windows.len();
        match (&mut self.held[track], values.last()) {
            (Some((held, until_s)), Some(&next)) => {
                let repeats =
                    ((*until_s - channel.end_s()) * channel.track.rate_hz().unwrap_or(0.0) - 1e-6)
                        .ceil();
                if repeats > REPEATS_MAX {
                    return Err(Error::Input(format!(
                        "{}: --rate-hz is too high for the pauses in this log",
                        self.name
                    )));
                }
                let block = [std::mem::replace(held, next); 1024];
                (0..repeats as usize)
                    .step_by(1024)
                    .for_each(|done| channel.push(&block[..(repeats as usize - done).min(1024)]));
            }
            _ => channel.push(values),
        }
        self.windows += channel.windows.len() - before;
        if self.windows > WINDOWS_MAX {
            Err(Error::Input(format!(
                "{}: that makes over {WINDOWS_MAX} windows; lengthen --window-s",
                self.name
            )))
        } else {
            Ok(())
        }
    }

    fn jump(&mut self, track: usize, time_s: f64) {
        match &mut self.held[track] {
            Some((_, until_s)) => *until_s = time_s,
            None => self.channels[track].jump(time_s),
        }
    }

    fn note(&mut self, note: String) {
        self.notes.push(note);
    }
}
