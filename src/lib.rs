//! A simulation and hardware-in-the-loop test rig for milling.

mod error;

pub mod calibrate;
pub mod cli;
pub mod formats;
pub mod learn;
pub mod link;
pub mod machine;
pub mod numeric;
pub mod policy;
pub mod predict;
pub mod process;
pub mod report;
pub mod rig;
pub mod scenario;
pub mod sensors;
pub mod signal;
pub mod study;
pub mod virtual_control;

pub use error::{Checked, Error, Invalid, Result};
