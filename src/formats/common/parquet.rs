//! Opens Parquet.

use super::guarded::guarded;
use parquet::file::reader::SerializedFileReader;
use std::fs::File;
use std::path::Path;

pub fn open(path: &Path) -> Result<SerializedFileReader<File>, String> {
    guarded(|| SerializedFileReader::new(File::open(path)?))
        .map_err(|why| why + "; it may be cut off")
}
