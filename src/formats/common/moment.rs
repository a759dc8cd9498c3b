//! Dates and times, however they are spelt.

use super::names::words;
use super::number::ungrouped_number;
use jiff::civil::{Date, DateTime};

/// What dates and times of day are called.
pub const DATE_HEADINGS: [&str; 6] =
    ["datetime", "timestamp", "date", "datum", "measuredat", "dateandtime"];
pub const TIME_HEADINGS: [&str; 3] = ["time", "zeit", "uhrzeit"];

/// Counting from a recent day keeps microseconds within a double's digits.
const EPOCH: DateTime = jiff::civil::date(2020, 1, 1).at(0, 0, 0, 0);
const HALF_DAY_S: f64 = 43_200.0;
/// How the name of each month begins, in English and in German.
const MONTHS: [&str; 12] = [
    "jan",
    "feb",
    "mar mär mrz",
    "apr",
    "may mai",
    "jun",
    "jul",
    "aug",
    "sep",
    "oct okt",
    "nov",
    "dec dez",
];
/// A year of two digits below this is of the present century.
const CENTURY_PIVOT: i16 = 70;

/// Which of two numbers before a year is the day.
#[derive(Clone, Copy, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// The seconds in a moment that ISO 8601 spells.
fn iso_s(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches('Z');
    let moment = text.parse::<DateTime>().ok()?;
    let offset_s = text
        .parse::<jiff::Timestamp>()
        .map(|utc| jiff::tz::Offset::UTC.to_datetime(utc).duration_since(moment).as_secs_f64());
    Some(moment.duration_since(EPOCH).as_secs_f64() + offset_s.unwrap_or(0.0))
}

/// The seconds in a date and time, or in a time of day after any spelling of the date.
pub fn time_s(text: &str) -> Option<f64> {
    if !text.contains(':') {
        return None;
    }
    if let Some(moment_s) = iso_s(text) {
        return Some(moment_s);
    }
    let text = text.trim().trim_end_matches('Z');
    let mut clock_s = 0.0;
    for part in text.split_whitespace().find(|word| word.contains(':'))?.split(':') {
        clock_s = 60.0 * clock_s + ungrouped_number(part)?;
    }
    match ["AM", "PM"].iter().position(|half| text.to_uppercase().ends_with(half)) {
        Some(half) => Some(clock_s % HALF_DAY_S + HALF_DAY_S * half as f64),
        None => Some(clock_s),
    }
}

fn named_month(text: &str) -> Option<i16> {
    let words = words(text);
    let is_named = |starts: &&str| {
        starts.split(' ').any(|start| words.iter().any(|word| word.starts_with(start)))
    };
    MONTHS.iter().position(is_named).map(|place| place as i16 + 1)
}

fn date(text: &str, order: DateOrder) -> Option<Date> {
    let runs = text.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty());
    let numbers: Vec<i16> = runs.map(|run| run.parse().ok()).collect::<Option<_>>()?;
    let (year, month, day) = match (named_month(text), &numbers[..]) {
        (Some(month), &[year @ (32..), day] | &[day, year]) => (year, month, day),
        (None, &[year @ (32..), month, day]) => (year, month, day),
        // Nobody parts a date by points and puts the month first.
        (None, &[day, month, year]) if order == DateOrder::DayFirst || text.contains('.') => {
            (year, month, day)
        }
        (None, &[month, day, year]) => (year, month, day),
        _ => return None,
    };
    let century = match year {
        ..CENTURY_PIVOT => 2000,
        CENTURY_PIVOT..100 => 1900,
        _ => 0,
    };
    Date::new(century + year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// The seconds in a date, with its time of day if it has one.
pub fn date_s(text: &str, order: DateOrder) -> Option<f64> {
    if let Some(moment_s) = iso_s(text) {
        return Some(moment_s);
    }
    let (day, clock_s) = match text.find(':') {
        Some(colon) => {
            let day = text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
            (day, time_s(&text[day.len()..])?)
        }
        None => (text, 0.0),
    };
    Some(date(day, order)?.duration_since(EPOCH.date()).as_secs_f64() + clock_s)
}
