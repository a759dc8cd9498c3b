//! `features`: both papers' features of a recording, window by window.

use super::common::{Form, check_positive};
use super::{Destination, Report};
use crate::formats::{TableWriter, listed};
use crate::report::{self, Document};
use crate::signal::Orders;
use crate::study::{ChannelSurvey, Progress, SpindleHint, Survey, SurveyOptions};
use crate::{Error, Invalid, Result};
use serde::{Serialize, Serializer};
use std::path::PathBuf;

/// The spindle and the tool of a recording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spindle {
    /// Its speed.
    pub rpm: f64,
    /// The tool's teeth.
    pub flutes: u8,
}

impl Spindle {
    fn orders(self) -> Result<Orders> {
        check_positive("rpm", Some(self.rpm))?;
        Invalid::outside("flutes", self.flutes, 1..=u8::MAX)?;
        Ok(Orders { spindle_hz: self.rpm / 60.0, flutes: self.flutes.into() })
    }
}

/// What to take features of.
#[derive(Clone, Debug)]
pub struct FeaturesRequest {
    /// A recording, of any length.
    pub file: PathBuf,
    /// The length of a window, instead of the whole recording. An incomplete last one is left out.
    pub window_s: Option<f64>,
    /// The sample rate, for a file that gives none or has uneven time stamps.
    pub rate_hz: Option<f64>,
    /// Adds band energies at the spindle's orders, and a chatter index.
    pub spindle: Option<Spindle>,
}

impl FeaturesRequest {
    /// The whole of a recording as one window.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), window_s: None, rate_hz: None, spindle: None }
    }
}

/// Takes the features of a recording as it streams by. Its length is not known beforehand, so
/// `progress` may cancel the work but is told of none.
pub fn features(request: &FeaturesRequest, progress: &dyn Progress) -> Result<FeaturesResult> {
    let FeaturesRequest { window_s, rate_hz, spindle, .. } = *request;
    check_positive("window_s", window_s)?;
    check_positive("rate_hz", rate_hz)?;
    let orders = spindle.map(Spindle::orders).transpose()?;
    progress.starting()?;
    let options = SurveyOptions { rate_hz, window_s, orders: None, outline: false };
    let file = request.file.clone();
    let Some(set) = orders else {
        return Ok(FeaturesResult {
            survey: Survey::of(&file, options, progress)?,
            spindle_rpm: None,
            file,
        });
    };

    // A first reading finds the cuts and the true speed. One that is 1% off would look like chatter.
    let outline =
        Survey::of(&file, SurveyOptions { window_s: None, outline: true, ..options }, progress)?;
    let set_rpm = 60.0 * set.spindle_hz;
    let true_rpm =
        outline.spindle(SpindleHint { rpm: Some(set_rpm), flutes: Some(set.flutes) }).rpm();
    let rpm = true_rpm.unwrap_or(set_rpm);
    let orders = Some(Orders { spindle_hz: rpm / 60.0, ..set });
    let mut survey = Survey::of(&file, SurveyOptions { orders, ..options }, progress)?;
    let mut notes = vec![match true_rpm {
        Some(rpm) => {
            format!("the spindle turns at {rpm:.1} rpm, and its orders were taken from that")
        }
        None => format!(
            "no force, vibration or sound bears out {set_rpm:.0} rpm, so the orders were taken from it as it is"
        ),
    }];
    if let Some((cuts_s, window_s)) = outline.cuts_s(Some(rpm)).zip(window_s)
        && survey.keep_index_within(&cuts_s, window_s) > 0
    {
        notes.push(
            "the chatter index is empty in windows that are in air, or hold an entry or an exit"
                .into(),
        );
    }
    let is_slow = |channel: &&ChannelSurvey| {
        channel
            .track
            .rate_hz()
            .is_some_and(|rate_hz| rate_hz <= 2.0 * set.flutes as f64 * rpm / 60.0)
    };
    let slow =
        Vec::from_iter(survey.channels.iter().filter(is_slow).map(|channel| &channel.track.name));
    notes.extend((!slow.is_empty()).then(|| {
        format!(
            "the teeth strike faster than half the rate of {}, so there is no chatter index",
            listed(slow)
        )
    }));
    survey.notes.splice(0..0, notes);
    Ok(FeaturesResult { survey, spindle_rpm: Some(rpm), file })
}

/// What [`features`] found. Its table may have millions of rows, so only [`Report::save`] gives it.
pub struct FeaturesResult {
    /// Each channel with its windows.
    pub survey: Survey,
    /// The speed whose orders were taken: the true one, where the signals show it.
    pub spindle_rpm: Option<f64>,
    file: PathBuf,
}

impl FeaturesResult {
    fn write_table(&self, to: &Destination) -> Result<()> {
        let mut pieces =
            report::survey::features_table(&self.survey, self.spindle_rpm.is_some()).peekable();
        let Some(first) = pieces.peek() else {
            return Err(Error::file(&self.file, "it is shorter than one window"));
        };
        let headings = first.iter().map(|(heading, _)| heading.clone()).collect();
        let mut writer = TableWriter::new(to.create()?, headings)?;
        for piece in pieces {
            writer.write(&Vec::from_iter(piece.into_iter().map(|(_, column)| column)))?;
        }
        writer.finish()
    }
}

impl Serialize for FeaturesResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        report::survey::features_json(&self.survey, self.spindle_rpm).serialize(serializer)
    }
}

impl Report for FeaturesResult {
    fn document(&self, _command: &str) -> Document {
        report::survey::features(&self.file.display().to_string(), &self.survey)
    }

    fn save(&self, to: &Destination, command: &str) -> Result<Vec<PathBuf>> {
        let mut written = Vec::new();
        match to.form() {
            Form::Table => self.write_table(to)?,
            Form::Folder => {
                let table = to.inside("features.csv");
                self.write_table(&table)?;
                written.push(table.path);
                to.write_report(self, command)?;
            }
            _ => to.write_report(self, command)?,
        }
        written.push(to.path.clone());
        Ok(written)
    }
}
