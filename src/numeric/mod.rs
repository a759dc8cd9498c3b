//! Random streams, bit-stable maths and statistics.
//!
//! Everything here gives the same bits on every CPU: transcendental functions come from `libm`,
//! vectors have a fixed number of lanes, and nothing fuses a multiply with an add.

pub mod confidence;
pub mod fit;
pub mod krylov;
pub mod matrix;
pub mod noise;
pub mod random;
pub mod simd;
pub mod spectrum;
pub mod stats;
