//! Speed of the work on studies of policies.

use crate::harness::Bench;

pub fn measure(_bench: &mut Bench) {}
