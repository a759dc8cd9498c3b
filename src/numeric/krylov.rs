//! The spectral radius of sixteen linear maps at once, without forming their matrices.

use super::simd::Lanes;
use fearless_simd::{f32x16, prelude::*};

/// A matrix is raised to the power of two to this.
const SQUARINGS: usize = 17;

/// One linear map in each lane.
pub trait Operator {
    /// The length of a state.
    fn size(&self) -> usize;
    /// How many dominant directions to allow for.
    fn order(&self) -> usize;
    /// Maps a state in place.
    fn apply<S: Simd>(&self, simd: S, state: &mut [Lanes]);
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[Lanes], b: &[Lanes]) -> f32x16<S> {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    for (a, b) in a.iter().zip(b) {
        for index in 0..4 {
            sums[index] += a[index].load(simd) * b[index].load(simd);
        }
    }
    for (a, b) in a_rest.iter().zip(b_rest) {
        sums[0] += a.load(simd) * b.load(simd);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// Scales to unit length, and gives the length. What is shorter than `least` becomes zero.
#[inline(always)]
fn normalise<S: Simd>(simd: S, values: &mut [Lanes], least: f32) -> f32x16<S> {
    let (length, zero) = (dot(simd, values, values).sqrt(), f32x16::splat(simd, 0.0));
    let scale = length.simd_gt(least).select(f32x16::splat(simd, 1.0) / length, zero);
    for value in values {
        let scaled = value.load(simd) * scale;
        // Subnormal numbers are slow, and far below what matters.
        value.store(scaled.abs().simd_gt(1e-15).select(scaled, zero));
    }
    length
}

/// Projects the map by Arnoldi's method, and takes the root of the norm of a high power of that.
#[inline(always)]
pub fn spectral_radius<S: Simd>(simd: S, map: &impl Operator) -> f32x16<S> {
    let (size, order) = (map.size(), map.order().min(map.size()));
    let mut basis = Vec::with_capacity((order + 1) * size);
    basis.extend(
        (0..size).map(|index| Lanes([((index * index * 7 + index) % 11) as f32 - 4.7; 16])),
    );
    // Two periods wash out what has nothing to do with the modes.
    for _ in 0..2 {
        map.apply(simd, &mut basis);
        normalise(simd, &mut basis, 1e-15);
    }
    let mut matrix = vec![Lanes::default(); order * order];
    for column in 0..order {
        basis.extend_from_within(column * size..);
        let (known, new) = basis.split_at_mut((column + 1) * size);
        map.apply(simd, new);
        for (row, direction) in known.chunks(size).enumerate() {
            let share = dot(simd, direction, new);
            for (new, direction) in new.iter_mut().zip(direction) {
                new.store(new.load(simd) - share * direction.load(simd));
            }
            matrix[row * order + column].store(share);
        }
        let length = normalise(simd, new, 1e-4);
        if column + 1 < order {
            matrix[(column + 1) * order + column].store(length);
        }
    }
    let (mut norms, mut columns) = ([f32x16::splat(simd, 0.0); SQUARINGS], matrix.clone());
    let mut square = matrix.clone();
    for norm in &mut norms {
        *norm = normalise(simd, &mut matrix, 1e-15);
        (0..order * order).for_each(|at| columns[at] = matrix[at % order * order + at / order]);
        for (row, out) in matrix.chunks(order).zip(square.chunks_mut(order)) {
            for (column, out) in columns.chunks(order).zip(out) {
                out.store(dot(simd, row, column));
            }
        }
        std::mem::swap(&mut matrix, &mut square);
    }
    let mut radius = f32x16::splat(simd, 1.0);
    for norm in norms.into_iter().rev() {
        radius = radius.sqrt() * norm;
    }
    radius
}
