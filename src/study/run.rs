//! One run, judged.

use crate::Result;
use crate::machine::simulated::{Simulated, Truth};
use crate::rig::{Check, Checks, Log, Observer, Plan, PolicyMaker, Summary, Verdict, drive};
use crate::scenario::Scenario;

const STABILITY: &str = "stability";

/// A log with its figures and its verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Judged {
    /// What the loop was told.
    pub plan: Plan,
    /// What it wrote down.
    pub log: Log,
    /// The figures.
    pub summary: Summary,
    /// Each check.
    pub checks: Vec<Check>,
    /// Whether they all held.
    pub verdict: Verdict,
}

impl Judged {
    /// Judges a log.
    pub fn new(log: Log, plan: Plan, checks: &Checks) -> Self {
        let summary = Summary::of(&log, &plan, checks);
        let checks = checks.judge(&summary);
        Self {
            plan,
            log,
            summary,
            verdict: Verdict::of(checks.iter().all(|check| check.passed)),
            checks,
        }
    }

    /// Fails a run that has a cut which is not stable, though these blanks did not make it chatter.
    pub(crate) fn check_stability(&mut self, scenario: &Scenario) {
        let is_known =
            self.summary.chatter > 0.0 || self.checks.iter().any(|check| check.name == STABILITY);
        if is_known || scenario.checks.chatter > 0.0 {
            return;
        }
        let unstable = scenario.setups().iter().filter(|(_, setup)| !setup.is_stable()).count();
        if unstable > 0 {
            self.checks.push(Check::at_most(
                STABILITY,
                "Cuts not stable, as given or as drawn",
                unstable as f64,
                0.0,
            ));
            self.verdict = Verdict::Fail;
        }
    }
}

/// One run of a scenario.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The scenario, with its ranges drawn.
    pub scenario: Scenario,
    /// The records and the verdict. In simulation, errors are the true ones.
    pub judged: Judged,
    /// What really happened in each pass; nothing on a real machine.
    pub truth: Vec<Truth>,
}

impl Run {
    /// Simulates a scenario under its own policy.
    pub fn simulate(scenario: Scenario, observer: &mut dyn Observer) -> Result<Self> {
        let policy = scenario.policy.clone();
        Self::simulate_with(scenario, &|tolerance_um| policy.build(tolerance_um), observer)
    }

    /// Simulates a scenario under any policy. Its fields are public, so it is checked again here.
    pub fn simulate_with(
        scenario: Scenario,
        make: PolicyMaker,
        observer: &mut dyn Observer,
    ) -> Result<Self> {
        scenario.check()?;
        let mut machine = Simulated::new(scenario.shop(), scenario.seed);
        let mut log = drive(&mut machine, &scenario.plan(), make, observer)?;
        log.parts_not_made = machine.parts_not_made();
        Ok(Self::scored(scenario, log, machine.truth().to_vec()))
    }

    /// Judges a log by the truth as far as there is any, and by its readings beyond that.
    pub fn scored(scenario: Scenario, mut log: Log, truth: Vec<Truth>) -> Self {
        for (record, truth) in log.passes.iter_mut().zip(&truth) {
            record.set_errors(truth.errors_um.clone());
            record.extents.clone_from(&truth.extents);
            record.ra_um = truth.ra_um;
            record.chatter = truth.chatter;
            if truth.chatter {
                record.notes.push("it chattered".into());
            }
        }
        let mut judged = Judged::new(log, scenario.plan(), &scenario.checks);
        if !truth.is_empty() {
            judged.check_stability(&scenario);
        }
        Self { judged, scenario, truth }
    }

    /// The same run with no compensation, on the same disturbances.
    pub fn uncompensated(&self) -> Result<Self> {
        Self::simulate(self.scenario.uncompensated(), &mut ())
    }
}
