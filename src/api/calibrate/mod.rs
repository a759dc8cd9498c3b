//! `calibrate`: scenario keys fitted to measurements.

mod cuts;
mod drift;
mod forces;
mod modes;

pub use crate::calibrate::hammer::HammerChannels;
pub use cuts::CutsRequest;
pub use drift::DriftRequest;
pub use forces::{Feeds, ForcesRequest};
pub use modes::{ModesRequest, ResponseAxis};

use super::{Destination, Report};
use crate::Result;
use crate::calibrate::fragment_yaml;
use crate::report::Document;
use crate::study::Progress;
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::path::PathBuf;

/// What to fit, and to which measurements.
#[derive(Clone, Debug)]
pub enum CalibrateRequest {
    /// Cutting coefficients, from force recordings of one tool at several feeds.
    Forces(ForcesRequest),
    /// Modes, from the frequency response of a tap test at the tool's tip.
    Modes(ModesRequest),
    /// The limit of chatter, from test cuts.
    Cuts(CutsRequest),
    /// Setting, wear, warm-up and noise, from a probe or CMM log.
    Drift(Box<DriftRequest>),
}

/// Fits scenario keys to your own measurements.
pub fn calibrate(request: &CalibrateRequest, progress: &dyn Progress) -> Result<CalibrateResult> {
    progress.starting()?;
    match request {
        CalibrateRequest::Forces(request) => request.fit(progress),
        CalibrateRequest::Modes(request) => request.fit(progress),
        CalibrateRequest::Cuts(request) => request.fit(progress),
        CalibrateRequest::Drift(request) => request.fit(progress),
    }
}

/// What [`calibrate`] found.
#[derive(Clone, Debug)]
pub struct CalibrateResult {
    /// The fitted numbers, with their errors.
    pub figures: Value,
    /// The keys to add to a scenario.
    pub fragment: Value,
    /// What the data cannot tell.
    pub unidentified: Vec<String>,
    /// What was taken from the files, and what was left out.
    pub notes: Vec<String>,
    /// Whether the text shows the fragment. It need not where the fragment is saved.
    pub text_shows_fragment: bool,
    /// The report of the fit, up to what every calibration ends with.
    opening: Document,
}

impl CalibrateResult {
    fn new(
        opening: Document,
        figures: Value,
        fragment: Value,
        unidentified: Vec<String>,
        notes: Vec<String>,
    ) -> Self {
        Self { figures, fragment, unidentified, notes, text_shows_fragment: true, opening }
    }

    /// The fragment as a file, under a comment that names `command`, unless that is empty, and what
    /// the data cannot tell.
    pub fn scenario_yaml(&self, command: &str) -> String {
        let mut comment = Vec::new();
        if !command.is_empty() {
            comment.push(format!("Fitted by: {command}"));
        }
        comment.extend(self.unidentified.iter().cloned());
        fragment_yaml(&comment, &self.fragment)
    }
}

impl Serialize for CalibrateResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut json = self.figures.clone();
        json["fragment"] = self.fragment.clone();
        json["unidentified"] = self.unidentified.clone().into();
        json["notes"] = self.notes.clone().into();
        json.serialize(serializer)
    }
}

impl Report for CalibrateResult {
    fn document(&self, _command: &str) -> Document {
        let mut document = self.opening.clone();
        document.summary("What was read").notes(&self.notes);
        document.summary("What the data cannot tell");
        for unknown in &self.unidentified {
            document.text(unknown);
        }
        let heading = "Add this to a scenario, or name its file last under `extends`";
        if self.text_shows_fragment {
            document.summary(heading);
        } else {
            document.details(heading);
        }
        document.code(fragment_yaml(&[], &self.fragment));
        document
    }

    fn save(&self, to: &Destination, command: &str) -> Result<Vec<PathBuf>> {
        to.write_with_scenario(self, command, "fragment", Some(&self.scenario_yaml(command)))
    }
}
