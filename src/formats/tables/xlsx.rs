//! Spreadsheets.

use super::table::Table;
use crate::formats::common::guarded::guarded;
use crate::formats::common::header::{Header, SAMPLE_ROWS};
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::names::{listed, plain_name};
use calamine::{DataRef, Dimensions, Reader, SheetVisible, Xlsx};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

const CELLS_MAX: usize = 10_000_000;

type Workbook = Xlsx<BufReader<File>>;

#[derive(Default)]
struct Sheet {
    name: String,
    /// Those that are not blank, by their place from 0.
    rows: BTreeMap<u32, Vec<String>>,
    numbers: usize,
}

fn cell_text(value: &DataRef) -> String {
    match value {
        DataRef::DateTime(moment) if moment.is_datetime() => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            let is_time_of_day = moment.as_f64() < 1.0;
            if is_time_of_day { clock } else { format!("{year:04}-{month:02}-{day:02} {clock}") }
        }
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

impl Sheet {
    /// Reads cell by cell, so that one stray cell far down a sheet costs nothing.
    fn read(workbook: &mut Workbook, name: &str) -> Result<Self, String> {
        let mut sheet = Self { name: name.into(), ..Self::default() };
        let Ok(mut cells) = workbook.worksheet_cells_reader(name) else { return Ok(sheet) };
        let mut count = 0;
        while let Some(cell) = cells.next_cell().map_err(|error| error.to_string())? {
            let text = cell_text(cell.get_value());
            if text.trim().is_empty() {
                continue;
            }
            let (row, column) = cell.get_position();
            let column = column as usize;
            let row = sheet.rows.entry(row).or_default();
            // Long text counts as the empty cells that would take the same memory.
            count += (column + 1).saturating_sub(row.len()) + text.len() / size_of::<String>();
            if count > CELLS_MAX {
                return Err(format!("the sheet `{name}` has over {CELLS_MAX} cells"));
            }
            if matches!(cell.get_value(), DataRef::Float(_) | DataRef::Int(_)) {
                sheet.numbers += 1;
            }
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text.trim().into();
        }
        Ok(sheet)
    }

    /// Gives a merged cell's value to all its rows. The file has it in the first alone.
    fn fill_down(&mut self, Dimensions { start, end }: Dimensions) {
        let column = start.1 as usize;
        let Some(value) = self.rows.get(&start.0).and_then(|row| row.get(column)).cloned() else {
            return;
        };
        for (_, row) in self.rows.range_mut(start.0..=end.0.max(start.0)) {
            row.resize(row.len().max(column + 1), String::new());
            row[column].clone_from(&value);
        }
    }
}

/// The sheet that is named, or else the visible one with the most numbers.
fn chosen(
    workbook: &mut Workbook,
    named: Option<&str>,
    left_out: &mut LeftOut,
) -> Result<Sheet, String> {
    let sheets = workbook.sheets_metadata().to_vec();
    if let Some(name) = named {
        let found = sheets.iter().find(|sheet| plain_name(&sheet.name) == plain_name(name));
        let names = sheets.iter().map(|sheet| &sheet.name);
        return Sheet::read(
            workbook,
            &found
                .ok_or_else(|| format!("it has no sheet `{name}`; it has {}", listed(names)))?
                .name,
        );
    }
    let mut best = Sheet::default();
    for described in &sheets {
        if described.visible != SheetVisible::Visible {
            left_out.add(&described.name, "as a hidden sheet");
            continue;
        }
        let mut sheet = Sheet::read(workbook, &described.name)?;
        if (sheet.numbers, sheet.rows.len()) > (best.numbers, best.rows.len()) {
            std::mem::swap(&mut sheet, &mut best);
        }
        if !sheet.rows.is_empty() {
            left_out.add(&sheet.name, "as a sheet with no more numbers than the one that was read; --sheet chooses another");
        }
    }
    Ok(best)
}

fn read(path: &Path, named: Option<&str>) -> Result<Table, String> {
    let mut workbook: Workbook = calamine::open_workbook(path).map_err(|error| {
        format!("it is a zip archive or a workbook that cannot be read as xlsx ({error}); unpack it, or save it as xlsx or CSV")
    })?;
    let mut left_out = LeftOut::default();
    let mut sheet = chosen(&mut workbook, named, &mut left_out)?;
    let width = sheet.rows.values().map(Vec::len).max().unwrap_or(0);
    let mut first_rows = Vec::from_iter(sheet.rows.values().take(SAMPLE_ROWS).cloned());
    for row in &mut first_rows {
        row.resize(width, String::new());
    }
    let header = Header::of(&first_rows)?;
    let first_data = sheet.rows.keys().nth(header.data_row).copied().unwrap_or(u32::MAX);
    let merged =
        workbook.merge_cells_by_sheet_name(&sheet.name).map_err(|error| error.to_string())?;
    for range in merged.into_iter().filter(|range| range.start.0 >= first_data) {
        sheet.fill_down(range);
    }
    let mut table = Table::under(path, header);
    for (&place, row) in sheet.rows.range(first_data..) {
        table.push(place as usize + 1, row);
    }
    table.sheet = Some(sheet.name);
    table.notes.extend(left_out.notes());
    Ok(table)
}

pub fn table(path: &Path, named: Option<&str>) -> Result<Table, String> {
    guarded(|| Ok::<_, String>(read(path, named)))?
}
