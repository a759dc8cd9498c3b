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
    Ok(table)
}
