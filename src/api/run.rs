//! `run`: the closed loop in simulation, and its verdict.

use super::common::{
    SeedsStudy, check_seed_count, conduct, margins, total_passes, warn_of_chatter,
};
use super::{Changes, Detail, Journaling, NamedTable, Report, SeedsResult, SingleRun};
use crate::Result;
use crate::link::Clock;
use crate::policy::PolicyKind;
use crate::report::{self, Document};
use crate::scenario::Source;
use crate::study::{
    Cancellation, Capture, Comparison, OwnPolicy, PassCounter, Progress, Run, Work, seed_range,
    simulate_under,
};
use serde::{Deserialize, Serialize, Serializer};
use std::path::Path;
use std::time::Duration;

/// A roughness study trains many models, so it is repeated on at most this many seeds.
const ROUGHNESS_SEEDS_MAX: u64 = 1000;

/// What to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRequest {
    /// A YAML file, or a built-in name such as `shape-c45`.
    pub scenario: String,
    /// What is laid over it.
    pub changes: Changes,
    /// How many seeds. With several, each figure comes with its confidence interval.
    pub seeds: u64,
    /// A policy to use instead of the scenario's.
    #[serde(skip)]
    pub own_policy: Option<OwnPolicy>,
    /// How much of the report is wanted.
    #[serde(skip)]
    pub detail: Detail,
    /// Where a study of several seeds keeps its progress.
    #[serde(skip)]
    pub journal: Journaling,
}

impl RunRequest {
    /// One seed of a scenario as it is.
    pub fn new(scenario: impl Into<String>) -> Self {
        Self {
            scenario: scenario.into(),
            changes: Changes::default(),
            seeds: 1,
            own_policy: None,
            detail: Detail::default(),
            journal: Journaling::default(),
        }
    }

    fn open(&self) -> Result<Source> {
        self.changes.open(&self.scenario)
    }

    fn study_of(&self, source: Source) -> Result<SeedsStudy<'_>> {
        SeedsStudy::new(source, &self.changes, self.seeds, self.own_policy.as_ref(), self.detail)
    }

    /// The request as a study, however few its seeds.
    pub(super) fn study(&self) -> Result<SeedsStudy<'_>> {
        self.study_of(self.open()?)
    }
}

/// What [`run`] found.
#[derive(Serialize)]
#[serde(untagged)]
pub enum RunResult {
    /// One seed, with its passes.
    Single(Box<SingleRun>),
    /// Several seeds.
    Seeds(Box<SeedsResult>),
    /// The offline study of a scenario that has a `factorial`.
    Roughness(Box<RoughnessResult>),
}

/// Runs the closed loop in simulation, and judges it.
pub fn run(request: &RunRequest, progress: &dyn Progress) -> Result<RunResult> {
    check_seed_count(request.seeds)?;
    let source = request.open()?;
    // The offline study has no policy, so one that is given is refused below.
    if source.nominal().factorial.is_some() && request.own_policy.is_none() {
        let studies = roughness_studies(source, request.seeds, progress)?;
        return Ok(RunResult::Roughness(studies.into()));
    }
    if request.seeds > 1 {
        let seeds = conduct(&request.study_of(source)?, &request.journal, progress)?;
        return Ok(RunResult::Seeds(seeds.into()));
    }
    Ok(RunResult::Single(run_once(request, &source.closed_loop()?, progress)?.into()))
}

fn run_once(request: &RunRequest, source: &Source, progress: &dyn Progress) -> Result<SingleRun> {
    progress.starting()?;
    let own = request.own_policy.as_ref();
    let scenario = source.resolve(source.nominal().seed)?;
    let margins = margins(source.nominal());
    warn_of_chatter(&margins, progress);
    let passes = total_passes(&scenario);
    let wants_page = request.detail == Detail::Page;
    let capture = wants_page.then(|| Capture::new(scenario.sensors.layout(), passes));

    let mut observer = (Cancellation(progress), (PassCounter::new(progress, passes), capture));
    let mut run = simulate_under(own, scenario, &mut observer)?;
    let (mut cancellation, (mut counter, capture)) = observer;
    // A lucky draw must not pass a cut that `cut` and `lobes` call not stable.
    run.judged.check_stability(source.nominal());
    counter.catch_up(&run.judged.log);
    if let Some(own) = own {
        run.scenario.policy.name = own.name().into();
    }

    let mut uncompensated = None;
    if request.detail != Detail::Figures && !run.scenario.policy.is(PolicyKind::None) {
        uncompensated = Some(Run::simulate(run.scenario.uncompensated(), &mut cancellation)?);
    }
    let basis = report::run::simulated_basis(&run.scenario);
    let command = Some(request.changes.run_command(source.name(), run.scenario.seed, own));
    Ok(SingleRun {
        uncompensated,
        margins,
        capture,
        command,
        ..SingleRun::new(source.name(), run, basis)
    })
}

fn roughness_studies(
    source: Source,
    seed_count: u64,
    progress: &dyn Progress,
) -> Result<RoughnessResult> {
    let seed_count = seed_count.min(ROUGHNESS_SEEDS_MAX);
    let seeds = seed_range(source.nominal().seed, seed_count)?;
    progress.starting()?;
    progress.planned(seed_count, Work::Studies);
    let clock = Clock::start(1.0);
    let elapsed = || Duration::from_secs_f64(clock.now_s());
    let mut studies = Vec::new();
    for seed in seeds {
        studies.push(Comparison::run(&source.resolve(seed)?, &elapsed, progress)?);
        progress.advanced(1);
    }
    Ok(RoughnessResult { studies, source })
}

impl Report for RunResult {
    fn document(&self, command: &str) -> Document {
        match self {
            Self::Single(result) => result.document(command),
            Self::Seeds(result) => result.document(command),
            Self::Roughness(result) => result.document(command),
        }
    }

    fn table(&self) -> Option<NamedTable> {
        match self {
            Self::Single(result) => result.table(),
            Self::Seeds(result) => result.table(),
            Self::Roughness(result) => result.table(),
        }
    }

    fn passed(&self) -> bool {
        match self {
            Self::Single(result) => result.passed(),
            Self::Seeds(result) => result.passed(),
            Self::Roughness(result) => result.passed(),
        }
    }

    fn journal(&self) -> Option<&Path> {
        match self {
            Self::Seeds(result) => result.journal(),
            Self::Single(_) | Self::Roughness(_) => None,
        }
    }
}

/// The roughness paper's study, on each seed.
pub struct RoughnessResult {
    /// One for each seed.
    pub studies: Vec<Comparison>,
    source: Source,
}

impl Serialize for RoughnessResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (_, json, _) = report::roughness::results(self.source.name(), &self.studies);
        json.serialize(serializer)
    }
}

impl Report for RoughnessResult {
    fn document(&self, command: &str) -> Document {
        let (mut document, _, _) = report::roughness::results(self.source.name(), &self.studies);
        report::seeds::finish(&mut document, &self.source, command);
        document
    }

    fn table(&self) -> Option<NamedTable> {
        let (_, _, columns) = report::roughness::results(self.source.name(), &self.studies);
        Some(NamedTable { name: "runs", columns })
    }

    fn passed(&self) -> bool {
        self.studies.iter().all(Comparison::passed)
    }
}
