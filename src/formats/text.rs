//! Small text files.

use crate::{Error, Result};
use std::io::Read;
use std::path::Path;

/// Reads a whole file of at most `limit` bytes as UTF-8, or as its byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::file(path, error))? as u64 > limit {
        return Err(Error::file(path, format_args!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Whether a path has this extension, in any letter case.
pub fn ends_in(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
