//! The physical truth: force, dynamics, stability, wear, heat and the surface left behind.
//!
//! x is the feed direction, y the wall's normal and z the height above the tool's tip. The angle of
//! an edge runs clockwise from +y. Forces act on the tool. Kernels work in mm, N, s and radians.

mod cut;
mod material;
mod modes;
pub mod stability;
mod tool;

pub use cut::{Cut, Direction};
pub use material::Material;
pub use modes::{Mode, Modes};
pub use tool::Tool;
