//! The files of one log, which may be several, or those of a folder.

use super::columns::LogColumns;
use super::dates::{by_date, date_columns, date_of};
use super::keys::pass_column;
use super::rows::{LogRows, Needed, in_long_form};
use crate::formats::common::format::Format;
use crate::formats::common::left_out::{LeftOut, with_notes};
use crate::formats::common::names::natural_order;
use crate::formats::common::text::ends_in;
use crate::formats::detect::detect;
use crate::formats::tables::Table;
use crate::formats::tables::qdas::without_other_halves;
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const FILES_MAX: usize = 20_000;
/// Each table of a log of several files gets this column, with the name of its file.
pub(super) const FILE_HEADING: &str = "file";

fn way_out(needed: Needed) -> &'static str {
    match needed {
        Needed::Pass => "--pass-column",
        Needed::Error => "--error-column",
    }
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// A file, and whether the user named it. Any other may be left out.
struct Candidate {
    path: PathBuf,
    is_named: bool,
}

fn candidates(paths: &[PathBuf]) -> Result<Vec<Candidate>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(Candidate { path: path.clone(), is_named: true });
            continue;
        }
        for entry in path.read_dir().map_err(|error| Error::file(path, error))?.take(FILES_MAX + 1)
        {
            let path = entry.map_err(|error| Error::file(path, error))?.path();
            // Hidden files, and the locks of an open spreadsheet.
            if !file_name(&path).starts_with(['.', '~']) {
                found.push(Candidate { path, is_named: false });
            }
        }
    }
    if found.len() > FILES_MAX {
        return Err(Error::Input(format!("a log has at most {FILES_MAX} files")));
    }
    // Each DFX file that is named brings its own DFD file, and no other DFX file.
    if found.iter().any(|its| its.is_named && ends_in(&its.path, "dfx")) {
        found.retain(|its| !ends_in(&its.path, "dfd"));
    }
    let kept = without_other_halves(&Vec::from_iter(found.iter().map(|its| its.path.clone())));
    found.retain(|its| kept.contains(&its.path));
    let mut seen = HashSet::new();
    found.retain(|its| seen.insert(its.path.canonicalize().unwrap_or(its.path.clone())));
    found.sort_by_cached_key(|its| natural_order(&its.path.to_string_lossy()));
    Ok(found)
}

/// The rows of one of several files, or `None` if a folder holds it and it is no log.
fn one_of_several(
    Candidate { path, is_named }: &Candidate,
    columns: &LogColumns,
) -> Result<Option<LogRows>> {
    use Format::{Delimited, Dprnt, Parquet, Qdas, Qif, Workbook};
    let format = detect(path).ok();
    if !is_named && !matches!(format, Some(Delimited | Dprnt | Parquet | Qdas | Qif | Workbook)) {
        return Ok(None);
    }
    let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
    if !is_named && is_empty {
        return Ok(None);
    }
    let read = Table::read_sheet(path, columns.sheet.as_deref());
    // Any text passes for delimited, so a folder's notes and headers fail here.
    if !is_named && read.is_err() && format == Some(Delimited) && !ends_in(path, "csv") {
        return Ok(None);
    }
    let mut table = in_long_form(read?, columns)?;
    if !is_named
        && columns.deviation(&table).ok().flatten().is_none()
        && LogColumns::default().deviation(&table)?.is_none()
    {
        return Ok(None);
    }
    if table.find(FILE_HEADING)?.is_none() {
        table = table
            .with_column(FILE_HEADING, &path.file_stem().unwrap_or_default().to_string_lossy());
    }
    if let Some(date) = table.title_date.clone().filter(|_| date_columns(&table).is_empty()) {
        table = table.with_column("date", &date);
    }
    LogRows::new(with_a_part(table, columns)?, columns, way_out).map(Some)
}

/// A table with no column of passes is that of one part.
fn with_a_part(mut table: Table, columns: &LogColumns) -> Result<Table> {
    if pass_column(&table, columns)?.is_none() {
        table = table.with_column("part", "1");
        table.counts_its_parts = true;
    }
    Ok(table)
}

/// The files of a log, from the earliest on.
pub(super) struct LogFiles {
    pub files: Vec<LogRows>,
    pub notes: Vec<String>,
    /// Whether dates put them in their order, and not their names.
    pub are_by_date: bool,
}

impl LogFiles {
    /// A lone file must say which pass each row is of, unless it `may_be_one_part`.
    pub fn read(paths: &[PathBuf], columns: &LogColumns, may_be_one_part: bool) -> Result<Self> {
        if let [only] = paths
            && !only.is_dir()
        {
            let mut table = Table::read_sheet(only, columns.sheet.as_deref())?;
            if may_be_one_part {
                table = with_a_part(in_long_form(table, columns)?, columns)?;
            }
            let rows = LogRows::new(table, columns, way_out)?;
            return Ok(Self { files: vec![rows], notes: Vec::new(), are_by_date: false });
        }
        let candidates = candidates(paths)?;
        let each =
            Vec::from_par_iter(candidates.par_iter().map(|its| one_of_several(its, columns)));
        let mut files = Vec::new();
        let mut left_out = LeftOut::default();
        for (read, candidate) in each.into_iter().zip(&candidates) {
            match read? {
                Some(rows) => files.push(Some(rows)),
                None => left_out.add(&file_name(&candidate.path), "as no log"),
            }
        }
        let notes = left_out.notes();
        let Some(first) = paths.first() else { return Err(Error::Input("name a log".into())) };
        if files.is_empty() {
            return Err(Error::file(first, with_notes("it holds no log", &notes)));
        }
        let first_date = |rows: &LogRows| date_of(&rows.table, 0, &date_columns(&rows.table));
        let dates = Vec::from_iter(files.iter().flatten().map(first_date));
        let order = by_date(&Vec::from_iter(dates.iter().map(String::as_str)))
            .map_err(|problem| Error::file(first, problem))?;
        let are_by_date = order.is_some() && dates.iter().any(|date| *date != dates[0]);
        let order = order.unwrap_or_else(|| (0..files.len()).collect());
        Ok(Self {
            files: order.into_iter().filter_map(|place| files[place].take()).collect(),
            notes,
            are_by_date,
        })
    }
}
