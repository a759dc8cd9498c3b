//! Simulated, recorded and linked machines.

mod logged;
pub mod simulated;

pub use logged::Logged;
