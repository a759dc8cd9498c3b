//! Searches a scenario's ranges and faults for a run that fails, and shrinks it.

use super::Run;
use crate::Result;
use crate::machine::simulated::{Fault, FaultKind};
use crate::numeric::random::Random;
use crate::numeric::stats;
use crate::rig::{Check, PolicyMaker, Verdict};
use crate::scenario::{Scenario, Source};
use rayon::prelude::*;

const BISECTIONS: usize = 7;
/// What is tried on a scenario that has no range and no fault of its own.
const EVERYDAY: [FaultKind; 7] = {
    use FaultKind::*;
    [ChipOnStylus, LostReading, LateReading, RepeatedReading, LostWrite, LateWrite, HardLot]
};

/// One run to try.
#[derive(Clone, Debug, PartialEq)]
struct Case {
    seed: u64,
    /// One for each of the scenario's ranges.
    values: Vec<f64>,
    /// Each at a fixed pass.
    faults: Vec<Fault>,
    passes: Option<u64>,
}

/// A failing run with the fewest and mildest causes that were found.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The try at which a failure was first found, from 1.
    pub tries: u64,
    /// What it takes, in words. Empty if the seed alone is enough.
    pub causes: Vec<String>,
    /// The check that fails.
    pub check: Check,
    /// The run, whose scenario fails again on its own.
    pub run: Run,
}

/// A search over one scenario.
pub struct Search<'a> {
    /// The scenario.
    pub source: &'a Source,
    /// A policy to use instead of the scenario's.
    pub policy: Option<PolicyMaker<'a>>,
}

impl Search<'_> {
    /// The first try is the nominal run. Later ones favour the ends of each range.
    fn draw(&self, index: u64) -> Result<Case> {
        let (seed, ranges) = (self.source.nominal().seed + index, self.source.ranges());
        let mut random = Random::new(seed, "falsify", 0);
        let value = |range: &crate::scenario::Range| match index {
            0 => range.centre(),
            _ => stats::lerp(
                range.ends().0,
                range.ends().1,
                random.between(-0.3, 1.3).clamp(0.0, 1.0),
            ),
        };
        let values: Vec<f64> = ranges.iter().map(value).collect();
        let Scenario { mut faults, passes, .. } = self.source.at(&values)?;
        if faults.is_empty() && ranges.is_empty() && index > 0 {
            faults = EVERYDAY
                .map(|kind| Fault { chance: Some(0.7 / passes as f64), ..Fault::at(kind, 1) })
                .into();
        }
        let mut fixed = Vec::new();
        for fault in faults {
            let first = fault.at_pass.unwrap_or(1);
            let strikes = |pass: &u64| {
                fault.chance.map_or(*pass == first, |chance| random.uniform() < chance)
            };
            fixed.extend((first..=passes).filter(strikes).take(40).map(|pass| Fault {
                at_pass: Some(pass),
                chance: None,
                ..fault.clone()
            }));
        }
        Ok(Case { seed, values, faults: fixed, passes: None })
    }

    fn run(&self, case: &Case) -> Result<Run> {
        let drawn = self.source.at(&case.values)?;
        let scenario = Scenario {
            seed: case.seed,
            faults: case.faults.clone(),
            passes: case.passes.unwrap_or(drawn.passes),
            ..drawn
        };
        match self.policy {
            Some(make) => Run::simulate_with(scenario, make, &mut ()),
            None => Run::simulate(scenario, &mut ()),
        }
    }

    /// Moves a case as far towards a milder one as it still fails. `milder` takes a share from 0 to 1.
    fn ease(case: &mut Case, fails: &dyn Fn(&Case) -> bool, milder: &dyn Fn(&mut Case, f64)) {
        let (start, mut failing, mut passing) = (case.clone(), 0.0, 1.0);
        for share in (0..=BISECTIONS).map(|step| step == 0) {
            let (share, mut tried) =
                (if share { 1.0 } else { f64::midpoint(failing, passing) }, start.clone());
            milder(&mut tried, share);
            if tried == *case || fails(&tried) {
                (failing, *case) = (share, tried);
            } else {
                passing = share;
            }
            if failing == 1.0 {
                return;
            }
        }
    }

    fn shrink(&self, mut case: Case, check: &str) -> Case {
        let fails = |case: &Case| {
            self.run(case).is_ok_and(|run| {
                run.judged
                    .checks
                    .iter()
                    .any(|made| made.name == check && !made.passed && !made.value.is_nan())
            })
        };
        let tidy = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
        let ranges = self.source.ranges();
        // Causes go altogether before any is made milder, or a weak one would stay to help a weakened one.
        for fault in (0..case.faults.len()).rev() {
            Self::ease(&mut case, &fails, &|case, share| {
                drop(case.faults.drain(fault..fault + share as usize))
            });
        }
        for whole in [true, false] {
            for (index, range) in ranges.iter().enumerate() {
                let centred = |value: f64, share: f64| {
                    if share == 1.0 {
                        range.centre()
                    } else if whole {
                        value
                    } else {
                        tidy(stats::lerp(value, range.centre(), share))
                    }
                };
                Self::ease(&mut case, &fails, &|case, share| {
                    case.values[index] = centred(case.values[index], share)
                });
            }
        }
        let is_central =
            ranges.iter().zip(&case.values).all(|(range, value)| range.centre() == *value);
        if is_central && case.faults.is_empty() {
            // The centre of the ranges fails too, so the mildest case lies towards an end that passes.
            let ends = ranges
                .iter()
                .enumerate()
                .flat_map(|(index, range)| [(index, range.ends().0), (index, range.ends().1)]);
            let moved = |case: &mut Case, (index, end): (usize, f64), share: f64| {
                case.values[index] = tidy(stats::lerp(case.values[index], end, share))
            };
            let passes = |end: &(usize, f64)| {
                let mut tried = case.clone();
                moved(&mut tried, *end, 1.0);
                !fails(&tried)
            };
            if let Some(end) = { ends }.find(passes) {
                Self::ease(&mut case, &fails, &|case, share| moved(case, end, share));
            }
        }
        for index in 0..case.faults.len() {
            Self::ease(&mut case, &fails, &|case, share| {
                let fault = &mut case.faults[index];
                fault.size_um = fault.kind.size_um().map(|_| tidy(fault.size_um() * (1.0 - share)));
                fault.factor = fault
                    .kind
                    .factor()
                    .map(|(_, harmless)| tidy(stats::lerp(fault.factor(), harmless, share)));
            });
        }
        // A shorter run would make a share or a mean fail more easily, so only a worst case is cut short.
        let checks = &self.source.nominal().checks;
        if check == "worst_um" || (check == "in_tolerance" && checks.in_tolerance == 1.0) {
            let passes = self.source.at(&case.values).map_or(1, |scenario| scenario.passes) as f64;
            Self::ease(&mut case, &fails, &|case, share| {
                case.passes = Some(stats::lerp(passes, 1.0, share).ceil() as u64)
            });
        }
        case
    }

    /// Tries up to this many runs, and shrinks the first that fails.
    pub fn falsify(&self, tries: u64, tick: &(dyn Fn() + Sync)) -> Result<Option<Counterexample>> {
        let failed = |run: &Run| run.judged.checks.iter().find(|check| !check.passed).cloned();
        let attempt = |index: u64| {
            let case = self.draw(index)?;
            tick();
            Ok::<_, crate::Error>(failed(&self.run(&case)?).map(|check| (index, case, check)))
        };
        let batch = |first: u64| {
            (first..tries.min(first + 16))
                .into_par_iter()
                .find_map_first(|index| attempt(index).transpose())
        };
        let Some((index, case, check)) = (0..tries).step_by(16).find_map(batch).transpose()? else {
            return Ok(None);
        };
        let case = self.shrink(case, check.name);
        let mut run = self.run(&case)?;
        let moved = self.source.ranges().iter().zip(&case.values).filter(|(range, value)| {
            range.centre() != **value && !range.key.starts_with("faults.")
        });
        let causes: Vec<String> = moved
            .map(|(range, value)| {
                format!("{} is {}", range.key, range.value(*value).as_f64().unwrap_or(*value))
            })
            .chain(case.faults.iter().map(Fault::to_string))
            .collect();
        let with = if causes.is_empty() {
            format!("on seed {}", case.seed)
        } else {
            format!("when {}", causes.join(", and "))
        };
        (run.scenario.description, run.scenario.expect) =
            (format!("The check {} fails {with}.", check.name), Verdict::Fail);
        let check =
            run.judged.checks.iter().find(|made| made.name == check.name).cloned().unwrap_or(check);
        Ok(Some(Counterexample { tries: index + 1, causes, check, run }))
    }
}
