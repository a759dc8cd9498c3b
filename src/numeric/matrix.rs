//! Dense products and Cholesky's factor, in a fixed order of summation.

use super::simd::widest;
use fearless_simd::{f64x8, prelude::*};

/// Rows are padded to this many values, which the kernels take at once.
const TILE: usize = 32;

/// A matrix, row after row.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    width: usize,
    stride: usize,
    values: Vec<f64>,
}

/// Adds to one tile of each of some rows the sum of `factors[row][k] * rows_of_b[k]`.
#[inline(always)]
fn accumulate<S: Simd, const ROWS: usize>(
    simd: S,
    factors: impl Iterator<Item = [f64; ROWS]>,
    b: &[f64],
    (stride, at): (usize, usize),
) -> [[f64x8<S>; 4]; ROWS] {
    let mut sums = [[f64x8::splat(simd, 0.0); 4]; ROWS];
    for (factors, row) in factors.zip(b.chunks_exact(stride)) {
        let tile = &row[at..at + TILE];
        for part in 0..4 {
            let values = f64x8::from_slice(simd, &tile[8 * part..8 * part + 8]);
            for index in 0..ROWS {
                sums[index][part] += values * factors[index];
            }
        }
    }
    sums
}

impl Matrix {
    /// Fills each place from its row and column.
    pub fn from_fn(
        height: usize,
        width: usize,
        mut value: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut matrix = Self::zeros(height, width);
        (0..height).for_each(|row| {
            matrix
                .row_mut(row)
                .iter_mut()
                .enumerate()
                .for_each(|(column, cell)| *cell = value(row, column))
        });
        matrix
    }

    fn zeros(height: usize, width: usize) -> Self {
        let stride = width.max(1).next_multiple_of(TILE);
        Self { width, stride, values: vec![0.0; height * stride] }
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.values.len() / self.stride.max(1)
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.stride..][..self.width]
    }

    /// One row, to change.
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.stride..][..self.width]
    }

    /// Changes every value. The function is vectorised if it can be.
    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f64) -> f64) -> Self {
        widest!(_simd => for value in &mut self.values {
            *value = change(*value);
        });
        self
    }

    #[inline(always)]
    fn multiply<S: Simd>(
        simd: S,
        height: usize,
        factors: impl Fn(usize, usize) -> f64,
        b: &Self,
        upper: bool,
    ) -> Self {
        let mut product = Self::zeros(height, b.width);
        let mut panel = Vec::new();
        for first in (0..height).step_by(4) {
            panel.clear();
            panel.extend(
                (0..b.height())
                    .map(|k| [0, 1, 2, 3].map(|row| factors((first + row).min(height - 1), k))),
            );
            for at in (if upper { first / TILE * TILE } else { 0 }..b.stride).step_by(TILE) {
                let sums = accumulate(simd, panel.iter().copied(), &b.values, (b.stride, at));
                for (row, sums) in
                    product.values[first * b.stride..].chunks_mut(b.stride).zip(&sums)
                {
                    for (part, sum) in sums.iter().enumerate() {
                        sum.store_slice(&mut row[at + 8 * part..][..8]);
                    }
                }
            }
        }
        product
    }

    /// This times `other`.
    pub fn times(&self, other: &Self) -> Self {
        widest!(simd => Self::multiply(simd, self.height(), |row, k| self.values[row * self.stride + k], other, false))
    }

    /// Its transpose times itself. Only the diagonal and what lies above it are sure to be filled.
    pub fn gram(&self) -> Self {
        widest!(simd => Self::multiply(simd, self.width, |row, k| self.values[k * self.stride + row], self, true))
    }

    /// Turns `[A B]`, where A is symmetric and positive definite, into `[U U⁻ᵀB]` with `UᵀU = A`.
    /// The leading rows alone are the factor of the leading part of A.
    pub fn factor(&mut self) {
        widest!(simd => for row in 0..self.height() {
            let (done, rest) = self.values.split_at_mut(row * self.stride);
            for at in (row / TILE * TILE..self.stride).step_by(TILE) {
                let [sums] = accumulate(simd, done.chunks_exact(self.stride).map(|earlier| [earlier[row]]), done, (self.stride, at));
                for (values, sum) in rest[at..at + TILE].chunks_exact_mut(8).zip(sums) {
                    (f64x8::from_slice(simd, values) - sum).store_slice(values);
                }
            }
            let scale = 1.0 / rest[row].max(1e-12).sqrt();
            for value in &mut rest[row..self.width] {
                *value *= scale;
            }
        });
    }

    /// After [`Self::factor`]: solves the first `count` equations of `A x = b`, for one column b.
    pub fn solution(&self, count: usize, column: usize) -> Vec<f64> {
        let mut solution = vec![0.0; count];
        for index in (0..count).rev() {
            let row = self.row(index);
            let known: f64 =
                row[index + 1..count].iter().zip(&solution[index + 1..]).map(|(u, x)| u * x).sum();
            solution[index] = (row[column] - known) / row[index];
        }
        solution
    }
}
