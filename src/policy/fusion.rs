//! `fusion`, a bank of Kalman filters mixed by how well each has foreseen the readings, and
//! `kalman`, one such filter on the readings alone.

use super::filter::{Belief, Filter, Hints};
use super::tool_life::{LATEST_PASSES, uncompensated};
use super::{Decision, Needs, Observation, Policy, Settings};
use crate::Result;
use crate::numeric::stats;
use std::collections::VecDeque;

const WANDERS: [f64; 5] = [0.002, 0.03, 0.2, 1.0, 6.0];
const SLOPES: [(f64, f64); 4] = [(0.0, 0.0), (0.02, 1e-5), (1.0, 0.003), (30.0, 0.5)];
/// Before any reading, its noise is taken to be this share of the tolerance.
const NOISE: f64 = 0.2;
/// The weight of the last pass in the features that foretell the next. The rest is from earlier ones.
const SMOOTHING: f64 = 0.55;
/// A point this many deviations from the middle of its wall has a chip under it.
const STRAY_POINT: f64 = 4.0;
/// A feature that leaves the usual range of its latest values by this many times it is a glitch.
const GLITCH: f64 = 8.0;
const FEATURE_MEMORY: usize = 48;

/// A pass that is newer than the newest reading.
struct Unread {
    pass: u64,
    new_tool: bool,
    hints: Hints,
}

/// The values of one feature so far.
#[derive(Default)]
struct Feature {
    origin: Option<f64>,
    /// The latest, counted from the origin.
    seen: VecDeque<f64>,
    /// How many in a row have been glitches.
    glitches: usize,
}

impl Feature {
    /// A value counted from the first, or NaN for a glitch. The third in a row is a new level.
    fn count(&mut self, value: f64) -> f64 {
        if !value.is_finite() {
            return f64::NAN;
        }
        let value = value - *self.origin.get_or_insert(value);
        let [low, high] =
            [0.15, 0.85].map(|share| stats::quantile(self.seen.make_contiguous(), share));
        let far = self.seen.len() >= 5 && (value - high).max(low - value) > GLITCH * (high - low);
        self.seen.drain(..usize::from(self.seen.len() == FEATURE_MEMORY));
        self.seen.push_back(value);
        self.glitches = if far { self.glitches + 1 } else { 0 };
        if (1..3).contains(&self.glitches) { f64::NAN } else { value }
    }
}

pub(super) struct Fusion {
    filters: Vec<Filter>,
    hinted: bool,
    unread: VecDeque<Unread>,
    /// Passes cut by the present tool, and whether it follows another.
    age: usize,
    changed: bool,
    features: Vec<f64>,
    early: Vec<f64>,
    /// What is known of each late and each early feature.
    known: [Vec<Feature>; 2],
    /// The usual distance of a point from the middle of its wall.
    spread_um: f64,
}

impl Fusion {
    pub fn bank(tolerance_um: f64) -> Self {
        let beliefs = WANDERS.iter().flat_map(|&wander| {
            SLOPES.iter().flat_map(move |&slope| {
                [false, true].map(|trusts_jumps| Belief { wander, slope, trusts_jumps })
            })
        });
        Self::of(beliefs, true, tolerance_um)
    }

    pub fn single(settings: &Settings, tolerance_um: f64) -> Self {
        let wander = settings.wander_ratio * settings.wander_ratio;
        Self::of(
            [Belief { wander, slope: (4.0 * wander, 0.03 * wander), trusts_jumps: false }],
            false,
            tolerance_um,
        )
    }

    fn of(beliefs: impl IntoIterator<Item = Belief>, hinted: bool, tolerance_um: f64) -> Self {
        Self {
            filters: beliefs
                .into_iter()
                .map(|belief| Filter::new(belief, NOISE * tolerance_um))
                .collect(),
            hinted,
            unread: VecDeque::new(),
            age: 0,
            changed: false,
            features: Vec::new(),
            early: Vec::new(),
            known: Default::default(),
            spread_um: NOISE * tolerance_um,
        }
    }

    fn counted(&mut self, which: usize, values: &[f64]) -> Vec<f64> {
        self.known[which].resize_with(values.len(), Feature::default);
        self.known[which]
            .iter_mut()
            .zip(values)
            .map(|(feature, &value)| feature.count(value))
            .collect()
    }

    /// These features, the early ones of the coming pass, and how far the tool has run in.
    fn hints(&self, features: &[f64]) -> Hints {
        let run_in = [1.0 - libm::exp(-(self.age as f64) / 2.0)];
        if self.hinted {
            Hints { late: features.into(), early: [&self.early[..], &run_in].concat() }
        } else {
            Hints::default()
        }
    }

    /// The mean of a wall's points, less those that stray from the rest.
    fn typical_um(&mut self, points_um: &[f64]) -> f64 {
        let middle = stats::median(points_um);
        let distances: Vec<f64> = points_um.iter().map(|point| (point - middle).abs()).collect();
        let limit_um = STRAY_POINT * self.spread_um.max(1.5 * stats::median(&distances));
        let kept: Vec<f64> =
            points_um.iter().copied().filter(|point| (point - middle).abs() <= limit_um).collect();
        if kept.len() > 2 {
            self.spread_um = stats::lerp(self.spread_um, stats::deviation(&kept), 0.2);
        }
        stats::mean(&kept)
    }

    /// Moves the filters on to the oldest unread pass.
    fn advance(&mut self, reading_um: Option<f64>) {
        let Some(Unread { new_tool, hints, .. }) = self.unread.pop_front() else { return };
        self.filters.iter_mut().for_each(|filter| filter.advance(new_tool, reading_um, &hints));
    }
}

impl Policy for Fusion {
    fn needs(&self) -> Needs {
        Needs { features: self.hinted, estimate: None }
    }

    fn observe(&mut self, observation: &Observation) -> Result<()> {
        match observation {
            Observation::Early { features } => self.early = self.counted(1, features),
            Observation::ToolChange => {
                (self.age, self.changed) = (0, true);
                self.features.fill(f64::NAN);
            }
            Observation::Cut { pass, features, .. } => {
                let features = self.counted(0, features);
                self.features.resize(features.len(), f64::NAN);
                for (smooth, &new) in self.features.iter_mut().zip(&features) {
                    *smooth =
                        if smooth.is_finite() { stats::lerp(*smooth, new, SMOOTHING) } else { new };
                }
                let hints = self.hints(&features);
                self.filters.iter_mut().for_each(|filter| filter.cut(self.unread.len(), &hints));
                self.unread.push_back(Unread {
                    pass: *pass,
                    new_tool: std::mem::take(&mut self.changed),
                    hints,
                });
                self.age += 1;
                self.early.fill(f64::NAN);
                if self.unread.len() > LATEST_PASSES {
                    self.advance(None);
                }
            }
            Observation::Measured { pass, offset_um, errors_um } => {
                let index = self.unread.iter().position(|unread| unread.pass == *pass);
                if let Some((index, points_um)) = index.zip(uncompensated(errors_um, *offset_um)) {
                    (0..index).for_each(|_| self.advance(None));
                    let typical_um = self.typical_um(&points_um);
                    self.advance(Some(typical_um));
                }
            }
        }
        Ok(())
    }

    fn decide(&mut self, in_force_um: f64) -> Result<Decision> {
        let ahead: Vec<bool> =
            self.unread.iter().map(|unread| unread.new_tool).chain([self.changed]).collect();
        let hints = self.hints(&self.features);
        let best = stats::range(self.filters.iter().map(|filter| filter.score)).1;
        let (mut total, mut expected_um, mut strayed) = (0.0, 0.0, 0.0);
        for filter in &mut self.filters {
            if let Some(error_um) = filter.expect(&ahead, &hints) {
                let weight = libm::exp(0.45 * (filter.score - best));
                (total, expected_um, strayed) = (
                    total + weight,
                    expected_um + weight * error_um,
                    strayed + weight * f64::from(filter.strayed.0 != 0.0),
                );
            }
        }
        let offset_um = if total > 0.0 { 0.0 - expected_um / total } else { in_force_um };
        // One more reading tells a jump from a stray. The first is needed in any case.
        let probe = self.unread.is_empty() && (total == 0.0 || strayed > total / 2.0);
        Ok(Decision { offset_um, probe, new_tool: false })
    }
}
