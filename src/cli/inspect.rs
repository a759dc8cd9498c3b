//! `millrig inspect`

use super::common::{Common, Outcome, positive};
use super::out::{Out, Results};
use crate::formats::{Format, Table, detect};
use crate::study::{Asked, Survey};
use crate::{Result, report};
use std::path::PathBuf;

/// Say what was understood of a file, and plot its traces and spectra
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig inspect cut.tdms --out cut.html")]
pub(super) struct Arguments {
    /// A recording or a table
    file: PathBuf,
    /// The sample rate, for a file that gives none
    #[arg(long, value_name = "R", value_parser = positive)]
    rate_hz: Option<f64>,
    /// Read it as a table, and list its columns
    #[arg(long)]
    table: bool,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let (name, format) = (self.file.display().to_string(), detect(&self.file)?);
        let (document, json) =
            if self.table || matches!(format, Format::Workbook | Format::Qif | Format::Dprnt) {
                report::survey::table(&name, format, &Table::read(&self.file)?)
            } else {
                report::survey::inspection(
                    &name,
                    &Survey::of(
                        &self.file,
                        Asked { rate_hz: self.rate_hz, outline: true, ..Asked::default() },
                    )?,
                )
            };
        self.out.deliver(common, Results { document, json, table: None })?;
        Ok(Outcome::Passed)
    }
}
