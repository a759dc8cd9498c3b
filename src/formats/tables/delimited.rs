//! CSV and its relatives, as a table.

use super::table::Table;
use crate::formats::common::dialect::{Dialect, decimal_mark, split, too_wide};
use std::path::Path;

/// The dialect is judged on this many bytes, and the decimal mark on this many cells that have one.
const HEAD_BYTES: usize = 4 << 20;
const MARKED_CELLS: usize = 20_000;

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

/// Whether a table's last cell has two decimals fewer than any above it.
fn ends_short(table: &Table) -> bool {
    let decimals = |row: usize| {
        let cell = table.text(row, table.names().len() - 1);
        cell.rsplit_once(table.mark).map_or(0, |(_, fraction)| fraction.len())
    };
    let Some(last @ 1..) = table.len().checked_sub(1) else { return false };
    (0..last).all(|row| decimals(row) > decimals(last) + 1)
}

pub fn table(path: &Path, text: &str) -> Result<Table, String> {
    let text = text.as_bytes();
    let Dialect { separator, header, data_at, .. } =
        Dialect::of(&text[..text.len().min(HEAD_BYTES)])?;
    let width = header.names.len();
    let mut table = Table::under(path, header);
    let mut lines = Lines::default();
    let mut marked = Vec::new();
    for (at, row) in split(&text[data_at..], separator) {
        let line = lines.of(text, data_at + at);
        if row.iter().skip(width).any(|cell| !cell.is_empty()) {
            return Err(format!("line {line}: {}", too_wide(row.len(), width, separator)));
        }
        let with_marks = row.iter().filter(|cell| cell.contains([',', '.']));
        marked.extend(with_marks.take(MARKED_CELLS - marked.len()).cloned());
        table.push(line, &row);
    }
    table.mark = decimal_mark(marked.iter(), separator)?;
    if text.last().is_some_and(u8::is_ascii_digit) && ends_short(&table) {
        let line = table.line(table.len() - 1);
        table.notes.push(format!("line {line} has no line end, and fewer decimals than those above it; the file may be cut off"));
    }
    Ok(table)
}
