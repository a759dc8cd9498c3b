//! The limit of chatter from test cuts, which overrule a tap test.
//!
//! Each width is fitted by itself, since the model errs one way in wide cuts and the other in light ones.

mod curve;
mod search;
mod table;

pub use curve::Bracket;
pub use search::Change;
pub use table::TestCut;

use super::{Estimate, LIMIT_ERRORS};
use crate::numeric::confidence::{NINETY, student_ninety};
use crate::numeric::stats;
use crate::process::{Direction, LIMIT_FACTORS, Mode, Modes, Setup};
use crate::{Error, Result};
use curve::LimitCurve;
use rayon::prelude::*;
use search::{Search, limits_mm};
use serde::Serialize;
use serde_json::{Value, json};

/// It takes this many speeds to leave one out, and no more than so many are fitted.
const SCORED_SPEEDS_MIN: usize = 3;
const SPEEDS_MAX: usize = 200;
const DAMPING_RATIO_MIN: f64 = 0.0005;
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
    /// The cuts.
    #[serde(flatten)]
    pub cuts: Bracket,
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
        let Bracket { stable_mm, chatter_mm, .. } = self.cuts;
        let held_mm =
            limit_mm.max(stable_mm.unwrap_or(0.0)).min(chatter_mm.unwrap_or(f64::INFINITY));
        let truth_mm = self.cuts.middle_mm().unwrap_or(held_mm);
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
        let too_deep =
            limits.iter().filter(|(speed, limit_mm)| speed.cuts.is_too_deep(*limit_mm)).count();
        let too_shallow =
            limits.iter().filter(|(speed, limit_mm)| speed.cuts.is_too_shallow(*limit_mm)).count();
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
    /// Whether the limit between the tested speeds has the shape of the lobes. If not, the cuts refuted it.
    pub follows_lobes: bool,
    /// The deviation of the limit's logarithm, from its misses at the speeds that were left out.
    pub depth_doubt: f64,
    /// How the tap test agrees with the cuts.
    pub before: Option<Agreement>,
    /// How the fit does, at speeds that it has not seen.
    pub left_out: Option<Agreement>,
    /// The speeds at which a cut was stable though a shallower one chattered. The chatter counts.
    pub conflicts_rpm: Vec<f64>,
    /// Each speed.
    pub speeds: Vec<TestedSpeed>,
    /// The cut of these tests, with the changed modes.
    #[serde(skip)]
    pub fitted: Setup,
    /// The same with the tap test's.
    #[serde(skip)]
    pub tapped: Setup,
}

/// What some cuts at one speed say.
fn bracket(cuts: &[&TestCut]) -> Bracket {
    let depths_mm = |chatters: bool| {
        cuts.iter()
            .filter(move |test| test.chatters == chatters)
            .map(|test| test.cut.axial_depth_mm)
    };
    let chatter_mm = depths_mm(true).reduce(f64::min);
    let is_shallower = |depth_mm: &f64| chatter_mm.is_none_or(|chatter_mm| *depth_mm < chatter_mm);
    Bracket {
        spindle_rpm: cuts[0].cut.spindle_rpm,
        stable_mm: depths_mm(false).filter(is_shallower).reduce(f64::max),
        chatter_mm,
    }
}

fn conflicts(bracket: &Bracket, cuts: &[&TestCut]) -> bool {
    cuts.iter().any(|test| {
        !test.chatters && bracket.chatter_mm.is_some_and(|mm| test.cut.axial_depth_mm >= mm)
    })
}

fn depth_doubt(speeds: &[TestedSpeed]) -> f64 {
    let count = speeds.iter().filter(|speed| speed.cuts.middle_mm().is_some()).count();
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
        tapped.modes =
            Modes { x: setup.modes.x.clone(), y: setup.modes.y.clone(), ..Modes::default() };
        let changed =
            |change: Change| Setup { modes: change.applied_to(&tapped.modes), ..tapped.clone() };
        let brackets = Vec::from_iter(by_speed.iter().map(|cuts| bracket(cuts)));
        let speeds_rpm = Vec::from_iter(brackets.iter().map(|its| its.spindle_rpm));
        let rough = Search::new(&tapped, &by_speed, 1.0)?.change(None);
        let search = Search::new(&tapped, &by_speed, rough.limit)?;
        let likeliest = search.change(None);
        let curve = LimitCurve::through(&brackets, &limits_mm(&changed(likeliest), &speeds_rpm)?);
        let factors = if curve.follows_lobes { likeliest } else { Change::NONE };
        let fitted = curve.imposed_on(&changed(factors))?;

        let left_out_mm = |place: usize| {
            let mut lobes_mm = limits_mm(&changed(search.change(Some(place))), &speeds_rpm)?;
            let lobe_mm = lobes_mm.remove(place);
            let others = [&brackets[..place], &brackets[place + 1..]].concat();
            Ok::<_, Error>(
                LimitCurve::through(&others, &lobes_mm).limit_mm(speeds_rpm[place], lobe_mm),
            )
        };
        let before_mm = limits_mm(&tapped, &speeds_rpm)?;
        let fitted_mm = limits_mm(&fitted, &speeds_rpm)?;
        let of_speed = |place: usize| {
            let left_out_mm =
                (brackets.len() >= SCORED_SPEEDS_MIN).then(|| left_out_mm(place)).transpose()?;
            Ok(TestedSpeed {
                cuts: brackets[place],
                before_mm: before_mm[place],
                fitted_mm: fitted_mm[place],
                left_out_mm,
            })
        };
        let speeds: Vec<TestedSpeed> =
            (0..brackets.len()).into_par_iter().map(of_speed).collect::<Result<_>>()?;
        Ok(Self {
            radial_depth_mm: tapped.cut.radial_depth_mm,
            direction: tapped.cut.direction,
            factors,
            follows_lobes: curve.follows_lobes,
            depth_doubt: depth_doubt(&speeds),
            before: Agreement::of(&speeds, |speed| Some(speed.before_mm)),
            left_out: Agreement::of(&speeds, |speed| speed.left_out_mm),
            conflicts_rpm: brackets
                .iter()
                .zip(&by_speed)
                .filter(|(its, cuts)| conflicts(its, cuts))
                .map(|(its, _)| its.spindle_rpm)
                .collect(),
            speeds,
            fitted,
            tapped,
        })
    }

    /// The keys to extend a scenario with.
    pub fn fragment(&self) -> Value {
        let rounded = |value: f64| Estimate { value, error: 0.0 }.drawn(0.0, f64::MAX);
        let of_mode = |mode: &Mode| {
            let mut keys = json!(mode);
            keys["frequency_hz"] = rounded(mode.frequency_hz);
            keys["damping_ratio"] = rounded(mode.damping_ratio.max(DAMPING_RATIO_MIN));
            keys
        };
        let Modes { x, y, limit_factors_by_rpm, .. } = &self.fitted.modes;
        let mut modes = json!({});
        for (axis, list) in [("x", x), ("y", y)] {
            if !list.is_empty() {
                modes[axis] = list.iter().map(of_mode).collect();
            }
        }
        modes["limit_factor"] = Estimate { value: 1.0, error: self.depth_doubt }
            .drawn(LIMIT_FACTORS[0], LIMIT_FACTORS[1]);
        modes["limit_factors_by_rpm"] = limit_factors_by_rpm
            .iter()
            .map(|&(rpm, factor)| json!([rpm, rounded(factor)]))
            .collect();
        json!({ "modes": modes })
    }

    /// What these cuts cannot tell of the cut in `setup`.
    pub fn unidentified(&self, setup: &Setup) -> Vec<String> {
        let (slowest_rpm, fastest_rpm) =
            stats::range(self.speeds.iter().map(|speed| speed.cuts.spindle_rpm));
        let mut unknown = vec![format!(
            "The factors hold for cuts {} mm wide with this tool and material, from {slowest_rpm} to {fastest_rpm} rpm.",
            self.radial_depth_mm as f32
        )];
        let ratio = setup.cut.radial_depth_mm / self.radial_depth_mm;
        if ratio.max(1.0 / ratio) > FAR_WIDTH_RATIO || setup.cut.direction != self.direction {
            unknown.push("No test has the width and the direction of the scenario's cut, and the factors differ much between widths; test that cut.".into());
        }
        if self.speeds.iter().all(|speed| speed.cuts.chatter_mm.is_none()) {
            unknown.push(
                "No cut chattered, so the tests only bound the limit from below; cut deeper."
                    .into(),
            );
        }
        if self.speeds.iter().all(|speed| speed.cuts.stable_mm.is_none()) {
            unknown.push(
                "No cut was stable, so the limit may be far shallower; cut less deep.".into(),
            );
        }
        if !self.conflicts_rpm.is_empty() {
            let speeds = Vec::from_iter(self.conflicts_rpm.iter().map(f64::to_string)).join(", ");
            unknown.push(format!("At {speeds} rpm, a cut was stable though one no deeper chattered; the limit was put below the chatter."));
        }
        if self.depth_doubt * LIMIT_ERRORS > 1.0 {
            unknown.push(format!("The limit is in doubt by {:.0}%, and its range can hold only {:.0}%, so the band of the lobes is too narrow.", 100.0 * self.depth_doubt, 100.0 / LIMIT_ERRORS));
        }
        if !self.follows_lobes {
            unknown.push("The cuts refute the shape of the lobes, so the limit runs straight between the tested speeds, and a dip between two of them is not seen.".into());
        }
        if self.left_out.is_none() {
            unknown.push(format!("With fewer than {SCORED_SPEEDS_MIN} speeds the fit cannot be checked, and its band is a guess."));
        }
        let is_too_deep = |speed: &&TestedSpeed| speed.cuts.is_too_deep(speed.fitted_mm);
        let missed = Vec::from_iter(
            self.speeds.iter().filter(is_too_deep).map(|speed| speed.cuts.spindle_rpm.to_string()),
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
