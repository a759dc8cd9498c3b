//! CSV and its relatives.

use super::shape::{self, Header, SAMPLE_ROWS};
use super::table::Table;
use std::path::Path;

/// How a delimited file is written.
pub(super) struct Dialect {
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
        let separator = shape::separator(head);
        let (starts, rows): (Vec<usize>, Vec<_>) =
            shape::split(head, separator).take(SAMPLE_ROWS).unzip();
        let header = shape::header(&rows)?;
        let mark = shape::decimal_mark(rows[header.data_row..].iter().flatten(), separator)?;
        Ok(Self {
            separator,
            mark,
            data_at: starts.get(header.data_row).copied().unwrap_or(head.len()),
            header,
            rows,
        })
    }
}

/// Counts lines from 1, as the place in a text moves on.
#[derive(Default)]
struct Lines {
    at: usize,
    ends: usize,
}

impl Lines {
    fn of(&mut self, text: &[u8], at: usize) -> usize {
        let at = at + text[at..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        self.ends += text[self.at..at].iter().filter(|&&byte| byte == b'\n').count();
        self.at = at;
        self.ends + 1
    }
}

pub(super) fn table(path: &Path, text: &str) -> Result<Table, String> {
    let text = text.as_bytes();
    let Dialect { separator, header, data_at, .. } = Dialect::of(&text[..text.len().min(1 << 22)])?;
    let (mut table, mut lines) = (Table::new(path, header.names, header.units), Lines::default());
    let mut marks = Vec::new();
    for (at, row) in shape::split(&text[data_at..], separator) {
        let line = lines.of(text, data_at + at);
        if row.iter().skip(table.names().len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {line}: {}",
                shape::too_wide(row.len(), table.names().len(), separator)
            ));
        }
        marks.extend(
            row.iter().filter(|cell| cell.contains([',', '.'])).take(20_000 - marks.len()).cloned(),
        );
        table.push(line, &row);
    }
    table.mark = shape::decimal_mark(marks.iter(), separator)?;
    Ok(table)
}
