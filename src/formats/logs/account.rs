//! Says what was taken from the table of a log, and what was left out.

use super::columns::{Deviation, LogColumns};
use super::files::FILE_HEADING;
use super::readings::FurtherColumns;
use super::rows::LogRows;
use crate::formats::common::header::unnamed;
use crate::formats::common::names::listed;

/// Each part that columns play, with those columns.
fn roles(rows: &LogRows, further: &FurtherColumns) -> Vec<(&'static str, Vec<usize>)> {
    let measured =
        if matches!(rows.deviation, Deviation::Given(_)) { "deviations" } else { "sizes" };
    let nominal = rows.nominal.filter(|_| rows.has_sizes).map(|nominal| nominal.place);
    let roles = [
        ("passes", vec![rows.pass]),
        ("series", rows.keys.clone()),
        (measured, vec![rows.deviation.measured().place]),
        ("nominals", nominal.into_iter().collect()),
        ("limits", rows.limits.places.all().into_iter().chain(rows.specifications).collect()),
        ("units", rows.units.iter().map(|units| units.place).collect()),
        ("kinds", rows.kind.into_iter().chain(rows.side).collect()),
        ("points", further.points.clone()),
        ("tools", rows.tool.into_iter().collect()),
        ("machines", rows.machine.into_iter().collect()),
        ("offsets", further.offset.iter().map(|offset| offset.place).collect()),
        ("features", further.features.clone()),
        ("dates", further.dates.clone()),
    ];
    roles.into_iter().filter(|(_, columns)| !columns.is_empty()).collect()
}

/// The columns that play no part.
pub(super) fn unused(rows: &LogRows, further: &FurtherColumns) -> Vec<usize> {
    let used = Vec::from_iter(roles(rows, further).into_iter().flat_map(|(_, columns)| columns));
    (0..rows.table.names().len()).filter(|column| !used.contains(column)).collect()
}

/// The notes on one file.
pub(super) fn notes(rows: &LogRows, further: &FurtherColumns, columns: &LogColumns) -> Vec<String> {
    let table = &rows.table;
    let named = |columns: &[usize]| listed(columns.iter().map(|&column| &table.names()[column]));
    let measured = rows.deviation.measured();
    let mut taken = format!("it was read as {}, in {}", table.origin(), measured.described(table));
    let mut notes = Vec::new();
    if table.has_own_headings {
        let each = roles(rows, further)
            .into_iter()
            .map(|(role, columns)| format!("{role} from {}", named(&columns)));
        taken += &format!(", with {}", Vec::from_iter(each).join("; "));
        let is_filter = |column: usize| {
            columns.filters.iter().any(|filter| {
                table.column(filter.split('=').next().unwrap_or_default()) == Ok(column)
            })
        };
        let is_added = |column: usize| {
            [FILE_HEADING, &unnamed(column)].contains(&table.names()[column].as_str())
        };
        let mut unused = unused(rows, further);
        unused.retain(|&column| !is_filter(column) && !is_added(column));
        notes.extend(
            (!unused.is_empty()).then(|| format!("nothing was taken from {}", named(&unused))),
        );
    }
    let doubts = [Some(measured), further.offset]
        .into_iter()
        .flatten()
        .filter_map(|lengths| lengths.doubt(table));
    [taken].into_iter().chain(notes).chain(table.notes().iter().cloned()).chain(doubts).collect()
}
