//! Finds the rows that repeat one run, and so must stay on one side of a split.

use crate::formats::{Table, plain_name};
use crate::learn::Rows;
use std::collections::HashMap;
use std::hash::Hash;

/// Headings that number runs.
const RUN_HEADINGS: [&str; 8] =
    ["runid", "run", "runno", "runnumber", "experimentid", "trial", "number", "condition"];

/// Numbers the distinct keys from 0, in the order in which they first appear.
pub(super) fn numbered<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut numbers = HashMap::new();
    keys.map(|key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}

fn root(parents: &mut [usize], mut row: usize) -> usize {
    while parents[row] != row {
        parents[row] = parents[parents[row]];
        row = parents[row];
    }
    row
}

/// Each row's run, and how runs were recognised if any has more than one row.
pub(super) fn detect(
    table: &Table,
    kept: &[usize],
    rows: &Rows,
    targets: &[f64],
) -> (Vec<usize>, Vec<String>) {
    let count = targets.len();
    let mut clues = vec![(
        "equal inputs".to_string(),
        numbered(
            rows.iter().map(|row| row.iter().map(|value| value.to_bits()).collect::<Vec<_>>()),
        ),
    )];
    let by_target = numbered(targets.iter().map(|target| target.to_bits()));
    let neighbours = targets.windows(2).filter(|pair| pair[0] == pair[1]).count();
    // Windows inherit their run's label. Coarse labels repeat too, but are few and scattered.
    let labels = by_target.iter().max().map_or(0, |last| last + 1);
    if 3 * neighbours > count
        || (labels >= 12 && 3 * labels <= count && labels_fix_an_input(rows, &by_target))
    {
        clues.push(("an equal target".into(), by_target));
    }
    let named = RUN_HEADINGS
        .iter()
        .find_map(|heading| table.names().iter().position(|name| plain_name(name) == *heading));
    clues.extend(named.map(|column| {
        (
            format!("`{}`", table.names()[column]),
            numbered(kept.iter().map(|&row| table.label(row, column))),
        )
    }));

    let (mut parents, mut reasons) = ((0..count).collect::<Vec<_>>(), Vec::new());
    for (reason, keys) in clues {
        let (mut joined, mut firsts) = (parents.clone(), HashMap::new());
        for (row, key) in keys.into_iter().enumerate() {
            let (own, first) =
                (root(&mut joined, row), root(&mut joined, *firsts.entry(key).or_insert(row)));
            joined[own] = first;
        }
        let runs = |parents: &[usize]| {
            parents.iter().enumerate().filter(|(row, parent)| row == *parent).count()
        };
        if (3..runs(&parents)).contains(&runs(&joined)) {
            parents = joined;
            reasons.push(reason);
        }
    }
    (numbered((0..count).map(|row| root(&mut parents, row))), reasons)
}

/// Whether rows with one label also agree on some input, or nearly so, as windows of a run do.
fn labels_fix_an_input(rows: &Rows, labels: &[usize]) -> bool {
    let mut firsts = HashMap::new();
    let firsts: Vec<usize> =
        labels.iter().enumerate().map(|(row, label)| *firsts.entry(label).or_insert(row)).collect();
    (0..rows.width()).any(|column| {
        let values = rows.column(column);
        let within: Vec<f64> =
            values.iter().zip(&firsts).map(|(value, &first)| value - values[first]).collect();
        crate::numeric::stats::rms(&within) < 0.3 * crate::numeric::stats::deviation(&values)
    })
}
