//! Tells whether a row is like those of training as a whole, though each input is within its range.
//!
//! The measure is Mahalanobis's distance to the nearest row of training. Inputs that always moved together
//! are far apart in it once they part, and so is a corner of the ranges that no row visited.

use super::split::{folds, pick, thinned};
use super::{Rows, ShapeError};
use crate::numeric::matrix::Matrix;
use crate::numeric::stats;
use serde::{Deserialize, Serialize};

/// The most important inputs are compared, with so many rows of training.
const INPUTS_MAX: usize = 24;
const ROWS_MAX: usize = 400;
const FOLDS: usize = 8;
/// This is added to each variance of the z-scores, so that rounding in a fixed relation is no news.
const VARIANCE_FLOOR: f64 = 0.003;
/// The usual distance is this quantile of those from a group to the others.
const USUAL_QUANTILE: f64 = 0.9;

/// Some rows, turned so that their inputs are independent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Whitened {
    /// Each row of this gives one of the new inputs.
    whitening: Rows,
    rows: Rows,
}

impl Whitened {
    fn of(rows: &Rows) -> Self {
        let width = rows.width();
        let means = Vec::from_iter((0..width).map(|input| stats::mean(&rows.column(input))));
        let sums =
            Matrix::from_fn(rows.len(), width, |row, input| rows.row(row)[input] - means[input])
                .gram();
        let covariance = Matrix::from_fn(width, width, |row, column| {
            let floor = if row == column { VARIANCE_FLOOR } else { 0.0 };
            sums.row(row.min(column))[row.max(column)] / rows.len() as f64 + floor
        });
        let whitening = covariance.whitening();
        let whitening = Rows::of(width, (0..width).flat_map(|row| whitening.row(row)).copied());
        let turned = rows
            .iter()
            .flat_map(|row| whitening.iter().map(move |weights| stats::dot(weights, row)));
        Self { rows: Rows::of(width, turned), whitening }
    }

    fn distance(&self, row: &[f64]) -> f64 {
        let turned = Vec::from_iter(self.whitening.iter().map(|weights| stats::dot(weights, row)));
        let square = |other: &[f64]| {
            turned.iter().zip(other).map(|(one, other)| (one - other) * (one - other)).sum()
        };
        stats::least(self.rows.iter().map(square)).sqrt()
    }
}

/// What the rows of training were like. It takes z-scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Familiar {
    /// The places of the inputs that are compared.
    inputs: Vec<usize>,
    trained: Whitened,
    usual_distance: f64,
}

impl Familiar {
    /// Learns it from one row or more, with the importance of each input.
    pub fn of(scores: &Rows, groups: &[usize], importances: &[f64], seed: u64) -> Self {
        let mut inputs = Vec::from_iter(0..scores.width());
        inputs.sort_by(|&one, &other| importances[other].total_cmp(&importances[one]));
        inputs.truncate(INPUTS_MAX);
        let kept = thinned(scores.len(), ROWS_MAX);
        let rows = scores.take(kept.iter().copied()).select(&inputs);
        let mut distances = Vec::new();
        for fold in folds(&pick(groups, &kept), FOLDS, seed) {
            if !fold.train.is_empty() {
                let others = Whitened::of(&rows.take(fold.train));
                distances.extend(fold.test.iter().map(|&row| others.distance(rows.row(row))));
            }
        }
        // Where groups repeat each other's settings, one deviation in each input is still ordinary.
        let usual_distance =
            stats::quantile(&distances, USUAL_QUANTILE).max((inputs.len() as f64).sqrt());
        Self { inputs, trained: Whitened::of(&rows), usual_distance }
    }

    /// A row's distance from training, over that which is usual for a new group.
    pub fn strangeness(&self, scores: &[f64]) -> f64 {
        self.trained.distance(&pick(scores, &self.inputs)) / self.usual_distance
    }

    /// Whether it compares the input at this place.
    pub fn compares(&self, input: usize) -> bool {
        self.inputs.contains(&input)
    }

    /// Refuses a stored one that could not judge rows of this width.
    pub fn check_shape(&self, width: usize) -> Result<(), ShapeError> {
        let count = self.inputs.len();
        let are_inputs = count > 0 && self.inputs.iter().all(|&input| input < width);
        ShapeError::unless(are_inputs, "it compares inputs that it does not have")?;
        self.trained.whitening.check_shape(count, count)?;
        self.trained.rows.check_shape(self.trained.rows.len().max(1), count)
    }
}
