//! Spreadsheets.

use super::shape::{self, SAMPLE_ROWS};
use super::table::Table;
use calamine::{DataRef, Reader, Xlsx};
use std::collections::BTreeMap;
use std::path::Path;

const CELLS_MAX: usize = 10_000_000;

type Rows = BTreeMap<u32, Vec<String>>;

/// Reads cell by cell, so that one stray cell far down a sheet costs nothing.
fn rows(
    workbook: &mut Xlsx<std::io::BufReader<std::fs::File>>,
    sheet: &str,
) -> Result<(usize, Rows), String> {
    let Ok(mut cells) = workbook.worksheet_cells_reader(sheet) else { return Ok((0, Rows::new())) };
    let (mut rows, mut numbers, mut count) = (Rows::new(), 0, 0);
    while let Some(cell) = cells.next_cell().map_err(|error| error.to_string())? {
        let (row, column) = cell.get_position();
        let text = calamine::Data::from(cell.get_value().clone()).to_string();
        if !text.trim().is_empty() {
            let row = rows.entry(row).or_default();
            count += (column as usize + 1).saturating_sub(row.len()) + text.len() / 24;
            if count > CELLS_MAX {
                return Err(format!("the sheet `{sheet}` has over {CELLS_MAX} cells"));
            }
            numbers += usize::from(matches!(cell.get_value(), DataRef::Float(_) | DataRef::Int(_)));
            row.resize(row.len().max(column as usize + 1), String::new());
            row[column as usize] = text.trim().into();
        }
    }
    Ok((numbers, rows))
}

/// The sheet with the most numbers.
pub(super) fn table(path: &Path) -> Result<Table, String> {
    let mut workbook: Xlsx<_> = calamine::open_workbook(path)
        .map_err(|error| format!("it cannot be read as xlsx ({error}); save it as xlsx or CSV"))?;
    let mut best = (0, Rows::new());
    for sheet in workbook.sheet_names() {
        let found = rows(&mut workbook, &sheet)?;
        best = if (found.0, found.1.len()) > (best.0, best.1.len()) { found } else { best };
    }
    let (lines, mut rows): (Vec<u32>, Vec<_>) = best.1.into_iter().unzip();
    let (sample, width) =
        (rows.len().min(SAMPLE_ROWS), rows.iter().map(Vec::len).max().unwrap_or(0));
    rows[..sample].iter_mut().for_each(|row| row.resize(width, String::new()));
    let header = shape::header(&rows[..sample])?;
    let mut table = Table::new(path, header.names, header.units);
    lines
        .iter()
        .zip(&rows)
        .skip(header.data_row)
        .for_each(|(line, row)| table.push(*line as usize + 1, row));
    Ok(table)
}
