//! Tells a sensor that has failed from one that works.

use crate::numeric::simd::{LANES, load, widest};
use fearless_simd::{f32x16, prelude::*};
use serde::Serialize;
use std::fmt;

/// A block shorter than this says nothing.
const SAMPLES_MIN: usize = 64;
/// A working sensor never spends this share of its time at its highest or lowest value.
const CLIPPED_SHARE: f32 = 0.04;
/// A signal with fewer levels than this sits at its extremes without being clipped.
const LEVELS_MIN: usize = 16;

/// What is wrong with a channel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ailment {
    /// It reads zero.
    Dead,
    /// It reads one other value.
    Stuck,
    /// It runs into its limit.
    Clipped,
    /// It holds values that are not numbers, or absurdly large.
    Corrupt,
    /// Its zero has moved.
    Drifting,
}

impl fmt::Display for Ailment {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Dead => "dead or dropping out",
            Self::Stuck => "stuck",
            Self::Clipped => "clipped",
            Self::Corrupt => "corrupt",
            Self::Drifting => "drifting",
        })
    }
}

/// The extremes, a sum that is not finite if any value is not, and how often the commoner extreme occurs.
#[inline(always)]
fn extremes<S: Simd>(simd: S, vectors: &[[f32; LANES]]) -> (f32, f32, f32, f32) {
    let (first, zero) = (load(simd, &vectors[0], 0), f32x16::splat(simd, 0.0));
    let (mut min, mut max, mut sum) = (first, first, zero);
    for vector in vectors {
        let vector = load(simd, vector, 0);
        (min, max, sum) = (min.min(vector), max.max(vector), sum + vector);
    }
    let (min, max, mut lows, mut highs) = (min.reduce_min(), max.reduce_max(), zero, zero);
    for vector in vectors {
        let vector = load(simd, vector, 0);
        lows = vector.simd_eq(min).select(lows + 1.0, lows);
        highs = vector.simd_eq(max).select(highs + 1.0, highs);
    }
    (min, max, sum.reduce_sum(), lows.reduce_sum().max(highs.reduce_sum()))
}

/// What a block of raw samples shows to be wrong with its sensor.
pub fn diagnose(values: &[f32]) -> Option<Ailment> {
    if values.len() < SAMPLES_MIN {
        return None;
    }
    let (min, max, sum, at_limit) = widest!(simd => extremes(simd, values.as_chunks().0));
    if !sum.is_finite() || max.max(-min) > 1e12 {
        return Some(Ailment::Corrupt);
    }
    if min == max {
        return Some(if min == 0.0 { Ailment::Dead } else { Ailment::Stuck });
    }
    let levels = || {
        let mut levels: Vec<u32> = values.iter().map(|value| value.to_bits()).collect();
        levels.sort_unstable();
        levels.dedup();
        levels.len()
    };
    let often = at_limit >= (CLIPPED_SHARE * values.len() as f32).max(16.0);
    (often && levels() >= LEVELS_MIN).then_some(Ailment::Clipped)
}
