//! The loop called many times.

pub mod campaign;
pub mod roughness;
