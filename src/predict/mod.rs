//! The roughness and shape-error pipelines.

pub mod shape;
