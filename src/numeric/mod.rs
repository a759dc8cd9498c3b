//! Random streams, bit-stable maths and statistics.
//!
//! Everything here gives the same bits on every CPU: transcendental functions come from `libm`,
//! vectors have a fixed number of lanes, and nothing fuses a multiply with an add.

pub mod confidence;
pub(crate) mod fit;
pub(crate) mod krylov;
pub(crate) mod matrix;
pub(crate) mod noise;
pub mod random;
pub(crate) mod simd;
pub mod spectrum;
pub mod stats;
pub mod units;
pub(crate) mod wide;
