//! The columns that say which part and which characteristic a row is of.

use super::columns::{LogColumns, seek};
use crate::Result;
use crate::formats::common::names::{listed, plain_name};
use crate::formats::common::number::number;
use crate::formats::tables::Table;
use std::collections::{HashMap, HashSet};

pub(super) const PASS_HEADINGS: [&str; 10] = [
    "pass",
    "part",
    "serial",
    "partnb",
    "componentno",
    "serialno",
    "serialnumber",
    "sn",
    "partid",
    "teil",
];
const SERIES_HEADINGS: [&str; 4] = ["series", "characteristic", "merkmal", "featureno"];
/// These may also be the names of rows or of people, so they count only if they differ within a pass.
const NAME_HEADINGS: [&str; 6] =
    ["id", "dimension", "featurename", "name", "description", "featureid"];

/// The column of passes. Of several, it is the first that varies, since `part` may hold the drawing's number.
pub(super) fn pass_column(table: &Table, columns: &LogColumns) -> Result<Option<usize>> {
    if let Some(name) = &columns.pass {
        return table.column(name).map(Some);
    }
    let mut found = Vec::new();
    for heading in PASS_HEADINGS {
        found.extend(table.find(heading)?);
    }
    let varies = |&column: &usize| {
        let mut cells =
            (0..table.len()).map(|row| table.text(row, column)).filter(|cell| !cell.is_empty());
        let first = cells.next();
        cells.any(|cell| Some(cell) != first)
    };
    let is_pass = |&column: &usize| plain_name(&table.names()[column]) == PASS_HEADINGS[0];
    Ok(found
        .iter()
        .copied()
        .find(|column| is_pass(column) || varies(column))
        .or(found.first().copied()))
}

/// How a column's cells stand to the rows that share a pass and a series.
struct Spread {
    differs_within_a_pass: bool,
    /// Whether no two such rows have the same cell.
    tells_all_apart: bool,
    /// Whether its cells come again in other passes, as names of characteristics do.
    recurs: bool,
}

impl Spread {
    fn of(table: &Table, rows: &[usize], shared: &[usize], column: usize) -> Self {
        let mut groups: HashMap<Vec<&str>, HashSet<&str>> = HashMap::new();
        let mut levels = HashSet::new();
        for &row in rows {
            let cell = table.text(row, column);
            groups
                .entry(shared.iter().map(|&key| table.text(row, key)).collect())
                .or_default()
                .insert(cell);
            levels.insert(cell);
        }
        let distinct: usize = groups.values().map(HashSet::len).sum();
        Self {
            differs_within_a_pass: distinct > groups.len(),
            tells_all_apart: distinct == rows.len(),
            recurs: groups.len() == 1 || 2 * levels.len() <= rows.len(),
        }
    }
}

pub(super) fn series_columns(
    table: &Table,
    columns: &LogColumns,
    pass: usize,
) -> Result<Vec<usize>> {
    if !columns.series.is_empty() {
        return columns.series.iter().map(|name| table.column(name)).collect();
    }
    if let Some(column) = seek(table, None, &SERIES_HEADINGS)? {
        return Ok(vec![column]);
    }
    // A `feature` that is a number is one of a signal.
    if let Some(column) = table.find("feature")?.filter(|&column| table.numbers(column).is_err()) {
        return Ok(vec![column]);
    }
    let rows = Vec::from_iter(0..table.len());
    let is_calypso = table.find("idsymbol")?.is_some();
    for heading in NAME_HEADINGS {
        let Some(column) = table.find(heading)?.filter(|&column| table.numbers(column).is_err())
        else {
            continue;
        };
        let spread = Spread::of(table, &rows, &[pass], column);
        if (spread.differs_within_a_pass && spread.recurs) || (is_calypso && heading == "id") {
            return Ok(vec![column]);
        }
    }
    Ok(Vec::new())
}

/// The columns that could tell apart the rows that share a pass and a series, as advice on
/// `--series-column`. `unused` are those to choose from.
pub(super) fn advice(
    table: &Table,
    rows: &[usize],
    pass: usize,
    keys: &[usize],
    unused: &[usize],
) -> Option<String> {
    let shared = [keys, &[pass]].concat();
    let holds_no_measurements = |&column: &usize| {
        let mut cells = rows.iter().map(|&row| table.text(row, column));
        !cells.any(|cell| number(cell, table.mark).is_some_and(|value| value.fract() != 0.0))
    };
    let mut candidates = Vec::new();
    for column in unused.iter().copied().filter(holds_no_measurements) {
        let spread = Spread::of(table, rows, &shared, column);
        if spread.differs_within_a_pass && spread.recurs {
            candidates.push((column, spread.tells_all_apart));
        }
    }
    if candidates.iter().any(|&(_, suffices)| suffices) {
        candidates.retain(|&(_, suffices)| suffices);
    }
    let name = |column: usize| table.names()[column].as_str();
    let example =
        Vec::from_iter([candidates.first()?.0].iter().chain(keys).map(|&column| name(column)))
            .join(",");
    let all = listed(candidates.iter().map(|&(column, _)| name(column)));
    Some(format!("they differ in {all}, so --series-column \"{example}\" would tell them apart"))
}
