//! Parses a stretch of whole lines into samples and stamps.

use super::plan::{Plan, Role};
use crate::formats::common::cells::is_missing;
use crate::formats::common::dialect::{split, too_wide};
use crate::formats::common::moment::time_s;
use crate::formats::common::names::shortened;
use crate::formats::common::number::{is_number, number, quick_number};

/// This many rows are parsed before they are dealt out to their columns.
const BATCH_ROWS: usize = 256;

/// What one stretch holds.
#[derive(Default)]
pub(super) struct Parsed {
    pub samples: Vec<Vec<f64>>,
    pub times: Vec<Vec<f64>>,
    pub rows: usize,
    /// The lines of the headers of segments, each with the number of rows before it.
    pub headers: Vec<(usize, Vec<u8>)>,
    pub lines: usize,
    /// The lines of text among them.
    pub skipped: usize,
    /// What stopped the parsing, on the last line counted.
    pub problem: Option<String>,
}

/// The first line without its end, and its length with it.
fn first_line(bytes: &[u8]) -> (&[u8], usize) {
    let length = bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(bytes.len());
    let end = if bytes[length..].starts_with(b"\r\n") { 2 } else { 1 };
    (&bytes[..length], (length + end).min(bytes.len()))
}

impl Plan {
    /// Reads a line of plain numbers into `row`, and gives its length.
    #[inline(always)]
    fn quick_line(&self, bytes: &[u8], row: &mut [f64]) -> Option<usize> {
        let mut at = 0;
        for (column, (role, value)) in self.roles.iter().zip(row).enumerate() {
            if column > 0 {
                match bytes.get(at) {
                    Some(&byte) if byte == self.separator => at += 1,
                    _ if *role == Role::Skip && column + 1 == self.roles.len() => break,
                    _ => return None,
                }
            }
            if *role == Role::Skip {
                let ends_cell = |byte: &u8| *byte == self.separator || b"\"\r\n".contains(byte);
                at += bytes[at..].iter().position(ends_cell)?;
                continue;
            }
            while bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            let (number, length) = quick_number(&bytes[at..], self.mark as u8)?;
            *value = number;
            at += length;
        }
        match bytes[at..] {
            [b'\r', b'\n', ..] => Some(at + 2),
            [b'\n' | b'\r', ..] => Some(at + 1),
            _ => None,
        }
    }

    /// A number with no fraction would take the next one for it.
    fn has_all_pairs(&self, line: &[u8]) -> bool {
        line.iter().filter(|&&byte| byte == b',').count() + 1 == 2 * self.roles.len()
    }

    fn cells(&self, line: &[u8]) -> Vec<String> {
        if line.contains(&b'"') || self.separator == b' ' {
            return split(line, self.separator).next().unwrap_or_default().1;
        }
        let cells = line.split(|&byte| byte == self.separator);
        cells.map(|cell| String::from_utf8_lossy(cell).trim().into()).collect()
    }

    /// Reads any other line, and says whether it holds data.
    fn slow_line(&self, line: &[u8], row: &mut [f64]) -> Result<bool, String> {
        let mut cells = self.cells(line);
        if self.is_paired && cells.iter().any(|cell| is_number(cell)) {
            if !self.has_all_pairs(line) {
                return Err(too_wide(cells.len(), self.roles.len(), self.separator));
            }
            cells = cells.chunks(2).map(|pair| pair.join(",")).collect();
        }
        let mut has_a_value = false;
        let mut wrong = None;
        for (column, role) in self.roles.iter().enumerate() {
            let cell = cells.get(column).map_or("", String::as_str);
            let read = match role {
                Role::Skip => continue,
                Role::Time(..) => number(cell, self.mark).or_else(|| time_s(cell)),
                Role::Samples(_) => number(cell, self.mark).or_else(|| cell.parse().ok()),
            };
            row[column] = read.unwrap_or(f64::NAN);
            has_a_value |= read.is_some();
            if read.is_none() && !is_missing(cell) {
                wrong.get_or_insert(cell);
            }
        }
        if !has_a_value {
            return Ok(false);
        }
        if let Some(cell) = wrong {
            return Err(format!("`{}` is not a number", shortened(cell)));
        }
        let has_further_cells = cells.iter().skip(self.roles.len()).any(|cell| !cell.is_empty());
        if has_further_cells && self.first_header.is_none() {
            return Err(too_wide(cells.len(), self.roles.len(), self.separator));
        }
        Ok(true)
    }

    /// Takes the first line off `bytes`, and says whether it put data into `row`.
    #[inline(always)]
    fn take_line(&self, bytes: &mut &[u8], row: &mut [f64], parsed: &mut Parsed) -> bool {
        parsed.lines += 1;
        let is_header =
            self.first_header.is_some() && (bytes[0].is_ascii_alphabetic() || bytes[0] == b'*');
        if !is_header
            && let Some(length) = self.quick_line(bytes, row)
            && (!self.is_paired || self.has_all_pairs(&bytes[..length]))
        {
            *bytes = &bytes[length..];
            return true;
        }
        let (line, length) = first_line(bytes);
        *bytes = &bytes[length..];
        if is_header {
            parsed.headers.push((parsed.rows, line.into()));
            return false;
        }
        match self.slow_line(line, row) {
            Ok(true) => return true,
            Ok(false) => parsed.skipped += usize::from(line.iter().any(u8::is_ascii_alphabetic)),
            Err(problem) => parsed.problem = Some(problem),
        }
        false
    }

    fn deal_out(&self, rows: &[f64], parsed: &mut Parsed) {
        for (column, role) in self.roles.iter().enumerate() {
            let values = rows.chunks_exact(self.roles.len()).map(|row| row[column]);
            match *role {
                Role::Time(clock, unit_s) => {
                    parsed.times[clock].extend(values.map(|time| time * unit_s))
                }
                Role::Samples(track) => parsed.samples[track].extend(values),
                Role::Skip => {}
            }
        }
    }

    pub(super) fn parse(&self, mut bytes: &[u8]) -> Parsed {
        let mut parsed = Parsed {
            samples: vec![Vec::new(); self.tracks.len()],
            times: vec![Vec::new(); self.clocks.len()],
            ..Parsed::default()
        };
        let width = self.roles.len();
        let mut batch = vec![0.0; BATCH_ROWS.min(bytes.len() / width + 1) * width];
        while !bytes.is_empty() && parsed.problem.is_none() {
            let mut filled = 0;
            while filled < batch.len() && !bytes.is_empty() && parsed.problem.is_none() {
                if self.take_line(&mut bytes, &mut batch[filled..filled + width], &mut parsed) {
                    filled += width;
                    parsed.rows += 1;
                }
            }
            self.deal_out(&batch[..filled], &mut parsed);
        }
        parsed
    }
}
