//! Regressors, feature selection and metrics.
