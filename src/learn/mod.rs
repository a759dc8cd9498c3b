//! Regressors, feature selection, splits and metrics.
