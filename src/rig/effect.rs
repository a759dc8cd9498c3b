//! Checks that a correction moves the wall by as much as it should.
//!
//! A wrong sign or unit looks just like fast drift. So a correction that misses is only suspected,
//! and the offset is held for one reading. That shows the drift alone, and settles the matter.

use crate::numeric::stats;
use std::collections::VecDeque;

/// A correction has missed if the wall's move is out by this share of it.
const MISS: f64 = 0.4;
/// Nothing under this share of the tolerance counts as a miss.
const FLOOR: f64 = 0.25;
/// One miss by this many tolerances is enough, if no correction has ever been seen to work.
const GROSS: f64 = 1.5;
const DRIFTS_KEPT: usize = 9;

/// What happened between two readings of one wall.
#[derive(Clone, Copy, Debug)]
struct Change {
    parts: f64,
    step_um: f64,
    /// The wall's move, less the step.
    rest_um: f64,
}

/// What the readings say of the offset's path.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Finding {
    Sound,
    Suspect,
    Faulty(String),
}

/// Watches the readings of one cut.
#[derive(Default)]
pub(super) struct Effect {
    /// The part, error and offset of the latest reading.
    last: Option<(u64, f64, f64)>,
    before: Option<Change>,
    /// The latest drifts for each part.
    drifts_um: VecDeque<f64>,
    suspects: Vec<Change>,
    /// The share of its size by which the last upheld suspect moved the wall.
    earlier_gain: Option<f64>,
    proven: bool,
}

impl Effect {
    pub fn tool_changed(&mut self) {
        (self.last, self.before) = (None, None);
        self.suspects.clear();
    }

    pub fn suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// The usual drift for each part, and how far the wall may stray from it by chance.
    fn usual(&mut self, parts: f64, tolerance_um: f64) -> (f64, f64) {
        let drifts = self.drifts_um.make_contiguous();
        let drift = if drifts.is_empty() { 0.0 } else { stats::median(drifts) };
        let scatter = stats::median(&drifts.iter().map(|d| (d - drift).abs()).collect::<Vec<_>>());
        (drift, (5.0 * scatter * parts).max(FLOOR * tolerance_um))
    }

    /// Judges the suspects by the drift seen while the offset stood still.
    fn settle(&mut self, drift_um: f64, noise_um: f64, tolerance_um: f64) -> Finding {
        for Change { parts, step_um, rest_um } in std::mem::take(&mut self.suspects) {
            let miss_um = rest_um - drift_um * parts;
            let allowed_um = (MISS * step_um.abs()).max(noise_um + (drift_um * parts).abs() / 2.0);
            if miss_um.abs().min(rest_um.abs().max(miss_um.abs() / 2.0)) <= allowed_um {
                continue;
            }
            let gain = 1.0 + miss_um / step_um;
            let alike = |earlier: f64| (gain - earlier).abs() < 0.5 * (gain - 1.0).abs();
            let gross = !self.proven && miss_um.abs() > GROSS * tolerance_um;
            if self.earlier_gain.replace(gain).is_some_and(alike) || gross {
                let hint = match gain {
                    ..-0.4 => "check the sign of the offset",
                    ..0.25 => "check that the program uses this offset number",
                    ..5.0 => "check whether the register holds a radius or a diameter",
                    _ => "check whether the control works in inches or millimetres",
                };
                let moved_um = gain * step_um;
                return Finding::Faulty(format!(
                    "a correction of {step_um:+.0} µm moved the wall by {moved_um:+.0} µm; {hint}"
                ));
            }
        }
        Finding::Sound
    }

    /// Takes the typical error of a part's wall, cut with `offset_um` in force.
    pub fn read(&mut self, part: u64, error_um: f64, offset_um: f64, tolerance_um: f64) -> Finding {
        let standing =
            |effect: &Self| if effect.suspects() { Finding::Suspect } else { Finding::Sound };
        if self.last.is_some_and(|last| last.0 >= part) {
            return standing(self);
        }
        let Some((last_part, last_um, last_offset_um)) =
            self.last.replace((part, error_um, offset_um))
        else {
            return Finding::Sound;
        };
        let (parts, step_um) = ((part - last_part) as f64, offset_um - last_offset_um);
        let change = Change { parts, step_um, rest_um: error_um - last_um - step_um };
        let (drift_um, noise_um) = self.usual(parts, tolerance_um);
        let miss_um = change.rest_um - drift_um * parts;
        // A stray reading goes out and comes back, and the policy's reply to it proves nothing.
        let undoes = |before: Change| {
            let strayed_um = before.rest_um - drift_um * before.parts;
            (strayed_um + miss_um).abs() < 0.5 * miss_um.abs()
        };
        let returns = self.before.replace(change).is_some_and(undoes);
        if step_um.abs() > noise_um {
            if miss_um.abs() > (MISS * step_um.abs()).max(noise_um) {
                self.suspects.extend((!returns).then_some(change));
                return standing(self);
            }
            (self.proven, self.earlier_gain) = (true, None);
        }
        if self.drifts_um.len() == DRIFTS_KEPT {
            self.drifts_um.pop_front();
        }
        self.drifts_um.push_back(change.rest_um / parts);
        match step_um == 0.0 {
            true => self.settle(change.rest_um / parts, noise_um, tolerance_um),
            false => standing(self),
        }
    }
}
