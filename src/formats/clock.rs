//! Judges a column of time stamps: even, even with gaps, or uneven.

use super::cells::{plain_name, split_unit};
use super::{Sink, Timing};
use crate::Result;
use crate::numeric::stats;

/// Stamps are uneven if more than this share of their steps is out of line.
const IRREGULAR_MAX: f64 = 0.05;
const DAY_S: f64 = 86_400.0;

/// Seconds in one unit of a column, if its heading is that of a time. With no unit, a `first` value
/// that is too large for seconds since 1970 counts smaller units since then.
pub(super) fn time_scale(name: &str, unit: &str, first: f64) -> Option<f64> {
    let (name, unit) = (
        plain_name(split_unit(name).0),
        plain_name(if unit.is_empty() { split_unit(name).1 } else { unit }),
    );
    let stems =
        ["timestamp", "datetime", "elapsedtime", "elapsed", "time", "zeit", "temps", "xvalue", "t"];
    let ending = stems
        .iter()
        .find_map(|stem| name.strip_prefix(stem))
        .or(Some(name.as_str()).filter(|name| *name == "seconds"))?;
    match if ending.is_empty() { unit.as_str() } else { ending } {
        "" | "utc" => [1.0, 1e-3, 1e-6, 1e-9].into_iter().find(|scale| first * scale < 1e11),
        "s" | "sec" | "secs" | "seconds" => Some(1.0),
        "ms" | "msec" | "milliseconds" => Some(1e-3),
        "us" | "microseconds" => Some(1e-6),
        "ns" | "nanoseconds" => Some(1e-9),
        "min" | "minutes" if name != "tmin" => Some(60.0),
        _ => None,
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
    anchor: (f64, f64),
}

/// Where some samples jump, and to what time.
#[derive(Default)]
pub(super) struct Jumps(Vec<(usize, f64)>);

impl Clock {
    /// Judges by the first stamps. A step that the file declares is taken if they bear it out.
    pub fn new(times_s: &[f64], declared_s: Option<f64>) -> Self {
        let times_s: Vec<f64> =
            times_s.iter().copied().filter(|time| time.is_finite()).take(50_000).collect();
        let steps: Vec<f64> = times_s.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let (median, largest) =
            (stats::median(&steps), stats::farthest(times_s.iter().copied()).abs());
        // Stamps that are rounded to a few decimals step unevenly by one such decimal.
        let is_multiple = |unit: f64| {
            times_s.iter().all(|time| {
                (time / unit - (time / unit).round()).abs() < 1e-3 + 1e-15 * largest / unit
            })
        };
        let decimal = [1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6]
            .into_iter()
            .find(|&unit| is_multiple(unit))
            .unwrap_or(0.0);
        let steady = steps.iter().filter(|step| (*step - median).abs() <= 0.01 * median).count()
            as f64
            >= 0.95 * steps.len() as f64;
        // Where a decimal is a whole step, a longer step is a lost sample, unless stamps also repeat.
        let repeats = 100 * steps.iter().filter(|step| **step == 0.0).count() > steps.len();
        let rounded = !steady || decimal < 0.75 * median || repeats;
        let slack_s = (0.25 * median).max(if rounded { 1.01 * decimal } else { 0.0 });
        let regular: Vec<f64> =
            steps.iter().copied().filter(|step| (step - median).abs() <= slack_s).collect();
        let (step_s, irregular) = (stats::mean(&regular), steps.len() - regular.len());
        let doubt_s = step_s * 1e-9
            + (decimal + 1e-15 * largest) * (irregular + 1) as f64 / regular.len() as f64;
        let round = |digits: i32| {
            format!("{:.*e}", digits as usize, 1.0 / step_s)
                .parse()
                .ok()
                .filter(|rate: &f64| (1.0 / rate - step_s).abs() <= doubt_s.min(1e-4 * step_s))
        };
        let declared = declared_s.filter(|declared| {
            steps.is_empty() || (declared - step_s).abs() <= doubt_s.max(1e-6 * step_s)
        });
        let timing = match declared
            .map(|step| 1.0 / step)
            .or((0..4).find_map(round))
            .unwrap_or(1.0 / step_s)
        {
            _ if steps.is_empty() && declared.is_none() => Timing::Unknown,
            rate if rate > 0.0
                && rate.is_finite()
                && irregular as f64
                    <= (IRREGULAR_MAX * steps.len() as f64).max(f64::from(steps.len() > 4)) =>
            {
                Timing::Even(rate)
            }
            _ => Timing::Uneven,
        };
        let start_s = times_s.first().copied().unwrap_or(0.0);
        Self { timing, start_s, slack_s, last_s: None, days_s: 0.0, anchor: (start_s, 0.0) }
    }

    /// Follows the next stamps.
    pub fn check(&mut self, times_s: &[f64]) -> Jumps {
        let mut jumps = Vec::new();
        let step_s = if let Timing::Even(rate_hz) = self.timing { 1.0 / rate_hz } else { f64::NAN };
        for (index, &time_s) in times_s.iter().enumerate().filter(|(_, time)| time.is_finite()) {
            let last_s = self.last_s.unwrap_or(time_s - step_s);
            if (last_s - self.days_s - time_s - DAY_S).abs() < 0.1 * DAY_S {
                self.days_s += DAY_S;
            }
            let time_s = time_s + self.days_s;
            // The second test catches a rate that changes by too little to show in one step.
            let due_s = self.anchor.1 * step_s;
            let even = (time_s - last_s - step_s).abs() <= self.slack_s
                && (time_s - self.anchor.0 - due_s).abs()
                    <= 8.0 * (self.slack_s + step_s) + 0.002 * due_s;
            if !even && self.timing != Timing::Unknown {
                jumps.push((index, time_s));
                self.anchor = (time_s, 0.0);
            }
            (self.last_s, self.anchor.1) = (Some(time_s), self.anchor.1 + 1.0);
        }
        Jumps(jumps)
    }
}

impl Jumps {
    /// Hands over the samples that go with them.
    pub fn feed(&self, sink: &mut dyn Sink, track: usize, values: &[f32]) -> Result<()> {
        let mut done = 0;
        for &(index, time_s) in self.0.iter().filter(|jump| jump.0 < values.len()) {
            sink.samples(track, &values[done..index])?;
            sink.jump(track, time_s);
            done = index;
        }
        sink.samples(track, &values[done..])
    }
}
