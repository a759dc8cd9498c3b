//! Fits a model to a table, with an honest score and intervals that rest on it.

use super::dataset::Dataset;
use super::validation::{CrossValidation, cross_validate};
use super::{Model, Scores};
use crate::Result;
use crate::formats::Table;
use crate::learn::{Blend, Familiar, Kind, Recipe};
use crate::numeric::confidence::{NINETY, student_ninety};
use crate::numeric::stats;

const FOLDS: usize = 8;
/// A table with more rows than this scores as well in fewer folds, and much sooner.
const LONG_TABLE_ROWS: usize = 5000;
const LONG_TABLE_FOLDS: usize = 4;

/// The share of unseen rows that an interval is meant to hold.
const COVERAGE: f64 = 0.9;

/// A useful model has less than this share of the error of predicting the mean.
const USEFUL_ERROR_SHARE: f64 = 0.98;
/// With few groups the mean of the others is a poor rival, so its error counts as at most this many
/// deviations of the targets.
const BASELINE_DEVIATIONS_MAX: f64 = 1.1;

/// What to fit.
#[derive(Clone, Debug, Default)]
pub struct FitOptions {
    /// The column to predict.
    pub target: String,
    /// The columns whose rows stay together in every split. With none, repeated runs are detected.
    pub group: Vec<String>,
    /// The input columns, of which one may name a recording in each row. With none, all others.
    pub features: Vec<String>,
    /// The kind of model.
    pub model: Kind,
    /// The most folds to cross-validate in. Left out, 8, or 4 above 5,000 rows.
    pub folds: Option<u16>,
    /// The sample rate of recordings that give none.
    pub rate_hz: Option<f64>,
    /// The seed of the splits and the weights.
    pub seed: u64,
}

impl FitOptions {
    fn folds_max(&self, rows: usize) -> usize {
        match self.folds {
            Some(folds) => folds.into(),
            None if rows > LONG_TABLE_ROWS => LONG_TABLE_FOLDS,
            None => FOLDS,
        }
    }
}

/// One row, predicted by a model that had not seen its group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOutRow {
    /// The number of its group, from 0.
    pub group: usize,
    /// Its target.
    pub measured: f64,
    /// The prediction.
    pub predicted: f64,
}

impl HeldOutRow {
    /// The prediction less the target.
    pub fn miss(&self) -> f64 {
        self.predicted - self.measured
    }
}

/// A model, with what is known of it.
pub struct Fitted {
    /// The model, fitted on all rows.
    pub model: Model,
    /// Its cross-validated scores.
    pub scores: Scores,
    /// Each row that has a target, as cross-validation saw it.
    pub checked: Vec<HeldOutRow>,
    /// The name of each group.
    pub groups: Vec<String>,
    /// Each input and its importance, the greatest first.
    pub importances: Vec<(String, f64)>,
    /// The share of each member.
    pub shares: Vec<(Kind, f64)>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// Half the width of an interval, from a quantile of the misses as in conformal prediction.
///
/// The misses of one group are alike, so they are only as large a sample as there are groups. The quantile
/// is therefore widened as Student's t widens a normal one. A lone group says even less than two.
fn half_width(checked: &[HeldOutRow], groups: usize) -> f64 {
    let misses: Vec<f64> = checked.iter().map(|row| row.miss().abs()).collect();
    stats::quantile(&misses, COVERAGE) * student_ninety(groups.max(2) as u64 - 1) / NINETY
}

/// The heading and the value of each of these columns that never changes.
fn constants(table: &Table, columns: &[usize]) -> Vec<(String, String)> {
    let mut constants = Vec::new();
    for &column in columns {
        let first = table.label(0, column).to_lowercase();
        if (1..table.len()).all(|row| table.label(row, column).to_lowercase() == first) {
            constants.push((table.names()[column].clone(), first));
        }
    }
    constants
}

impl Model {
    /// Cross-validates by group, and then fits all rows.
    pub fn fit(table: &Table, options: &FitOptions) -> Result<Fitted> {
        let data = Dataset::of(table, options)?;
        let recipe = Recipe { kind: options.model, channels: data.channels, seed: options.seed };
        let (blend, CrossValidation { predicted, scores }) = rayon::join(
            || Blend::fit(recipe, &data.rows, &data.targets, &data.groups),
            || cross_validate(recipe, &data, options.folds_max(data.rows.len())),
        );
        let held_out = |row: usize| HeldOutRow {
            group: data.groups[row],
            measured: data.targets[row],
            predicted: predicted[row],
        };
        let checked: Vec<HeldOutRow> = (0..data.rows.len()).map(held_out).collect();

        let spread = stats::deviation(&data.targets);
        let baseline_rmse = scores.baseline_rmse.min(BASELINE_DEVIATIONS_MAX * spread);
        let shares = blend.shares();
        let importances = blend.importances(&data.rows, &data.targets);
        let familiar =
            Familiar::of(&blend.scores(&data.rows), &data.groups, &importances, options.seed);
        let model = Self {
            kind: options.model,
            target: table.names()[data.roles.target].clone(),
            inputs: data.inputs,
            useful: scores.rmse < USEFUL_ERROR_SHARE * baseline_rmse,
            half_width: half_width(&checked, data.group_names.len()),
            spread,
            importances,
            familiar: Some(familiar),
            constants: constants(table, &data.roles.candidates),
            blend,
        };
        Ok(Fitted {
            importances: model.ranked_importances(),
            model,
            scores,
            checked,
            groups: data.group_names,
            shares,
            notes: data.notes,
        })
    }

    /// Each input and its importance, the greatest first.
    fn ranked_importances(&self) -> Vec<(String, f64)> {
        let names = self.inputs.names().into_iter();
        let mut ranked: Vec<(String, f64)> = names.zip(self.importances.iter().copied()).collect();
        ranked.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        ranked
    }
}
