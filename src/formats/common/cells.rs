//! Whether a cell holds a value, a word or nothing.

use super::moment::time_s;
use super::number::is_number;

const MISSING: [&str; 11] =
    ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "unavailable"];

pub fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(text.trim()))
}

/// Whether it is a number or a time.
pub fn is_value(text: &str) -> bool {
    is_number(text) || time_s(text).is_some()
}
