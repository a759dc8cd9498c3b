//! Regressors, feature selection, splits and metrics.

mod blend;
mod dense;
mod elm;
mod forest;
mod gp;
mod linear;
mod lstm;
mod metrics;
mod mlp;
mod regressor;
mod rows;
mod select;
mod sequence;
pub mod split;
mod tree;

pub use blend::Blend;
pub use elm::Elm;
pub use forest::{Forest, Growth};
pub use metrics::{mape_percent, r2, rmse};
pub use mlp::{Mlp, Training};
pub use regressor::{Kind, Recipe};
pub use rows::{Rows, Scale, Scaler};
pub(crate) use select::{pearson, select_features};
use sequence::Sequence;
