//! The rows of a log's files as readings, each with the series and the pass that it belongs to.

use super::columns::{LogColumns, seek};
use super::dates::{date_columns, date_of};
use super::files::{FILE_HEADING, LogFiles, file_name};
use super::lengths::Lengths;
use super::rows::LogRows;
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::names::{listed, normalised, plain_name};
use crate::{Error, Result};
use std::collections::{HashMap, HashSet};

const READINGS_MAX: usize = 20_000_000;

/// One row that is kept.
pub(super) struct Reading {
    /// The place of its file, and its row there.
    pub file: usize,
    pub row: usize,
    pub series: String,
    /// Its pass, as the log names it.
    pub label: String,
    /// NaN if nothing was measured.
    pub deviation_um: f64,
    pub nominal_um: f64,
}

/// The columns of one file that only a replay reads.
pub(super) struct FurtherColumns {
    pub offset: Option<Lengths>,
    pub features: Vec<usize>,
    pub dates: Vec<usize>,
    /// Those that number the points of one wall.
    pub points: Vec<usize>,
}

impl FurtherColumns {
    pub fn of(rows: &LogRows, columns: &LogColumns) -> Result<Self> {
        let table = &rows.table;
        let offset = seek(table, columns.offset.as_ref(), &["offset"])?;
        let features = columns.features.iter().chain(&columns.early_features);
        let is_point = |&column: &usize| {
            ["point", "position"]
                .iter()
                .any(|word| plain_name(&table.names()[column]).contains(word))
        };
        Ok(Self {
            offset: offset.map(|place| rows.deviation.measured().beside(table, place)),
            features: features.map(|name| table.column(name)).collect::<Result<_>>()?,
            dates: date_columns(table),
            points: (0..table.names().len()).filter(is_point).collect(),
        })
    }

    pub fn date(&self, rows: &LogRows, row: usize) -> String {
        date_of(&rows.table, row, &self.dates)
    }
}

/// The rows of all the files that `--where` keeps, and that are of sizes.
pub(super) fn readings(
    files: &[LogRows],
    columns: &LogColumns,
    left_out: &mut LeftOut,
) -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    let mut any_is_kept = false;
    for (file, rows) in files.iter().enumerate() {
        let kept = columns.kept_rows(&rows.table)?;
        any_is_kept |= !kept.is_empty();
        if readings.len() + kept.len() > READINGS_MAX {
            return Err(Error::Input(format!("a log has at most {READINGS_MAX} rows")));
        }
        for row in kept {
            let series = rows.series(row);
            let is_total =
                rows.has_sizes && ["total", "sum", "summe"].contains(&plain_name(&series).as_str());
            let reason = if is_total {
                Some("as a statistic, and no characteristic")
            } else {
                rows.reason_to_leave_out(row)?
            };
            if let Some(reason) = reason {
                let name = rows.description(row);
                left_out.add(
                    &if name.is_empty() { format!("line {}", rows.table.line(row)) } else { name },
                    reason,
                );
                continue;
            }
            let label = rows.table.label(row, rows.pass);
            readings.push(Reading {
                file,
                row,
                series,
                label,
                deviation_um: rows.deviation_um(row)?,
                nominal_um: rows.nominal_um(row)?,
            });
        }
    }
    if !any_is_kept {
        return Err(Error::file(files[0].table.path(), "--where leaves no rows"));
    }
    Ok(readings)
}

/// Gives the series in which rows differ in `trait_of` one series for each value of it. Where
/// `within_a_pass`, only a difference between the rows of one pass counts.
fn split_by(
    readings: &mut Vec<Reading>,
    within_a_pass: bool,
    trait_of: impl Fn(&Reading) -> String,
) -> Vec<String> {
    let mut firsts = HashMap::new();
    let mut mixed: Vec<String> = Vec::new();
    let mut known = HashSet::new();
    for reading in readings.iter().filter(|reading| !reading.deviation_um.is_nan()) {
        let pass = within_a_pass.then_some((reading.file, reading.label.as_str()));
        let own = trait_of(reading);
        if *firsts.entry((reading.series.as_str(), pass)).or_insert_with(|| own.clone()) != own
            && known.insert(reading.series.clone())
        {
            mixed.push(reading.series.clone());
        }
    }
    readings.retain_mut(|reading| {
        if !known.contains(&reading.series) {
            return true;
        }
        let own = trait_of(reading);
        let is_placed = !reading.deviation_um.is_nan() || !["", "0"].contains(&own.as_str());
        reading.series =
            if reading.series.is_empty() { own } else { format!("{}/{own}", reading.series) };
        is_placed
    });
    mixed
}

/// Rows that measure different things are different series, though no column of names says so.
pub(super) fn split_mixed_series(
    readings: &mut Vec<Reading>,
    files: &[LogRows],
    has_points: bool,
) -> Vec<String> {
    let mut notes = Vec::new();
    let mut note = |mixed: Vec<String>, what: &str| {
        let whose = if mixed.iter().all(String::is_empty) {
            String::new()
        } else {
            format!(" of {}", listed(&mixed))
        };
        notes.extend((!mixed.is_empty()).then(|| {
            format!("the rows{whose} differ in their {what}, and each of those is a series")
        }));
    };
    // Each machine has offsets of its own.
    if files.iter().any(|rows| rows.machine.is_some()) {
        note(
            split_by(readings, false, |reading| files[reading.file].machine(reading.row)),
            "machines",
        );
    }
    if files.iter().any(|rows| rows.kind.is_some()) {
        note(
            split_by(readings, true, |reading| normalised(files[reading.file].kind(reading.row))),
            "kinds",
        );
    }
    // The points of one wall may each have a nominal of their own.
    if files.iter().any(|rows| rows.has_sizes) && !has_points {
        note(
            split_by(readings, false, |reading| (reading.nominal_um.round() / 1e3).to_string()),
            "nominals",
        );
    }
    notes
}

/// Numbers the passes of several files through, unless each file names passes of its own.
pub(super) fn number_across_files(
    readings: &mut [Reading],
    log: &LogFiles,
    columns: &LogColumns,
) -> Result<Option<String>> {
    let files = &log.files;
    let names_file = |name: &String| plain_name(name) == FILE_HEADING;
    if files.len() < 2 || columns.series.iter().chain(&columns.tool).any(names_file) {
        return Ok(None);
    }
    let are_counted = files.iter().any(|rows| rows.table.counts_its_parts);
    let are_all_one_pass = readings
        .iter()
        .all(|reading| reading.label.is_empty() || reading.label == readings[0].label);
    let mut passes: HashMap<(usize, String), usize> = HashMap::new();
    let mut owners = HashMap::new();
    let mut has_a_namesake = false;
    for reading in readings.iter().filter(|reading| !reading.deviation_um.is_nan()) {
        let owner = *owners.entry((&reading.series, &reading.label)).or_insert(reading.file);
        has_a_namesake |= owner != reading.file;
        if has_a_namesake && !are_counted && !are_all_one_pass {
            let other = file_name(files[owner].table.path());
            return Err(files[reading.file].table.fault(reading.row, format_args!(
                "part {} is in `{other}` too; leave one of them out, or give --tool-column file if the \
                 numbers start again with each tool, or --series-column file if the files are of different sizes",
                reading.label
            )));
        }
    }
    if !has_a_namesake {
        return Ok(None);
    }
    for reading in readings.iter_mut().filter(|reading| !reading.label.is_empty()) {
        let next = passes.len() + 1;
        reading.label =
            passes.entry((reading.file, reading.label.clone())).or_insert(next).to_string();
    }
    let order = if log.are_by_date { "dates" } else { "names" };
    Ok(Some(format!(
        "the files do not number their parts, which were counted in the order of the files' {order}"
    )))
}
