//! An adapter's log: lines of a time and items, all parted by `|`.
//!
//! ```text
//! plain:        name|value
//! time series:  name|count|rate|values
//! condition:    name|level|code|severity|qualifier|text
//! message:      name|code|text
//! ```
//!
//! An agent knows each item's form from the device's model. A log has none, so the fields must tell.

use super::observation::{Form, Observation};
use crate::formats::common::moment::time_s;
use crate::formats::common::number::{is_number, ungrouped_number};

const LEVELS: [&str; 4] = ["NORMAL", "WARNING", "FAULT", "UNAVAILABLE"];
/// How many fields follow a condition's name.
const CONDITION_FIELDS: usize = 5;

/// The lines that hold something, however they end.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).filter(|line| !line.is_empty())
}

/// A line's time, which may end in `@` and a duration.
fn stamp_s(field: &str) -> Option<f64> {
    time_s(field.split('@').next()?)
}

pub(in crate::formats) fn is_log(text: &str) -> bool {
    let first = lines(text).find(|line| !line.starts_with('*')).unwrap_or_default();
    let fields: Vec<&str> = first.split('|').collect();
    fields.len() >= 3 && stamp_s(fields[0]).is_some() && !is_number(fields[1])
}

/// Whether these fields, after an item's name, are a condition's.
fn is_condition(fields: &[&str]) -> bool {
    let [level, code, ..] = fields else { return false };
    if !LEVELS.iter().any(|known| known.eq_ignore_ascii_case(level)) {
        return false;
    }
    // A plain item can be unavailable too. What follows it is then the name of the next.
    let is_unavailable = level.eq_ignore_ascii_case("UNAVAILABLE");
    code.is_empty() || is_number(code) || (!is_unavailable && fields.len() == CONDITION_FIELDS)
}

/// The form and the value of an item, and how many of the fields after its name it takes.
fn item<'a>(fields: &[&'a str]) -> Option<(Form, &'a str, usize)> {
    Some(match *fields {
        [level, ..] if is_condition(fields) => (Form::Report, level, CONDITION_FIELDS),
        // No item has a number, or nothing, for a name.
        [count, rate, values, ..] if is_number(count) && (rate.is_empty() || is_number(rate)) => {
            (Form::Series { rate_hz: ungrouped_number(rate) }, values, 3)
        }
        [_code, text] if !text.is_empty() => (Form::Report, text, 2),
        [value, ..] => (Form::Plain, value, 1),
        [] => return None,
    })
}

pub(super) fn parse(text: &str) -> Vec<Observation> {
    let mut observations = Vec::new();
    for line in lines(text) {
        let fields: Vec<&str> = line.split('|').map(str::trim).collect();
        let Some(time_s) = stamp_s(fields[0]) else { continue };
        let mut rest = &fields[1..];
        // A name that begins with @ is a command about assets, and the rest of its line is no item.
        while let [name, after @ ..] = rest
            && !name.starts_with('@')
            && let Some((form, value, taken)) = item(after)
        {
            observations.push(Observation {
                sequence: 0,
                time_s,
                id: name.to_string(),
                name: name.to_string(),
                kind: String::new(),
                form,
                value: value.into(),
            });
            rest = after.get(taken..).unwrap_or_default();
        }
    }
    observations
}
