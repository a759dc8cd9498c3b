//! `fit`: a model trained on a table, and scored on groups that it has not seen.

use super::{Destination, Report};
use crate::formats::{Stored, Table};
use crate::learn::Kind;
use crate::predict::tabular::{FitOptions, Fitted, Model};
use crate::report::{self, Document};
use crate::study::{Progress, stop_if_cancelled};
use crate::{Invalid, Result};
use serde::{Serialize, Serializer};
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// What to fit.
#[derive(Clone, Debug)]
pub struct FitRequest {
    /// A table of features, or of runs whose rows name recordings.
    pub table: PathBuf,
    /// The column to predict.
    pub target: String,
    /// The columns whose rows stay together in every split. With none, repeated runs are detected.
    pub group: Vec<String>,
    /// The input columns, or none for all the others. One may name a recording in each row.
    pub features: Vec<String>,
    /// The kind of model.
    pub model: Kind,
    /// The most folds of the cross-validation, instead of 8, or 4 above 5,000 rows.
    pub folds: Option<u16>,
    /// The sample rate of recordings that give none.
    pub rate_hz: Option<f64>,
    /// The seed of the splits and the weights.
    pub seed: u64,
    /// The sheet of a workbook, instead of the visible one with the most numbers.
    pub sheet: Option<String>,
}

impl FitRequest {
    /// What [`Self::folds`] may be.
    pub const FOLDS: RangeInclusive<u16> = 2..=500;
    /// The default of [`Self::seed`].
    pub const SEED: u64 = 1;

    /// The automatic model of one column from all the others.
    pub fn new(table: impl Into<PathBuf>, target: impl Into<String>) -> Self {
        Self {
            table: table.into(),
            target: target.into(),
            group: Vec::new(),
            features: Vec::new(),
            model: Kind::default(),
            folds: None,
            rate_hz: None,
            seed: Self::SEED,
            sheet: None,
        }
    }
}

/// Trains a model on a table, and scores it on groups that it has not seen. Once the training has
/// begun it runs to its end, whatever `progress` says.
pub fn fit(request: &FitRequest, progress: &dyn Progress) -> Result<FitResult> {
    let FitRequest { table, target, group, features, model, folds, rate_hz, seed, sheet } =
        request.clone();
    if let Some(folds) = folds {
        Invalid::outside("folds", folds, FitRequest::FOLDS)?;
    }
    let name = table.display().to_string();
    let table = Table::read_sheet(&table, sheet.as_deref())?;
    progress.starting()?;
    stop_if_cancelled(progress)?;
    let options = FitOptions { target, group, features, model, folds, rate_hz, seed };
    Ok(FitResult { fitted: Model::fit(&table, &options)?, name })
}

/// What [`fit`] found.
pub struct FitResult {
    /// The model and its scores.
    pub fitted: Fitted,
    name: String,
}

impl FitResult {
    /// Writes the model, for [`predict`](super::predict()) or for a scenario's `roughness.model`.
    pub fn save_model(&self, to: &Destination) -> Result<()> {
        to.write(&self.fitted.model.to_stored())
    }
}

impl Serialize for FitResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (_, json) = report::model::fitted(&self.name, &self.fitted);
        json.serialize(serializer)
    }
}

impl Report for FitResult {
    fn document(&self, command: &str) -> Document {
        let (mut document, _) = report::model::fitted(&self.name, &self.fitted);
        document.details("To repeat this").code(command);
        document
    }
}
