//! Dense products and Cholesky's factor, in a fixed order of summation.

use super::simd::widest;
use super::stats::dot;
use fearless_simd::prelude::*;
use std::ops::Range;

/// Rows are padded to this many values, which the kernels take at once.
const TILE: usize = 16;
/// Rows are multiplied this many at a time, so that their sums stay in registers.
const ROWS: usize = 4;
/// They are summed over this many terms at a time, while those are in cache.
const TERMS: usize = 96;
/// Keeps a matrix that is singular to within rounding from giving NaN.
const PIVOT_MIN: f64 = 1e-12;

/// A matrix, row after row.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    width: usize,
    stride: usize,
    values: Vec<f64>,
}

/// Adds `panel[k][row] * terms[k]` over all k to up to [`ROWS`] rows of `sums`, from a column on.
#[inline(always)]
fn accumulate<S: Simd>(
    simd: S,
    panel: &[[f64; ROWS]],
    terms: &[f64],
    sums: &mut [f64],
    stride: usize,
    columns: Range<usize>,
) {
    let lanes = S::f64s::LEN;
    for at in (columns.start / TILE * TILE..columns.end).step_by(2 * lanes) {
        let mut tile = [[S::f64s::splat(simd, 0.0); 2]; ROWS];
        for (factors, term) in panel.iter().zip(terms.chunks_exact(stride)) {
            let (low, high) = term[at..at + 2 * lanes].split_at(lanes);
            let low = S::f64s::from_slice(simd, low);
            let high = S::f64s::from_slice(simd, high);
            for (tile, &factor) in tile.iter_mut().zip(factors) {
                *tile = [tile[0] + low * factor, tile[1] + high * factor];
            }
        }
        for (row, &[low, high]) in tile.iter().enumerate() {
            if let Some(sums) = sums.get_mut(row * stride + at..row * stride + at + 2 * lanes) {
                let (first, second) = sums.split_at_mut(lanes);
                (S::f64s::from_slice(simd, first) + low).store_slice(first);
                (S::f64s::from_slice(simd, second) + high).store_slice(second);
            }
        }
    }
}

impl Matrix {
    /// Fills each place from its row and column.
    pub fn from_fn(
        height: usize,
        width: usize,
        mut value: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut matrix = Self::zeros(height, width);
        for row in 0..height {
            for (column, cell) in matrix.row_mut(row).iter_mut().enumerate() {
                *cell = value(row, column);
            }
        }
        matrix
    }

    /// A matrix of zeros.
    pub fn zeros(height: usize, width: usize) -> Self {
        let stride = width.max(1).next_multiple_of(TILE);
        Self { width, stride, values: vec![0.0; height * stride] }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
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

    /// The product with `b` of this, or of its transpose on and above the diagonal.
    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, b: &Self, transposed: bool) -> Self {
        let height = if transposed { self.width } else { self.height() };
        let row_stride = if transposed { 1 } else { self.stride };
        let term_stride = if transposed { self.stride } else { 1 };
        let mut product = Self::zeros(height, b.width);
        let mut panel = [[0.0; ROWS]; TERMS];
        for (block, terms) in b.values.chunks(TERMS * b.stride).enumerate() {
            for (group, sums) in product.values.chunks_mut(ROWS * b.stride).enumerate() {
                let first_row = group * ROWS;
                for (index, factors) in panel[..terms.len() / b.stride].iter_mut().enumerate() {
                    let term = block * TERMS + index;
                    for (offset, factor) in factors.iter_mut().enumerate() {
                        // Rows past the end repeat the last, and their sums are dropped.
                        let row = (first_row + offset).min(height - 1);
                        *factor = self.values[row * row_stride + term * term_stride];
                    }
                }
                let first_column = if transposed { first_row } else { 0 };
                accumulate(simd, &panel, terms, sums, b.stride, first_column..b.width);
            }
        }
        product
    }

    /// This times `other`.
    pub fn times(&self, other: &Self) -> Self {
        widest!(simd => self.multiply(simd, other, false))
    }

    /// Its transpose times itself. Only the diagonal and what lies above it are sure to be filled.
    pub fn gram(&self) -> Self {
        widest!(simd => self.multiply(simd, self, true))
    }

    /// Turns `[A B]`, where A is symmetric and positive definite, into `[U U⁻ᵀB]` with `UᵀU = A`.
    /// The leading rows alone are the factor of the leading part of A.
    pub fn factor(&mut self) {
        widest!(simd => self.factor_with(simd));
    }

    #[inline(always)]
    fn factor_with<S: Simd>(&mut self, simd: S) {
        let Self { stride, width, .. } = *self;
        let height = self.height();
        let mut panel = Vec::new();
        for first in (0..height).step_by(ROWS) {
            let (done, rest) = self.values.split_at_mut(first * stride);
            let rows = &mut rest[..ROWS.min(height - first) * stride];
            // First the rows of earlier groups are taken from this group, all at once.
            panel.clear();
            for earlier in done.chunks_exact(stride) {
                let four = &earlier[first..first + ROWS];
                panel.push([-four[0], -four[1], -four[2], -four[3]]);
            }
            accumulate(simd, &panel, done, rows, stride, first..width);
            // Then each row loses those above it in the group, and is scaled by its pivot.
            for row in 0..rows.len() / stride {
                let (above, this) = rows.split_at_mut(row * stride);
                let this = &mut this[first + row..width];
                for earlier in above.chunks_exact(stride) {
                    let earlier = &earlier[first + row..width];
                    for (value, other) in this.iter_mut().zip(earlier) {
                        *value -= earlier[0] * other;
                    }
                }
                let scale = 1.0 / this[0].max(PIVOT_MIN).sqrt();
                for value in this {
                    *value *= scale;
                }
            }
        }
    }

    /// Its rows as columns.
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.width, self.height(), |row, column| self.row(column)[row])
    }

    /// `U⁻ᵀ`, where this is the symmetric and positive definite `UᵀU`. It turns values that have this
    /// covariance into ones that are independent, with a variance of one.
    pub fn whitening(&self) -> Self {
        let count = self.width;
        let mut system = Self::zeros(count, 2 * count);
        for row in 0..count {
            system.row_mut(row)[..count].copy_from_slice(self.row(row));
            system.row_mut(row)[count + row] = 1.0;
        }
        system.factor();
        Self::from_fn(count, count, |row, column| system.row(row)[count + column])
    }

    /// The inverse of a symmetric and positive definite matrix.
    pub fn inverse(&self) -> Self {
        let upper = self.whitening().gram();
        Self::from_fn(self.width, self.width, |row, column| {
            upper.row(row.min(column))[row.max(column)]
        })
    }

    /// Solves `(A + damping I) x = targets`, where this is the symmetric A.
    pub fn solve_damped(&self, targets: &[f64], damping: f64) -> Vec<f64> {
        let count = targets.len();
        let mut system = Self::from_fn(count, count + 1, |row, column| {
            if column == count {
                return targets[row];
            }
            let on_diagonal = if row == column { damping } else { 0.0 };
            self.row(row)[column] + on_diagonal
        });
        system.factor();
        system.solution(count, count)
    }

    /// After [`Self::factor`]: solves the first `count` equations of `A x = b`, for one column b.
    pub fn solution(&self, count: usize, column: usize) -> Vec<f64> {
        let mut solution = vec![0.0; count];
        for index in (0..count).rev() {
            let row = self.row(index);
            let known = dot(&row[index + 1..count], &solution[index + 1..]);
            solution[index] = (row[column] - known) / row[index];
        }
        solution
    }
}
