//! `predict`: a model applied to each row of a table.

use super::{NamedTable, Report};
use crate::Result;
use crate::formats::{Table, read_stored};
use crate::predict::tabular::{Model, Prediction};
use crate::report::tables::{counts, numbers};
use crate::report::{self, Document};
use serde::Serialize;
use std::path::PathBuf;

/// What to predict.
#[derive(Clone, Debug)]
pub struct PredictRequest {
    /// A model that `fit` wrote.
    pub model: PathBuf,
    /// A table with the model's input columns.
    pub table: PathBuf,
    /// The sheet of a workbook, instead of the visible one with the most numbers.
    pub sheet: Option<String>,
}

impl PredictRequest {
    /// This model on this table.
    pub fn new(model: impl Into<PathBuf>, table: impl Into<PathBuf>) -> Self {
        Self { model: model.into(), table: table.into(), sheet: None }
    }
}

/// Applies a model to each row of a table, with a 90% interval.
pub fn predict(request: &PredictRequest) -> Result<PredictResult> {
    let model: Model = read_stored(&request.model)?;
    let table = Table::read_sheet(&request.table, request.sheet.as_deref())?;
    let predictions = model.predict_table(&table)?;
    let notes = model.inputs.account(&table);
    let name = request.table.display().to_string();
    Ok(PredictResult { better_than_mean: model.useful, predictions, notes, name, model })
}

/// What [`predict`] found.
#[derive(Serialize)]
pub struct PredictResult {
    /// Whether the model beat the mean when it was fitted.
    pub better_than_mean: bool,
    /// One for each row.
    pub predictions: Vec<Prediction>,
    /// What was taken from the table, and what was left out.
    pub notes: Vec<String>,
    #[serde(skip)]
    name: String,
    #[serde(skip)]
    model: Model,
}

impl Report for PredictResult {
    fn document(&self, _command: &str) -> Document {
        let mut document = report::model::predictions(&self.name, &self.model, &self.predictions);
        document.summary("").notes(&self.notes);
        document
    }

    fn table(&self) -> Option<NamedTable> {
        let rows = &self.predictions;
        let closed = |end: f64| if end.is_finite() { end } else { f64::NAN };
        let columns = vec![
            numbers("value", rows, |row| row.value),
            numbers("lower", rows, |row| closed(row.lower)),
            numbers("upper", rows, |row| closed(row.upper)),
            counts("outside", rows, |row| row.outside.into()),
            counts("missing_inputs", rows, |row| row.missing as u64),
            counts("new_mix", rows, |row| row.new_mix.into()),
            counts("held", rows, |row| row.held.into()),
        ];
        Some(NamedTable { name: "predictions", columns })
    }
}
