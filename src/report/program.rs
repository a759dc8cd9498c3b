//! The report of `inspect` on an NC program.

use super::{Document, Table, counted};
use crate::nc::Summary;
use serde_json::{Value, json};

const VALUES_LISTED: usize = 16;

fn listed(values: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let more = if values.len() > VALUES_LISTED { " and more" } else { "" };
    Vec::from_iter(values.take(VALUES_LISTED).map(|value| value.to_string())).join(", ") + more
}

/// Its units, tools, speeds and offsets.
pub fn inspection(name: &str, summary: &Summary) -> (Document, Value) {
    let unit = match summary.unit() {
        Some("mm") => "in millimetres",
        Some(_) => "in inches",
        None => "with no one unit of its own",
    };
    let mut document = Document::new(
        name,
        None,
        format!("It is an NC program of {}, {unit}.", counted(summary.blocks as u64, "block")),
    );
    let lists = [
        ("Programs, O", &summary.programs),
        ("Tools, T", &summary.tools),
        ("Spindle speeds, S", &summary.spindle_speeds),
        ("Feeds, F", &summary.feeds),
        ("Radius offsets, D", &summary.radius_offsets),
        ("Length offsets, H", &summary.length_offsets),
        ("G codes", &summary.g_codes),
    ];
    let rows = lists
        .into_iter()
        .filter(|(_, values)| !values.is_empty())
        .map(|(word, values)| [word.to_string(), listed(values.iter())]);
    document.table(Table::new(&["Word", "Values"], rows));
    if !summary.has_cutter_compensation() {
        document.text("It has no G41 or G42, so no radius offset moves its cutter.");
    }
    let unread = &summary.unread_lines;
    let notes = Vec::from_iter((!unread.is_empty()).then(|| {
        format!(
            "these lines are not in FANUC's language, and were left out: {}",
            listed(unread.iter())
        )
    }));
    document.notes(&notes);
    let mut json = json!({ "holds": "nc_program", "format": "an NC program", "unit": summary.unit(), "notes": notes });
    json["program"] = json!(summary);
    (document, json)
}
