//! The bandwidth of a drive's current loop, and the resonance of a dynamometer.

use crate::numeric::simd::{LANES, Lanes, load, store};
use fearless_simd::{f32x16, prelude::*};
use std::f64::consts::TAU;

/// What stands between the process and a channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Response {
    Flat,
    Lag { corner_hz: f64 },
    Resonance { frequency_hz: f64, damping_ratio: f64 },
}

/// A response with its memory.
#[derive(Clone)]
pub(super) enum Filter {
    /// The powers of the pole from 1 to 16, and the last output.
    Lag(Lanes, f32),
    /// The weights of the input and of the last two outputs, and those outputs.
    Resonance([f32; 3], [f32; 2]),
}

/// Keeps a filter that is dying away clear of subnormal numbers.
const TINY: f32 = 1e-15;

impl Filter {
    /// `None` where the response is flat over all that the DAQ can see.
    pub fn new(response: Response, rate_hz: f64) -> Option<Self> {
        match response {
            Response::Lag { corner_hz } => {
                let power = |lane: usize| libm::exp(-TAU * corner_hz / rate_hz * (lane + 1) as f64);
                Some(Self::Lag(Lanes::from_fn(power), 0.0))
            }
            Response::Resonance { frequency_hz, damping_ratio } if frequency_hz < rate_hz / 2.0 => {
                let angle = TAU * frequency_hz / rate_hz;
                let radius = libm::exp(-damping_ratio * angle);
                let last =
                    2.0 * radius * libm::cos(angle * (1.0 - damping_ratio * damping_ratio).sqrt());
                let weights = [1.0 - last + radius * radius, last, -radius * radius];
                Some(Self::Resonance(weights.map(|weight| weight as f32), [0.0; 2]))
            }
            _ => None,
        }
    }

    /// Filters whole vectors.
    #[inline(always)]
    pub fn apply<S: Simd>(&mut self, simd: S, input: &[f32], output: &mut [f32]) {
        match self {
            Self::Lag(powers, last) => {
                let (pole, powers, mut carried) = (powers.0, powers.load(simd), *last);
                // What a sample this many lanes back still gives. The first lanes have none.
                let back = |lanes: usize| {
                    f32x16::from_fn(simd, |lane| if lane < lanes { 0.0 } else { pole[lanes - 1] })
                };
                let (one, two, four, eight) = (back(1), back(2), back(4), back(8));
                for at in (0..input.len()).step_by(LANES) {
                    let mut sum = load(simd, input, at) * (1.0 - pole[0]) + TINY;
                    sum += sum.rotate_elements_right::<1>() * one;
                    sum += sum.rotate_elements_right::<2>() * two;
                    sum += sum.rotate_elements_right::<4>() * four;
                    sum += sum.rotate_elements_right::<8>() * eight;
                    store(sum + powers * carried, output, at);
                    carried = carried * pole[15] + sum[LANES - 1];
                }
                *last = carried;
            }
            Self::Resonance([gain, first, second], [last, before]) => {
                for (input, output) in input.iter().zip(output) {
                    *output = (*gain * input + TINY + *second * *before) + *first * *last;
                    (*before, *last) = (*last, *output);
                }
            }
        }
    }
}
