//! Every reader and writer of users' files.
//!
//! There are four kinds of content, and each takes any format that can hold it: a table, a recording of
//! signals, a log of measured sizes, which is a table with a meaning, and a frequency response.

mod common;
mod detect;
mod logs;
mod open;
mod recordings;
mod responses;
mod tables;

pub use common::format::Format;
pub(crate) use common::left_out::with_notes;
pub(crate) use common::names::{listed, normalised, plain_name, words};
pub(crate) use common::number::{is_number, is_quantity, quantity};
pub(crate) use common::output::Output;
pub use common::stored::{Stored, read_stored};
pub(crate) use common::text::{ends_in, read_bytes, read_text};
pub(crate) use common::unit::{Dimension, Unit, split_unit, unit_of};
pub(crate) use common::yaml;
pub(crate) use common::yaml_file::{YamlFile, explain};
pub use detect::detect;
pub use logs::{
    GaugeFile, GaugeReading, GaugeRow, GaugeSettings, LogColumns, LoggedPass, LoggedSize,
    MeasuredLog, Series,
};
pub use open::stream;
pub use recordings::{Recording, Sink, Timing, Track, mtconnect};
pub(crate) use responses::ResponseUnit;
pub use responses::{Response, ResponseKind, ResponseLine};
pub(crate) use tables::TableWriter;
pub use tables::{Column, Table};
