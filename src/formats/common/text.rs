//! Small text files.

use crate::{Error, Result};
use std::io::Read;
use std::path::Path;

/// Reads a whole file of at most `limit` bytes as UTF-8, or as its byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path, limit)?).0.into_owned())
}

/// Reads a whole file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::file(path, error))? as u64 > limit {
        return Err(Error::file(path, format_args!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

/// Reads the whole lines in the first `limit` bytes of a file.
pub fn read_head(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    let is_all = (read.map_err(|error| Error::file(path, error))? as u64) < limit;
    let mut text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    if !is_all {
        text.truncate(text.rfind(['\n', '\r']).unwrap_or(0));
    }
    Ok(text)
}

/// Whether a path has this extension, in any letter case.
pub fn ends_in(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Parses XML of bounded depth, with no entities of its own.
pub fn parse_xml(text: &str) -> Result<roxmltree::Document<'_>, String> {
    const DEPTH_MAX: usize = 200;
    let mut depth: usize = 0;
    for tag in text.split('<').skip(1) {
        let closes_itself = tag.rsplit_once('>').is_some_and(|(tag, _)| tag.ends_with('/'));
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !closes_itself && !tag.starts_with(['?', '!']) {
            depth += 1;
        }
        if depth > DEPTH_MAX {
            return Err(format!("its elements are nested over {DEPTH_MAX} deep"));
        }
    }
    roxmltree::Document::parse(text.trim_start())
        .map_err(|error| format!("it is not well-formed XML: {error}"))
}
