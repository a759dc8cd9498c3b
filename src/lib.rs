//! A simulation and hardware-in-the-loop test rig for milling.

pub mod learn;
pub mod numeric;
pub mod signal;
