//! Puts things in the order of their dates.

use crate::formats::common::moment::{DATE_HEADINGS, DateOrder, TIME_HEADINGS, date_s};
use crate::formats::common::names::shortened;
use crate::formats::common::number::number;
use crate::formats::tables::Table;

/// The column of dates and that of times of day. Either may hold both.
pub(super) fn date_columns(table: &Table) -> Vec<usize> {
    let first =
        |headings: &[&str]| headings.iter().find_map(|name| table.find(name).ok().flatten());
    let has_colon = |&column: &usize| !table.is_empty() && table.text(0, column).contains(':');
    match first(&DATE_HEADINGS) {
        Some(date) if has_colon(&date) && !table.text(0, date).ends_with("00:00:00.000") => {
            vec![date]
        }
        date => date.into_iter().chain(first(&TIME_HEADINGS).filter(has_colon)).collect(),
    }
}

/// A row's date, with its time.
pub(super) fn date_of(table: &Table, row: usize, columns: &[usize]) -> String {
    let cells = columns.iter().map(|&column| table.text(row, column));
    Vec::from_iter(cells.map(|cell| cell.trim_end_matches(" 00:00:00.000"))).join(" ")
}

/// The places of some moments from the earliest on. Those of one moment keep their order, or have it
/// reversed if the list as a whole runs backwards.
fn sorted(moments_s: &[f64]) -> Vec<usize> {
    let mut places = Vec::from_iter(0..moments_s.len());
    if moments_s.first() > moments_s.last() && moments_s.is_sorted_by(|one, next| one >= next) {
        places.reverse();
    }
    places.sort_by(|&one, &other| moments_s[one].total_cmp(&moments_s[other]));
    places
}

/// The places of some dates from the earliest on, or `None` if not all of them are dates.
pub(super) fn by_date(dates: &[&str]) -> Result<Option<Vec<usize>>, String> {
    let order_as = |order: DateOrder| {
        let moments_s: Option<Vec<f64>> =
            dates.iter().map(|date| date_s(date, order).or_else(|| number(date, '.'))).collect();
        moments_s.map(|moments_s| sorted(&moments_s))
    };
    let (one, other) = match (order_as(DateOrder::DayFirst), order_as(DateOrder::MonthFirst)) {
        (Some(one), Some(other)) if one != other => (one, other),
        (one, other) => return Ok(one.or(other)),
    };
    // Rows that are in order by one reading alone were not put so by chance.
    let is_as_listed = |places: &Vec<usize>| places.is_sorted() || places.iter().rev().is_sorted();
    match (is_as_listed(&one), is_as_listed(&other)) {
        (true, false) => Ok(Some(one)),
        (false, true) => Ok(Some(other)),
        _ => Err(format!(
            "dates such as `{}` could have the day or the month first, and the order of the parts depends on it; write them as 2026-03-20",
            shortened(dates[0])
        )),
    }
}
