//! Speed of the work on trained models.

use crate::harness::Bench;

pub fn measure(_bench: &mut Bench) {}
