//! Finds the change to the modes that best explains the test cuts of one width.
//!
//! Three factors are sought: on all frequencies, on all damping, and on the limit itself. A cut of depth a,
//! where the changed modes have the limit L, chatters with the chance
//!
//! ```text
//! ε + (1 - 2 ε) Φ(ln(a / L) / s)
//! ```
//!
//! so a few cuts may be marked wrongly. Each factor's logarithm has a normal prior, and every point of
//! a grid is weighed. Faster modes only move the lobes to faster speeds, and the last factor only scales
//! them, so the lobes are solved once for each damping.

use super::TestCut;
use crate::Result;
use crate::process::stability::{Lobe, deepest_mm, lobes};
use crate::process::{LIMIT_FACTORS, Modes, Setup};
use rayon::prelude::*;
use std::f64::consts::SQRT_2;

/// ε and s above.
const MISMARKED: f64 = 0.02;
const BLUR: f64 = 0.15;
const DAMPING_RATIO_MAX: f64 = 0.3;

/// The logarithms of one factor that are tried, and their prior.
struct Axis {
    first: f64,
    step: f64,
    count: usize,
    mean: f64,
    deviation: f64,
}

/// A spindle that turns is usually a little softer than one at rest.
const FREQUENCY: Axis =
    Axis { first: -0.12, step: 0.005, count: 39, mean: -0.01, deviation: 0.035 };
const DAMPING: Axis = Axis { first: -0.75, step: 0.25, count: 11, mean: 0.1, deviation: 0.6 };
/// This one is counted from the factor that the lobes were solved with.
const DEPTH: Axis = Axis { first: -3.0, step: 0.05, count: 121, mean: 0.0, deviation: 1.0 };

impl Axis {
    fn at(&self, place: usize) -> f64 {
        self.first + self.step * place as f64
    }

    fn log_prior(&self, logarithm: f64) -> f64 {
        let score = (logarithm - self.mean) / self.deviation;
        -score * score / 2.0
    }
}

/// The factors on the modes of a tap test.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Change {
    /// On every frequency.
    pub frequency: f64,
    /// On every damping ratio.
    pub damping: f64,
    /// On the depth at which chatter starts.
    pub limit: f64,
}

impl Change {
    pub(super) const NONE: Self = Self { frequency: 1.0, damping: 1.0, limit: 1.0 };

    pub(super) fn applied_to(self, modes: &Modes) -> Modes {
        let mut modes = Modes { limit_factor: Some(self.limit), ..modes.clone() };
        for mode in modes.x.iter_mut().chain(&mut modes.y) {
            mode.frequency_hz *= self.frequency;
            mode.damping_ratio =
                (mode.damping_ratio * self.damping).min(DAMPING_RATIO_MAX.max(mode.damping_ratio));
        }
        modes
    }
}

/// The limit at each speed; the depth of the search where it finds none.
pub(super) fn limits_mm(setup: &Setup, speeds_rpm: &[f64]) -> Result<Vec<f64>> {
    let depth_mm = |lobe: Lobe| lobe.critical_depth_mm.unwrap_or(deepest_mm(setup));
    Ok(lobes(setup, speeds_rpm)?.into_iter().map(depth_mm).collect())
}

/// One point of the grid.
#[derive(Clone, Copy)]
struct Point {
    damping: usize,
    frequency: usize,
    depth: usize,
}

/// The likelihood of the cuts at each point of the grid.
pub(super) struct Search<'a> {
    /// The cuts at each speed.
    by_speed: &'a [Vec<&'a TestCut>],
    limit: f64,
    /// The logarithm of the limit, by damping, then speed, then frequency.
    log_limits: Vec<Vec<f64>>,
    /// The log posterior of each point.
    scores: Vec<f64>,
}

fn points() -> impl Iterator<Item = Point> {
    (0..DAMPING.count * FREQUENCY.count * DEPTH.count).map(|place| Point {
        damping: place / (FREQUENCY.count * DEPTH.count),
        frequency: place / DEPTH.count % FREQUENCY.count,
        depth: place % DEPTH.count,
    })
}

impl<'a> Search<'a> {
    /// Solves the lobes with this factor on the limit. A helix makes the limit depend on it a little more than
    /// in proportion, so it should be near the one that is found.
    pub fn new(setup: &Setup, by_speed: &'a [Vec<&'a TestCut>], limit: f64) -> Result<Self> {
        let shifted = |cuts: &Vec<&TestCut>| {
            let rpm = cuts[0].cut.spindle_rpm;
            (0..FREQUENCY.count).map(move |place| rpm / libm::exp(FREQUENCY.at(place)))
        };
        let speeds_rpm = Vec::from_iter(by_speed.iter().flat_map(shifted));
        let of_damping = |place: usize| {
            let change = Change { frequency: 1.0, damping: libm::exp(DAMPING.at(place)), limit };
            let changed = Setup { modes: change.applied_to(&setup.modes), ..setup.clone() };
            Ok(limits_mm(&changed, &speeds_rpm)?.into_iter().map(libm::log).collect())
        };
        let log_limits =
            (0..DAMPING.count).into_par_iter().map(of_damping).collect::<Result<_>>()?;
        let mut search = Self { by_speed, limit, log_limits, scores: Vec::new() };
        let score = |point: Point| {
            let prior = DAMPING.log_prior(DAMPING.at(point.damping))
                + FREQUENCY.log_prior(FREQUENCY.at(point.frequency))
                + DEPTH.log_prior(DEPTH.at(point.depth) + libm::log(limit));
            prior
                + (0..by_speed.len()).map(|speed| search.log_likelihood(point, speed)).sum::<f64>()
        };
        search.scores = Vec::from_iter(points()).into_par_iter().map(score).collect();
        Ok(search)
    }

    fn log_limit(&self, point: Point, speed: usize) -> f64 {
        self.log_limits[point.damping][speed * FREQUENCY.count + point.frequency]
            + DEPTH.at(point.depth)
    }

    fn log_likelihood(&self, point: Point, speed: usize) -> f64 {
        let log_limit = self.log_limit(point, speed);
        let of_cut = |test: &&TestCut| {
            let beyond = (libm::log(test.cut.axial_depth_mm) - log_limit) / BLUR;
            let score = if test.chatters { beyond } else { -beyond };
            libm::log(MISMARKED + (1.0 - 2.0 * MISMARKED) * libm::erfc(-score / SQRT_2) / 2.0)
        };
        self.by_speed[speed].iter().map(of_cut).sum()
    }

    /// The likeliest point, by all the speeds or by all but one.
    fn best(&self, left_out: Option<usize>) -> Point {
        let score = |(point, score): (Point, &f64)| {
            (point, score - left_out.map_or(0.0, |speed| self.log_likelihood(point, speed)))
        };
        let best =
            points().zip(&self.scores).map(score).max_by(|one, other| one.1.total_cmp(&other.1));
        best.expect("the grid has points").0
    }

    /// The likeliest change, by all the speeds or by all but one.
    pub fn change(&self, left_out: Option<usize>) -> Change {
        let point = self.best(left_out);
        Change {
            frequency: libm::exp(FREQUENCY.at(point.frequency)),
            damping: libm::exp(DAMPING.at(point.damping)),
            limit: (self.limit * libm::exp(DEPTH.at(point.depth)))
                .clamp(LIMIT_FACTORS[0], LIMIT_FACTORS[1]),
        }
    }
}
