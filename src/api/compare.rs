//! `compare`: policies side by side, on paired seeds or on a log.

use super::common::{Study, Subject, conduct, has_external_policy, journal_path};
use super::{Changes, Detail, Journaling, LogOptions, NamedTable, Report};
use crate::report::compare::FLOOR;
use crate::report::tables::Tidy;
use crate::report::{self, Document};
use crate::scenario::Source;
use crate::study::compare::Entry;
use crate::study::{self, Judged, OwnPolicy, Progress, Runner, Variant};
use crate::{Invalid, Result};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// What to compare.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompareRequest {
    /// A scenario, or a log.
    pub subject: String,
    /// Further files of the same log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_logs: Vec<String>,
    /// The policies, each with any `:key=value` of its own. The first is the yardstick.
    pub policies: Vec<String>,
    /// Policies of your own. `policies` may name them, and those that it does not come last.
    #[serde(skip)]
    pub own_policies: Vec<OwnPolicy>,
    /// Settings of the scenario, such as `probe.interval=2`.
    pub set: Vec<String>,
    /// The first seed, instead of the scenario's.
    pub seed: Option<u64>,
    /// How many seeds. A log's series stand in for them.
    pub seeds: u64,
    /// How a log is read.
    pub log: LogOptions,
    /// How much of the report is wanted.
    #[serde(skip)]
    pub detail: Detail,
    /// Where the study keeps its progress.
    #[serde(skip)]
    pub journal: Journaling,
}

impl CompareRequest {
    /// The default of [`Self::policies`], parted by commas.
    pub const POLICIES: &str = "ewma,double-ewma,kalman,fusion,window,none";
    /// The default of [`Self::seeds`].
    pub const SEEDS: u64 = 20;

    /// The built-in policies on a subject as it is.
    pub fn new(subject: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            more_logs: Vec::new(),
            policies: Self::POLICIES.split(',').map(String::from).collect(),
            own_policies: Vec::new(),
            set: Vec::new(),
            seed: None,
            seeds: Self::SEEDS,
            log: LogOptions::default(),
            detail: Detail::default(),
            journal: Journaling::default(),
        }
    }

    pub(super) fn study(&self) -> Result<CompareStudy<'_>> {
        let settings = Changes { set: self.set.clone(), policy: None, seed: self.seed }.settings();
        let names = &[std::slice::from_ref(&self.subject), &self.more_logs].concat();
        let subject = Subject::open(names, &settings, self.seeds, &self.log)?;
        Invalid::unless(
            subject.is_log() || names.len() == 1,
            "the subject",
            "give one scenario, or the files of one log",
        )?;
        let base = &subject.sources[0];

        let mut rivals = Vec::new();
        for label in &self.policies {
            rivals.push(self.rival(label, base)?);
        }
        for (index, own) in self.own_policies.iter().enumerate() {
            let name = own.name();
            let is_first = self.own_policies[..index].iter().all(|other| other.name() != name);
            Invalid::unless(is_first, "own_policies", format_args!("two are called `{name}`"))?;
            if !rivals.iter().any(|rival| rival.own.is_some_and(|own| own.name() == name)) {
                rivals.push(Rival { label: name, source: base.clone(), own: Some(own) });
            }
        }
        Invalid::unless(!rivals.is_empty(), "policies", "give at least one")?;
        Ok(CompareStudy { request: self, subject, rivals })
    }

    /// Reads `name:key=value:key=value`.
    fn rival<'a>(&'a self, label: &'a str, base: &Source) -> Result<Rival<'a>> {
        let mut parts = label.split(':');
        let name = parts.next().unwrap_or_default();
        let own = self.own_policies.iter().find(|own| own.name() == name);
        let mut settings = Vec::new();
        if own.is_none() {
            settings.push(format!("policy.name={name}"));
        }
        settings.extend(parts.map(|setting| format!("policy.{setting}")));
        Ok(Rival { label, source: base.set(&settings)?, own })
    }
}

/// Sets policies side by side on paired seeds, or on a log.
pub fn compare(request: &CompareRequest, progress: &dyn Progress) -> Result<CompareResult> {
    conduct(&request.study()?, &request.journal, progress)
}

/// One policy of a comparison.
struct Rival<'a> {
    label: &'a str,
    source: Source,
    own: Option<&'a OwnPolicy>,
}

pub(super) struct CompareStudy<'a> {
    request: &'a CompareRequest,
    subject: Subject,
    rivals: Vec<Rival<'a>>,
}

impl CompareStudy<'_> {
    fn variant(&self, rival: &Rival) -> Variant<'_> {
        self.subject.variant(rival.source.clone(), self.subject.series()).under(rival.own)
    }
}

impl Study for CompareStudy<'_> {
    type Found = Vec<Entry>;
    type Finished = CompareResult;

    fn has_outside_policy(&self) -> bool {
        self.rivals.iter().any(|rival| rival.own.is_some() || has_external_policy(&rival.source))
    }

    fn run_seeds(&self, runner: &mut Runner) -> Result<Vec<Entry>> {
        let mut variants = Vec::new();
        for rival in &self.rivals {
            variants.push((rival.label.to_string(), self.variant(rival)));
        }
        // The least error that any policy could reach rests on the truth, which a log lacks.
        if !self.subject.is_log() {
            variants.push((FLOOR.into(), Variant::Floor(self.subject.sources[0].clone())));
        }
        study::compare::compare(runner, &variants, self.subject.seeds.clone())
    }

    fn finish(&self, entries: Vec<Entry>, runner: &mut Runner) -> Result<CompareResult> {
        let mut examples = Vec::new();
        if self.request.detail == Detail::Page {
            for rival in &self.rivals {
                examples
                    .push(self.variant(rival).judge(self.subject.seeds.start, runner.progress)?);
            }
        }
        Ok(CompareResult {
            entries,
            examples,
            name: self.request.subject.clone(),
            basis: self.subject.basis(),
            journal: journal_path(runner),
        })
    }
}

/// What [`compare`] found.
#[derive(Clone, Debug)]
pub struct CompareResult {
    /// Each policy, and for a scenario then the least error that any could reach.
    pub entries: Vec<Entry>,
    /// The first run of each policy, if the page was asked for.
    pub examples: Vec<Judged>,
    name: String,
    basis: String,
    journal: Option<PathBuf>,
}

impl CompareResult {
    fn forms(&self) -> (Document, Value, Tidy) {
        report::compare::results(&self.name, &self.entries, &self.examples, &self.basis)
    }
}

impl Serialize for CompareResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (_, json, _) = self.forms();
        json.serialize(serializer)
    }
}

impl Report for CompareResult {
    fn document(&self, command: &str) -> Document {
        let (mut document, _, _) = self.forms();
        document.details("To repeat this").code(command);
        document
    }

    fn table(&self) -> Option<NamedTable> {
        let (_, _, columns) = self.forms();
        Some(NamedTable { name: "policies", columns })
    }

    fn journal(&self) -> Option<&Path> {
        self.journal.as_deref()
    }
}
