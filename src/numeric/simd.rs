//! Run-time SIMD dispatch with a lane count that never depends on the CPU.

use fearless_simd::{f32x16, prelude::*};

/// Lanes of the vector that the kernels use. Narrower CPUs split it, so sums keep their order.
pub const LANES: usize = 16;

/// One vector's worth of values, on its own cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    /// Fills each lane from its index, rounding to `f32`.
    pub fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
        Self(std::array::from_fn(|lane| value(lane) as f32))
    }

    /// Loads the values into a vector.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    /// Overwrites the values from a vector.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: f32x16<S>) {
        vector.store_array(&mut self.0);
    }
}

/// Loads the vector that starts at `values[at]`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + LANES])
}

/// Stores a vector from `values[at]` on.
#[inline(always)]
pub fn store<S: Simd>(vector: f32x16<S>, values: &mut [f32], at: usize) {
    vector.store_slice(&mut values[at..at + LANES]);
}

/// Adds neighbouring lanes: those of `a` give the low half, and those of `b` the high half.
#[inline(always)]
pub fn fold<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    a.unzip_low(b) + a.unzip_high(b)
}

/// Runs a kernel with the widest instructions that this CPU has.
///
/// The kernel and everything it calls must be `#[inline(always)]`.
macro_rules! widest {
    ($simd:ident => $kernel:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $kernel)
    };
}
pub(crate) use widest;
