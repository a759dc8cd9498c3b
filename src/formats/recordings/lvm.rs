//! LabVIEW measurement files.

use super::text::{self, Keys, Plan, Role, TIME_HEADING};
use super::track::{Sink, Timing, Track};
use crate::Result;
use std::path::Path;

/// The separator and an undeclared decimal mark are sought in this many bytes.
const SEARCHED_BYTES: usize = 2000;
const COMMA_SEPARATED: &[u8] = b"Separator,Comma";

/// The header of the first segment, and the byte at which its data begins.
fn first_header(head: &[u8], separator: u8) -> (Keys, usize) {
    let mut keys = Keys::default();
    let mut data_at = 0;
    for line in head.split_inclusive(|&byte| byte == b'\n') {
        data_at += line.len();
        if keys.add(line, separator) {
            break;
        }
    }
    (keys, data_at)
}

fn has_decimal_commas(keys: &Keys, data: &[u8]) -> bool {
    let first_rows = &data[..data.len().min(SEARCHED_BYTES)];
    match keys.cell("Decimal_Separator", 1) {
        // Old writers do not declare it.
        "" => first_rows.contains(&b',') && !first_rows.contains(&b'.'),
        mark => mark == ",",
    }
}

fn plan(head: &[u8]) -> Result<Plan, String> {
    let has_commas = head
        .windows(COMMA_SEPARATED.len())
        .take(SEARCHED_BYTES)
        .any(|bytes| bytes == COMMA_SEPARATED);
    let separator = if has_commas { b',' } else { b'\t' };
    let (keys, data_at) = first_header(head, separator);
    let names =
        keys.row(TIME_HEADING).ok_or("it has no row of headings that starts with X_Value")?;
    let mark = if !has_commas && has_decimal_commas(&keys, &head[data_at..]) { ',' } else { '.' };
    let mut plan =
        Plan { separator, mark, first_header: Some(keys.clone()), data_at, ..Plan::default() };
    for (column, name) in names.iter().enumerate() {
        let is_comment = name == "Comment" && column + 1 == names.len();
        if name == TIME_HEADING && keys.cell("X_Columns", 1) != "No" {
            plan.add_clock(1.0, keys.step_s(column + 1));
        } else if name == TIME_HEADING || is_comment {
            plan.roles.push(Role::Skip);
        } else {
            plan.add_track(Track {
                name: name.clone(),
                unit: keys.cell("Y_Unit_Label", column).into(),
                timing: keys
                    .step_s(column)
                    .map_or(Timing::Unknown, |step_s| Timing::Even(1.0 / step_s)),
                start_s: keys.number("X0", column).unwrap_or(0.0),
            });
        }
    }
    Ok(plan)
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    text::stream(path, sink, |head, _| plan(head))
}
