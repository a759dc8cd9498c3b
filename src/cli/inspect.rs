//! `millrig inspect`

use super::common::{Common, Outcome};
use super::log::Columns;
use super::out::Out;
use super::terminal::Terminal;
use super::values::positive;
use crate::Result;
use crate::api::{self, InspectRequest};
use std::path::PathBuf;

/// Say what a file is and what was understood of it, and plot it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig inspect cut.tdms --out cut.html")]
pub(super) struct Arguments {
    /// A recording, a log or a folder of its files, a tap test, an NC program or a table
    file: PathBuf,
    /// The sample rate, for a file that gives none
    #[arg(long, value_name = "R", value_parser = positive)]
    rate_hz: Option<f64>,
    /// Read it as a table, and list its columns
    #[arg(long)]
    table: bool,
    /// The spindle speed that was set for a recorded cut, near which the true one is sought
    #[arg(long, value_parser = positive)]
    rpm: Option<f64>,
    /// The tool's teeth
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
    flutes: Option<u8>,
    #[command(flatten)]
    out: Out,
    #[command(flatten)]
    columns: Columns,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let request = InspectRequest {
            file: self.file,
            rate_hz: self.rate_hz,
            as_table: self.table,
            rpm: self.rpm,
            flutes: self.flutes,
            columns: self.columns.into(),
        };
        let result = api::inspect(&request, &Terminal::new())?;
        self.out.deliver(common, &result)
    }
}
