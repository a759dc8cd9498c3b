//! Works out what each column of a table holds, and so whether it can be an input.

use super::inputs::recording_path;
use super::{InputColumn, InputColumns};
use crate::formats::{Recording, Table, is_number, is_quantity, listed};
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A category has at most this many levels.
const LEVELS_MAX: usize = 50;
/// A column with more distinct texts than this share of its rows tells those rows apart.
const IDENTITY_PERCENT: usize = 90;
/// More inputs than this would take too long to fit.
const WIDTH_MAX: usize = 2500;
/// If more than this share of a column is numbers, the rest are slips and not categories.
const NUMBERS_PERCENT: usize = 70;

/// What becomes of a column.
enum ColumnUse {
    Input(InputColumn),
    /// It names recordings, with these notes on the first.
    Recordings(InputColumn, Vec<String>),
    /// It is left out for this reason.
    LeftOut(&'static str),
}

/// What the cells of a column hold.
struct Census {
    /// Its distinct texts in lower case, as many as it takes to judge the column.
    levels: BTreeSet<String>,
    numbers: usize,
    /// What is wrong with the first cell that is not a number.
    not_a_number: Option<Error>,
}

impl Census {
    fn of(table: &Table, column: usize) -> Self {
        let mut census = Self { levels: BTreeSet::new(), numbers: 0, not_a_number: None };
        for row in 0..table.len() {
            match table.number(row, column) {
                Ok(value) => census.numbers += usize::from(!value.is_nan()),
                Err(error) => {
                    census.not_a_number.get_or_insert(error);
                }
            }
            // Of a column of numbers, it only matters whether it changes at all.
            let is_numeric = census.numbers > 0 && census.not_a_number.is_none();
            let levels_max = if is_numeric { 1 } else { LEVELS_MAX };
            if census.levels.len() <= levels_max {
                census.levels.extend(level(table, row, column));
            }
        }
        census
    }
}

/// A cell's text in lower case, unless it is empty.
fn level(table: &Table, row: usize, column: usize) -> Option<String> {
    let label = table.label(row, column).to_lowercase();
    if label.is_empty() { None } else { Some(label) }
}

/// The file that a column's first filled cell names, if it exists.
fn first_recording(table: &Table, column: usize) -> Option<PathBuf> {
    let row = (0..table.len()).find(|&row| !table.text(row, column).is_empty())?;
    let path = recording_path(table, row, column);
    path.is_file().then_some(path)
}

/// The channels of a recording that give inputs, and the notes on it.
fn signals(path: &Path, rate_hz: Option<f64>) -> Result<(Vec<String>, Vec<String>)> {
    let recording = Recording::read(path, rate_hz)?;
    let tracks = &recording.tracks;
    // Slow signals at times of their own may stand beside the sampled ones.
    let has_rate = tracks.iter().any(|track| track.rate_hz().is_some());
    let used = Vec::from_iter((0..tracks.len()).filter(|&track| {
        tracks[track].name != "pass" && (tracks[track].rate_hz().is_some() || !has_rate)
    }));
    let names = Vec::from_iter(used.iter().map(|&track| tracks[track].name.clone()));
    let rate = used
        .first()
        .and_then(|&track| tracks[track].rate_hz())
        .map_or(String::new(), |rate_hz| format!(" at {} Hz", rate_hz as f32));
    let notes = [format!("the channels are {}{rate}", listed(&names))]
        .into_iter()
        .chain(recording.account(&used));
    Ok((names, notes.map(|note| format!("in the first recording, {note}")).collect()))
}

fn judge(table: &Table, index: usize, rate_hz: Option<f64>) -> Result<ColumnUse> {
    let column = table.names()[index].clone();
    let Census { levels, numbers, not_a_number } = Census::of(table, index);
    if numbers == 0
        && let Some(path) = first_recording(table, index)
    {
        let (channels, notes) = signals(&path, rate_hz)?;
        let input = InputColumn::Recording { column, channels, rate_hz, raw: false };
        return Ok(ColumnUse::Recordings(input, notes));
    }
    if levels.len() < 2 {
        return Ok(ColumnUse::LeftOut("it never changes"));
    }
    let Some(not_a_number) = not_a_number else {
        return Ok(ColumnUse::Input(InputColumn::Number { column }));
    };
    // Numbers with the other decimal mark, or with marks for thousands, are no categories either.
    let written_numbers = (0..table.len()).filter(|&row| is_number(table.text(row, index))).count();
    let filled = (0..table.len()).filter(|&row| level(table, row, index).is_some()).count();
    if 100 * written_numbers > NUMBERS_PERCENT * filled {
        return Err(not_a_number);
    }
    if levels.iter().all(|level| is_quantity(level)) {
        let problem = format!("the cells of `{column}` hold units; move the unit into its heading");
        return Err(Error::file(table.path(), problem));
    }
    let all: BTreeSet<String> =
        (0..table.len()).filter_map(|row| level(table, row, index)).collect();
    let is_identity = 100 * all.len() > IDENTITY_PERCENT * table.len();
    if all.len() > LEVELS_MAX && !is_identity {
        let problem = format!(
            "`{column}` has {} levels, over the limit of {LEVELS_MAX}; group them, or leave it out by --features",
            all.len()
        );
        return Err(Error::file(table.path(), problem));
    }
    if 2 * all.len() > table.len() {
        return Ok(ColumnUse::LeftOut(
            "its texts seldom repeat, so they are no categories, and they name no file that was found",
        ));
    }
    Ok(ColumnUse::Input(InputColumn::Category { column, levels: all.into_iter().collect() }))
}

/// The inputs that these columns give. It notes of each column that is left out why.
pub(super) fn choose_inputs(
    table: &Table,
    columns: &[usize],
    rate_hz: Option<f64>,
    notes: &mut Vec<String>,
) -> Result<InputColumns> {
    let uses: Vec<Result<ColumnUse>> =
        columns.par_iter().map(|&column| judge(table, column, rate_hz)).collect();
    let mut inputs = InputColumns::default();
    for (column_use, &column) in uses.into_iter().zip(columns) {
        match column_use? {
            ColumnUse::Input(input) => inputs.0.push(input),
            ColumnUse::Recordings(input, on_the_first) => {
                inputs.0.push(input);
                notes.extend(on_the_first);
            }
            ColumnUse::LeftOut(why) => {
                notes.push(format!("`{}` was left out: {why}", table.names()[column]));
            }
        }
    }
    let categories = inputs.0.iter().filter_map(|input| {
        if let InputColumn::Category { column, .. } = input { Some(column) } else { None }
    });
    let categories = Vec::from_iter(categories);
    notes.extend(
        (!categories.is_empty())
            .then(|| format!("the texts of {} were read as categories", listed(categories))),
    );
    let width = inputs.names().len();
    if width == 0 {
        return Err(Error::file(table.path(), "no column can serve as an input"));
    }
    if width > WIDTH_MAX {
        let problem = format!(
            "it gives {width} inputs, over the limit of {WIDTH_MAX}; choose with --features"
        );
        return Err(Error::file(table.path(), problem));
    }
    Ok(inputs)
}
