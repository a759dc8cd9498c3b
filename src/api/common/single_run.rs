//! The result of one run, whatever machine it drove.

use super::{NamedTable, Report};
use crate::Result;
use crate::process::Margin;
use crate::report::physics::OfCut;
use crate::report::run::{Context, Json};
use crate::report::{self, Document};
use crate::rig::Verdict;
use crate::study::{Capture, Run};
use serde::{Serialize, Serializer};

/// One run of the loop.
#[derive(Clone, Debug)]
pub struct SingleRun {
    /// Its scenario, its passes and its verdict.
    pub run: Run,
    /// The same run with no compensation, if it was simulated and more than figures were asked for.
    pub uncompensated: Option<Run>,
    /// What was simulated and what was real, in words.
    pub basis: String,
    /// How far each cut is from chatter, with every range at its centre, if it was simulated with modes.
    pub margins: Vec<OfCut<Margin>>,
    /// The name of its scenario or recording.
    pub(in crate::api) name: String,
    /// Whether its offsets were only reckoned, and never cut with.
    pub(in crate::api) hypothetical: bool,
    /// The signals of one pass, for the page.
    pub(in crate::api) capture: Option<Capture>,
    /// A command that names its seed, to show in place of the one that was typed.
    pub(in crate::api) command: Option<String>,
}

impl SingleRun {
    pub(in crate::api) fn new(name: &str, run: Run, basis: String) -> Self {
        Self {
            run,
            uncompensated: None,
            basis,
            margins: Vec::new(),
            name: name.into(),
            hypothetical: false,
            capture: None,
            command: None,
        }
    }

    pub(in crate::api) fn json(&self) -> Json<'_> {
        let mut json = report::run::json(&self.name, &self.run);
        json.head["basis"] = self.basis.clone().into();
        json.head["stability"] = serde_json::json!(self.margins);
        json
    }
}

impl Serialize for SingleRun {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl Report for SingleRun {
    fn document(&self, command: &str) -> Document {
        let context = Context {
            name: &self.name,
            basis: self.basis.clone(),
            hypothetical: self.hypothetical,
            command: self.command.as_deref().unwrap_or(command),
            uncompensated: self.uncompensated.as_ref(),
            capture: self.capture.as_ref(),
            margins: &self.margins,
        };
        report::run::document(&self.run, &context)
    }

    fn table(&self) -> Option<NamedTable> {
        Some(NamedTable { name: "passes", columns: report::tables::passes(&self.run.judged) })
    }

    fn passed(&self) -> bool {
        self.run.judged.verdict == Verdict::Pass
    }
}
