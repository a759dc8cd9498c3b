//! Every reader and writer of users' files.

mod output;
mod table_writer;
mod text;

pub use output::Output;
pub use table_writer::{Column, TableWriter};
pub use text::{ends_in, read_text};
