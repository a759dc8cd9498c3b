//! CutPro's frequency responses: rows of three numbers, of which the first also has the headings.
//!
//! ```text
//! 0.0  1.25e-07  0.0  Freq Hz Real m/N Imag m/N
//! ```

use super::table::Table;
use crate::formats::common::number::is_number;
use std::path::Path;

const COLUMNS: usize = 3;

/// Each heading with its unit, from the end of the first row.
fn headings(text: &str) -> Option<Vec<&str>> {
    let first_row =
        Vec::from_iter(text.trim_start().split(['\r', '\n']).next()?.split_whitespace());
    let (numbers, words) = first_row.split_at_checked(COLUMNS)?;
    let is_headed = words.len() == 2 * COLUMNS && words[0].to_lowercase().starts_with("freq");
    (is_headed && numbers.iter().all(|cell| is_number(cell))).then(|| words.to_vec())
}

pub fn begins(text: &str) -> bool {
    headings(text).is_some()
}

pub fn table(path: &Path, text: &str) -> Result<Table, String> {
    let words = headings(text).ok_or("its first row has no headings")?;
    let every_other =
        |first: usize| words[first..].iter().step_by(2).map(|word| word.to_string()).collect();
    let mut table = Table::new(path, every_other(0), every_other(1));
    for (line, row) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        table.push(line, &Vec::from_iter(row.split_whitespace()));
    }
    if text.contains(',') {
        table.mark = ',';
    }
    Ok(table)
}
