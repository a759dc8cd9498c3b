//! Finds the separator and the decimal mark of delimited text.

use super::cells::is_value;
use super::header::{Header, SAMPLE_ROWS, filled};
use super::number::{certain_mark, is_number, number};

/// The separator of a file with one column.
const NO_SEPARATOR: u8 = 0;
/// A separator must part this share of the rows alike. Spaces also stand within text, so they need more.
const AGREEMENT_MIN: f64 = 0.5;
const SPACES_AGREEMENT_MIN: f64 = 0.9;

/// How a delimited file is written.
pub struct Dialect {
    pub separator: u8,
    pub mark: char,
    pub header: Header,
    /// The first rows, those above the data included.
    pub rows: Vec<Vec<String>>,
    /// The byte at which the data begins.
    pub data_at: usize,
}

impl Dialect {
    /// Judges a file by its first lines.
    pub fn of(head: &[u8]) -> Result<Self, String> {
        let separator = separator(head);
        let (starts, rows): (Vec<usize>, Vec<_>) = split(head, separator).take(SAMPLE_ROWS).unzip();
        let header = Header::of(&rows)?;
        let mark = decimal_mark(rows[header.data_row..].iter().flatten(), separator)?;
        let data_at = starts.get(header.data_row).copied().unwrap_or(head.len());
        Ok(Self { separator, mark, header, rows, data_at })
    }
}

/// Rows of trimmed cells, each with the byte at which it starts. A space parts columns by any run of them.
pub fn split(text: &[u8], separator: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).flexible(true).delimiter(separator).from_reader(text);
    reader.into_byte_records().flatten().map(move |record| {
        let cells =
            record.iter().filter(|cell| separator != b' ' || !matches!(**cell, [] | [b'#']));
        let cells =
            cells.map(|cell| String::from_utf8_lossy(cell).trim().trim_matches('"').to_string());
        (record.position().map_or(0, |position| position.byte() as usize), cells.collect())
    })
}

fn first_rows(head: &[u8], separator: u8) -> Vec<Vec<String>> {
    let rows = split(head, separator).map(|(_, row)| row);
    rows.filter(|row| filled(row) > 0).take(SAMPLE_ROWS).collect()
}

/// The share of the later rows that a separator parts into the commonest width, if that is two or more.
fn agreement(head: &[u8], separator: u8) -> f64 {
    if !head.contains(&separator) {
        return 0.0;
    }
    let rows = first_rows(head, separator);
    let later = &rows[rows.len() / 2..];
    let agreeing =
        |row: &Vec<String>| later.iter().filter(|other| other.len() == row.len()).count();
    let most = later.iter().filter(|row| row.len() > 1).map(agreeing).max().unwrap_or(0);
    most as f64 / later.len().max(1) as f64
}

/// Whether most lines are one number, in which a comma is then the decimal mark.
fn is_one_column(head: &[u8]) -> bool {
    let lines = first_rows(head, NO_SEPARATOR);
    let numbers = lines.iter().filter(|line| is_number(&line[0])).count();
    if 2 * numbers < lines.len() {
        return false;
    }
    match lines.iter().take_while(|line| !is_value(&line[0])).last() {
        Some(heading) => !heading[0].contains(','),
        None => agreement(head, b',') < AGREEMENT_MIN,
    }
}

fn is_parted_by_spaces(head: &[u8]) -> bool {
    let is_all_values =
        |row: &Vec<String>| row.iter().all(|cell| is_value(cell) && !cell.ends_with(','));
    agreement(head, b' ') >= SPACES_AGREEMENT_MIN
        && first_rows(head, b' ').iter().rev().take(3).any(is_all_values)
}

/// The separator that parts the most rows into the same number of cells.
fn separator(head: &[u8]) -> u8 {
    for separator in [b'\t', b';', b'|'] {
        if agreement(head, separator) >= AGREEMENT_MIN {
            return separator;
        }
    }
    // A comma may be a decimal mark, so it is the last to be believed.
    if is_one_column(head) {
        NO_SEPARATOR
    } else if is_parted_by_spaces(head) {
        b' '
    } else {
        b','
    }
}

/// The decimal mark of these cells.
pub fn decimal_mark<'a>(
    cells: impl Iterator<Item = &'a String> + Clone,
    separator: u8,
) -> Result<char, String> {
    let certain = |mark| cells.clone().filter(|cell| certain_mark(cell) == Some(mark)).count();
    let commas = certain(',');
    let points = certain('.');
    if commas + points > 0 {
        return Ok(if commas > points { ',' } else { '.' });
    }
    let doubtful =
        |mark: char| cells.clone().find(|cell| cell.contains(mark) && number(cell, mark).is_some());
    match doubtful(',') {
        Some(_) if separator != b',' => Ok(','),
        Some(cell) if doubtful('.').is_none() => Err(format!(
            "`{cell}` could have a decimal comma or a thousands mark; save the file with decimal points"
        )),
        _ => Ok('.'),
    }
}

/// Why a row is wider than its header.
pub fn too_wide(cells: usize, names: usize, separator: u8) -> String {
    let hint = if separator == b',' {
        "; if commas are both the separator and the decimal mark, export again with semicolons"
    } else {
        ""
    };
    format!("it has {cells} cells under {names} headings{hint}")
}
