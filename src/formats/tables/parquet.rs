//! Parquet as a table.

use super::table::Table;
use crate::formats::common::guarded::guarded;
use crate::formats::common::parquet::open;
use parquet::errors::ParquetError;
use parquet::file::reader::FileReader;
use parquet::record::Field;
use std::path::Path;

const CELLS_MAX: usize = 20_000_000;

fn cell(field: &Field) -> String {
    match field {
        Field::Null => String::new(),
        Field::Str(text) => text.trim().into(),
        Field::Double(value) => value.to_string(),
        Field::Float(value) => value.to_string(),
        other => other.to_string(),
    }
}

/// Its first `rows_max` rows.
pub fn table(path: &Path, rows_max: usize) -> Result<Table, String> {
    let file = open(path)?;
    let described = file.metadata().file_metadata();
    let fields = described.schema().get_fields();
    let names: Vec<String> = fields.iter().map(|field| field.name().into()).collect();
    if (described.num_rows() as usize).min(rows_max).saturating_mul(names.len()) > CELLS_MAX {
        return Err(format!("it has over {CELLS_MAX} cells"));
    }
    let mut table = Table::new(path, names, Vec::new());
    guarded(|| {
        for (line, row) in (1..).zip(file.get_row_iter(None)?.take(rows_max)) {
            let cells = Vec::from_iter(row?.get_column_iter().map(|(_, field)| cell(field)));
            table.push(line, &cells);
        }
        Ok::<_, ParquetError>(table)
    })
}
