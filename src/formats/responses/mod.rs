//! Frequency responses from tap tests.

mod read;
mod response;
mod table;
mod uff;
mod unit;
mod written;

pub use response::{Response, ResponseKind, ResponseLine};
pub(crate) use unit::ResponseUnit;
