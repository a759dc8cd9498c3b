//! A real or virtual control as a machine, and the modes that stand on it.

mod dry;
mod machine;
mod programs;

pub use dry::DryRun;
pub use machine::{Health, Linked};
pub use programs::programs;
