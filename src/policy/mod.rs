//! Compensation policies: observations go in, the next offset and probe request come out.

mod interface;

pub use interface::{Decision, Needs, Observation, Policy};
