//! The simulator behind a FANUC's wire protocol, running the rig's own NC programs.

mod commands;
mod control;
mod expression;
mod interpreter;
mod server;

pub use control::{Troubles, VirtualControl};
pub use server::Server;

/// The series that it reports, by which a rig can tell that its readings are simulated.
pub const SERIES: &str = "MRIG";
