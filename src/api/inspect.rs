//! `inspect`: what a file is, and what was understood of it.

use super::Report;
use super::common::check_positive;
use crate::calibrate::hammer::{HammerChannels, HammerRecord, TapTest};
use crate::formats::{Format, LogColumns, MeasuredLog, Response, Table, detect, read_text};
use crate::nc::Summary;
use crate::report::{self, Document};
use crate::study::{Progress, SpindleHint, Survey, SurveyOptions};
use crate::{Invalid, Result};
use serde::Serialize;
use serde_json::Value;
use std::path::PathBuf;

const PROGRAM_BYTES_MAX: u64 = 256 << 20;
/// A hammer's channel rests for nearly all the time, which gives it a kurtosis above this. A normal has 3.
const HAMMER_KURTOSIS_MIN: f64 = 50.0;
/// A hammer only pushes. Violent chatter has such spikes too, but to both sides.
const HAMMER_PULL_SHARE_MAX: f64 = 0.3;
/// With no rate, fewer rows than this are a table of runs more likely than samples.
const RECORDING_SAMPLES_MIN: usize = 100;
/// A longer recording is not tried as a tap test, which would hold it in memory.
const TAP_TEST_SAMPLES_MAX: usize = 20_000_000;

/// What to inspect.
#[derive(Clone, Debug)]
pub struct InspectRequest {
    /// A recording, a log or a folder of its files, a tap test, an NC program or a table.
    pub file: PathBuf,
    /// The sample rate, for a file that gives none.
    pub rate_hz: Option<f64>,
    /// Reads it as a table, and lists its columns.
    pub as_table: bool,
    /// The spindle speed that was set for a recorded cut.
    pub rpm: Option<f64>,
    /// The teeth of its tool.
    pub flutes: Option<u8>,
    /// Which columns of a log say what.
    pub columns: LogColumns,
}

/// A report, with its figures for programs.
type Shown = (Document, Value);

impl InspectRequest {
    /// A file, read as what it seems to be.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            rate_hz: None,
            as_table: false,
            rpm: None,
            flutes: None,
            columns: LogColumns::default(),
        }
    }

    fn name(&self) -> String {
        self.file.display().to_string()
    }

    fn table(&self) -> Result<Shown> {
        Ok(report::survey::table(
            &self.name(),
            &Table::read_sheet(&self.file, self.columns.sheet.as_deref())?,
        ))
    }

    /// Shows a table that seems to be `what`, and gives the reason why it cannot be read as that.
    fn unread(&self, what: &str, holds: &str, reason: crate::Error) -> Result<Shown> {
        let Ok((mut document, mut json)) = self.table() else { return Err(reason) };
        document.text(format!("It seems to be {what}, but cannot be read as one yet. {reason}."));
        json["holds"] = holds.into();
        json["problem"] = reason.to_string().into();
        Ok((document, json))
    }

    fn log(&self) -> Result<Shown> {
        let log = match MeasuredLog::look_at(&self.file, &self.columns) {
            Ok(log) => log,
            Err(reason) => return self.unread("a log", "log", reason),
        };
        let (document, mut json) = report::log::inspection(&self.name(), &log);
        if let Ok((_, as_table)) = self.table() {
            json["rows"] = as_table["rows"].clone();
            json["columns"] = as_table["columns"].clone();
        }
        Ok((document, json))
    }

    fn responses(&self, format: Format) -> Result<Shown> {
        let mut notes = Vec::new();
        match Response::read(&self.file, None, &mut notes) {
            Ok(responses) => {
                Ok(report::tap_test::inspection(&self.name(), format, &responses, &notes))
            }
            Err(reason) => self.unread("a tap test", "tap_test", reason),
        }
    }

    /// The averaged blows of a recording, or why they cannot be, if it is the raw record of a tap test.
    fn tap_test(&self, survey: &Survey) -> Option<Result<TapTest>> {
        let samples: usize = survey.channels.iter().map(|channel| channel.whole.count).sum();
        let has_blows = survey.channels.iter().any(|channel| {
            let [pull, push] =
                [channel.whole.mean - channel.whole.min, channel.whole.max - channel.whole.mean];
            channel.whole.kurtosis() > HAMMER_KURTOSIS_MIN
                && pull.min(push) < HAMMER_PULL_SHARE_MAX * pull.max(push)
                && HammerChannels::is_force(&channel.track)
        });
        let channels = HammerChannels { rate_hz: self.rate_hz, ..HammerChannels::default() };
        let has_sensor =
            survey.channels.iter().any(|channel| !HammerChannels::is_force(&channel.track));
        (has_blows && has_sensor && self.rpm.is_none() && samples <= TAP_TEST_SAMPLES_MAX)
            .then(|| TapTest::of(&[HammerRecord::read(&self.file, &channels, None, None)?]))
    }

    fn recording(&self, format: Format, progress: &dyn Progress) -> Result<Shown> {
        let options =
            SurveyOptions { rate_hz: self.rate_hz, outline: true, ..SurveyOptions::default() };
        let survey = Survey::of(&self.file, options, progress)?;
        let has_no_rate = survey.channels.iter().all(|channel| channel.track.rate_hz().is_none());
        let is_like_a_table = |table: Table| {
            table.has_text() || survey.channels[0].whole.count < RECORDING_SAMPLES_MIN
        };
        if has_no_rate
            && matches!(format, Format::Delimited | Format::Parquet)
            && Table::glance(&self.file, None).is_ok_and(is_like_a_table)
            && let Ok((mut document, mut json)) = self.table()
        {
            document.text("If its rows are samples, --rate-hz shows it as a recording.");
            let (_, as_recording) =
                report::inspection::of_cut(&self.name(), &survey, SpindleHint::default());
            json["channels"] = as_recording["channels"].clone();
            json["cuts"] = as_recording["cuts"].clone();
            return Ok((document, json));
        }
        Ok(match self.tap_test(&survey) {
            Some(test) => report::inspection::of_blows(&self.name(), &survey, &test),
            None => report::inspection::of_cut(
                &self.name(),
                &survey,
                SpindleHint { rpm: self.rpm, flutes: self.flutes.map(usize::from) },
            ),
        })
    }

    fn shown(&self, progress: &dyn Progress) -> Result<Shown> {
        if self.file.is_dir() {
            return self.log();
        }
        let format = detect(&self.file)?;
        let names_log_columns = self.columns
            != LogColumns { sheet: self.columns.sheet.clone(), ..LogColumns::default() };
        match format {
            _ if self.as_table => self.table(),
            _ if names_log_columns => self.log(),
            Format::NcProgram => Ok(report::program::inspection(
                &self.name(),
                &Summary::of(&read_text(&self.file, PROGRAM_BYTES_MAX)?),
            )),
            Format::Uff if !Response::is_raw(&self.file)? => self.responses(format),
            _ if format == Format::Uff || format.is_only_for_signals() => {
                self.recording(format, progress)
            }
            _ => match Table::glance(&self.file, self.columns.sheet.as_deref()) {
                Ok(table) if Response::is_in(&table) => self.responses(format),
                Ok(table) if MeasuredLog::is_in(&table) => self.log(),
                Ok(table) if !table.has_numbers() => self.table(),
                _ if matches!(format, Format::Delimited | Format::Parquet) => {
                    self.recording(format, progress)
                }
                _ => self.table(),
            },
        }
    }
}

/// Tells what a file is, and shows it as that.
pub fn inspect(request: &InspectRequest, progress: &dyn Progress) -> Result<InspectResult> {
    check_positive("rate_hz", request.rate_hz)?;
    check_positive("rpm", request.rpm)?;
    Invalid::outside("flutes", request.flutes.unwrap_or(1), 1..=u8::MAX)?;
    progress.starting()?;
    let (document, json) = request.shown(progress)?;
    Ok(InspectResult { json, document })
}

/// What [`inspect`] found.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct InspectResult {
    /// What the file `holds` and its `format`, with its channels, series, responses or columns.
    pub json: Value,
    #[serde(skip)]
    document: Document,
}

impl Report for InspectResult {
    fn document(&self, _command: &str) -> Document {
        self.document.clone()
    }
}
