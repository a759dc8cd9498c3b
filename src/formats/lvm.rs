//! LabVIEW measurement files.

use super::text_signals::{self, Plan, Role};
use super::{Sink, Timing, Track};
use crate::Result;
use std::collections::HashMap;
use std::path::Path;

fn plan(head: &[u8]) -> Result<Plan, String> {
    let separator = if head.windows(15).take(2000).any(|bytes| bytes == b"Separator,Comma") {
        b','
    } else {
        b'\t'
    };
    let (mut keys, mut data_at) = (HashMap::new(), 0);
    for line in head.split_inclusive(|&byte| byte == b'\n') {
        let text = encoding_rs::WINDOWS_1252.decode_without_bom_handling(line).0;
        let cells: Vec<String> =
            text.trim_end().split(separator as char).map(|cell| cell.trim().into()).collect();
        data_at += line.len();
        keys.insert(cells[0].clone(), cells);
        if keys.contains_key("X_Value") {
            break;
        }
    }
    let names = keys.get("X_Value").ok_or("it has no row of headings that starts with X_Value")?;
    let cell = |key: &str, column: usize| {
        keys.get(key).and_then(|cells| cells.get(column)).map_or("", String::as_str)
    };
    // Old writers do not declare their decimal mark.
    let first_rows = &head[data_at..head.len().min(data_at + 2000)];
    let undeclared_comma = cell("Decimal_Separator", 1).is_empty()
        && first_rows.contains(&b',')
        && !first_rows.contains(&b'.');
    let mark = if separator != b',' && (cell("Decimal_Separator", 1) == "," || undeclared_comma) {
        ','
    } else {
        '.'
    };
    let value = |key, column| cell(key, column).replace(',', ".").parse::<f64>().ok();
    let mut plan = Plan {
        separator,
        mark,
        roles: Vec::new(),
        tracks: Vec::new(),
        clocks: Vec::new(),
        headers_recur: true,
        data_at,
    };
    for (column, name) in names.iter().enumerate() {
        let step_s = |column| value("Delta_X", column).filter(|step| *step > 0.0);
        if name == "X_Value" && cell("X_Columns", 1) != "No" {
            plan.roles.push(Role::Time(plan.clocks.len(), 1.0));
            plan.clocks.push(step_s(column + 1));
        } else if name == "X_Value" || name == "Comment" && column + 1 == names.len() {
            plan.roles.push(Role::Skip);
        } else {
            let timing = step_s(column).map_or(Timing::Unknown, |step| Timing::Even(1.0 / step));
            let track = Track {
                name: name.clone(),
                unit: cell("Y_Unit_Label", column).into(),
                timing,
                start_s: value("X0", column).unwrap_or(0.0),
            };
            plan.roles.push(Role::Samples(plan.tracks.len()));
            plan.tracks.push((track, plan.clocks.len().checked_sub(1)));
        }
    }
    Ok(plan)
}

pub(super) fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    text_signals::stream(path, sink, |head, _| plan(head))
}
