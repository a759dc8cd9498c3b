//! What a SINUMERIK control records of itself.

pub(in crate::formats) mod edge;
mod edge_payload;
pub(in crate::formats) mod trace;
