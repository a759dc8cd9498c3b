//! What a recording shows of its spindle: the true speed, and whether the cut chatters.

use super::{ChannelSurvey, Survey};
use crate::formats::{Dimension, Unit, unit_of, words};
use crate::numeric::stats;
use crate::signal::{Ailment, Judgement, Repeat, Tones, judge, repeat_of, spindle_near};

/// A drive's signals have tones of their own, at its electrical frequency. Others hear nothing.
const DEAF_STARTS: [&str; 13] = [
    "curr", "amp", "load", "power", "volt", "torque", "pos", "enc", "speed", "rpm", "feed", "temp",
    "command",
];
const DEAF_UNITS: [&str; 6] = ["a", "ma", "w", "kw", "%", "°c"];
const CHANNELS_MAX: usize = 16;
const SAMPLES_MIN: usize = 256;
/// This share of a cut at each end may be its entry or its exit.
const ENTRY_SHARE: f64 = 0.05;
/// No cut is made at a lower speed.
const RPM_MIN: f64 = 30.0;

/// What the user knows of the cut.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpindleHint {
    /// The speed that was set.
    pub rpm: Option<f64>,
    /// The tool's teeth.
    pub flutes: Option<usize>,
}

/// What was found.
#[derive(Clone, Debug, PartialEq)]
pub struct SpindleFinding {
    /// The speed that was set, as the user or a channel gives it.
    pub set_rpm: Option<f64>,
    /// How fast the cut repeats, if its tones show that.
    pub repeat: Option<Repeat>,
    /// Whether it chatters, in that case.
    pub judgement: Option<Judgement>,
}

impl SpindleFinding {
    /// The true speed.
    pub fn rpm(&self) -> Option<f64> {
        if let Some(Repeat::Spindle(hz)) = self.repeat { Some(60.0 * hz) } else { None }
    }
}

impl ChannelSurvey {
    /// Whether it may be a force, a vibration or a sound.
    fn hears_the_cut(&self) -> bool {
        let track = &self.track;
        let is_dynamic = |unit: Unit| {
            [Dimension::FORCE, Dimension::ACCELERATION, Dimension::PRESSURE]
                .contains(&unit.dimension)
        };
        let has_deaf_word = words(&track.name).iter().any(|word| {
            word != "amplitude" && DEAF_STARTS.iter().any(|start| word.starts_with(start))
        });
        let is_deaf = has_deaf_word || DEAF_UNITS.contains(&track.unit.to_lowercase().as_str());
        let works = matches!(self.health(), None | Some(Ailment::Clipped)) && !self.is_a_ramp();
        works && (unit_of(&track.name, &track.unit).is_some_and(is_dynamic) || !is_deaf)
    }

    /// The tones of the longest piece of steady cutting in its liveliest stretch.
    fn tones(&self, cuts_s: Option<&[(f64, f64)]>) -> Option<Tones> {
        let rate_hz = self.track.rate_hz()?;
        let count = self.liveliest.len();
        let sample =
            |time_s: f64| (((time_s - self.liveliest_start_s) * rate_hz) as usize).min(count);
        let steady = |&(entry_s, exit_s): &(f64, f64)| {
            let margin_s = ENTRY_SHARE * (exit_s - entry_s);
            sample(entry_s + margin_s)..sample(exit_s - margin_s)
        };
        let within = cuts_s.map_or(Some(0..count), |cuts_s| {
            cuts_s.iter().map(steady).max_by_key(|samples| samples.len())
        })?;
        (within.len() >= SAMPLES_MIN).then(|| Tones::of(&self.liveliest[within], rate_hz))
    }

    /// The speed that it holds, if it is the spindle's.
    fn spindle_rpm(&self) -> Option<f64> {
        let words = words(&format!("{} {}", self.track.name, self.track.unit));
        let rpm = stats::median(&Vec::from_iter(
            self.outline.iter().map(|(_, block)| block.mean.abs()).filter(|rpm| *rpm > RPM_MIN),
        ));
        (words.iter().any(|word| word == "rpm") && rpm.is_finite()).then_some(rpm)
    }
}

impl Survey {
    /// Finds the speed near the one that was set, or with none, from the pattern of the tones.
    pub fn spindle(&self, hint: SpindleHint) -> SpindleFinding {
        let set_rpm =
            hint.rpm.or_else(|| self.channels.iter().find_map(ChannelSurvey::spindle_rpm));
        let cuts_s = self.cuts_s(set_rpm);
        let hearing = self.channels.iter().filter(|channel| channel.hears_the_cut());
        let tones = Vec::from_iter(
            hearing.filter_map(|channel| channel.tones(cuts_s.as_deref())).take(CHANNELS_MAX),
        );
        let repeat = match set_rpm {
            Some(rpm) => spindle_near(&tones, rpm / 60.0).map(Repeat::Spindle),
            None => repeat_of(&tones, hint.flutes),
        };
        SpindleFinding { set_rpm, repeat, judgement: repeat.map(|repeat| judge(&tones, repeat)) }
    }
}
