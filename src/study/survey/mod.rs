//! Streams a recording into windows of features, and notes the health of its channels.

mod channel;
mod health;
mod narrow;
mod reader;
mod spectra;
mod spindle;

pub use channel::{ChannelSurvey, Window};
pub use spindle::{SpindleFinding, SpindleHint};

use super::Progress;
use crate::formats::{Format, Timing, stream, with_notes};
use crate::signal::{Ailment, Moments, Orders, find_cuts};
use crate::{Error, Result};
use reader::Reader;
use std::path::Path;

/// A window may reach out of a cut by this share of its length.
const WINDOW_SLACK_SHARE: f64 = 0.05;

/// What is asked of a survey.
#[derive(Clone, Copy, Debug, Default)]
pub struct SurveyOptions {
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
    pub channels: Vec<ChannelSurvey>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl Survey {
    /// Reads a recording, unless `progress` cancels that.
    pub fn of(path: &Path, options: SurveyOptions, progress: &dyn Progress) -> Result<Self> {
        let mut reader = Reader::new(path, options, progress);
        let format = stream(path, &mut reader)?;
        let survey = reader.finish(format);
        if survey.channels.is_empty() {
            return Err(Error::file(path, with_notes("it holds no samples", &survey.notes)));
        }
        Ok(survey)
    }

    /// Leaves the chatter index of each window empty unless it lies within one of these cuts, and says of how
    /// many it did. In air, and as the tool enters, the power at no order says nothing of chatter.
    pub fn keep_index_within(&mut self, cuts_s: &[(f64, f64)], window_s: f64) -> usize {
        let slack_s = WINDOW_SLACK_SHARE * window_s;
        let mut emptied = 0;
        for window in self.channels.iter_mut().flat_map(|channel| &mut channel.windows) {
            let holds_it = |cut: &(f64, f64)| {
                cut.0 <= window.start_s + slack_s && window.start_s + window_s - slack_s <= cut.1
            };
            if !cuts_s.iter().any(holds_it)
                && let Some([.., chatter_index]) = window.orders.as_deref_mut()
            {
                *chatter_index = f64::NAN;
                emptied += 1;
            }
        }
        emptied
    }

    /// When the tool was cutting, if the record shows air as well. A known speed tells teeth from cuts.
    pub fn cuts_s(&self, rpm: Option<f64>) -> Option<Vec<(f64, f64)>> {
        let even = self.channels.iter().filter(|channel| channel.track.timing != Timing::Uneven);
        let longest = even.max_by_key(|channel| channel.whole.count)?;
        if longest.whole.count < Ailment::SAMPLES_MIN {
            return None;
        }
        let mut outlines: Vec<Vec<Moments>> = Vec::new();
        for channel in &self.channels {
            let is_a_signal = channel.health().is_none() && !channel.is_a_ramp();
            if channel.outline.len() == longest.outline.len() && is_a_signal {
                outlines.push(channel.outline.iter().map(|&(_, moments)| moments).collect());
            }
        }
        let time_s = |block: usize| match longest.outline.get(block) {
            Some(&(start_s, _)) => start_s,
            None => longest.end_s(),
        };
        // With no rate, teeth cannot be told from cuts by their period.
        let block_s = if longest.track.timing == Timing::Unknown {
            f64::INFINITY
        } else {
            time_s(1) - time_s(0)
        };
        let cuts = find_cuts(&outlines, block_s, rpm.map(|rpm| 60.0 / rpm))?;
        Some(cuts.into_iter().map(|cut| (time_s(cut.start), time_s(cut.end))).collect())
    }
}
