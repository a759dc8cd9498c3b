//! A simulation and hardware-in-the-loop test rig for milling.

mod error;

pub mod numeric;

pub mod signal;

pub mod learn;

pub mod formats;

pub mod policy;

pub mod rig;

pub mod process;

pub use error::{Checked, Error, Invalid, Result};
