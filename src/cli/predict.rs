//! `millrig predict`

use super::common::{Common, Outcome};
use super::out::Out;
use crate::Result;
use crate::api::{self, PredictRequest};
use std::path::PathBuf;

/// Apply a model to each row of a table, with a 90% interval
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig predict ra.json new-runs.csv --out predictions.csv")]
pub(super) struct Arguments {
    /// A model that `fit` wrote
    model: PathBuf,
    /// A table with the model's input columns
    table: PathBuf,
    /// The sheet of a workbook [default: the visible one with the most numbers]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let request = PredictRequest { model: self.model, table: self.table, sheet: self.sheet };
        self.out.deliver(common, &api::predict(&request)?)
    }
}
