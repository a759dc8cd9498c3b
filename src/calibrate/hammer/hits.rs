//! Finds the blows in a record, and those that must not be averaged.

use super::channels::HammerRecord;
use crate::numeric::stats;
use serde::Serialize;
use std::ops::Range;

/// A contact rises above this share of the hardest blow, and this many deviations of the noise.
const CONTACT_SHARE: f64 = 0.03;
const CONTACT_DEVIATIONS: f64 = 8.0;
/// A blow of its own has this share of the hardest.
const BLOW_SHARE: f64 = 0.1;
/// A hammer touches for less than this long, and for less than this share of the record.
const CONTACT_S_MAX: f64 = 0.02;
const CONTACTS_SHARE_MAX: f64 = 0.1;
/// A bounce comes sooner than this, and than half the usual time between blows.
const BOUNCE_S_MAX: f64 = 0.25;
/// Hard contacts that come closer together than this are no separate blows.
const SPACING_S_MIN: f64 = 0.04;
/// A second peak of this share makes a double hit. Within a few lengths of the pulse, the ringing of the
/// converter's filter may reach the greater share.
const SECOND_PEAK_SHARE: f64 = 0.05;
const NEAR_PEAK_SHARE: f64 = 0.15;
const NEAR_PULSES: usize = 2;
/// The sensor must have calmed to this share of its greatest swing, before a blow and at its frame's end.
const CALM_SHARE: f64 = 0.1;
/// Calm is judged over this long.
const CALM_S: f64 = 0.005;
const FRAME_S_MAX: f64 = 2.0;
/// A channel has met its limit if it stays at its extreme for this many samples.
const CLIPPED_SAMPLES: usize = 3;
/// The median distance from the median is this many deviations of a normal.
const MEDIAN_DEVIATIONS: f64 = 0.6745;

/// Why a blow is left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// The hammer touched twice.
    #[strum(to_string = "is a double hit")]
    DoubleHit,
    /// A channel met its limit.
    #[strum(to_string = "overloads a channel")]
    Overload,
    /// The record does not hold all of the blow and its ringing.
    #[strum(to_string = "is cut short, or falls while the tool still rings")]
    CutShort,
}

/// One blow, with its ringing.
pub(super) struct Hit<'a> {
    pub record: &'a HammerRecord,
    /// The samples in which the hammer touches, with a margin.
    pub pulse: Range<usize>,
    /// Those from there up to the next blow.
    pub frame: Range<usize>,
    pub flaw: Option<Flaw>,
    pub force: Level,
    pub motion: Level,
    peak: usize,
}

/// What a channel reads at rest.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub zero: f64,
    pub noise: f64,
    /// Its least and its greatest sample.
    limits: (f64, f64),
}

impl Level {
    fn of(samples: &[f64]) -> Self {
        let zero = stats::median(samples);
        // The quietest stretches are free of ringing.
        let spread = |stretch: &[f64]| {
            stats::median(&Vec::from_iter(stretch.iter().map(|sample| (sample - zero).abs())))
        };
        let spreads = Vec::from_iter(samples.chunks(256).map(spread));
        Self {
            zero,
            noise: stats::quantile(&spreads, 0.2) / MEDIAN_DEVIATIONS,
            limits: stats::range(samples.iter().copied()),
        }
    }

    pub fn swing(self, samples: &[f64]) -> f64 {
        stats::greatest(samples.iter().map(|sample| (sample - self.zero).abs())).max(0.0)
    }

    /// A fast signal that is clipped may touch its limit for one sample at a time, but does so again and again.
    fn is_clipped(self, samples: &[f64]) -> bool {
        let swing = self.swing(samples);
        let stays_at = |limit: f64| {
            (limit - self.zero).abs() > swing / 2.0
                && samples.iter().filter(|&&sample| sample == limit).count() >= CLIPPED_SAMPLES
        };
        stays_at(self.limits.0) || stays_at(self.limits.1)
    }
}

/// The runs of samples in which the hammer pushes, each with its peak.
fn contacts(pushes: &[f64], threshold: f64) -> Vec<(Range<usize>, usize)> {
    let mut found = Vec::new();
    let mut at = 0;
    for run in pushes.chunk_by(|one, next| (*one > threshold) == (*next > threshold)) {
        let span = at..at + run.len();
        at = span.end;
        if run[0] > threshold {
            found.extend(
                span.clone()
                    .max_by(|&one, &other| pushes[one].total_cmp(&pushes[other]))
                    .map(|peak| (span, peak)),
            );
        }
    }
    found
}

/// Whether the force rises again on its way down from a peak. `onwards` leads away from that peak.
fn has_second_peak(onwards: impl Iterator<Item = f64>, peak: f64, near: usize, noise: f64) -> bool {
    let mut lowest = peak;
    for (distance, push) in onwards.enumerate() {
        lowest = lowest.min(push.max(0.0));
        let share = if distance < near { NEAR_PEAK_SHARE } else { SECOND_PEAK_SHARE };
        if push - lowest > (share * peak).max(CONTACT_DEVIATIONS * noise) {
            return true;
        }
    }
    false
}

impl<'a> Hit<'a> {
    pub fn time_s(&self) -> f64 {
        self.record.start_s + self.peak as f64 / self.record.rate_hz
    }

    fn find_flaw(
        &self,
        pushes: &[f64],
        touches: Range<usize>,
        contact: Range<usize>,
    ) -> Option<Flaw> {
        let HammerRecord { forces, motions, rate_hz, .. } = self.record;
        let (peak, near) = (pushes[self.peak], (NEAR_PULSES + 1) * contact.len());
        let rises_again = |onwards: &mut dyn Iterator<Item = &f64>| {
            has_second_peak(onwards.copied(), peak, near, self.force.noise)
        };
        let calm = ((CALM_S * rate_hz) as usize).max(1);
        let loudest_calm = (CALM_SHARE * self.motion.swing(&motions[self.frame.clone()]))
            .max(CONTACT_DEVIATIONS * self.motion.noise);
        let rings_before =
            |end: usize| self.motion.swing(&motions[end.saturating_sub(calm)..end]) > loudest_calm;
        if rises_again(&mut pushes[self.peak..touches.end].iter())
            || rises_again(&mut pushes[touches.start..self.peak].iter().rev())
        {
            Some(Flaw::DoubleHit)
        } else if self.force.is_clipped(&forces[contact.clone()])
            || self.motion.is_clipped(&motions[self.frame.clone()])
        {
            Some(Flaw::Overload)
        } else if pushes[0] > NEAR_PEAK_SHARE * peak && contact.start == 0
            || rings_before(self.frame.start)
            || rings_before(self.frame.end)
        {
            Some(Flaw::CutShort)
        } else {
            None
        }
    }

    /// Every blow of a record.
    pub fn all(record: &'a HammerRecord) -> Vec<Self> {
        let samples = |seconds: f64| (seconds * record.rate_hz) as usize;
        if record.forces.is_empty() {
            return Vec::new();
        }
        let (force, motion) = (Level::of(&record.forces), Level::of(&record.motions));
        let farthest = stats::farthest(record.forces.iter().map(|sample| sample - force.zero));
        let pushes = Vec::from_iter(
            record.forces.iter().map(|sample| (sample - force.zero) * farthest.signum()),
        );
        let contacts = contacts(
            &pushes,
            (CONTACT_SHARE * farthest.abs()).max(CONTACT_DEVIATIONS * force.noise),
        );
        let touching: usize = contacts.iter().map(|(span, _)| span.len()).sum();
        if touching as f64 > CONTACTS_SHARE_MAX * pushes.len() as f64
            || contacts.iter().any(|(span, _)| span.len() > samples(CONTACT_S_MAX))
        {
            return Vec::new();
        }
        let hard = Vec::from_iter(
            contacts
                .iter()
                .map(|&(_, peak)| peak)
                .filter(|&peak| pushes[peak] > farthest.abs() / 2.0),
        );
        let spacings = Vec::from_iter(
            hard.windows(2)
                .map(|pair| (pair[1] - pair[0]) as f64)
                .filter(|&gap| gap > samples(SPACING_S_MIN) as f64),
        );
        let bounce_max = if spacings.len() > 1 {
            samples(BOUNCE_S_MAX).min(stats::median(&spacings) as usize / 2)
        } else {
            samples(BOUNCE_S_MAX)
        };
        let hardest = |group: &[(Range<usize>, usize)]| {
            group
                .iter()
                .max_by(|one, other| pushes[one.1].total_cmp(&pushes[other.1]))
                .cloned()
                .unwrap_or_default()
        };
        let groups =
            Vec::from_iter(contacts.chunk_by(|one, next| next.0.start - one.0.end < bounce_max));

        let mut hits = Vec::new();
        for (place, group) in groups.iter().enumerate() {
            let (contact, peak) = hardest(group);
            let margin = NEAR_PULSES * contact.len();
            let touches = group[0].0.start..group[group.len() - 1].0.end;
            let start = touches.start.saturating_sub(margin);
            let next = groups
                .get(place + 1)
                .map_or(pushes.len(), |next| next[0].0.start.saturating_sub(margin));
            let frame = start..next.min(start + samples(FRAME_S_MAX)).max(touches.end);
            let pulse = start..(touches.end + 2 * margin).min(frame.end);
            let mut hit = Self { record, pulse, frame, flaw: None, force, motion, peak };
            hit.flaw = hit.find_flaw(&pushes, touches, contact);
            hits.extend((pushes[peak] > BLOW_SHARE * farthest.abs()).then_some(hit));
        }
        hits
    }
}
