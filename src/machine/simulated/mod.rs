//! The simulated machine: a shop floor, its instruments and its faults, behind [`crate::rig::Machine`].

mod fault;
mod floor;
mod machine;
mod offsets;
mod shop;
mod spoil;

pub use fault::{Fault, FaultKind};
pub use floor::{Causes, Truth};
pub use machine::Simulated;
pub use shop::{Job, Production, Shop};
