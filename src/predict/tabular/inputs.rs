//! Turns the cells of a table into a model's inputs.

use crate::formats::{Recording, Table, is_quantity, plain_name};
use crate::learn::Rows;
use crate::predict::windows::{RAW_SAMPLES, Windows, feature_names};
use crate::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;

const LEVELS_MAX: usize = 50;
const WIDTH_MAX: usize = 2500;

/// What one column gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "holds", rename_all = "snake_case")]
pub enum Input {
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
pub struct Inputs(pub Vec<Input>);

/// A recording is sought from the table's own folder.
fn recording_path(table: &Table, row: usize, column: usize) -> PathBuf {
    table.path().with_file_name("").join(table.text(row, column).replace('\\', "/"))
}

impl Input {
    /// What a column would give, or why it gives nothing.
    fn of(table: &Table, index: usize, rate_hz: Option<f64>) -> Result<Result<Self, &'static str>> {
        let column = table.names()[index].clone();
        let (mut levels, mut numbers, mut wrong) = (BTreeSet::new(), 0, None);
        for row in 0..table.len() {
            match table.number(row, index) {
                Ok(value) => numbers += usize::from(!value.is_nan()),
                Err(error) => wrong = wrong.or(Some(error)),
            }
            if levels.len() <= if wrong.is_some() || numbers == 0 { LEVELS_MAX } else { 1 } {
                levels.extend(
                    Some(table.label(row, index).to_lowercase()).filter(|label| !label.is_empty()),
                );
            }
        }
        let first = (0..table.len())
            .find(|&row| !table.text(row, index).is_empty())
            .map(|row| recording_path(table, row, index));
        Ok(match (wrong, first.filter(|path| numbers == 0 && path.is_file())) {
            (_, Some(path)) => {
                let tracks =
                    Recording::read(&path, rate_hz)?.tracks.into_iter().map(|track| track.name);
                Ok(Self::Recording {
                    column,
                    channels: tracks.filter(|name| name != "pass").collect(),
                    rate_hz,
                    raw: false,
                })
            }
            _ if levels.len() < 2 => Err("it never changes"),
            (None, _) => Ok(Self::Number { column }),
            // A slip among numbers must not turn them into categories.
            (Some(error), _) if 10 * numbers > 7 * table.len() => return Err(error),
            _ if levels.iter().all(|level| is_quantity(level)) => {
                return Err(Error::file(
                    table.path(),
                    format_args!(
                        "the cells of `{column}` hold units; move the unit into its heading"
                    ),
                ));
            }
            _ if levels.len() > LEVELS_MAX || 2 * levels.len() > table.len() => {
                Err("it is a name or a path, and no such file was found")
            }
            _ => Ok(Self::Category {
                column,
                levels: (0..table.len())
                    .map(|row| table.label(row, index).to_lowercase())
                    .filter(|l| !l.is_empty())
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .collect(),
            }),
        })
    }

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
            Self::Recording { channels, .. } => (0..RAW_SAMPLES)
                .flat_map(|step| channels.iter().map(move |channel| format!("{channel}[{step}]")))
                .collect(),
        }
    }

    /// Adds a cell's values. A level that training never saw is -1 everywhere, which is out of range.
    fn push(
        &self,
        table: &Table,
        (row, column): (usize, usize),
        values: &mut Vec<f64>,
    ) -> Result<()> {
        match self {
            Self::Number { .. } => values.push(table.number(row, column)?),
            Self::Category { levels, .. } => {
                let label = table.label(row, column).to_lowercase();
                let other =
                    if label.is_empty() { f64::NAN } else { -f64::from(!levels.contains(&label)) };
                values.extend(levels.iter().map(|level| if *level == label { 1.0 } else { other }));
            }
            Self::Recording { channels, rate_hz, raw, .. } => {
                let path = recording_path(table, row, column);
                let mut recording =
                    Recording::read(&path, *rate_hz).map_err(|error| table.fault(row, error))?;
                let track = |name: &String| {
                    let found = recording
                        .tracks
                        .iter()
                        .position(|track| plain_name(&track.name) == plain_name(name));
                    found.filter(|&track| recording.samples[track].len() >= 16).ok_or_else(|| {
                        Error::file(&path, format_args!("it has no samples of `{name}`"))
                    })
                };
                let tracks = channels.iter().map(track).collect::<Result<Vec<_>>>()?;
                let rate_hz = recording.even_rate_hz(&path, tracks[0])?;
                let mut samples: Vec<Vec<f32>> = tracks
                    .into_iter()
                    .map(|track| std::mem::take(&mut recording.samples[track]))
                    .collect();
                let windows = Windows::of(&mut samples, rate_hz, 1.0);
                values.extend(if *raw {
                    windows.raw.row(windows.raw.len() / 2).to_vec()
                } else {
                    windows.typical()
                });
            }
        }
        Ok(())
    }
}

impl Inputs {
    /// Judges these columns, and says of each that is left out why.
    pub(super) fn of(
        table: &Table,
        columns: &[usize],
        rate_hz: Option<f64>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut inputs = Vec::new();
        for (input, &column) in columns
            .par_iter()
            .map(|&column| Input::of(table, column, rate_hz))
            .collect::<Vec<_>>()
            .into_iter()
            .zip(columns)
        {
            inputs.extend(input?.map_err(|why| {
                notes.push(format!("`{}` was left out: {why}", table.names()[column]))
            }));
        }
        let inputs = Self(inputs);
        match inputs.names().len() {
            0 => Err(Error::file(table.path(), "no column can serve as an input")),
            1..=WIDTH_MAX => Ok(inputs),
            width => Err(Error::file(
                table.path(),
                format_args!(
                    "it gives {width} inputs, over the limit of {WIDTH_MAX}; choose with --features"
                ),
            )),
        }
    }

    /// The samples of the first recording alone, and its number of channels, if there is one.
    pub(super) fn raw(&self) -> Option<(Self, usize)> {
        self.0
            .iter()
            .find_map(|input| match input.clone() {
                Input::Recording { column, channels, rate_hz, .. } => Some((
                    channels.len(),
                    Input::Recording { column, channels, rate_hz, raw: true },
                )),
                _ => None,
            })
            .map(|(channels, input)| (Self(vec![input]), channels))
    }

    /// The name of each input.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().flat_map(Input::names).collect()
    }

    /// The inputs of these rows of a table; NaN where a cell is empty.
    pub fn rows(&self, table: &Table, rows: &[usize]) -> Result<Rows> {
        let columns =
            self.0.iter().map(|input| table.column(input.column())).collect::<Result<Vec<_>>>()?;
        let values = |&row: &usize| {
            let mut values = Vec::new();
            self.0
                .iter()
                .zip(&columns)
                .try_for_each(|(input, &column)| input.push(table, (row, column), &mut values))
                .map(|()| values)
        };
        let each: Vec<Result<Vec<f64>>> = rows.par_iter().map(values).collect();
        Ok(Rows::of(
            self.names().len(),
            each.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten(),
        ))
    }
}
