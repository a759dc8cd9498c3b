//! Recordings that are rows of text, such as CSV and LVM.

mod feed;
mod plan;
mod rows;
mod segments;
mod stream;

pub(super) use plan::{Plan, Role};
pub(super) use segments::{Keys, TIME_HEADING};
pub(super) use stream::{BUFFER_BYTES, stream, whole_lines};
