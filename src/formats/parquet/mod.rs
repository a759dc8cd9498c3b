//! Opens Parquet, and reads it as a table.

mod signals;

pub(super) use signals::stream;

use super::Table;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

const CELLS_MAX: usize = 20_000_000;

/// The library panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, String> {
    let result = catch_unwind(AssertUnwindSafe(read))
        .map_err(|_| "this Parquet file is damaged".to_string())?;
    result.map_err(|error| format!("it cannot be read: {error}"))
}

fn open(path: &Path) -> Result<SerializedFileReader<File>, String> {
    guarded(|| SerializedFileReader::new(File::open(path)?))
        .map_err(|why| why + "; it may be cut off")
}

pub(super) fn table(path: &Path) -> Result<Table, String> {
    let file = open(path)?;
    let names: Vec<String> = file
        .metadata()
        .file_metadata()
        .schema()
        .get_fields()
        .iter()
        .map(|field| field.name().into())
        .collect();
    if (file.metadata().file_metadata().num_rows() as usize).saturating_mul(names.len()) > CELLS_MAX
    {
        return Err(format!("it has over {CELLS_MAX} cells"));
    }
    let mut table = Table::new(path, names, Vec::new());
    let text = |(_, field): (&String, &Field)| match field {
        Field::Null => String::new(),
        Field::Str(text) => text.trim().into(),
        Field::Double(value) => value.to_string(),
        Field::Float(value) => value.to_string(),
        other => other.to_string(),
    };
    guarded(|| {
        for (line, row) in (1..).zip(file.get_row_iter(None)?) {
            table.push(line, &row?.get_column_iter().map(text).collect::<Vec<_>>());
        }
        Ok(table)
    })
}
