//! How alike two rows are.
//!
//! For scaled inputs x and x' at a distance r, with a curve c(r) and d = √5 r,
//!
//! ```text
//! k(x, x') = a c(r) + b x · x' + 1          c = exp(-r² / 2)   or   c = (1 + d + d² / 3) exp(-d)
//! ```

use crate::learn::Rows;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::widest;
use crate::numeric::stats;
use serde::{Deserialize, Serialize};

/// The variance of the constant part.
pub(super) const CONSTANT_VARIANCE: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Curve {
    Gauss,
    /// That of order 5/2, which allows sharper bends.
    Matern,
}

/// exp(x) for x from 0 up, to four digits and by arithmetic that vectorises.
/// It is the Taylor series of exp(x / 16), squared four times.
#[inline(always)]
fn exponential(x: f64) -> f64 {
    let part = x / 16.0;
    let from_third = 1.0 / 6.0 + part * (1.0 / 24.0 + part / 120.0);
    let mut power = 1.0 + part * (1.0 + part * (0.5 + part * from_third));
    for _ in 0..4 {
        power *= power;
    }
    power
}

impl Curve {
    /// c at each squared distance.
    pub fn values(self, squares: Matrix) -> Matrix {
        match self {
            Self::Gauss => squares.map(|square| 1.0 / exponential(square / 2.0)),
            Self::Matern => squares.map(|square| {
                let distance = (5.0 * square).sqrt();
                (1.0 + distance + distance * distance / 3.0) / exponential(distance)
            }),
        }
    }

    /// -2 dc / dr² at each squared distance, where that is not c itself.
    pub fn slopes(self, squares: &Matrix) -> Option<Matrix> {
        let slope = |square: f64| {
            let distance = (5.0 * square).sqrt();
            5.0 / 3.0 * (1.0 + distance) / exponential(distance)
        };
        (self == Self::Matern).then(|| squares.clone().map(slope))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Kernel {
    pub curve: Curve,
    /// What each input is multiplied by: one over its length scale.
    pub scales: Vec<f64>,
    /// a above.
    pub curved: f64,
    /// b above. This part carries a trend beyond the training rows.
    pub linear: f64,
}

/// x · x' and r² between each of some rows and each of some others.
pub(super) struct Geometry {
    pub products: Matrix,
    pub squares: Matrix,
}

impl Kernel {
    pub fn scaled(&self, rows: &Rows) -> Matrix {
        Matrix::from_fn(rows.len(), self.scales.len(), |row, input| {
            rows.row(row)[input] * self.scales[input]
        })
    }

    pub fn geometry(&self, rows: &Rows, others: &Rows) -> Geometry {
        let [left, right] = [rows, others].map(|rows| self.scaled(rows));
        let squared_length =
            |matrix: &Matrix, row: usize| stats::dot(matrix.row(row), matrix.row(row));
        let other_squares =
            Vec::from_iter((0..others.len()).map(|row| squared_length(&right, row)));
        let products = left.times(&right.transposed());
        let mut squares = products.clone();
        for row in 0..rows.len() {
            let own_square = squared_length(&left, row);
            widest!(_simd => for (entry, other_square) in squares.row_mut(row).iter_mut().zip(&other_squares) {
                *entry = (own_square + other_square - 2.0 * *entry).max(0.0);
            });
        }
        Geometry { products, squares }
    }

    /// k, from c and x · x'.
    pub fn combined(&self, mut curves: Matrix, products: &Matrix) -> Matrix {
        for row in 0..curves.height() {
            for (entry, product) in curves.row_mut(row).iter_mut().zip(products.row(row)) {
                *entry = self.curved * *entry + self.linear * product + CONSTANT_VARIANCE;
            }
        }
        curves
    }

    /// k between each of `rows` and each of `others`.
    pub fn between(&self, rows: &Rows, others: &Rows) -> Matrix {
        let Geometry { products, squares } = self.geometry(rows, others);
        self.combined(self.curve.values(squares), &products)
    }
}
