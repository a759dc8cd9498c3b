//! A history of measured errors, from a probe or a CMM.

use super::cells::plain_name;
use super::history::History;
use super::log_columns::{seek, size_rule};
use super::{LogColumns, Table, sheet};
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

/// One pass of a log.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoggedPass {
    /// Its number in the log, or its place in the series if the numbers start again or are names.
    pub pass: u64,
    /// The error at each point that was measured, positive where material is left.
    pub errors_um: Vec<f64>,
    /// The offset in force.
    pub offset_um: f64,
    /// Whether its tool differs from that of the pass before.
    pub new_tool: bool,
    /// Features known once it was cut; NaN where missing.
    pub features: Vec<f64>,
    /// Features known before it.
    pub early_features: Vec<f64>,
}

/// The history of one wall or characteristic.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Its name.
    pub name: String,
    /// Its passes, in order.
    pub passes: Vec<LoggedPass>,
}

/// A whole log.
#[derive(Clone, Debug, PartialEq)]
pub struct MeasuredLog {
    /// Each series, in the order of the file.
    pub series: Vec<Series>,
    /// What was assumed in reading it.
    pub notes: Vec<String>,
}

impl MeasuredLog {
    /// Reads a log from any table.
    pub fn read(path: &Path, columns: &LogColumns) -> Result<Self> {
        Self::read_with(path, columns, &mut Err)
    }

    /// The same, where `bad_row` may let a row with no pass or no sound number be passed over.
    pub(crate) fn read_with(
        path: &Path,
        columns: &LogColumns,
        bad_row: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<Self> {
        let (mut table, mut notes) = (Table::read(path)?, Vec::new());
        if columns.deviation(&table, &mut Vec::new())?.is_none()
            && let Some(long) = sheet::lengthened(&table)?
        {
            table = long;
        }
        let missing = |name: &str, flag: &str| {
            Error::Input(format!(
                "{}; {flag} names another",
                table.column(name).err().map(|e| e.to_string()).unwrap_or_default()
            ))
        };
        let deviation = columns
            .deviation(&table, &mut notes)?
            .ok_or_else(|| missing("error_um", "--error-column"))?;
        let pass = seek(&table, columns.pass.as_ref(), &["pass", "part", "serial"])?
            .ok_or_else(|| missing("pass", "--pass-column"))?;
        let named = |names: &mut dyn Iterator<Item = &String>| {
            names.map(|name| table.column(name)).collect::<Result<Vec<_>>>()
        };
        let mut keys = named(&mut columns.series.iter())?;
        keys.extend(seek(&table, None, &["series", "characteristic"])?.filter(|_| keys.is_empty()));
        let offset = seek(&table, columns.offset.as_ref(), &["offset"])?;
        let offset = offset
            .map(|column| {
                Ok::<_, Error>((column, columns.scale(&table, column, deviation[0].1, &mut notes)?))
            })
            .transpose()?;
        let (tool, kind) = (seek(&table, columns.tool.as_ref(), &["tool"])?, table.find("kind")?);
        let features = named(&mut columns.features.iter().chain(&columns.early_features))?;
        let rules = columns.sizes.iter().map(|rule| size_rule(rule)).collect::<Result<Vec<_>>>()?;
        if rules.is_empty() && deviation.len() > 1 {
            notes.push(
                "sizes were read as outside ones across one wall; --size says otherwise".into(),
            );
        }

        let (mut histories, mut by_name) = (Vec::<History>::new(), HashMap::new());
        let mut used_rules = vec![false; rules.len()];
        for row in columns.kept_rows(&table)? {
            let name =
                keys.iter().map(|&column| table.label(row, column)).collect::<Vec<_>>().join("/");
            let label = table.label(row, pass);
            let terms =
                deviation.iter().map(|&(column, scale)| Ok(table.number(row, column)? * scale));
            let error_um: f64 =
                terms.sum::<Result<_>>().or_else(|error| bad_row(error).map(|()| f64::NAN))?;
            let is_word = !label.contains(|c: char| c.is_ascii_digit());
            if label.is_empty() || is_word && histories.first().is_some_and(History::is_numbered) {
                let problem = format_args!(
                    "`{}` has no pass number here; fill it in, or delete a row of totals",
                    table.names()[pass]
                );
                if !error_um.is_nan() {
                    bad_row(table.fault(row, problem))?;
                }
                continue;
            }
            let index = *by_name.entry(name.clone()).or_insert(histories.len());
            histories.extend(
                (index == histories.len())
                    .then(|| History::new(if keys.is_empty() { "all" } else { &name })),
            );
            let its_tool = tool.map(|column| table.label(row, column)).unwrap_or_default();
            let gathered = histories[index].pass(label, its_tool.to_lowercase(), features.len());
            let described =
                plain_name(&format!("{name}{}", kind.map_or("", |kind| table.text(row, kind))));
            let rule = rules.iter().rposition(|(text, _)| described.contains(text));
            rule.into_iter().for_each(|rule| used_rules[rule] = true);
            // Nanometres are finer than any gauge, and hide the rounding of a difference of sizes.
            let error_um = (error_um * rule.map_or(1.0, |rule| rules[rule].1) * 1e6).round() / 1e6;
            gathered.pass.errors_um.extend(Some(error_um).filter(|error| error.is_finite()));
            if let Some((column, scale)) = offset.filter(|_| gathered.pass.offset_um.is_nan()) {
                gathered.pass.offset_um = table.number(row, column)? * scale;
            }
            for (tally, &column) in gathered.features.iter_mut().zip(&features) {
                tally.add(table.number(row, column)?);
            }
        }
        if let Some(unused) = used_rules.iter().position(|used| !used) {
            return Err(Error::file(
                path,
                format_args!("--size {} applies to no series", columns.sizes[unused]),
            ));
        }
        let is_point = |name: &String| {
            ["point", "position"].iter().any(|word| plain_name(name).contains(word))
        };
        let has_points = table.names().iter().any(is_point);
        let finished = histories
            .into_iter()
            .map(|history| history.finish(columns.features.len(), has_points, &mut notes));
        let series: Vec<Series> =
            finished.collect::<Result<_, _>>().map_err(|why| Error::file(path, why))?;
        notes.dedup();
        let measured =
            series.iter().flat_map(|series| &series.passes).any(|pass| !pass.errors_um.is_empty());
        if measured {
            Ok(Self { series, notes })
        } else {
            Err(Error::file(path, "no pass has a measured error"))
        }
    }
}
