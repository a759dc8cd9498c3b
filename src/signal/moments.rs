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
/// A power of two beyond this, plus or minus, would itself leave single precision.
const EXPONENT_MAX: i32 = 120;

/// The sums of the second, third and fourth powers of samples about their mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct CentralSums {
    squares: f64,
    cubes: f64,
    fourths: f64,
}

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
    central: CentralSums,
    /// The sum of the magnitudes.
    magnitudes: f64,
    /// The sum of their square roots.
    roots: f64,
}

impl Default for Moments {
    fn default() -> Self {
        Self {
            count: 0,
            mean: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            central: CentralSums::default(),
            magnitudes: 0.0,
            roots: 0.0,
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

/// What a first look at some samples shows.
struct SampleExtent {
    /// Their mean, to single precision.
    centre: f32,
    min: f32,
    max: f32,
}

#[inline(always)]
fn extent<S: Simd>(simd: S, values: &[f32]) -> SampleExtent {
    let (whole, rest) = values.as_chunks::<LANES>();
    // Summing about the first value keeps single precision enough.
    let first = values[0];
    let last = tail(simd, rest, first);
    let mut sum = last - first;
    let mut min = last;
    let mut max = last;
    for vector in whole {
        let vector = load(simd, vector, 0);
        sum += vector - first;
        min = min.min(vector);
        max = max.max(vector);
    }
    SampleExtent {
        centre: first + sum.reduce_sum() / values.len() as f32,
        min: min.reduce_min(),
        max: max.reduce_max(),
    }
}

impl CentralSums {
    /// Turns sums about a centre into sums about the mean, which lies `d` beyond that centre.
    /// It is the binomial expansion of Σ (x - d)ⁿ, where Σ x = `count` d.
    #[inline(always)]
    fn recentred(self, d: f64, count: f64) -> Self {
        let Self { squares, cubes, fourths } = self;
        Self {
            squares: (squares - count * d * d).max(0.0),
            cubes: cubes - 3.0 * d * squares + 2.0 * count * d * d * d,
            fourths: fourths - 4.0 * d * cubes + 6.0 * d * d * squares
                - 3.0 * count * d * d * d * d,
        }
    }
}

/// The moments of one sample or more, up to [`CHUNK`].
#[inline(always)]
fn chunk<S: Simd, const MAGNITUDES: bool>(simd: S, values: &[f32]) -> Moments {
    let SampleExtent { centre, min, max } = extent(simd, values);
    // Fourth powers of very large or very small signals would leave single precision.
    let range = max - min;
    let exponent =
        if range.is_normal() { libm::ilogbf(range).clamp(-EXPONENT_MAX, EXPONENT_MAX) } else { 0 };
    let shrink = libm::ldexpf(1.0, -exponent);
    let unit = libm::ldexp(1.0, exponent);

    let (whole, rest) = values.as_chunks::<LANES>();
    let mut offsets = (tail(simd, rest, centre) - centre) * shrink;
    let mut squares = offsets * offsets;
    let mut cubes = squares * offsets;
    let mut fourths = squares * squares;
    let mut magnitudes =
        if MAGNITUDES { tail(simd, rest, 0.0).abs() } else { f32x16::splat(simd, 0.0) };
    let mut roots = magnitudes.sqrt();
    for vector in whole {
        let vector = load(simd, vector, 0);
        let offset = (vector - centre) * shrink;
        let square = offset * offset;
        offsets += offset;
        squares += square;
        cubes += square * offset;
        fourths += square * square;
        if MAGNITUDES {
            magnitudes += vector.abs();
            roots += vector.abs().sqrt();
        }
    }

    let count = values.len() as f64;
    let total = |sum: f32x16<S>| f64::from(sum.reduce_sum());
    let mean_offset = total(offsets) / count * unit;
    let about_centre = CentralSums {
        squares: total(squares) * unit * unit,
        cubes: total(cubes) * unit * unit * unit,
        fourths: total(fourths) * unit * unit * unit * unit,
    };
    Moments {
        count: values.len(),
        mean: f64::from(centre) + mean_offset,
        min: min.into(),
        max: max.into(),
        central: about_centre.recentred(mean_offset, count),
        magnitudes: total(magnitudes),
        roots: total(roots),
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
        for values in values.chunks(CHUNK) {
            self.merge(&widest!(simd => chunk::<_, false>(simd, values)));
        }
    }

    /// Takes in more samples.
    pub fn add_for_features(&mut self, values: &[f32]) {
        for values in values.chunks(CHUNK) {
            self.merge(&widest!(simd => chunk::<_, true>(simd, values)));
        }
    }

    /// Takes in the samples that `other` has seen. The formulas are those of Pébay, "Formulas for
    /// robust, one-pass parallel computation of covariances and arbitrary-order
    /// statistical moments" (2008), where a and b are the shares of the two sets and d
    /// lies between their means.
    pub fn merge(&mut self, other: &Self) {
        if self.count == 0 {
            *self = *other;
            return;
        }
        let count = (self.count + other.count) as f64;
        let a = self.count as f64 / count;
        let b = other.count as f64 / count;
        let d = other.mean - self.mean;
        let CentralSums { squares: a2, cubes: a3, fourths: a4 } = self.central;
        let CentralSums { squares: b2, cubes: b3, fourths: b4 } = other.central;
        let between = count * a * b * d * d;
        self.central.squares = a2 + b2 + between;
        self.central.cubes = a3 + b3 + between * d * (a - b) + 3.0 * d * (a * b2 - b * a2);
        self.central.fourths = a4
            + b4
            + between * d * d * (a * a - a * b + b * b)
            + 6.0 * d * d * (a * a * b2 + b * b * a2)
            + 4.0 * d * (a * b3 - b * a3);
        self.magnitudes += other.magnitudes;
        self.roots += other.roots;
        self.count += other.count;
        self.mean += b * d;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }

    /// The moments of the same samples with `origin` added to each, which is far greater than any of them.
    pub fn about(self, origin: f64) -> Self {
        let mean = self.mean + origin;
        let count = self.count as f64;
        Self {
            mean,
            min: self.min + origin,
            max: self.max + origin,
            magnitudes: count * mean.abs(),
            roots: count * mean.abs().sqrt(),
            ..self
        }
    }

    /// The kurtosis. A normal has 3, and a constant has 0.
    pub fn kurtosis(&self) -> f64 {
        ratio(self.central.fourths / self.count as f64, self.variance() * self.variance())
    }

    /// The variance, over the count.
    pub fn variance(&self) -> f64 {
        self.central.squares / self.count as f64
    }

    /// The root mean square.
    pub fn rms(&self) -> f64 {
        (self.variance() + self.mean * self.mean).sqrt()
    }

    /// The values of [`STATISTICS`].
    pub fn statistics(&self) -> [f64; 7] {
        let variance = self.variance();
        let count = self.count as f64;
        let skewness = ratio(self.central.cubes / count, variance * variance.sqrt());
        [self.rms(), self.max, self.min, self.mean, self.kurtosis(), skewness, variance.sqrt()]
    }

    /// The values of [`FEATURES`]. A ratio over zero is 0.
    pub fn features(&self) -> [f64; 12] {
        let [rms, max, min, mean, kurtosis, skewness, deviation] = self.statistics();
        let peak = max.max(-min);
        let mean_magnitude = self.magnitudes / self.count as f64;
        let mean_root = self.roots / self.count as f64;
        let root_amplitude = mean_root * mean_root;
        let crest_factor = ratio(peak, rms);
        let margin_factor = ratio(peak, root_amplitude);
        let pulse_factor = ratio(peak, mean_magnitude);
        let waveform_indicator = ratio(rms, mean_magnitude);
        [
            peak,
            rms,
            crest_factor,
            kurtosis,
            skewness,
            root_amplitude,
            margin_factor,
            mean,
            pulse_factor,
            waveform_indicator,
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
                let vector = load(simd, four, index * LANES);
                *sum += vector * vector;
            }
        }
        let sum = ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum();
        rest.iter().fold(sum, |sum, value| sum + value * value)
    }
    values.chunks(CHUNK).map(|values| f64::from(widest!(simd => kernel(simd, values)))).sum()
}
