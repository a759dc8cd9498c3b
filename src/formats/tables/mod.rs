//! Tables: named columns of cells.

pub(super) mod cutpro;
pub(super) mod delimited;
pub(super) mod dprnt;
pub(super) mod parquet;
pub(super) mod qdas;
pub(super) mod qif;
pub(super) mod sizes;
mod table;
mod writer;
pub(super) mod xlsx;

pub use table::Table;
pub use writer::{Column, TableWriter};
