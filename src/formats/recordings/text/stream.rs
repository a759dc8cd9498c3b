//! Streams the rows of a recording in text, parsing several stretches of it at once.

use super::feed::Feed;
use super::plan::Plan;
use super::rows::Parsed;
use crate::formats::common::number::number;
use crate::formats::recordings::track::Sink;
use crate::numeric::stats;
use crate::{Error, Result};
use rayon::prelude::*;
use std::io::{self, Read};
use std::path::Path;

/// One thread parses this much at a time. No line may be longer.
const STRETCH_BYTES: usize = 1 << 18;
/// This much is read at a time, and the plan is made from the first of it.
pub const BUFFER_BYTES: usize = 16 * STRETCH_BYTES;
/// A last row is compared with this many above it, and with at least so many.
const ROWS_COMPARED: usize = 200;
const ROWS_COMPARED_MIN: usize = 3;

/// The length of the whole lines at the start of some bytes.
pub fn whole_lines(bytes: &[u8]) -> usize {
    let last = |end: u8| bytes.iter().rposition(|&byte| byte == end);
    last(b'\n').or_else(|| last(b'\r')).map_or(0, |at| at + 1)
}

/// The part of a file that is in memory.
struct Buffer<R> {
    file: R,
    bytes: Vec<u8>,
    filled: usize,
}

impl<R: Read> Buffer<R> {
    /// Drops what lies before a byte, and reads on.
    fn advance(&mut self, from: usize) -> io::Result<()> {
        self.bytes.copy_within(from..self.filled, 0);
        self.filled -= from;
        while let count @ 1.. = self.file.read(&mut self.bytes[self.filled..])? {
            self.filled += count;
        }
        Ok(())
    }

    fn text(&self) -> &[u8] {
        &self.bytes[..self.filled]
    }

    fn holds_the_end(&self) -> bool {
        self.filled < self.bytes.len()
    }
}

impl Plan {
    /// Whether the last cell of a text seems cut in the middle: it is shorter than any above it and begins
    /// as they do, but its value is unlike theirs.
    fn ends_short(&self, text: &[u8]) -> bool {
        let last_cell = |line: &[u8]| {
            String::from_utf8_lossy(
                line.trim_ascii().rsplit(|&byte| byte == self.separator).next().unwrap_or_default(),
            )
            .into_owned()
        };
        let is_data =
            |line: &&[u8]| !line.trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic);
        let rows = text.rsplit(|&byte| byte == b'\n').take_while(is_data);
        let cells: Vec<String> = rows.take(ROWS_COMPARED).map(last_cell).collect();
        let [last, above @ ..] = &cells[..] else { return false };
        let is_short = above.len() >= ROWS_COMPARED_MIN
            && above.iter().all(|cell| cell.len() > last.len() + 1);
        let start = |cell: &str| cell.trim_start_matches('-').chars().next();
        let (least, greatest) =
            stats::range(above.iter().filter_map(|cell| number(cell, self.mark)));
        let is_usual =
            number(last, self.mark).is_some_and(|value| (least..=greatest).contains(&value));
        is_short && !is_usual && above.iter().any(|cell| start(cell) == start(last))
    }

    /// The row from `at` on, which has no line end, unless it seems to be cut off.
    fn last_row(&self, text: &[u8], at: usize) -> Option<Parsed> {
        let row = self.parse(&text[at..]);
        let has_last_cell = !row.samples.last()?.iter().any(|sample| sample.is_nan());
        (row.problem.is_none() && has_last_cell && !self.ends_short(text)).then_some(row)
    }

    /// Parses the whole lines from `at` on, and moves `at` past them.
    fn parse_lines(&self, text: &[u8], at: &mut usize) -> Vec<Parsed> {
        let mut stretches = Vec::new();
        while let length @ 1.. = whole_lines(&text[*at..text.len().min(*at + STRETCH_BYTES)]) {
            stretches.push(&text[*at..*at + length]);
            *at += length;
        }
        stretches.par_iter().map(|bytes| self.parse(bytes)).collect()
    }
}

/// Streams a text file whose plan is made from its first lines.
pub fn stream(
    path: &Path,
    sink: &mut dyn Sink,
    plan: impl FnOnce(&[u8], &mut dyn Sink) -> Result<Plan, String>,
) -> Result<()> {
    let fault = |problem: &dyn std::fmt::Display| Error::file(path, problem);
    let file = std::fs::File::open(path).map_err(|error| fault(&error))?;
    let file = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    let mut buffer = Buffer { file, bytes: vec![0; BUFFER_BYTES], filled: 0 };
    buffer.advance(0).map_err(|error| fault(&error))?;
    let plan = plan(buffer.text(), sink).map_err(|problem| fault(&problem))?;
    let mut at = plan.data_at;
    let mut lines = buffer.text()[..at].iter().filter(|&&byte| byte == b'\n').count();
    let mut skipped = 0;
    let mut feed = None;
    loop {
        let text = buffer.text();
        let mut stretches = plan.parse_lines(text, &mut at);
        if text.len() - at >= STRETCH_BYTES {
            return Err(fault(&format_args!("a line is over {} KiB long", STRETCH_BYTES >> 10)));
        }
        if buffer.holds_the_end() && text[at..].iter().any(u8::is_ascii_digit) {
            match plan.last_row(text, at) {
                Some(row) => stretches.push(row),
                None => {
                    sink.note("the file is cut off; its last, incomplete row was left out".into())
                }
            }
        }
        for stretch in &stretches {
            lines += stretch.lines;
            skipped += stretch.skipped;
            if let Some(problem) = &stretch.problem {
                return Err(fault(&format_args!("line {lines}: {problem}")));
            }
        }
        let feed = match &mut feed {
            Some(feed) => feed,
            None => feed.insert(Feed::start(path, &plan, &stretches, sink)?),
        };
        for stretch in &stretches {
            feed.stretch(stretch, sink)?;
        }
        if buffer.holds_the_end() {
            break;
        }
        buffer.advance(at).map_err(|error| fault(&error))?;
        at = 0;
    }
    if skipped > 0 {
        sink.note(format!("lines of text among the samples were left out: {skipped}"));
    }
    Ok(())
}
