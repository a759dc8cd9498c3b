//! Bulk random numbers from Threefry-4x32-13 (Salmon and others, 2011), keyed from a ChaCha stream.
//!
//! It is counter-based: the numbers at one place do not depend on which others were drawn.

use super::random::Random;
use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

/// The vectors of normal values that one counter gives.
pub const NORMALS: usize = 8;

/// A keyed generator.
#[derive(Clone, Copy, Debug)]
pub struct Noise([u32; 5]);

#[inline(always)]
fn mix<S: Simd>(sum: &mut u32x16<S>, other: &mut u32x16<S>, bits: u32) {
    *sum += *other;
    *other = ((*other << bits) | (*other >> (32 - bits))) ^ *sum;
}

/// Two independent normal values from each word, by Box and Muller's method. The radius takes 20
/// bits, so the tails end at 5.4 deviations.
#[inline(always)]
fn normal_pair<S: Simd>(word: u32x16<S>) -> (f32x16<S>, f32x16<S>) {
    let count: f32x16<S> = ((word >> 11) | 1).bitcast::<i32x16<S>>().to_float();
    let bits: u32x16<S> = count.bitcast();
    let halvings: f32x16<S> = (bits >> 23).bitcast::<i32x16<S>>().to_float();
    let rest = ((bits & 0x007f_ffff) | 0x3f80_0000).bitcast::<f32x16<S>>() - 2.0;
    // -2 ln(1 + rest / 2), exact at rest = 0 so that the radius goes to zero there.
    let log = rest * (((rest * 0.085_005 - 0.040_442) * rest + 0.260_635) * rest - 0.999_432);
    let radius = ((-halvings + 147.0) * (2.0 * LN_2) + log).sqrt();
    // An angle within 45 degrees either way, turned by 45 degrees and mirrored at random.
    let steps: f32x16<S> = (word & 0x3ff).bitcast::<i32x16<S>>().to_float();
    let angle = (steps - 511.5) * (FRAC_PI_2 / 1024.0);
    let square = angle * angle;
    let sin = angle * (square * (-0.160_34 * FRAC_1_SQRT_2) + 0.999_03 * FRAC_1_SQRT_2);
    let cos =
        (square * (0.040_40 * FRAC_1_SQRT_2) - 0.499_71 * FRAC_1_SQRT_2) * square + FRAC_1_SQRT_2;
    let sign = |value: f32x16<S>, bit: u32| -> f32x16<S> {
        (value.bitcast::<u32x16<S>>() ^ ((word << (31 - bit)) & 0x8000_0000)).bitcast()
    };
    (sign(radius * (cos + sin), 10), sign(radius * (cos - sin), 11))
}

impl Noise {
    /// Draws a key.
    pub fn new(random: &mut Random) -> Self {
        Self::keyed(std::array::from_fn(|_| random.word()))
    }

    fn keyed([a, b, c, d]: [u32; 4]) -> Self {
        Self([a, b, c, d, 0x1bd1_1bda ^ a ^ b ^ c ^ d])
    }

    #[inline(always)]
    fn encrypt<S: Simd>(&self, [mut a, mut b, mut c, mut d]: [u32x16<S>; 4]) -> [u32x16<S>; 4] {
        macro_rules! inject {
            ($n:literal) => {
                a += self.0[$n % 5];
                b += self.0[($n + 1) % 5];
                c += self.0[($n + 2) % 5];
                d += self.0[($n + 3) % 5].wrapping_add($n);
            };
        }
        macro_rules! rounds {
            ($($p:literal $q:literal $r:literal $s:literal),*) => {$(
                mix(&mut a, &mut b, $p);
                mix(&mut c, &mut d, $q);
                mix(&mut a, &mut d, $r);
                mix(&mut c, &mut b, $s);
            )*};
        }
        inject!(0);
        rounds!(10 26 11 21, 13 27 23 5);
        inject!(1);
        rounds!(6 20 17 11, 25 10 18 20);
        inject!(2);
        rounds!(10 26 11 21, 13 27 23 5);
        inject!(3);
        mix(&mut a, &mut b, 6);
        mix(&mut c, &mut d, 20);
        [a, b, c, d]
    }

    /// Four vectors of random bits for one counter.
    #[inline(always)]
    pub fn words<S: Simd>(&self, simd: S, counter: [u32; 3]) -> [u32x16<S>; 4] {
        let lanes =
            u32x16::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
        let [a, b, c] = counter;
        self.encrypt([
            lanes,
            u32x16::splat(simd, a),
            u32x16::splat(simd, b),
            u32x16::splat(simd, c),
        ])
    }

    /// Standard normal values for one counter.
    #[inline(always)]
    pub fn normals<S: Simd>(&self, simd: S, counter: [u32; 3]) -> [f32x16<S>; NORMALS] {
        let [a, b, c, d] = self.words(simd, counter);
        let (a, b, c, d) = (normal_pair(a), normal_pair(b), normal_pair(c), normal_pair(d));
        [a.0, a.1, b.0, b.1, c.0, c.1, d.0, d.1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::simd::widest;
    use crate::numeric::stats;

    #[test]
    fn matches_the_published_test_vectors() {
        let noise = Noise::keyed([0xa409_3822, 0x299f_31d0, 0x082e_fa98, 0xec4e_6c89]);
        let counter = [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344];
        let words =
            widest!(simd => noise.encrypt(counter.map(|c| u32x16::splat(simd, c))).map(|w| w[3]));
        assert_eq!(words, [0x4aa7_1d8f, 0x7347_38c2, 0x431f_c6a8, 0xae6d_ebf1]);
    }

    #[test]
    fn normals_have_the_moments_and_tails_of_a_normal() {
        let noise = Noise::new(&mut Random::new(1, "test", 0));
        let draw = |index| widest!(simd => noise.normals(simd, [index, 0, 0]).map(|v| *v));
        let values: Vec<f64> = (0..20_000).flat_map(draw).flatten().map(f64::from).collect();
        let share = |limit: f64| values.iter().filter(|v| v.abs() > limit).count() as f64 / 2.56e6;
        let pairs: Vec<f64> = values.iter().zip(&values[16..]).map(|(a, b)| a * b).collect();
        assert!(stats::mean(&values).abs() < 0.002 && stats::mean(&pairs).abs() < 0.002);
        assert!((stats::rms(&values) - 1.0).abs() < 0.002, "{}", stats::rms(&values));
        for (limit, expected) in [(0.1, 0.920_34), (1.0, 0.317_31), (3.0, 0.002_70)] {
            assert!((share(limit) / expected - 1.0).abs() < 0.03, "{limit}: {}", share(limit));
        }
    }
}
