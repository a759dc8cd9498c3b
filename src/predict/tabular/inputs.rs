//! Turns the cells of a table into a model's inputs.

use crate::formats::{Recording, Table, listed, normalised, plain_name};
use crate::learn::{Rows, ShapeError};
use crate::predict::windows::{RAW_SAMPLES, WINDOW_SAMPLES_MIN, Windows, feature_names};
use crate::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What every level of a category is given for one that training never saw. It is out of range.
const UNSEEN_LEVEL: f64 = -1.0;

/// What one column gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "holds", rename_all = "snake_case")]
pub enum InputColumn {
    /// A number.
    Number {
        /// The heading.
        column: String,
    },
    /// One input for each level.
    Category {
        /// The heading.
        column: String,
        /// The levels seen in training, in lower case.
        levels: Vec<String>,
    },
    /// The features of the recording that it names, or a stretch of its samples.
    Recording {
        /// The heading.
        column: String,
        /// The channels that are read.
        channels: Vec<String>,
        /// The rate of files that give none.
        rate_hz: Option<f64>,
        /// Whether the samples themselves are the inputs.
        raw: bool,
    },
}

/// All of a model's inputs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputColumns(pub Vec<InputColumn>);

/// The inputs of a network that reads the samples themselves.
pub(super) struct RawInputs {
    pub inputs: InputColumns,
    /// The values in each step.
    pub channels: usize,
}

/// A recording is sought from the table's own folder.
pub(super) fn recording_path(table: &Table, row: usize, column: usize) -> PathBuf {
    table.path().with_file_name("").join(table.text(row, column).replace('\\', "/"))
}

/// One value for each level: 1 for that of the label, and 0 for the others.
fn one_hot<'a>(levels: &'a [String], label: &'a str) -> impl Iterator<Item = f64> {
    // A stored level may be spelt in another form of Unicode.
    let is_label = move |level: &String| level == label || normalised(level) == label;
    let other = if label.is_empty() {
        f64::NAN
    } else if levels.iter().any(is_label) {
        // Stored models hold this zero with its sign, and a new fit gives the same bytes.
        -0.0
    } else {
        UNSEEN_LEVEL
    };
    levels.iter().map(move |level| if is_label(level) { 1.0 } else { other })
}

/// The windows of these channels of a recording, of which there is one at least.
fn windows_of(mut recording: Recording, path: &Path, channels: &[String]) -> Result<Windows> {
    let mut tracks = Vec::new();
    for name in channels {
        let wanted = plain_name(name);
        match recording.tracks.iter().position(|track| plain_name(&track.name) == wanted) {
            Some(track) if recording.samples[track].len() >= WINDOW_SAMPLES_MIN => {
                tracks.push(track);
            }
            _ => return Err(Error::file(path, format_args!("it has no samples of `{name}`"))),
        }
    }
    let rate_hz = recording.even_rate_hz(path, &tracks)?;
    let mut samples: Vec<Vec<f32>> =
        tracks.into_iter().map(|track| std::mem::take(&mut recording.samples[track])).collect();
    // The spindle's speed is not known, so a window may be any whole number of samples.
    Ok(Windows::of(&mut samples, rate_hz, 1.0))
}

impl InputColumn {
    fn column(&self) -> &str {
        let (Self::Number { column }
        | Self::Category { column, .. }
        | Self::Recording { column, .. }) = self;
        column
    }

    fn names(&self) -> Vec<String> {
        match self {
            Self::Number { column } => vec![column.clone()],
            Self::Category { column, levels } => {
                levels.iter().map(|level| format!("{column}={level}")).collect()
            }
            Self::Recording { channels, raw: false, .. } => feature_names(channels),
            Self::Recording { channels, raw: true, .. } => {
                let mut names = Vec::new();
                for step in 0..RAW_SAMPLES {
                    names.extend(channels.iter().map(|channel| format!("{channel}[{step}]")));
                }
                names
            }
        }
    }

    /// Adds the values of one cell.
    fn push(&self, table: &Table, row: usize, column: usize, values: &mut Vec<f64>) -> Result<()> {
        match self {
            Self::Number { .. } => values.push(table.number(row, column)?),
            Self::Category { levels, .. } => {
                values.extend(one_hot(levels, &table.label(row, column).to_lowercase()));
            }
            Self::Recording { channels, rate_hz, raw, .. } => {
                let path = recording_path(table, row, column);
                let recording =
                    Recording::read(&path, *rate_hz).map_err(|error| table.fault(row, error))?;
                let windows = windows_of(recording, &path, channels)?;
                if *raw {
                    values.extend(windows.raw.row(windows.raw.len() / 2));
                } else {
                    values.extend(windows.typical());
                }
            }
        }
        Ok(())
    }
}

impl InputColumns {
    /// Refuses stored inputs that could not be read from any table.
    pub(super) fn check_shape(&self) -> Result<(), ShapeError> {
        for input in &self.0 {
            let problem = format_args!("its column `{}` gives no input", input.column());
            ShapeError::unless(!input.names().is_empty(), problem)?;
        }
        ShapeError::unless(!self.0.is_empty(), "it has no inputs")
    }

    /// The samples of the first recording alone, if there is one.
    pub(super) fn raw(&self) -> Option<RawInputs> {
        for input in self.0.iter().cloned() {
            if let InputColumn::Recording { column, channels, rate_hz, .. } = input {
                let count = channels.len();
                let raw = InputColumn::Recording { column, channels, rate_hz, raw: true };
                return Some(RawInputs { inputs: Self(vec![raw]), channels: count });
            }
        }
        None
    }

    /// The name of each input.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().flat_map(InputColumn::names).collect()
    }

    /// Which of a table's columns give the inputs, and which do not.
    pub fn account(&self, table: &Table) -> Vec<String> {
        let used =
            Vec::from_iter(self.0.iter().filter_map(|input| table.column(input.column()).ok()));
        let name = |column: &usize| &table.names()[*column];
        let unused =
            Vec::from_iter((0..table.names().len()).filter(|column| !used.contains(column)));
        let mut notes = table.account();
        notes.push(format!("the inputs were taken from {}", listed(used.iter().map(name))));
        notes.extend(
            (!unused.is_empty())
                .then(|| format!("nothing was taken from {}", listed(unused.iter().map(name)))),
        );
        notes
    }

    /// The inputs of these rows of a table; NaN where a cell is empty.
    pub fn rows(&self, table: &Table, rows: &[usize]) -> Result<Rows> {
        let columns =
            self.0.iter().map(|input| table.column(input.column())).collect::<Result<Vec<_>>>()?;
        let values_of = |&row: &usize| {
            let mut values = Vec::new();
            for (input, &column) in self.0.iter().zip(&columns) {
                input.push(table, row, column, &mut values)?;
            }
            Ok(values)
        };
        // All rows are read first, so that the error is that of the earliest at any thread count.
        let each: Vec<Result<Vec<f64>>> = rows.par_iter().map(values_of).collect();
        let mut all = Rows::new(self.names().len());
        for values in each {
            all.push(values?);
        }
        Ok(all)
    }
}
