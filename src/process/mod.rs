//! The physical truth: force, dynamics, stability, wear, heat and the surface left behind.
//!
//! x is the feed direction, y the wall's normal and z the height above the tool's tip. The angle of
//! an edge runs clockwise from +y. Forces act on the tool. Kernels work in mm, N, s and radians.

mod cut;
mod engagement;
mod grid;
mod march;
mod margin;
mod material;
mod modes;
mod pass;
mod settle;
mod setup;
mod solver;
pub mod stability;
mod steady;
mod surface;
mod thermal;
mod tool;
mod variation;
mod vibration;
mod wall;
mod wear;

pub use cut::{Cut, Direction};
pub use engagement::{Engagement, Knot, Segment};
pub use grid::Grid;
pub use margin::Margin;
pub use material::Material;
pub use modes::{LIMIT_FACTORS, Mode, Modes};
pub use pass::{Finished, GaugeLine, Pass, Revolution};
pub use settle::{Settled, Start, settle};
pub use setup::Setup;
pub use solver::{Place, Row, Solver, column};
pub use steady::{FlutePoint, SteadyCut};
pub use surface::Surface;
pub use thermal::Thermal;
pub use tool::Tool;
pub use variation::{Blank, KNOTS, Variation};
pub use wall::{HEIGHTS, Section, Wall};
pub use wear::{Edges, Tooth, Wear, WornTool};
