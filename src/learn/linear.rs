//! Ridge regression on the first so many columns of a design, for every such number at once.

use crate::numeric::matrix::Matrix;

/// The sums of products of a design's columns, with each other and with the target.
pub(super) struct Normal {
    gram: Matrix,
    columns: usize,
    means: Vec<f64>,
}

impl Normal {
    /// The last column of `design` is the target. Each column is taken about its mean.
    pub fn new(mut design: Matrix) -> Self {
        let means = centre(&mut design);
        Self { gram: design.gram(), columns: means.len() - 1, means }
    }

    /// The factor of the equations, with the target and then the rows of `others` beside it.
    fn factored(&self, ridge: f64, others: &Matrix) -> Matrix {
        let mut system =
            Matrix::from_fn(self.columns, self.columns + 1 + others.height(), |_, _| 0.0);
        for index in 0..self.columns {
            let (equation, beside) = system.row_mut(index).split_at_mut(self.columns + 1);
            equation[index..].copy_from_slice(&self.gram.row(index)[index..]);
            equation[index] += ridge;
            beside
                .iter_mut()
                .enumerate()
                .for_each(|(row, value)| *value = others.row(row)[index] - self.means[index]);
        }
        system.factor();
        system
    }

    /// For each number of columns from 1 up, the predictions for the rows of `others`.
    pub fn nested(&self, ridge: f64, others: &Matrix) -> Vec<Vec<f64>> {
        let (system, mut sums) =
            (self.factored(ridge, others), vec![self.means[self.columns]; others.height()]);
        let add = |index: usize| {
            let row = &system.row(index)[self.columns..];
            sums.iter_mut().zip(&row[1..]).for_each(|(sum, value)| *sum += value * row[0]);
            sums.clone()
        };
        (0..self.columns).map(add).collect()
    }

    /// The weights of the first `count` columns, and last the constant.
    pub fn weights(&self, ridge: f64, count: usize) -> Vec<f64> {
        with_constant(
            self.factored(ridge, &Matrix::default()).solution(count, self.columns),
            &self.means,
        )
    }
}

/// Applies what [`Normal::weights`] gave.
pub(super) fn weighted(weights: &[f64], row: &[f64]) -> f64 {
    weights.split_last().map_or(f64::NAN, |(constant, weights)| {
        constant + weights.iter().zip(row).map(|(w, x)| w * x).sum::<f64>()
    })
}

/// For each ridge term, the weights of all columns of `design` but the last, and the constant.
pub(super) fn ridges(mut design: Matrix, ridges: &[f64]) -> Vec<Vec<f64>> {
    let (count, width) = (design.height(), design.row(0).len() - 1);
    if count >= width {
        let normal = Normal::new(design);
        return ridges.iter().map(|&ridge| normal.weights(ridge, width)).collect();
    }
    // With fewer rows than columns, the same weights come from one equation for each row.
    let means = centre(&mut design);
    let columns = Matrix::from_fn(width, count, |column, row| design.row(row)[column]);
    let products = columns.gram();
    let targets: Vec<f64> = (0..count).map(|row| design.row(row)[width]).collect();
    let solve = |&ridge: &f64| {
        let shares = products.solve_damped(&targets, ridge);
        let weight = |column: usize| {
            columns.row(column).iter().zip(&shares).map(|(x, share)| x * share).sum()
        };
        with_constant((0..width).map(weight).collect(), &means)
    };
    ridges.iter().map(solve).collect()
}

/// Takes each column about its mean, and gives the means.
fn centre(design: &mut Matrix) -> Vec<f64> {
    let (count, mut means) = (design.height(), vec![0.0; design.row(0).len()]);
    (0..count).for_each(|row| {
        means.iter_mut().zip(design.row(row)).for_each(|(mean, value)| *mean += value)
    });
    means.iter_mut().for_each(|mean| *mean /= count as f64);
    (0..count).for_each(|row| {
        design.row_mut(row).iter_mut().zip(&means).for_each(|(value, mean)| *value -= mean)
    });
    means
}

/// Adds the constant that gives the last mean, the target's, from the others.
fn with_constant(mut weights: Vec<f64>, means: &[f64]) -> Vec<f64> {
    let explained: f64 = weights.iter().zip(means).map(|(weight, mean)| weight * mean).sum();
    weights.push(means[means.len() - 1] - explained);
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_design_gets_the_weights_of_the_normal_equations() {
        let design = Matrix::from_fn(5, 10, |row, column| {
            ((row * 7 + column * column * (row + 1)) % 13) as f64
        });
        let (wide, plain) = (ridges(design.clone(), &[0.3]), Normal::new(design).weights(0.3, 9));
        assert!(
            wide[0].len() == 10 && wide[0].iter().zip(&plain).all(|(a, b)| (a - b).abs() < 1e-9)
        );
    }
}
