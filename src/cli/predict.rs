//! `millrig predict`

use super::common::{Common, Outcome};
use super::out::{Out, Results};
use crate::formats::{Table, read_stored};
use crate::predict::tabular::{Model, Prediction};
use crate::report::tables::{counts, numbers};
use crate::{Result, report};
use std::path::PathBuf;

/// Apply a model to each row of a table, with a 90% interval
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig predict ra.json new-runs.csv --out predictions.csv")]
pub(super) struct Arguments {
    /// A model that `fit` wrote
    model: PathBuf,
    /// A table with the model's input columns
    table: PathBuf,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        #[derive(serde::Serialize)]
        struct Json<'a> {
            better_than_mean: bool,
            predictions: &'a [Prediction],
        }
        let model: Model = read_stored(&self.model)?;
        let predictions = &model.predict_table(&Table::read(&self.table)?)?;
        let table = vec![
            numbers("value", predictions, |found| found.value),
            numbers("lower", predictions, |found| found.lower),
            numbers("upper", predictions, |found| found.upper),
            counts("outside", predictions, |found| found.outside.into()),
            counts("missing_inputs", predictions, |found| found.missing as u64),
        ];
        let document =
            report::model::predictions(&self.table.display().to_string(), &model, predictions);
        self.out.deliver(
            common,
            Results {
                document,
                json: Json { better_than_mean: model.useful, predictions },
                table: Some(("predictions", table)),
            },
        )?;
        Ok(Outcome::Passed)
    }
}
