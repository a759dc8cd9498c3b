//! Regressors, feature selection, splits and metrics.

mod dense;
mod forest;
mod metrics;
mod mlp;
mod rows;
mod select;
mod tree;

pub use forest::{Forest, Growth};
pub use metrics::{mape_percent, r2, rmse};
pub use mlp::{Mlp, Training};
pub use rows::{Rows, Scale, Scaler};
pub use select::{Choice, pearson, select_features};
