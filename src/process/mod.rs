//! The physical truth: force, dynamics, stability, wear, heat and the surface left behind.
//!
//! x is the feed direction, y the wall's normal and z the height above the tool's tip. The angle of
//! an edge runs clockwise from +y. Forces act on the tool. Kernels work in mm, N, s and radians.

mod conditions;
mod cut;
mod grid;
mod material;
mod modes;
mod pass;
mod solver;
pub mod stability;
mod steady;
mod surface;
mod thermal;
mod tool;
mod variation;
mod vibration;
mod wear;

pub use conditions::{Conditions, Tooth};
pub use cut::{Cut, Direction};
pub use grid::{Grid, Setup};
pub use material::Material;
pub use modes::{Mode, Modes};
pub use pass::{Finished, Pass, Revolution, Wall};
pub use solver::{Place, Row, Solver, column};
pub use steady::{FlutePoint, SteadyCut};
pub use surface::Surface;
pub use thermal::Thermal;
pub use tool::Tool;
pub use variation::{Blank, KNOTS, Variation};
pub use wear::{Edges, Wear, WornTool};
