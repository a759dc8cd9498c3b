//! The limit that the test cuts themselves show, from speed to speed.
//!
//! The fitted lobes are bent until they pass between the stable and the chattering cut at each tested
//! speed. Where many speeds show that their shape is wrong, that shape is dropped, and the limit runs
//! straight from one tested speed to the next.

use super::search::limits_mm;
use crate::Result;
use crate::numeric::stats;
use crate::process::{LIMIT_FACTORS, Setup};

/// A limit keeps this clear of a cut that was tried, in its logarithm, or a third of the way to the other.
const CLEARANCE: f64 = 0.12;
/// The lobes are refuted by this many speeds, if they miss them by this much, and if straight lines do
/// not miss unseen speeds by this many times more.
const REFUTING_SPEEDS_MIN: usize = 6;
const REFUTING_MISS: f64 = 0.25;
const STRAIGHT_MISS_RATIO_MAX: f64 = 1.3;
/// Straight lines are matched at speeds this share apart, and at no more than so many.
const SPEED_STEP: f64 = 0.004;
const STEPS_MAX: f64 = 400.0;
/// A helix bends the limit away from its factor, so that is found in this many rounds.
const ROUNDS: usize = 8;
/// A factor that is too hopeful counts as this many times worse than one that is too careful.
const HOPEFUL_WEIGHT: f64 = 3.0;

/// What the cuts at one speed say.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Bracket {
    /// The speed.
    pub spindle_rpm: f64,
    /// The deepest cut that was stable, of those shallower than any that chattered.
    pub stable_mm: Option<f64>,
    /// The shallowest cut that chattered.
    pub chatter_mm: Option<f64>,
}

impl Bracket {
    /// The geometric middle of its two cuts, if it has both.
    pub(super) fn middle_mm(&self) -> Option<f64> {
        Some((self.stable_mm? * self.chatter_mm?).sqrt())
    }

    /// Whether a limit calls stable the cut that chattered.
    pub(super) fn is_too_deep(&self, limit_mm: f64) -> bool {
        self.chatter_mm.is_some_and(|chatter_mm| limit_mm > chatter_mm)
    }

    /// Whether a limit says that the stable cut chatters.
    pub(super) fn is_too_shallow(&self, limit_mm: f64) -> bool {
        self.stable_mm.is_some_and(|stable_mm| limit_mm < stable_mm)
    }

    /// The logarithm of the nearest limit that lies well between its cuts.
    fn held(&self, log_limit: f64) -> f64 {
        let low = self.stable_mm.map_or(f64::NEG_INFINITY, libm::log);
        let high = self.chatter_mm.map_or(f64::INFINITY, libm::log);
        let clearance = CLEARANCE.min((high - low) / 3.0);
        log_limit.max(low + clearance).min(high - clearance)
    }
}

/// The limit as a correction to some lobes, or by itself.
pub(super) struct LimitCurve {
    pub follows_lobes: bool,
    /// Each tested speed, with the logarithm of the factor on the lobes there, or else of the limit.
    points: Vec<(f64, f64)>,
}

impl LimitCurve {
    /// `lobes_mm` has the limit of the fitted lobes at each of the brackets.
    pub fn through(brackets: &[Bracket], lobes_mm: &[f64]) -> Self {
        let mut middles = Vec::new();
        let mut lobe_misses = Vec::new();
        for (bracket, lobe_mm) in brackets.iter().zip(lobes_mm) {
            if let Some(middle_mm) = bracket.middle_mm() {
                middles.push((bracket.spindle_rpm, libm::log(middle_mm)));
                // The lobes do not miss while they lie between the two cuts.
                lobe_misses.push(libm::log(*lobe_mm) - bracket.held(libm::log(*lobe_mm)));
            }
        }
        let straight_miss = |place: usize| {
            let others = [&middles[..place], &middles[place + 1..]].concat();
            stats::along(&others, middles[place].0) - middles[place].1
        };
        let lobe_miss = stats::rms(&lobe_misses);
        let are_refuted = middles.len() >= REFUTING_SPEEDS_MIN
            && lobe_miss > REFUTING_MISS
            && stats::rms(&Vec::from_iter((0..middles.len()).map(straight_miss)))
                < STRAIGHT_MISS_RATIO_MAX * (lobe_miss + CLEARANCE);
        let point = |(bracket, &lobe_mm): (&Bracket, &f64)| {
            let rpm = bracket.spindle_rpm;
            let log_lobe = libm::log(lobe_mm);
            (
                rpm,
                if are_refuted {
                    bracket.held(stats::along(&middles, rpm))
                } else {
                    bracket.held(log_lobe) - log_lobe
                },
            )
        };
        Self {
            follows_lobes: !are_refuted,
            points: brackets.iter().zip(lobes_mm).map(point).collect(),
        }
    }

    /// The limit at a speed, where the fitted lobes have theirs at `lobe_mm`.
    pub fn limit_mm(&self, spindle_rpm: f64, lobe_mm: f64) -> f64 {
        let value = libm::exp(stats::along(&self.points, spindle_rpm));
        if self.follows_lobes { value * lobe_mm } else { value }
    }

    /// The speeds at which a factor is needed.
    fn speeds_rpm(&self) -> Vec<f64> {
        let mut speeds_rpm = Vec::from_iter(self.points.iter().map(|(rpm, _)| *rpm));
        if !self.follows_lobes {
            let (slowest_rpm, fastest_rpm) = stats::range(speeds_rpm.iter().copied());
            let span = libm::log(fastest_rpm / slowest_rpm);
            let steps = (span / SPEED_STEP).ceil().min(STEPS_MAX);
            speeds_rpm.extend(
                (1..steps as usize)
                    .map(|step| (slowest_rpm * libm::exp(span * step as f64 / steps)).round()),
            );
            speeds_rpm.sort_by(f64::total_cmp);
            speeds_rpm.dedup();
        }
        speeds_rpm
    }

    /// The cut of the fitted lobes, with the factors that give it this limit.
    pub fn imposed_on(&self, setup: &Setup) -> Result<Setup> {
        let speeds_rpm = self.speeds_rpm();
        let mut found_mm = limits_mm(setup, &speeds_rpm)?;
        let wanted_mm = Vec::from_iter(
            speeds_rpm.iter().zip(&found_mm).map(|(&rpm, &lobe_mm)| self.limit_mm(rpm, lobe_mm)),
        );
        let mut tried = setup.clone();
        let common = tried.modes.limit_factor.take().unwrap_or(1.0);
        tried.modes.limit_factors_by_rpm = speeds_rpm.iter().map(|&rpm| (rpm, common)).collect();
        let mut best = tried.clone();
        let mut least_misses = vec![f64::INFINITY; speeds_rpm.len()];
        for round in 0..ROUNDS {
            if round > 0 {
                found_mm = limits_mm(&tried, &speeds_rpm)?;
            }
            for (place, (_, factor)) in tried.modes.limit_factors_by_rpm.iter_mut().enumerate() {
                let miss = libm::log(found_mm[place] / wanted_mm[place]);
                let weighted = (HOPEFUL_WEIGHT * miss).max(-miss);
                if weighted < least_misses[place] {
                    least_misses[place] = weighted;
                    best.modes.limit_factors_by_rpm[place].1 = *factor;
                }
                *factor = (*factor * libm::exp(-miss)).clamp(LIMIT_FACTORS[0], LIMIT_FACTORS[1]);
            }
        }
        Ok(best)
    }
}
