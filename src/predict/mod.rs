//! The roughness and shape-error pipelines.
