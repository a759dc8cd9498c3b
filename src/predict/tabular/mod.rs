//! Models of users' own tables, whose rows hold features or name recordings.

mod inputs;
mod model;
mod runs;

pub use inputs::{Input, Inputs};
pub use model::{Asked, Fitted, Model, Prediction, Scores};
