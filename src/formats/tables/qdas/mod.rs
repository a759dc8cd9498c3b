//! The ASCII transfer format of Q-DAS, which is also called AQDEF.
//!
//! A DFQ file describes its characteristics and then gives their values. A DFD file has only the first
//! half, and a DFX file the second.

mod characteristic;
mod halves;
mod lines;

pub use halves::without_other_halves;

use super::sizes::{self, Part};
use super::table::Table;
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::names::listed;
use crate::formats::common::text::read_text;
use lines::Content;
use std::path::Path;

const HALF_BYTES_MAX: u64 = 256 << 20;
const ROWS_MAX: usize = 5_000_000;

/// Whether the first line has a key, or values with their separators.
pub fn begins(text: &str) -> bool {
    let lines = || text.split(['\r', '\n']);
    let first = lines().next().unwrap_or_default();
    let has_separators = first.contains([lines::NEXT_CHARACTERISTIC, lines::NEXT_FIELD]);
    let has_values = has_separators && first.starts_with(|letter: char| letter.is_ascii_digit());
    let keyed_lines = lines().filter(|line| lines::Keyed::of(line).is_some()).count();
    has_values || (lines::Keyed::of(first).is_some() && keyed_lines > 1)
}

/// Reads the file, and its other half if it has only one.
fn content(path: &Path, text: &str, notes: &mut Vec<String>) -> Result<Content, String> {
    let mut content = Content::default();
    let mut halves = Vec::new();
    let mut read_half = |content: &mut Content, half: &Path| {
        let name = half.file_name().unwrap_or_default().display();
        halves.push(name.to_string());
        let text = read_text(half, HALF_BYTES_MAX).map_err(|error| error.to_string())?;
        content.read(&text).map_err(|problem| format!("{name}: {problem}"))
    };
    if !text.split(['\r', '\n']).filter_map(lines::Keyed::of).any(|keyed| keyed.describes()) {
        let alone = "it has Q-DAS values and no description; put its DFD file beside it, under the same name";
        read_half(&mut content, &halves::description_of(path).ok_or(alone)?)?;
    }
    content.read(text)?;
    if content.characteristics.iter().all(|its| its.values.is_empty()) {
        let all_values = halves::values_of(path);
        if all_values.is_empty() {
            return Err(
                "it has a Q-DAS description and no values; put its DFX files beside it".into()
            );
        }
        for values in all_values {
            read_half(&mut content, &values)?;
        }
    }
    notes.extend(
        (!halves.is_empty()).then(|| format!("its other half was taken from {}", listed(&halves))),
    );
    Ok(content)
}

/// One row for each size of each part.
pub fn table(path: &Path, text: &str) -> Result<Table, String> {
    let mut notes = Vec::new();
    let content = content(path, text, &mut notes)?;
    let mut left_out = LeftOut::default();
    let mut taken = Vec::new();
    for (characteristic, name) in content.characteristics.iter().zip(content.names()) {
        match characteristic.size(&name, &content.common)? {
            Ok(size) => taken.push((characteristic, size)),
            Err(why) => left_out.add(&name, why),
        }
    }
    let with_units = taken.iter().filter(|(_, size)| size.unit_mm.is_some()).count();
    if let Some((_, size)) = taken.iter().find(|(_, size)| size.unit_mm.is_none() && with_units > 0)
    {
        return Err(format!(
            "`{}` has no unit in K2142, though other characteristics have",
            size.size.name
        ));
    }
    let parts = taken.iter().map(|(its, _)| its.values.len()).max().unwrap_or(0);
    if parts.saturating_mul(taken.len()) > ROWS_MAX {
        return Err(format!("it has over {ROWS_MAX} values"));
    }

    let mut table = sizes::empty(path, with_units > 0);
    table.counts_its_parts = true;
    for place in 0..parts {
        let name = (place + 1).to_string();
        for (characteristic, drawn) in &mut taken {
            let Some(value) = characteristic.values.get(place) else { continue };
            if value.is_marked_invalid() {
                left_out.add(
                    &format!("{} of part {name}", drawn.size.name),
                    "as its attribute marks the value invalid",
                );
            }
            drawn.size.measured = value.valid() * drawn.unit_mm.unwrap_or(1.0);
            drawn.size.add_to(
                &mut table,
                value.line,
                &Part { name: &name, date: &value.date, machine: &value.machine },
            );
        }
    }
    table.notes = notes;
    table.notes.extend(
        content
            .cut_off
            .then(|| "the file is cut off; its last, incomplete line was left out".into()),
    );
    table.notes.extend(left_out.notes());
    Ok(table)
}
