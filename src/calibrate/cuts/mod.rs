//! The limit of chatter from test cuts, which overrule a tap test.
//!
//! Each width is fitted by itself, since the model errs one way in wide cuts and the other in light ones.

mod search;
mod table;

pub use search::Change;
pub use table::TestCut;

use super::Estimate;
use crate::numeric::confidence::{NINETY, student_ninety};
use crate::numeric::stats;
use crate::process::{Direction, Mode, Setup};
use crate::{Error, Result};
use rayon::prelude::*;
use search::{Search, limits_mm};
use serde::Serialize;
use serde_json::{Value, json};

/// The least and the greatest regeneration that a scenario is given.
const REGENERATION: [f64; 2] = [0.02, 50.0];
/// It takes this many speeds to leave one out, and no more than so many are fitted.
const SCORED_SPEEDS_MIN: usize = 3;
const SPEEDS_MAX: usize = 200;
const WIDTHS_MAX: usize = 20;
/// The deviation of the limit's logarithm is never taken to be less than the first. With too few speeds
/// to tell, it is the second.
const DOUBT_MIN: f64 = 0.1;
const UNSCORED_DOUBT: f64 = 0.5;
/// Widths within this share of each other are the same.
const SAME_WIDTH_SHARE: f64 = 0.02;
/// The scenario's width is far from the tested one beyond this ratio.
const FAR_WIDTH_RATIO: f64 = 1.3;

/// What the cuts at one speed say, beside the limits of the model.
#[derive(Clone, Debug, Serialize)]
pub struct TestedSpeed {
    /// The speed.
    pub spindle_rpm: f64,
    /// The deepest cut that was stable, of those shallower than any that chattered.
    pub stable_mm: Option<f64>,
    /// The shallowest cut that chattered.
    pub chatter_mm: Option<f64>,
    /// The limit by the tap test.
    pub before_mm: f64,
    /// The limit after the fit.
    pub fitted_mm: f64,
    /// The limit after a fit to the other speeds alone, where there are enough.
    pub left_out_mm: Option<f64>,
}

impl TestedSpeed {
    /// The logarithm of the factor by which a limit is too deep. It counts from the middle of the two
    /// cuts, or where there is only one, from that if the limit is on its wrong side.
    fn miss(&self, limit_mm: f64) -> f64 {
        let truth_mm = match (self.stable_mm, self.chatter_mm) {
            (Some(stable_mm), Some(chatter_mm)) => (stable_mm * chatter_mm).sqrt(),
            (stable_mm, chatter_mm) => {
                limit_mm.max(stable_mm.unwrap_or(0.0)).min(chatter_mm.unwrap_or(f64::INFINITY))
            }
        };
        libm::log(limit_mm / truth_mm)
    }
}

/// How some limits stand to the cuts.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Agreement {
    /// The median factor by which they miss, either way.
    pub median_miss: f64,
    /// The greatest factor by which one is too deep.
    pub worst_too_deep: f64,
    /// At how many speeds the limit lies between the two cuts.
    pub inside: usize,
    /// At how many it calls a cut stable that chattered.
    pub too_deep: usize,
    /// At how many it says that a stable one chatters.
    pub too_shallow: usize,
}

impl Agreement {
    fn of(speeds: &[TestedSpeed], limit_mm: impl Fn(&TestedSpeed) -> Option<f64>) -> Option<Self> {
        let limits: Vec<(&TestedSpeed, f64)> =
            speeds.iter().map(|speed| Some((speed, limit_mm(speed)?))).collect::<Option<_>>()?;
        let misses = Vec::from_iter(limits.iter().map(|(speed, limit_mm)| speed.miss(*limit_mm)));
        let too_deep = limits
            .iter()
            .filter(|(speed, limit_mm)| speed.chatter_mm.is_some_and(|mm| *limit_mm > mm))
            .count();
        let too_shallow = limits
            .iter()
            .filter(|(speed, limit_mm)| speed.stable_mm.is_some_and(|mm| *limit_mm < mm))
            .count();
        Some(Self {
            median_miss: libm::exp(stats::median(&Vec::from_iter(
                misses.iter().map(|miss| miss.abs()),
            ))),
            worst_too_deep: libm::exp(stats::greatest(misses).max(0.0)),
            inside: speeds.len() - too_deep - too_shallow,
            too_deep,
            too_shallow,
        })
    }
}

/// The fit to the cuts of one width and direction.
#[derive(Clone, Debug, Serialize)]
pub struct TestedWidth {
    /// The width.
    pub radial_depth_mm: f64,
    /// The direction.
    pub direction: Direction,
    /// The factors on the tap test.
    pub factors: Change,
    /// The deviation of the frequencies' logarithm.
    pub frequency_doubt: f64,
    /// That of the limit's, from its misses at the speeds that were left out.
    pub depth_doubt: f64,
    /// How the tap test agrees with the cuts.
    pub before: Option<Agreement>,
    /// How the fit does, at speeds that it has not seen.
    pub left_out: Option<Agreement>,
    /// Each speed.
    pub speeds: Vec<TestedSpeed>,
    /// The cut of these tests, with the changed modes.
    #[serde(skip)]
    pub fitted: Setup,
    /// The same with the tap test's.
    #[serde(skip)]
    pub tapped: Setup,
}

fn depth_doubt(speeds: &[TestedSpeed]) -> f64 {
    let bracketed =
        speeds.iter().filter(|speed| speed.stable_mm.is_some() && speed.chatter_mm.is_some());
    let count = bracketed.count();
    let misses = speeds.iter().filter_map(|speed| Some(speed.miss(speed.left_out_mm?)));
    if count < SCORED_SPEEDS_MIN {
        return UNSCORED_DOUBT;
    }
    let deviation = (misses.map(|miss| miss * miss).sum::<f64>() / count as f64).sqrt();
    (deviation * student_ninety(count as u64) / NINETY).max(DOUBT_MIN)
}

impl TestedWidth {
    /// Fits some cuts of one width, which are in the order of their speeds.
    fn fit(setup: &Setup, tests: &[&TestCut]) -> Result<Self> {
        let by_speed = Vec::from_iter(
            tests
                .chunk_by(|one, next| one.cut.spindle_rpm == next.cut.spindle_rpm)
                .map(<[_]>::to_vec),
        );
        if by_speed.len() > SPEEDS_MAX {
            return Err(Error::Input(format!(
                "the test cuts of one width have over {SPEEDS_MAX} speeds"
            )));
        }
        let mut tapped = Setup { cut: tests[0].cut.clone(), ..setup.clone() };
        tapped.cut.axial_depth_mm =
            stats::greatest(tests.iter().map(|test| test.cut.axial_depth_mm));
        tapped.cut.feed_per_tooth_mm =
            stats::median(&Vec::from_iter(tests.iter().map(|test| test.cut.feed_per_tooth_mm)));
        let changed =
            |change: Change| Setup { modes: change.applied_to(&tapped.modes), ..tapped.clone() };
        let rough = Search::new(&tapped, &by_speed, 1.0)?.change(None);
        let search = Search::new(&tapped, &by_speed, rough.regeneration)?;
        let factors = search.change(None);
        let fitted = changed(factors);

        let of_speed = |(place, cuts): (usize, &Vec<&TestCut>)| {
            let spindle_rpm = cuts[0].cut.spindle_rpm;
            let limit_mm = |setup: &Setup| Ok::<_, Error>(limits_mm(setup, &[spindle_rpm])?[0]);
            let depths_mm = |chatters: bool| {
                cuts.iter()
                    .filter(move |test| test.chatters == chatters)
                    .map(|test| test.cut.axial_depth_mm)
            };
            let chatter_mm = depths_mm(true).reduce(f64::min);
            let is_scored = by_speed.len() >= SCORED_SPEEDS_MIN;
            Ok(TestedSpeed {
                spindle_rpm,
                stable_mm: depths_mm(false)
                    .filter(|mm| chatter_mm.is_none_or(|chatter_mm| *mm < chatter_mm))
                    .reduce(f64::max),
                chatter_mm,
                before_mm: limit_mm(&tapped)?,
                fitted_mm: limit_mm(&fitted)?,
                left_out_mm: is_scored
                    .then(|| limit_mm(&changed(search.change(Some(place)))))
                    .transpose()?,
            })
        };
        let speeds: Vec<TestedSpeed> =
            by_speed.par_iter().enumerate().map(of_speed).collect::<Result<_>>()?;
        Ok(Self {
            radial_depth_mm: tapped.cut.radial_depth_mm,
            direction: tapped.cut.direction,
            factors,
            frequency_doubt: search.frequency_doubt(),
            depth_doubt: depth_doubt(&speeds),
            before: Agreement::of(&speeds, |speed| Some(speed.before_mm)),
            left_out: Agreement::of(&speeds, |speed| speed.left_out_mm),
            speeds,
            fitted,
            tapped,
        })
    }

    /// The keys to extend a scenario with.
    pub fn fragment(&self) -> Value {
        let exact = |value: f64| Estimate { value, error: 0.0 };
        let of_mode = |mode: &Mode| {
            let frequency_hz = Estimate {
                value: mode.frequency_hz,
                error: self.frequency_doubt * mode.frequency_hz,
            };
            let mut keys = json!(mode);
            keys["frequency_hz"] = frequency_hz.drawn(1.0, 1e5);
            keys["damping_ratio"] = exact(mode.damping_ratio).drawn(0.0005, 0.9);
            keys
        };
        let [x, y] = [&self.fitted.modes.x, &self.fitted.modes.y]
            .map(|modes| Value::from_iter(modes.iter().map(of_mode)));
        let regeneration = self.factors.regeneration;
        let regeneration = Estimate { value: regeneration, error: self.depth_doubt * regeneration };
        let mut modes = json!({ "regeneration": regeneration.drawn(REGENERATION[0] / 2.0, 2.0 * REGENERATION[1]) });
        for (axis, list) in [("x", x), ("y", y)].into_iter().filter(|(_, list)| list[0].is_object())
        {
            modes[axis] = list;
        }
        json!({ "modes": modes })
    }

    /// What these cuts cannot tell of the cut in `setup`.
    pub fn unidentified(&self, setup: &Setup) -> Vec<String> {
        let (slowest_rpm, fastest_rpm) =
            stats::range(self.speeds.iter().map(|speed| speed.spindle_rpm));
        let mut unknown = vec![format!(
            "The factors hold for cuts {} mm wide with this tool and material, from {slowest_rpm} to {fastest_rpm} rpm. They are no physical values.",
            self.radial_depth_mm as f32
        )];
        let ratio = setup.cut.radial_depth_mm / self.radial_depth_mm;
        if ratio.max(1.0 / ratio) > FAR_WIDTH_RATIO || setup.cut.direction != self.direction {
            unknown.push("No test has the width and the direction of the scenario's cut, and the factors differ much between widths; test that cut.".into());
        }
        if self.speeds.iter().all(|speed| speed.chatter_mm.is_none()) {
            unknown.push(
                "No cut chattered, so the tests only bound the limit from below; cut deeper."
                    .into(),
            );
        }
        if self.speeds.iter().all(|speed| speed.stable_mm.is_none()) {
            unknown.push(
                "No cut was stable, so the limit may be far shallower; cut less deep.".into(),
            );
        }
        if self.left_out.is_none() {
            unknown.push(format!("With fewer than {SCORED_SPEEDS_MIN} speeds the fit cannot be checked, and its band is a guess."));
        }
        let is_too_deep =
            |speed: &&TestedSpeed| speed.chatter_mm.is_some_and(|mm| speed.fitted_mm > mm);
        let missed = Vec::from_iter(
            self.speeds.iter().filter(is_too_deep).map(|speed| speed.spindle_rpm.to_string()),
        );
        if !missed.is_empty() {
            unknown.push(format!("At {} rpm, the fitted limit is still deeper than a cut that chattered; trust the cut.", missed.join(", ")));
        }
        unknown
    }
}

/// Fits each width, and gives first the one that is nearest to the cut of `setup`.
pub fn fit(setup: &Setup, tests: &[TestCut]) -> Result<Vec<TestedWidth>> {
    let mut groups: Vec<Vec<&TestCut>> = Vec::new();
    for test in tests {
        let is_alike = |group: &&mut Vec<&TestCut>| {
            let first = &group[0].cut;
            first.direction == test.cut.direction
                && (first.radial_depth_mm / test.cut.radial_depth_mm - 1.0).abs()
                    <= SAME_WIDTH_SHARE
        };
        match groups.iter_mut().find(is_alike) {
            Some(group) => group.push(test),
            None => groups.push(vec![test]),
        }
    }
    if groups.len() > WIDTHS_MAX {
        return Err(Error::Input(format!("the test cuts have over {WIDTHS_MAX} widths")));
    }
    let distance = |group: &Vec<&TestCut>| {
        let cut = &group[0].cut;
        libm::log(cut.radial_depth_mm / setup.cut.radial_depth_mm).abs()
            + f64::from(cut.direction != setup.cut.direction)
    };
    groups.sort_by(|one, other| distance(one).total_cmp(&distance(other)));
    let mut widths = Vec::new();
    for mut group in groups {
        group.sort_by(|one, other| one.cut.spindle_rpm.total_cmp(&other.cut.spindle_rpm));
        widths.push(TestedWidth::fit(setup, &group)?);
    }
    Ok(widths)
}
