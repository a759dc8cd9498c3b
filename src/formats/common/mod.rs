//! What several kinds of content share: bytes, text, cells, and the containers that hold any of them.

pub mod binary;
pub mod cells;
pub mod dialect;
pub mod format;
pub mod guarded;
pub mod header;
pub mod left_out;
pub mod moment;
pub mod names;
pub mod number;
pub mod output;
pub mod parquet;
pub mod stored;
pub mod text;
pub mod uff;
pub mod unit;
pub mod yaml;
pub mod yaml_file;
