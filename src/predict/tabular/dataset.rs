//! The part of a table that a model learns from: its inputs, its targets and its groups.

use super::columns::choose_inputs;
use super::runs::{self, Runs};
use super::{FitOptions, InputColumns};
use crate::formats::Table;
use crate::learn::split::pick;
use crate::learn::{Kind, Rows};
use crate::numeric::stats;
use crate::{Error, Result};

/// Fewer rows than this leave nothing to cross-validate with.
const ROWS_MIN: usize = 5;
/// A note names at most this many inputs with missing values.
const GAPS_NAMED_MAX: usize = 8;

/// The part that each of a table's columns plays.
pub(super) struct ColumnRoles {
    pub target: usize,
    /// Those that together name a row's group.
    keys: Vec<usize>,
    /// Those that may become inputs.
    pub candidates: Vec<usize>,
}

impl ColumnRoles {
    fn of(table: &Table, options: &FitOptions, notes: &mut Vec<String>) -> Result<Self> {
        let columns = |names: &[String]| -> Result<Vec<usize>> {
            names.iter().map(|name| table.column(name)).collect()
        };
        let target = table.column(&options.target)?;
        let keys = columns(&options.group)?;
        let mut candidates = columns(&options.features)?;
        if candidates.contains(&target) {
            return Err(Error::Input(format!(
                "--features: `{}` is the target, and cannot be an input too",
                options.target
            )));
        }
        if candidates.is_empty() {
            // A lone key is an identity, but several keys are the conditions of a run.
            let is_input = |&column: &usize| column != target && keys != [column];
            candidates.extend((0..table.names().len()).filter(is_input));
            let note = "every other column is an input; if any is known only once the target is, \
                choose with --features";
            notes.push(note.into());
        }
        Ok(Self { target, keys, candidates })
    }

    /// The name of a row's group.
    fn key(&self, table: &Table, row: usize) -> String {
        let labels = self.keys.iter().map(|&column| table.label(row, column).to_lowercase());
        labels.collect::<Vec<_>>().join("/")
    }
}

/// The rows of a table that have a target.
pub(super) struct Dataset {
    pub roles: ColumnRoles,
    pub inputs: InputColumns,
    /// For a network over a sequence, the values in each step.
    pub channels: usize,
    pub rows: Rows,
    pub targets: Vec<f64>,
    /// The group of each row, numbered from 0 in the order of the table.
    pub groups: Vec<usize>,
    pub group_names: Vec<String>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl Dataset {
    pub fn of(table: &Table, options: &FitOptions) -> Result<Self> {
        let mut notes = table.account();
        let roles = ColumnRoles::of(table, options, &mut notes)?;

        let all_targets = table.numbers(roles.target)?;
        let kept: Vec<usize> = (0..table.len()).filter(|&row| !all_targets[row].is_nan()).collect();
        let targets = pick(&all_targets, &kept);
        let name = &options.target;
        if kept.len() < ROWS_MIN || stats::deviation(&targets) == 0.0 {
            let problem =
                format!("`{name}` must vary, and have a value in {ROWS_MIN} rows at least");
            return Err(Error::file(table.path(), problem));
        }
        let left_out = table.len() - kept.len();
        if left_out > 0 {
            notes.push(format!("{left_out} rows have no `{name}`, and were left out"));
        }

        let mut inputs = choose_inputs(table, &roles.candidates, options.rate_hz, &mut notes)?;
        let mut channels = 1;
        if matches!(options.model, Kind::Cnn | Kind::CnnLstm)
            && let Some(raw) = inputs.raw()
        {
            inputs = raw.inputs;
            channels = raw.channels;
        }
        let rows = inputs.rows(table, &kept)?;
        notes.extend(note_on_gaps(&rows, &inputs.names()));

        let runs = if roles.keys.is_empty() {
            runs::detect(table, &kept, &rows, &targets)
        } else {
            let groups = runs::numbered(kept.iter().map(|&row| roles.key(table, row)));
            Runs { groups, reasons: Vec::new() }
        };
        let group_names = group_names(table, &roles, &kept, &runs.groups);
        notes.extend(notes_on_groups(&runs.reasons, group_names.len()));
        Ok(Self { roles, inputs, channels, rows, targets, groups: runs.groups, group_names, notes })
    }
}

/// Names each group by its key, or else by its first row.
fn group_names(
    table: &Table,
    roles: &ColumnRoles,
    kept: &[usize],
    groups: &[usize],
) -> Vec<String> {
    let mut names = Vec::new();
    for (&group, &row) in groups.iter().zip(kept) {
        if group < names.len() {
            continue;
        }
        if roles.keys.is_empty() {
            names.push(format!("row {}", row + 1));
        } else {
            names.push(roles.key(table, row));
        }
    }
    names
}

fn note_on_gaps(rows: &Rows, names: &[String]) -> Option<String> {
    let with_gaps: Vec<&str> = (0..rows.width())
        .filter(|&column| rows.iter().any(|row| row[column].is_nan()))
        .map(|column| names[column].as_str())
        .take(GAPS_NAMED_MAX)
        .collect();
    if with_gaps.is_empty() {
        return None;
    }
    Some(format!("the median stands in for missing values of {}", with_gaps.join(", ")))
}

fn notes_on_groups(reasons: &[String], count: usize) -> Vec<String> {
    let mut notes = Vec::new();
    if !reasons.is_empty() {
        let reasons = reasons.join(" or ");
        notes.push(format!(
            "rows with {reasons} were kept together, as {count} runs; --group overrides that"
        ));
    }
    if count == 1 {
        let note = "there is one group, so the score is from stretches of it and says little of \
            another";
        notes.push(note.into());
    }
    notes
}
