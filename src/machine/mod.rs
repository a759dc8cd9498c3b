//! Simulated, recorded and linked machines.

pub mod simulated;
