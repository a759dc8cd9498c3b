//! Descriptive statistics of small samples. An empty sample gives NaN.

use super::simd::{LANES, load, widest};
use fearless_simd::prelude::*;

/// The arithmetic mean.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The root mean square.
pub fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

/// The sample standard deviation, with n - 1 degrees of freedom.
pub fn deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    (squares / values.len().saturating_sub(1) as f64).sqrt()
}

/// The value farthest from zero, with its sign.
pub fn farthest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().reduce(|a, b| if b.abs() > a.abs() { b } else { a }).unwrap_or(f64::NAN)
}

/// The smallest and the largest value, NaN aside.
pub fn range(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::NAN, f64::NAN), |(low, high), v| (low.min(v), high.max(v)))
}

/// The smallest value, NaN aside.
pub fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NAN, f64::min)
}

/// The largest value, NaN aside.
pub fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NAN, f64::max)
}

/// The sum of the products of two lists, as far as the shorter goes.
pub fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// The quantile at `share` (0 to 1), interpolated between neighbours.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    quantile_in_place(&mut values.to_vec(), share)
}

/// The same with no copy, which leaves the values in another order.
pub fn quantile_in_place(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let index = share * last as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(index as usize, f64::total_cmp);
    let above = rest.iter().copied().min_by(f64::total_cmp).unwrap_or(below);
    lerp(below, above, index.fract())
}

/// The value at a fractional index, linear between entries and held beyond the ends.
pub fn interpolate(values: &[f64], index: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let index = index.clamp(0.0, last as f64);
    let below = index as usize;
    lerp(values[below], values[(below + 1).min(last)], index - below as f64)
}

/// The value `share` of the way from `from` to `to`.
pub fn lerp(from: f64, to: f64, share: f64) -> f64 {
    from + (to - from) * share
}

/// The value at `x` on the broken line through `points`, whose x rise. It is held beyond the ends.
pub fn along(points: &[(f64, f64)], x: f64) -> f64 {
    let (before, after) = points.split_at(points.partition_point(|&(at, _)| at <= x));
    match (before.last(), after.first()) {
        (Some(&(from_x, from)), Some(&(to_x, to))) => {
            lerp(from, to, (x - from_x) / (to_x - from_x))
        }
        (Some(&(_, only)), None) | (None, Some(&(_, only))) => only,
        (None, None) => f64::NAN,
    }
}

/// The middle value.
pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The sum of a block of samples.
pub fn sum(values: &[f32]) -> f64 {
    let (vectors, rest) = values.as_chunks::<LANES>();
    let Some(&[first, ..]) = vectors.first() else {
        return rest.iter().map(|&v| f64::from(v)).sum();
    };
    // Summing about the first value keeps single precision enough.
    let off = widest!(simd => {
        let mut sum = fearless_simd::f32x16::splat(simd, 0.0);
        for vector in vectors {
            sum += load(simd, vector, 0) - first;
        }
        sum.reduce_sum()
    });
    f64::from(off) + f64::from(first) * (LANES * vectors.len()) as f64 + sum(rest)
}
