//! Many seeds of one scenario, as `run` and `go-live` both need them.

use super::cuts::{margins, warn_of_chatter};
use super::{Changes, Detail, Report, Study};
use super::{as_reported, check_seed_count, has_external_policy, journal_path};
use crate::Result;
use crate::process::Margin;
use crate::report::physics::OfCut;
use crate::report::{self, Document};
use crate::rig::Verdict;
use crate::scenario::Source;
use crate::study::{
    Cancellation, OwnPolicy, Run, Runner, Seeds, Variant, seed_range, simulate_under,
};
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub struct SeedsStudy<'a> {
    pub source: Source,
    pub own_policy: Option<&'a OwnPolicy>,
    pub seeds: Range<u64>,
    changes: Changes,
    detail: Detail,
}

impl<'a> SeedsStudy<'a> {
    /// `source` was opened with `changes`.
    pub fn new(
        source: Source,
        changes: &Changes,
        seed_count: u64,
        own_policy: Option<&'a OwnPolicy>,
        detail: Detail,
    ) -> Result<Self> {
        check_seed_count(seed_count)?;
        let source = source.closed_loop()?;
        let seeds = seed_range(source.nominal().seed, seed_count)?;
        Ok(Self { source, own_policy, seeds, changes: changes.clone(), detail })
    }
}

impl Study for SeedsStudy<'_> {
    type Found = Seeds;
    type Finished = SeedsResult;

    fn has_outside_policy(&self) -> bool {
        self.own_policy.is_some() || has_external_policy(&self.source)
    }

    fn run_seeds(&self, runner: &mut Runner) -> Result<Seeds> {
        warn_of_chatter(&margins(self.source.nominal()), runner.progress);
        let variant = Variant::Simulated(self.source.clone()).under(self.own_policy);
        runner.gather_one(variant, self.seeds.clone())
    }

    fn finish(&self, seeds: Seeds, runner: &mut Runner) -> Result<SeedsResult> {
        let worst_seed = seeds.worst.map_or(self.seeds.start, |(seed, _)| seed);
        let mut worst = None;
        if self.detail == Detail::Page {
            let scenario = self.source.resolve(worst_seed)?;
            let mut observer = Cancellation(runner.progress);
            worst = Some(simulate_under(self.own_policy, scenario, &mut observer)?);
        }
        Ok(SeedsResult {
            source: as_reported(self.source.clone(), self.own_policy),
            worst_command: self.changes.run_command(
                self.source.name(),
                worst_seed,
                self.own_policy,
            ),
            margins: margins(self.source.nominal()),
            journal: journal_path(runner),
            seeds,
            worst,
        })
    }
}

/// The figures of many runs of one scenario.
#[derive(Clone, Debug)]
pub struct SeedsResult {
    /// The figures.
    pub seeds: Seeds,
    /// The worst run, if the page was asked for.
    pub worst: Option<Run>,
    /// How far each cut is from chatter, with every range at its centre.
    pub margins: Vec<OfCut<Margin>>,
    source: Source,
    worst_command: String,
    journal: Option<PathBuf>,
}

impl SeedsResult {
    pub(in crate::api) fn json(&self) -> Value {
        let mut json = report::seeds::json(&self.source, &self.seeds);
        json["stability"] = serde_json::json!(self.margins);
        json
    }

    /// The document, with what `add` gives it before the sections that close it.
    pub(in crate::api) fn document_with(
        &self,
        command: &str,
        add: impl FnOnce(&mut Document),
    ) -> Document {
        let Self { source, seeds, worst, worst_command, .. } = self;
        let mut document =
            report::seeds::document(source, seeds, &self.margins, worst.as_ref(), worst_command);
        add(&mut document);
        report::seeds::finish(&mut document, source, command);
        document
    }
}

impl Serialize for SeedsResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl Report for SeedsResult {
    fn document(&self, command: &str) -> Document {
        self.document_with(command, |_| {})
    }

    fn passed(&self) -> bool {
        self.seeds.verdict(self.source.nominal().checks.passing_runs) == Verdict::Pass
    }

    fn journal(&self) -> Option<&Path> {
        self.journal.as_deref()
    }
}
