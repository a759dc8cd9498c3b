//! Judges a column of time stamps: even, even with gaps, or uneven.

use super::track::{Sink, Timing};
use crate::Result;
use crate::formats::common::names::plain_name;
use crate::formats::common::unit::{Dimension, size_of_unit, split_unit};
use crate::numeric::stats;

/// Stamps are uneven if more than this share of their steps is out of line.
const IRREGULAR_MAX: f64 = 0.05;
const DAY_S: f64 = 86_400.0;
/// A clock is judged by this many stamps.
pub(super) const STAMPS_JUDGED: usize = 50_000;
/// No date is this many seconds after 1970.
const EPOCH_SECONDS_MAX: f64 = 1e11;
/// A step is regular within this share of the usual one.
const SLACK_SHARE: f64 = 0.25;
/// A double holds a stamp to this share of it.
const PRECISION: f64 = 1e-15;
/// A round rate is taken in place of the measured one if it has this many digits, and is this near.
const ROUND_DIGITS: usize = 4;
const ROUND_SHARE: f64 = 1e-4;
/// A declared step is borne out within this share, whatever the doubt.
const DECLARED_SHARE: f64 = 1e-6;
/// Stamps may stray from an even clock by this many steps, and by this share of the time.
const STRAY_STEPS: f64 = 8.0;
const STRAY_SHARE: f64 = 0.002;

/// Seconds in one unit of a column, if its heading is that of a time. With no unit, a `first` value
/// that is too large for seconds since 1970 counts smaller units since then.
pub(super) fn time_scale(name: &str, unit: &str, first: f64) -> Option<f64> {
    const STEMS: [&str; 9] =
        ["timestamp", "datetime", "elapsedtime", "elapsed", "time", "zeit", "temps", "xvalue", "t"];
    let (name, bracketed) = split_unit(name);
    let name = plain_name(name);
    let unit = if unit.is_empty() { bracketed } else { unit };
    let seconds = |unit: &str| size_of_unit(unit, Dimension::TIME);
    let ending = STEMS
        .iter()
        .find_map(|stem| name.strip_prefix(stem))
        .or(Some(name.as_str()).filter(|name| *name == "seconds"))?;
    match ending {
        // `Tmin` and `Th` are temperatures.
        "min" | "h" if name.len() == 1 + ending.len() => None,
        "" | "utc" if matches!(plain_name(unit).as_str(), "" | "utc") => {
            [1.0, 1e-3, 1e-6, 1e-9].into_iter().find(|scale| first * scale < EPOCH_SECONDS_MAX)
        }
        "" => seconds(unit),
        // Some programs add to the word, as in `Time 1 - default sample rate`.
        _ => seconds(ending)
            .or(seconds(unit).filter(|_| name.starts_with("time") || name.starts_with("zeit"))),
    }
}

pub(super) struct Clock {
    pub timing: Timing,
    pub start_s: f64,
    /// How far a step may be from the usual one.
    slack_s: f64,
    last_s: Option<f64>,
    /// Added to times of day once midnight has passed.
    days_s: f64,
    /// The last jump's time, and the samples since.
    jump_s: f64,
    since_jump: f64,
}

/// Where some samples jump, and to what time.
#[derive(Clone, Default)]
pub(super) struct Jumps(Vec<(usize, f64)>);

/// The last decimal to which stamps are written, or 0 if they have more than six.
fn resolution_s(times_s: &[f64], largest_s: f64) -> f64 {
    let divides_all = |&unit_s: &f64| {
        let allowed = 1e-3 + PRECISION * largest_s / unit_s;
        times_s.iter().all(|time_s| (time_s / unit_s - (time_s / unit_s).round()).abs() < allowed)
    };
    [1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6].into_iter().find(divides_all).unwrap_or(0.0)
}

/// How far a step may be from the median. Stamps that are rounded to a few decimals step unevenly by one
/// such decimal. Where that is a whole step, though, a longer step is a lost sample, unless stamps repeat.
fn slack_s(steps_s: &[f64], median_s: f64, resolution_s: f64) -> f64 {
    let usual =
        steps_s.iter().filter(|step_s| (*step_s - median_s).abs() <= 0.01 * median_s).count();
    let is_steady = usual as f64 >= (1.0 - IRREGULAR_MAX) * steps_s.len() as f64;
    let repeats = 100 * steps_s.iter().filter(|step_s| **step_s == 0.0).count() > steps_s.len();
    let is_rounded = !is_steady || resolution_s < 0.75 * median_s || repeats;
    (SLACK_SHARE * median_s).max(if is_rounded { 1.01 * resolution_s } else { 0.0 })
}

/// The rate with the fewest digits whose step is within the doubt of the measured one.
fn round_rate_hz(step_s: f64, doubt_s: f64) -> f64 {
    let mut rounded =
        (0..ROUND_DIGITS).filter_map(|places| format!("{:.places$e}", 1.0 / step_s).parse().ok());
    let is_near =
        |rate_hz: &f64| (1.0 / rate_hz - step_s).abs() <= doubt_s.min(ROUND_SHARE * step_s);
    rounded.find(is_near).unwrap_or(1.0 / step_s)
}

impl Clock {
    /// Judges by the first stamps. A step that the file declares is taken if they bear it out.
    pub fn new(times_s: &[f64], declared_s: Option<f64>) -> Self {
        let times_s: Vec<f64> =
            times_s.iter().copied().filter(|time| time.is_finite()).take(STAMPS_JUDGED).collect();
        let steps_s: Vec<f64> = times_s.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let median_s = stats::median(&steps_s);
        let largest_s = stats::farthest(times_s.iter().copied()).abs();
        let resolution_s = resolution_s(&times_s, largest_s);
        let slack_s = slack_s(&steps_s, median_s, resolution_s);

        let regular_s: Vec<f64> =
            steps_s.iter().copied().filter(|step_s| (step_s - median_s).abs() <= slack_s).collect();
        let step_s = stats::mean(&regular_s);
        let irregular = steps_s.len() - regular_s.len();
        // Each run of regular steps is known to one decimal, shared among its steps.
        let doubt_s = step_s * 1e-9
            + (resolution_s + PRECISION * largest_s) * (irregular + 1) as f64
                / regular_s.len() as f64;
        let declared_s = declared_s.filter(|declared_s| {
            steps_s.is_empty()
                || (declared_s - step_s).abs() <= doubt_s.max(DECLARED_SHARE * step_s)
        });
        let rate_hz = declared_s.map_or_else(|| round_rate_hz(step_s, doubt_s), f64::recip);

        // All but the shortest recordings may have one gap.
        let irregular_max =
            (IRREGULAR_MAX * steps_s.len() as f64).max(f64::from(steps_s.len() > 4));
        let timing = if steps_s.is_empty() && declared_s.is_none() {
            Timing::Unknown
        } else if rate_hz > 0.0 && rate_hz.is_finite() && irregular as f64 <= irregular_max {
            Timing::Even(rate_hz)
        } else {
            Timing::Uneven
        };
        let start_s = times_s.first().copied().unwrap_or(0.0);
        Self {
            timing,
            start_s,
            slack_s,
            last_s: None,
            days_s: 0.0,
            jump_s: start_s,
            since_jump: 0.0,
        }
    }

    /// Follows the next stamps.
    pub fn check(&mut self, times_s: &[f64]) -> Jumps {
        let mut jumps = Vec::new();
        let step_s = if let Timing::Even(rate_hz) = self.timing { 1.0 / rate_hz } else { f64::NAN };
        for (index, &time_s) in times_s.iter().enumerate().filter(|(_, time)| time.is_finite()) {
            let last_s = self.last_s.unwrap_or(time_s - step_s);
            let has_passed_midnight = (last_s - self.days_s - time_s - DAY_S).abs() < 0.1 * DAY_S;
            if has_passed_midnight {
                self.days_s += DAY_S;
            }
            let time_s = time_s + self.days_s;
            let is_in_step = (time_s - last_s - step_s).abs() <= self.slack_s;
            // This catches a rate that changes by too little to show in one step.
            let due_s = self.since_jump * step_s;
            let stray_max_s = STRAY_STEPS * (self.slack_s + step_s) + STRAY_SHARE * due_s;
            let is_on_time = (time_s - self.jump_s - due_s).abs() <= stray_max_s;
            if !(is_in_step && is_on_time) && self.timing != Timing::Unknown {
                jumps.push((index, time_s));
                self.jump_s = time_s;
                self.since_jump = 0.0;
            }
            self.last_s = Some(time_s);
            self.since_jump += 1.0;
        }
        Jumps(jumps)
    }
}

impl Jumps {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds a jump after all so far.
    pub fn add(&mut self, sample: usize, time_s: f64) {
        self.0.push((sample, time_s));
    }

    /// Adds those of the later samples from `first` on.
    pub fn append(&mut self, first: usize, later: Self) {
        self.0.extend(later.0.into_iter().map(|(sample, time_s)| (first + sample, time_s)));
    }

    /// Hands over the samples that go with them.
    pub fn feed(&self, sink: &mut dyn Sink, track: usize, values: &[f64]) -> Result<()> {
        self.feed_from(0, sink, track, values)
    }

    /// The same for some of those samples, from the one numbered `first` on.
    pub fn feed_from(
        &self,
        first: usize,
        sink: &mut dyn Sink,
        track: usize,
        values: &[f64],
    ) -> Result<()> {
        let later = &self.0[self.0.partition_point(|jump| jump.0 < first)..];
        let mut done = 0;
        for &(sample, time_s) in later.iter().take_while(|jump| jump.0 < first + values.len()) {
            sink.samples(track, &values[done..sample - first])?;
            sink.jump(track, time_s);
            done = sample - first;
        }
        sink.samples(track, &values[done..])
    }
}
