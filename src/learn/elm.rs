//! The extreme learning machine: a random hidden layer, and output weights by ridge regression.

use super::Rows;
use super::linear::{Normal, weighted};
use crate::numeric::matrix::Matrix;
use crate::numeric::random::Random;
use serde::{Deserialize, Serialize};

/// The hyperbolic tangent to four digits, by arithmetic that vectorises.
#[inline(always)]
pub(super) fn tanh(x: f32) -> f32 {
    let x = x.clamp(-4.97, 4.97);
    let square = x * x;
    x * (135_135.0 + square * (17_325.0 + square * (378.0 + square)))
        / (135_135.0 + square * (62_370.0 + square * (3150.0 + square * 28.0)))
}

#[inline(always)]
pub(super) fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

/// A hidden layer, and once it is fitted the weights of its outputs. It expects z-scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Elm {
    /// For each unit, its weights and last its bias.
    hidden: Rows,
    weights: Vec<f64>,
}

impl Elm {
    /// Weights are uniform on plus or minus `scale` over the root of the number of inputs, so that
    /// many inputs do not saturate the sigmoid. Biases are uniform on plus or minus 1.
    pub fn new(inputs: usize, units: usize, scale: f64, seed: u64) -> Self {
        let mut random = Random::new(seed, "elm", 0);
        let draw = |at: usize| {
            random.between(-1.0, 1.0)
                * if at % (inputs + 1) < inputs { scale / (inputs as f64).sqrt() } else { 1.0 }
        };
        Self {
            hidden: Rows::of(inputs + 1, (0..units * (inputs + 1)).map(draw)),
            weights: Vec::new(),
        }
    }

    /// The number of hidden units.
    pub fn units(&self) -> usize {
        self.hidden.len()
    }

    /// Each row's hidden values, and last its target if it has one.
    fn design(&self, rows: &Rows, targets: &[f64]) -> Matrix {
        let (inputs, units) = (self.hidden.width(), self.units());
        let weights = Matrix::from_fn(inputs, units + 1, |input, unit| {
            if unit < units { self.hidden.row(unit)[input] } else { 0.0 }
        });
        let values = Matrix::from_fn(rows.len(), inputs, |row, input| {
            rows.row(row).get(input).copied().unwrap_or(1.0)
        });
        let mut design = values.times(&weights).map(|sum| sigmoid(sum as f32).into());
        targets.iter().enumerate().for_each(|(row, &target)| design.row_mut(row)[units] = target);
        design
    }

    /// The predictions for `others` with each ridge term, and within it each hidden size from 1 up.
    /// One factorisation serves all sizes.
    pub fn search(
        &self,
        rows: &Rows,
        targets: &[f64],
        others: &Rows,
        ridges: &[f64],
    ) -> Vec<Vec<f64>> {
        let (normal, others) = (Normal::new(self.design(rows, targets)), self.design(others, &[]));
        ridges.iter().flat_map(|&ridge| normal.nested(ridge, &others)).collect()
    }

    /// Keeps the first `units`, and fits their output weights.
    pub fn fit(mut self, rows: &Rows, targets: &[f64], units: usize, ridge: f64) -> Self {
        self.hidden = self.hidden.take(0..units);
        Self { weights: Normal::new(self.design(rows, targets)).weights(ridge, units), ..self }
    }

    /// Fits the output weights with each row counting as much as its share.
    pub fn refit(&mut self, rows: &Rows, targets: &[f64], shares: &[f64], ridge: f64) {
        let (mut design, total) = (self.design(rows, targets), shares.iter().sum::<f64>());
        let mean = |column: usize| {
            shares
                .iter()
                .enumerate()
                .map(|(row, share)| share * design.row(row)[column])
                .sum::<f64>()
                / total
        };
        let means: Vec<f64> = (0..=self.units()).map(mean).collect();
        // Rows come in opposite pairs, so that their plain mean is the weighted one.
        let paired = |row: usize, column: usize| {
            (design.row(row / 2)[column] - means[column])
                * (shares[row / 2] / 2.0).sqrt()
                * if row.is_multiple_of(2) { 1.0 } else { -1.0 }
        };
        design = Matrix::from_fn(2 * rows.len(), self.units() + 1, |row, column| {
            means[column] + paired(row, column)
        });
        self.weights = Normal::new(design).weights(ridge, self.units());
    }

    /// The output for each row.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        let design = self.design(rows, &[]);
        (0..rows.len()).map(|row| weighted(&self.weights, design.row(row))).collect()
    }
}
