//! Speed of the work on stability and calibration.

use crate::harness::Bench;

pub fn measure(_bench: &mut Bench) {}
