//! The report of `hil check`.

use super::{Document, Table, number};
use crate::study::Contact;

/// What was found, and what to fix.
pub fn document(address: &str, contact: &Contact) -> Document {
    let (identity, unknown) = (&contact.identity, || "unknown".to_string());
    let headline = if identity.spelling.is_some() {
        "The control answers, and its offsets can be compensated."
    } else {
        "The control answers, but cannot be armed."
    };
    let mut document = Document::new(format!("{address}, read only"), None, headline);
    let either = |flag: Option<bool>, words: [&str; 2]| {
        flag.map_or_else(unknown, |flag| words[usize::from(flag)].into())
    };
    let rows = [
        ("Control", identity.control.clone()),
        ("Axes", identity.axes.join(", ")),
        ("Unit", either(identity.inch, ["mm", "inch"])),
        ("Offset memory", identity.offset_memory.map_or_else(unknown, String::from)),
        ("Offsets hold a", either(identity.diameter, ["radius", "diameter"])),
        (
            "One increment moves a wall, µm",
            identity.spelling.map_or_else(unknown, |spelling| number(spelling.wall_um(1))),
        ),
        ("Position, mm", contact.position_mm.map(|mm| format!("{mm:.3}")).join(", ")),
        ("Spindle, rpm", number(contact.spindle_rpm)),
        ("Feed, mm/min", number(contact.feed_mm_min)),
        ("Polls in a second", number(contact.sample_rate_hz)),
    ];
    document
        .table(Table::new(&["Item", "Found"], rows.map(|(label, value)| [label.into(), value])));
    let levels = contact.daq.iter().map(|heard| {
        [
            heard.name.clone(),
            number(heard.rate_hz),
            heard.samples.to_string(),
            number(heard.rms),
            heard
                .health
                .map_or(if heard.samples > 0 { "ok" } else { "no samples" }.into(), |ailment| {
                    ailment.to_string()
                }),
        ]
    });
    document
        .table(Table::new(&["Channel", "Rate, Hz", "Samples", "RMS", "Health"], levels))
        .notes(&identity.problems)
        .notes(&contact.advice);
    document
}
