//! `lobes`: the depth at which a cut starts to chatter, at each speed.

use super::common::{choose_cuts, nearest_to_chatter, of_cut};
use super::{Changes, NamedTable, Report};
use crate::numeric::stats;
use crate::process::stability::{self, Lobe};
use crate::process::{Margin, Setup};
use crate::report::physics::{OfCut, SPEEDS_LISTED_MAX, SpeedLimits, StabilityLimit};
use crate::report::tables::numbers;
use crate::report::{self, Document};
use crate::scenario::Source;
use crate::study::{Progress, Work, stop_if_cancelled};
use crate::{Invalid, Result};
use rayon::prelude::*;
use serde::Serialize;

const RPM_MIN: f64 = 20.0;
const RPM_MAX: f64 = 300_000.0;
const SPEEDS_MAX: usize = 20_000;
const USUAL_SPEEDS: usize = 200;
/// This many speeds are solved side by side, between two reports of progress.
const BATCH_SPEEDS: usize = 256;
/// The ranges under these keys give the limit a band of doubt.
const DOUBTED_KEYS: [&str; 3] = ["modes", "material", "tool"];
/// The band lies between the second lowest and the second highest of 39 draws, as nine in ten further ones do.
const DRAWS: u64 = 39;
const DRAWS_OUTSIDE: usize = 1;

/// Evenly spaced speeds of the spindle, both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speeds {
    /// The lowest.
    pub from_rpm: f64,
    /// The highest.
    pub to_rpm: f64,
    /// How many there are.
    pub count: usize,
}

impl Speeds {
    /// From half to twice a cut's own speed.
    fn around(rpm: f64) -> Self {
        Self { from_rpm: rpm / 2.0, to_rpm: rpm * 2.0, count: USUAL_SPEEDS }
    }

    fn is_valid(&self) -> bool {
        let Self { from_rpm, to_rpm, count } = *self;
        let is_rising = RPM_MIN <= from_rpm && from_rpm <= to_rpm && to_rpm <= RPM_MAX;
        is_rising && (1..=SPEEDS_MAX).contains(&count)
    }

    fn way_out() -> String {
        format!(
            "give rising speeds from {RPM_MIN} to {RPM_MAX} and a count of 1 to {SPEEDS_MAX}, \
             such as 3000:12000:200"
        )
    }

    fn parse(text: &str) -> Option<Self> {
        let parts = Vec::from_iter(text.split(':').map(str::trim));
        let [from, to, count] = parts[..] else { return None };
        Some(Self {
            from_rpm: from.parse().ok()?,
            to_rpm: to.parse().ok()?,
            count: count.parse().ok()?,
        })
    }

    fn each_rpm(&self) -> Vec<f64> {
        let steps = (self.count - 1).max(1) as f64;
        let rpm = |index: usize| stats::lerp(self.from_rpm, self.to_rpm, index as f64 / steps);
        (0..self.count).map(rpm).collect()
    }
}

impl std::str::FromStr for Speeds {
    type Err = String;

    /// Reads `from:to:count`.
    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).filter(Self::is_valid).ok_or_else(Self::way_out)
    }
}

/// Which limit of stability to find.
#[derive(Clone, Debug)]
pub struct LobesRequest {
    /// A YAML file, or a built-in name. Every range is taken at its centre.
    pub scenario: String,
    /// What is laid over it.
    pub changes: Changes,
    /// Which cut of the part, by name or number, instead of them all.
    pub cut: Option<String>,
    /// The speeds, instead of 200 from half to twice the cut's own.
    pub speeds: Option<Speeds>,
}

impl LobesRequest {
    /// The lobes around each cut of a scenario as it is.
    pub fn new(scenario: impl Into<String>) -> Self {
        Self { scenario: scenario.into(), changes: Changes::default(), cut: None, speeds: None }
    }
}

/// Finds the depth at which a cut starts to chatter, at each speed.
pub fn lobes(request: &LobesRequest, progress: &dyn Progress) -> Result<LobesResult> {
    Invalid::unless(
        request.speeds.as_ref().is_none_or(Speeds::is_valid),
        "speeds",
        Speeds::way_out(),
    )?;
    let source = request.changes.open(&request.scenario)?;
    let chosen = choose_cuts(&source, request.cut.as_deref())?;
    let speeds_of = |setup: &Setup| request.speeds.unwrap_or(Speeds::around(setup.cut.spindle_rpm));
    progress.starting()?;

    progress
        .planned(chosen.iter().map(|(_, setup)| speeds_of(setup).count as u64).sum(), Work::Speeds);
    let mut cuts = Vec::new();
    let draws = drawn_cuts(&source)?;
    for named in chosen {
        let drawn = draws.iter().flatten().filter(|(name, _)| *name == named.0);
        let drawn = Vec::from_iter(
            drawn.map(|(_, setup)| Setup { cut: named.1.cut.clone(), ..setup.clone() }),
        );
        let found = limit_of(&named.1, &drawn, speeds_of(&named.1), progress)?;
        cuts.push(of_cut(named, found));
    }
    let nearest = nearest_to_chatter(&cuts, |found| found.margin);
    Ok(LobesResult { nearest, cuts, scenario: request.scenario.clone() })
}

/// The cuts of each draw, if the scenario is in doubt about what sets the limit.
fn drawn_cuts(source: &Source) -> Result<Vec<Vec<(String, Setup)>>> {
    let is_doubted = |key: &str| {
        DOUBTED_KEYS.iter().any(|start| key.starts_with(start)) && !key.contains("wear")
    };
    if !source.ranges().iter().any(|range| is_doubted(&range.key)) {
        return Ok(Vec::new());
    }
    (1..=DRAWS).map(|seed| Ok(source.resolve(seed)?.setups())).collect()
}

/// The limits at one speed, with the linear limits of the draws there.
fn speed_limits(lobe: Lobe, drawn: impl Iterator<Item = Lobe>) -> SpeedLimits {
    let mut depths_mm =
        Vec::from_iter(drawn.map(|its| its.critical_depth_mm.unwrap_or(f64::INFINITY)));
    depths_mm.sort_by(f64::total_cmp);
    let end = |depth_mm: Option<&f64>| depth_mm.copied().filter(|depth_mm| depth_mm.is_finite());
    SpeedLimits {
        spindle_rpm: lobe.spindle_rpm,
        critical_depth_mm: lobe.critical_depth_mm,
        fragile_depth_mm: None,
        lower_depth_mm: end(depths_mm.get(DRAWS_OUTSIDE)),
        upper_depth_mm: end(depths_mm.iter().nth_back(DRAWS_OUTSIDE)),
    }
}

fn limit_of(
    setup: &Setup,
    drawn: &[Setup],
    speeds: Speeds,
    progress: &dyn Progress,
) -> Result<StabilityLimit> {
    let mut lobes = Vec::new();
    for batch in speeds.each_rpm().chunks(BATCH_SPEEDS) {
        stop_if_cancelled(progress)?;
        let of_draws: Vec<Vec<Lobe>> =
            drawn.par_iter().map(|its| stability::lobes(its, batch)).collect::<Result<_>>()?;
        for (place, lobe) in stability::lobes(setup, batch)?.into_iter().enumerate() {
            lobes.push(speed_limits(lobe, of_draws.iter().map(|its| its[place])));
        }
        progress.advanced(batch.len() as u64);
    }
    if lobes.len() <= SPEEDS_LISTED_MAX {
        let fragile_depth_mm = |lobe: &SpeedLimits| {
            let mut there = setup.clone();
            there.cut.spindle_rpm = lobe.spindle_rpm;
            let limit_mm =
                there.check_size().ok().and_then(|()| Margin::of(&there).fragile_depth_mm);
            // A speed that is solved alone climbs another ladder, and may find a limit a little deeper.
            limit_mm.map(|limit_mm| limit_mm.min(lobe.critical_depth_mm.unwrap_or(limit_mm)))
        };
        lobes = lobes
            .par_iter()
            .map(|lobe| SpeedLimits { fragile_depth_mm: fragile_depth_mm(lobe), ..*lobe })
            .collect();
    }
    let margin = Margin::of(setup);
    let own =
        Lobe { spindle_rpm: setup.cut.spindle_rpm, critical_depth_mm: margin.critical_depth_mm };
    Ok(StabilityLimit { lobes, own, margin })
}

/// What [`lobes`] found.
#[derive(Clone, Debug, Serialize)]
pub struct LobesResult {
    /// The limit of the cut that is nearest to chatter.
    #[serde(flatten)]
    pub nearest: OfCut<StabilityLimit>,
    /// That of each cut.
    pub cuts: Vec<OfCut<StabilityLimit>>,
    #[serde(skip)]
    scenario: String,
}

impl Report for LobesResult {
    fn document(&self, _command: &str) -> Document {
        report::physics::lobes(&self.scenario, &self.cuts, &self.nearest)
    }

    fn table(&self) -> Option<NamedTable> {
        let lobes = &self.nearest.found.lobes;
        let depths = |name: &str, depth_mm: fn(&SpeedLimits) -> Option<f64>| {
            numbers(name, lobes, |lobe| depth_mm(lobe).unwrap_or(f64::NAN))
        };
        let columns = vec![
            numbers("spindle_rpm", lobes, |lobe| lobe.spindle_rpm),
            depths("critical_depth_mm", |lobe| lobe.critical_depth_mm),
            depths("fragile_depth_mm", |lobe| lobe.fragile_depth_mm),
            depths("lower_depth_mm", |lobe| lobe.lower_depth_mm),
            depths("upper_depth_mm", |lobe| lobe.upper_depth_mm),
        ];
        Some(NamedTable { name: "lobes", columns })
    }
}
