//! Regressors, feature selection, splits and metrics.

mod activation;
mod blend;
mod elm;
mod familiar;
mod forest;
mod gp;
mod linear;
mod metrics;
mod neural;
mod range;
mod regressor;
mod rows;
mod search;
mod select;
mod shape;
pub mod split;

pub use blend::Blend;
pub use elm::Elm;
pub use familiar::Familiar;
pub use forest::{Forest, Growth};
pub(crate) use metrics::place_of_least;
pub use metrics::{mape_percent, r2, rmse};
pub use neural::{Mlp, Training};
pub use regressor::{Kind, Recipe};
pub use rows::{Rows, Scale, Scaler};
pub(crate) use select::{pearson, select_features};
pub use shape::ShapeError;
