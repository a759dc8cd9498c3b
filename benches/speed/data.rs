//! Speed of the work on users' recordings.

use crate::harness::Bench;

pub fn measure(_bench: &mut Bench) {}
