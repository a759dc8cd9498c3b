//! CSV and TSV as a recording, and DynoWare's export, which is CSV under a title that gives the rate.

use super::clock::time_scale;
use super::text::{self, BUFFER_BYTES, Plan, Role, whole_lines};
use super::track::{Sink, Timing, Track};
use crate::Result;
use crate::formats::common::cells::is_missing;
use crate::formats::common::dialect::{Dialect, split};
use crate::formats::common::header::unnamed;
use crate::formats::common::left_out::{LeftOut, with_notes};
use crate::formats::common::moment::time_s;
use crate::formats::common::names::plain_name;
use crate::formats::common::number::number;
use crate::formats::common::unit::split_unit;
use std::cell::LazyCell;
use std::path::Path;

const RATE_NAMES: [&str; 4] = ["samplingratehz", "sampleratehz", "samplerate", "ratehz"];
/// A column that begins late is judged by this many of its cells.
const LATE_CELLS: usize = 20;

fn declared_rate_hz(title: &[Vec<String>], mark: char) -> Option<f64> {
    let declares =
        |row: &&Vec<String>| row.len() > 1 && RATE_NAMES.contains(&plain_name(&row[0]).as_str());
    number(&title.iter().find(declares)?[1], mark).filter(|rate_hz| *rate_hz > 0.0)
}

/// The cells of a column that are not missing.
fn present(rows: &[Vec<String>], column: usize) -> impl Iterator<Item = &str> {
    rows.iter()
        .filter_map(move |row| row.get(column))
        .map(String::as_str)
        .filter(|cell| !is_missing(cell))
}

fn mostly(cells: &[&str], holds: impl Fn(&str) -> bool) -> bool {
    2 * cells.iter().filter(|cell| holds(cell)).count() > cells.len()
}

/// Joins the cells of each number, if commas are both the separator and the decimal mark. That is sure
/// where every row has twice as many cells as there are headings, and every second one is a fraction.
fn paired(rows: &[Vec<String>], headings: usize) -> Option<Vec<Vec<String>>> {
    let join = |row: &Vec<String>| {
        let cells = Vec::from_iter(row.chunks_exact(2).map(|pair| pair.join(",")));
        (row.len() == 2 * headings && cells.iter().all(|cell| number(cell, ',').is_some()))
            .then_some(cells)
    };
    // The last row may be cut off.
    let (_, whole_rows) = rows.split_last()?;
    whole_rows.iter().map(join).collect::<Option<Vec<_>>>().filter(|rows| !rows.is_empty())
}

/// What the first cells of a column show it to hold.
enum Content {
    /// Stamps whose unit has this many seconds. So many of them differ from the one before.
    Times {
        unit_s: f64,
        changes: usize,
        are_numbers: bool,
    },
    Numbers,
    Text,
    Nothing,
}

impl Content {
    fn of(cells: &[&str], name: &str, unit: &str, mark: char) -> Self {
        let changes = cells.windows(2).filter(|pair| pair[0] != pair[1]).count();
        if cells.is_empty() {
            Self::Nothing
        } else if mostly(cells, |cell| time_s(cell).is_some()) {
            Self::Times { unit_s: 1.0, changes, are_numbers: false }
        } else if mostly(cells, |cell| number(cell, mark).is_some()) {
            let first = cells.iter().find_map(|cell| number(cell, mark)).unwrap_or(0.0);
            time_scale(name, unit, first).map_or(Self::Numbers, |unit_s| Self::Times {
                unit_s,
                changes,
                are_numbers: true,
            })
        } else {
            Self::Text
        }
    }
}

fn plan(head: &[u8], sink: &mut dyn Sink) -> Result<Plan, String> {
    let Dialect { separator, mark, header, rows, data_at } = Dialect::of(head)?;
    let (title, first_rows) = rows.split_at(header.data_row);
    let pairs = paired(first_rows, header.names.len()).filter(|_| separator == b',');
    let rate_hz = declared_rate_hz(title, mark);
    let (first_rows, mark) = pairs.as_deref().map_or((first_rows, mark), |rows| (rows, ','));
    if pairs.is_some() {
        sink.note("commas are both its separator and its decimal mark, so each pair of cells was read as one number".into());
    }
    let all_rows = LazyCell::new(|| {
        let data = &head[data_at..whole_lines(head).max(data_at)];
        Vec::from_iter(split(data, separator).map(|(_, row)| row))
    });
    let mut contents = Vec::new();
    for (column, (name, unit)) in header.names.iter().zip(&header.units).enumerate() {
        let mut cells: Vec<&str> = present(first_rows, column).collect();
        if cells.is_empty() && *name != unnamed(column) {
            cells.extend(present(&all_rows, column).take(LATE_CELLS));
        }
        contents.push(Content::of(&cells, name, unit, mark));
    }
    // Of several columns of times, one may only say when the rows were saved.
    let changes = |&column: &usize| {
        if let Content::Times { changes, .. } = contents[column] { Some(changes) } else { None }
    };
    let clock = (0..contents.len()).rev().max_by_key(changes);

    let mut plan = Plan { separator, mark, is_paired: pairs.is_some(), data_at, ..Plan::default() };
    let mut left_out = LeftOut::default();
    for (column, (name, unit)) in header.names.iter().zip(&header.units).enumerate() {
        match contents[column] {
            Content::Times { unit_s, .. } if Some(column) == clock => {
                plan.add_clock(unit_s, rate_hz.map(f64::recip));
                continue;
            }
            Content::Numbers | Content::Times { are_numbers: true, .. } => {
                let unit = if unit.is_empty() { split_unit(name).1 } else { unit }.into();
                let timing = rate_hz.map_or(Timing::Unknown, Timing::Even);
                plan.add_track(Track { name: name.clone(), unit, timing, start_s: 0.0 });
                continue;
            }
            Content::Times { .. } => left_out.add(name, "as a second column of times"),
            Content::Text => left_out.add(name, "as text"),
            Content::Nothing if *name == unnamed(column) => {}
            Content::Nothing if head.len() == BUFFER_BYTES => {
                left_out.add(name, &format!("as empty in the first {} MiB", BUFFER_BYTES >> 20))
            }
            Content::Nothing => left_out.add(name, "as empty"),
        }
        plan.roles.push(Role::Skip);
    }
    if plan.tracks.is_empty() {
        return Err(with_notes("it has no column of samples", &left_out.notes()));
    }
    for note in left_out.notes() {
        sink.note(note);
    }
    // The one clock also times the columns to its left.
    for (_, clock) in &mut plan.tracks {
        *clock = plan.clocks.len().checked_sub(1);
    }
    Ok(plan)
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    text::stream(path, sink, plan)
}
