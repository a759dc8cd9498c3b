//! Least squares with a handful of parameters.

use nalgebra::{DMatrix, DVector};

/// Parameters with their standard errors.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The best values.
    pub values: Vec<f64>,
    /// The standard error of each, if the residuals are independent.
    pub errors: Vec<f64>,
    /// The sum of the squared residuals.
    pub squares: f64,
}

/// Solves the damped normal equations of these columns. `None` if they do not fix every parameter.
fn solve(columns: &[Vec<f64>], targets: &[f64], damping: f64) -> Option<Fit> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (count, sizes): (usize, Vec<f64>) = (
        columns.len(),
        columns.iter().map(|column| dot(column, column).sqrt().max(1e-300)).collect(),
    );
    let normal = DMatrix::from_fn(count, count, |i, j| {
        dot(&columns[i], &columns[j]) / sizes[i] / sizes[j] + f64::from(i == j) * damping
    });
    let inverse = normal.cholesky()?.inverse();
    let scaled = &inverse * DVector::from_fn(count, |i, _| dot(&columns[i], targets) / sizes[i]);
    let values: Vec<f64> = scaled.iter().zip(&sizes).map(|(value, size)| value / size).collect();
    let residual = |(row, target): (usize, &f64)| {
        target - columns.iter().zip(&values).map(|(column, value)| column[row] * value).sum::<f64>()
    };
    let squares = targets.iter().enumerate().map(residual).map(|off| off * off).sum::<f64>();
    let variance = squares / targets.len().saturating_sub(count).max(1) as f64;
    let errors = (0..count).map(|i| (variance * inverse[(i, i)]).sqrt() / sizes[i]).collect();
    (inverse.diagonal().iter().all(|&inflation| inflation < 1e12) && squares.is_finite())
        .then_some(Fit { values, errors, squares })
}

/// The weights of `columns` that best give `targets`.
pub fn linear(columns: &[Vec<f64>], targets: &[f64]) -> Option<Fit> {
    solve(columns, targets, 0.0)
}

/// Levenberg and Marquardt's search from `start` for the least squared `residuals`.
pub fn nonlinear(start: Vec<f64>, residuals: impl Fn(&[f64]) -> Vec<f64>) -> Fit {
    const NUDGE: f64 = 1e-6;
    let squares = |residuals: &[f64]| residuals.iter().map(|off| off * off).sum::<f64>();
    let mut off = residuals(&start);
    let (mut best, mut damping) =
        (Fit { squares: squares(&off), errors: vec![f64::NAN; start.len()], values: start }, 1e-3);
    for _ in 0..40 {
        let slope = |index: usize| {
            let mut nudged = best.values.clone();
            nudged[index] += NUDGE;
            off.iter()
                .zip(residuals(&nudged))
                .map(|(before, after)| (before - after) / NUDGE)
                .collect()
        };
        let slopes: Vec<Vec<f64>> = (0..best.values.len()).map(slope).collect();
        best.errors = solve(&slopes, &off, 1e-10).map_or(best.errors, |fit| fit.errors);
        let better = (0..8).find_map(|_| {
            damping *= 5.0;
            let values: Vec<f64> = solve(&slopes, &off, damping)?
                .values
                .iter()
                .zip(&best.values)
                .map(|(step, value)| value + step)
                .collect();
            Some((residuals(&values), values)).filter(|(off, _)| squares(off) < best.squares)
        });
        let Some((now, values)) = better else { break };
        let settled = squares(&now) > 0.9999 * best.squares;
        (best.squares, best.values, off, damping) = (squares(&now), values, now, damping / 25.0);
        if settled {
            break;
        }
    }
    best
}
