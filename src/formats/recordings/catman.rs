//! The text export of HBM catman.
//!
//! Under a title, it has a row of names, one of units, and rows of other facts about each channel. One of
//! those has each channel's exact step, as `dt =0.5 ms`. Each sample rate has a column of times.

use super::text::{self, Plan, Role};
use super::track::{Sink, Timing, Track};
use crate::Result;
use crate::formats::common::dialect::decimal_mark;
use crate::formats::common::number::{is_number, quantity};
use crate::formats::common::unit::{Dimension, size_of_unit};
use std::path::Path;

/// The rows above the samples are among this many.
const TITLE_ROWS_MAX: usize = 200;

/// The value of a line of the title such as `SEPARATOR: 9`.
fn declared(lines: &[String], key: &str) -> Option<usize> {
    lines.iter().find_map(|line| {
        line.strip_prefix(key)?.trim_matches([':', ' ', '\t', ';', ',']).parse().ok()
    })
}

fn step_s(cell: &str) -> Option<f64> {
    let written = cell.strip_prefix("dt")?.trim_start_matches([' ', '=']);
    let (step, unit) = quantity(&written.replace(',', "."), '.')?;
    Some(step * unit.size_as(Dimension::TIME)?).filter(|step_s| *step_s > 0.0)
}

fn plan(head: &[u8]) -> Result<Plan, String> {
    let raw = Vec::from_iter(head.split_inclusive(|&byte| byte == b'\n').take(TITLE_ROWS_MAX));
    let lines = Vec::from_iter(
        raw.iter().map(|line| encoding_rs::WINDOWS_1252.decode(line).0.into_owned()),
    );
    let separator =
        declared(&lines, "SEPARATOR").and_then(|code| u8::try_from(code).ok()).unwrap_or(b'\t');
    let cells = |line: &String| {
        Vec::from_iter(line.split(separator as char).map(|cell| cell.trim().to_string()))
    };
    let rows = Vec::from_iter(lines.iter().map(cells));
    let title_end = lines
        .iter()
        .position(|line| line.starts_with("MAXLINES"))
        .ok_or("its title has no line MAXLINES")?;
    let filled = |row: &usize| rows[*row].iter().any(|cell| !cell.is_empty());
    let names_at = (title_end + 1..rows.len()).find(filled).ok_or("it ends within its title")?;
    let steps_at =
        (names_at..rows.len()).find(|&row| rows[row].iter().any(|cell| cell.starts_with("dt")));
    // Further facts may be numbers too, so the samples follow a blank row where there is one.
    let is_data = |row: &usize| {
        filled(row) && rows[*row].iter().all(|cell| cell.is_empty() || is_number(cell))
    };
    let blank_at =
        (names_at..rows.len()).find(|row| lines[*row].trim_matches(['\r', '\n']).is_empty());
    let data_row =
        (blank_at.unwrap_or(names_at)..rows.len()).find(is_data).ok_or("it has no samples")?;

    let cell = |row: usize, column: usize| {
        rows.get(row).and_then(|cells| cells.get(column)).map_or("", String::as_str)
    };
    let step_of = |column: usize| step_s(cell(steps_at?, column));
    let mark = decimal_mark(rows[data_row..].iter().flatten(), separator)?;
    let data_at = raw[..data_row].iter().map(|line| line.len()).sum();
    let mut plan = Plan { separator, mark, data_at, ..Plan::default() };
    let mut steps_s = Vec::new();
    for (column, name) in rows[names_at].iter().enumerate() {
        let unit = cell(names_at + 1, column);
        let is_clock = ["time", "zeit"].iter().any(|word| name.to_lowercase().starts_with(word));
        if name.is_empty() {
            plan.roles.push(Role::Skip);
        } else if let Some(unit_s) = size_of_unit(unit, Dimension::TIME).filter(|_| is_clock) {
            plan.add_clock(unit_s, step_of(column));
        } else {
            let timing =
                step_of(column).map_or(Timing::Unknown, |step_s| Timing::Even(1.0 / step_s));
            plan.add_track(Track { name: name.clone(), unit: unit.into(), timing, start_s: 0.0 });
            steps_s.push(step_of(column));
        }
    }
    for ((_, clock), step_s) in plan.tracks.iter_mut().zip(steps_s) {
        *clock = plan.clocks.iter().position(|its_s| *its_s == step_s);
    }
    Ok(plan)
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    text::stream(path, sink, |head, _| plan(head))
}
