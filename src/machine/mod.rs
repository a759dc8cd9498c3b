//! The machines that the loop can drive.

pub mod linked;
pub mod logged;
