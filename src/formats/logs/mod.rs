//! Logs: the sizes that a probe or a CMM has measured, part after part.

mod account;
mod columns;
mod dates;
mod files;
mod gauge;
mod history;
mod keys;
mod lengths;
mod limits;
mod measured;
mod readings;
mod rows;
mod series;
mod sheet;
mod sides;
mod specification;
mod transposed;

pub use columns::LogColumns;
pub use gauge::{GaugeFile, GaugeReading, GaugeRow, GaugeSettings};
pub use measured::MeasuredLog;
pub use series::{LoggedPass, LoggedSize, Series};
