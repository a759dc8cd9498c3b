//! Running moments of a signal, and the two papers' statistics.

use crate::numeric::simd::{LANES, Lanes, load, widest};
use fearless_simd::{f32x16, prelude::*};

/// The shape-error paper's statistics, in the order of [`Moments::statistics`].
pub const STATISTICS: [&str; 7] = ["rms", "max", "min", "mean", "kurtosis", "skewness", "std"];

/// The roughness paper's features, in the order of [`Moments::features`].
pub const FEATURES: [&str; 12] = [
    "peak",
    "rms",
    "crest_factor",
    "kurtosis",
    "skewness",
    "root_amplitude",
    "margin_factor",
    "mean",
    "pulse_factor",
    "waveform_indicator",
    "variance",
    "std",
];

/// Sums in single precision stay accurate over this many samples.
const CHUNK: usize = 2048;

/// All that is kept of the samples seen so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    /// How many there were.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// The smallest.
    pub min: f64,
    /// The largest.
    pub max: f64,
    /// The sums of the second, third and fourth powers about the mean.
    central: [f64; 3],
    /// The sums of the magnitudes and of their roots.
    magnitudes: [f64; 2],
}

impl Default for Moments {
    fn default() -> Self {
        Self {
            count: 0,
            mean: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            central: [0.0; 3],
            magnitudes: [0.0; 2],
        }
    }
}

/// The values past the last whole vector, filled up with `filler`.
#[inline(always)]
fn tail<S: Simd>(simd: S, values: &[f32], filler: f32) -> f32x16<S> {
    let mut lanes = Lanes([filler; LANES]);
    lanes.0[..values.len()].copy_from_slice(values);
    lanes.load(simd)
}

#[inline(always)]
fn chunk<S: Simd, const MAGNITUDES: bool>(simd: S, values: &[f32]) -> Moments {
    let (whole, rest) = values.as_chunks::<LANES>();
    let (zero, first, count) = (f32x16::splat(simd, 0.0), values[0], values.len() as f64);
    let last = tail(simd, rest, first);
    let (mut sum, mut min, mut max) = (last - first, last, last);
    for vector in whole {
        let vector = load(simd, vector, 0);
        (sum, min, max) = (sum + (vector - first), min.min(vector), max.max(vector));
    }
    let centre = first + sum.reduce_sum() / count as f32;
    // Fourth powers of very large or very small signals would leave single precision.
    let (min, max) = (min.reduce_min(), max.reduce_max());
    let halvings =
        if (max - min).is_normal() { libm::ilogbf(max - min).clamp(-120, 120) } else { 0 };
    let (shrink, unit) = (libm::ldexpf(1.0, -halvings), libm::ldexp(1.0, halvings));
    let off = (tail(simd, rest, centre) - centre) * shrink;
    let mut sums = [off, off * off, off * off * off, (off * off) * (off * off)];
    let size = if MAGNITUDES { tail(simd, rest, 0.0).abs() } else { zero };
    let mut magnitudes = [size, size.sqrt()];
    for vector in whole {
        let vector = load(simd, vector, 0);
        let off = (vector - centre) * shrink;
        let square = off * off;
        sums = [sums[0] + off, sums[1] + square, sums[2] + square * off, sums[3] + square * square];
        if MAGNITUDES {
            magnitudes = [magnitudes[0] + vector.abs(), magnitudes[1] + vector.abs().sqrt()];
        }
    }
    let total = |sum: f32x16<S>| f64::from(sum.reduce_sum());
    let (d, s2, s3, s4) = (
        total(sums[0]) / count * unit,
        total(sums[1]) * unit * unit,
        total(sums[2]) * unit * unit * unit,
        total(sums[3]) * unit * unit * unit * unit,
    );
    // The centre is the mean only to single precision.
    let central = [
        (s2 - count * d * d).max(0.0),
        s3 - 3.0 * d * s2 + 2.0 * count * d * d * d,
        s4 - 4.0 * d * s3 + 6.0 * d * d * s2 - 3.0 * count * d * d * d * d,
    ];
    Moments {
        count: values.len(),
        mean: f64::from(centre) + d,
        min: min.into(),
        max: max.into(),
        central,
        magnitudes: [total(magnitudes[0]), total(magnitudes[1])],
    }
}

fn ratio(above: f64, below: f64) -> f64 {
    if below == 0.0 { 0.0 } else { above / below }
}

impl Moments {
    /// The moments of `values`, with all that [`Self::features`] needs.
    pub fn of(values: &[f32]) -> Self {
        let mut moments = Self::default();
        moments.add_for_features(values);
        moments
    }

    /// The moments of `values`, for [`Self::statistics`] alone.
    pub fn brief(values: &[f32]) -> Self {
        let mut moments = Self::default();
        moments.add(values);
        moments
    }

    /// Takes in more samples, for [`Self::statistics`] alone.
    pub fn add(&mut self, values: &[f32]) {
        values
            .chunks(CHUNK)
            .for_each(|values| self.merge(&widest!(simd => chunk::<_, false>(simd, values))));
    }

    /// Takes in more samples.
    pub fn add_for_features(&mut self, values: &[f32]) {
        values
            .chunks(CHUNK)
            .for_each(|values| self.merge(&widest!(simd => chunk::<_, true>(simd, values))));
    }

    /// Takes in the samples that `other` has seen, by Pébay's formulas.
    pub fn merge(&mut self, other: &Self) {
        if self.count == 0 {
            *self = *other;
            return;
        }
        let count = (self.count + other.count) as f64;
        let (a, b, d) =
            (self.count as f64 / count, other.count as f64 / count, other.mean - self.mean);
        let ([a2, a3, a4], [b2, b3, b4]) = (self.central, other.central);
        let spread = count * a * b * d * d;
        self.central = [
            a2 + b2 + spread,
            a3 + b3 + spread * d * (a - b) + 3.0 * d * (a * b2 - b * a2),
            a4 + b4
                + spread * d * d * (a * a - a * b + b * b)
                + 6.0 * d * d * (a * a * b2 + b * b * a2)
                + 4.0 * d * (a * b3 - b * a3),
        ];
        self.magnitudes = [0, 1].map(|index| self.magnitudes[index] + other.magnitudes[index]);
        (self.count, self.mean) = (self.count + other.count, self.mean + b * d);
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
    }

    /// The variance, over the count.
    pub fn variance(&self) -> f64 {
        self.central[0] / self.count as f64
    }

    /// The root mean square.
    pub fn rms(&self) -> f64 {
        (self.variance() + self.mean * self.mean).sqrt()
    }

    /// The values of [`STATISTICS`]. A normal has kurtosis 3, and a constant has 0.
    pub fn statistics(&self) -> [f64; 7] {
        let (variance, count) = (self.variance(), self.count as f64);
        let kurtosis = ratio(self.central[2] / count, variance * variance);
        let skewness = ratio(self.central[1] / count, variance * variance.sqrt());
        [self.rms(), self.max, self.min, self.mean, kurtosis, skewness, variance.sqrt()]
    }

    /// The values of [`FEATURES`]. A ratio over zero is 0.
    pub fn features(&self) -> [f64; 12] {
        let [rms, max, min, mean, kurtosis, skewness, deviation] = self.statistics();
        let [size, root] = self.magnitudes.map(|sum| sum / self.count as f64);
        let (peak, root) = (max.max(-min), root * root);
        let (crest, margin, pulse) = (ratio(peak, rms), ratio(peak, root), ratio(peak, size));
        [
            peak,
            rms,
            crest,
            kurtosis,
            skewness,
            root,
            margin,
            mean,
            pulse,
            ratio(rms, size),
            self.variance(),
            deviation,
        ]
    }
}

/// The sum of the squares of `values`.
pub fn energy(values: &[f32]) -> f64 {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, values: &[f32]) -> f32 {
        let (whole, rest) = values.as_chunks::<{ 4 * LANES }>();
        let mut sums = [f32x16::splat(simd, 0.0); 4];
        for four in whole {
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum += load(simd, four, index * LANES) * load(simd, four, index * LANES);
            }
        }
        let sum = ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum();
        rest.iter().fold(sum, |sum, value| sum + value * value)
    }
    values.chunks(CHUNK).map(|values| f64::from(widest!(simd => kernel(simd, values)))).sum()
}
