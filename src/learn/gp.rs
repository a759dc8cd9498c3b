//! The mean of a Gaussian process, with a Matérn kernel beside a linear one.

use super::Rows;
use crate::numeric::matrix::Matrix;
use serde::{Deserialize, Serialize};

/// A fitted process. It expects z-scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gp {
    /// What each input is multiplied by: its relevance over the length scale.
    scales: Vec<f64>,
    rows: Rows,
    weights: Vec<f64>,
}

/// The kernel between each of `rows` and each of `others`.
fn kernel(scales: &[f64], rows: &Rows, others: &Rows) -> Matrix {
    let norms = |rows: &Rows| -> Vec<f64> {
        rows.iter().map(|row| row.iter().zip(scales).map(|(x, s)| x * s * x * s).sum()).collect()
    };
    let left = Matrix::from_fn(rows.len(), scales.len(), |row, input| {
        rows.row(row)[input] * scales[input]
    });
    let mut kernel = left.times(&Matrix::from_fn(scales.len(), others.len(), |input, row| {
        others.row(row)[input] * scales[input]
    }));
    let theirs = norms(others);
    for (row, own) in norms(rows).into_iter().enumerate() {
        for (product, theirs) in kernel.row_mut(row).iter_mut().zip(&theirs) {
            let distance = (5.0 * (own + theirs - 2.0 * *product).max(0.0)).sqrt();
            // A reciprocal power stands in for the exponential, to four digits, and vectorises.
            let part = distance / 16.0;
            let growth = (0..4).fold(
                1.0 + part
                    * (1.0
                        + part * (0.5 + part * (1.0 / 6.0 + part * (1.0 / 24.0 + part / 120.0)))),
                |power, _| power * power,
            );
            *product = (1.0 + distance + distance * distance / 3.0) / growth + 0.5 * *product + 1.0;
        }
    }
    kernel
}

fn weighed(kernel: &Matrix, weights: &[f64]) -> Vec<f64> {
    (0..kernel.height())
        .map(|row| kernel.row(row).iter().zip(weights).map(|(k, weight)| k * weight).sum())
        .collect()
}

impl Gp {
    /// The predictions for `others` at each variance of the noise.
    pub fn search(
        scales: &[f64],
        rows: &Rows,
        targets: &[f64],
        others: &Rows,
        noises: &[f64],
    ) -> Vec<Vec<f64>> {
        let (own, across) = (kernel(scales, rows, rows), kernel(scales, others, rows));
        noises.iter().map(|&noise| weighed(&across, &own.solve_damped(targets, noise))).collect()
    }

    /// Fits the process.
    pub fn fit(scales: Vec<f64>, rows: Rows, targets: &[f64], noise: f64) -> Self {
        Self { weights: kernel(&scales, &rows, &rows).solve_damped(targets, noise), scales, rows }
    }

    /// The mean for each row.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        if self.scales.len() != rows.width() || self.rows.width() != rows.width() {
            return vec![f64::NAN; rows.len()];
        }
        weighed(&kernel(&self.scales, rows, &self.rows), &self.weights)
    }
}
