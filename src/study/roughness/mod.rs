//! The roughness paper's experiment.
