//! Sheets with a row for each part and a column for each characteristic, whose first rows hold the
//! nominals and the limits.

use crate::Result;
use crate::formats::common::cells::is_missing;
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::names::plain_name;
use crate::formats::common::unit::split_unit;
use crate::formats::tables::Table;

/// The row of nominals stands among this many.
const TOP_ROWS: usize = 10;
const NOMINAL_NAMES: [&str; 5] = ["nominal", "nom", "target", "soll", "sollwert"];

/// The same with a row for each characteristic and a column for each part, if the table is such a sheet.
pub(super) fn by_characteristic(table: &Table) -> Result<Option<Table>> {
    let is_nominals = |&row: &usize| {
        NOMINAL_NAMES.contains(&plain_name(split_unit(table.text(row, 0)).0).as_str())
    };
    let Some(nominals) = (0..table.len().min(TOP_ROWS)).find(is_nominals) else { return Ok(None) };
    // The rows of nominals and limits are named by words alone, and parts have numbers.
    let is_of_drawing =
        |&row: &usize| !table.text(row, 0).contains(|letter: char| letter.is_ascii_digit());
    let drawing_rows = Vec::from_iter((0..table.len().min(TOP_ROWS)).filter(is_of_drawing));
    let is_size = |&column: &usize| {
        drawing_rows.iter().any(|&row| table.text(row, column).contains(char::is_numeric))
    };
    let (sizes, others): (Vec<usize>, Vec<usize>) = (1..table.names().len()).partition(is_size);
    if let Some(&column) = sizes.iter().find(|&&column| is_missing(table.text(nominals, column))) {
        return Err(
            table.fault(nominals, format_args!("`{}` has no nominal", table.names()[column]))
        );
    }
    if sizes.is_empty() {
        return Ok(None);
    }

    let has_units = sizes.iter().any(|&column| table.length_um(column).is_some());
    let mut names = vec!["characteristic".to_string()];
    names.extend((0..table.len()).map(|row| table.text(row, 0).to_string()));
    names.extend(has_units.then(|| "uom".into()));
    let mut turned = table.reshaped(names, Vec::new());
    for column in sizes {
        let mut cells = vec![split_unit(&table.names()[column]).0];
        cells.extend((0..table.len()).map(|row| table.text(row, column)));
        cells.push(table.written_unit(column));
        turned.push(table.line(nominals), &cells);
    }
    let mut left_out = LeftOut::default();
    for column in others {
        left_out.add(&table.names()[column], "for want of a nominal");
    }
    turned.notes.extend(left_out.notes());
    Ok(Some(turned))
}
