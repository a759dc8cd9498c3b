//! A history of measured errors, from a probe or a CMM.

use super::cells::{length_um, plain_name};
use super::{Table, sheet};
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

/// Which columns of a table say what. One that is left out is sought under its usual headings.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Log options")]
pub struct LogColumns {
    /// The column that numbers the passes or parts [default: pass]
    #[arg(long = "pass-column", alias = "pass", value_name = "COL")]
    pub pass: Option<String>,
    /// The column of errors, empty where nothing was measured [default: error_um]
    #[arg(long = "error-column", alias = "error", value_name = "COL")]
    pub error: Option<String>,
    /// The column of nominal sizes, for a log that has sizes instead of errors [default: nominal]
    #[arg(long = "nominal-column", alias = "nominal", value_name = "COL")]
    pub nominal: Option<String>,
    /// The column of measured sizes [default: measured]
    #[arg(long = "measured-column", alias = "measured", value_name = "COL")]
    pub measured: Option<String>,
    /// The columns that tell independent histories apart [default: series]
    #[arg(long = "series-column", alias = "series", value_name = "COL,..", value_delimiter = ',')]
    pub series: Vec<String>,
    /// The column of the offset that was in force [default: offset_um]
    #[arg(long = "offset-column", alias = "offset", value_name = "COL")]
    pub offset: Option<String>,
    /// The column in which a new value is a tool change [default: tool]
    #[arg(long = "tool-column", alias = "tool", value_name = "COL")]
    pub tool: Option<String>,
    /// Columns of signal features that are known once a pass is cut
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub features: Vec<String>,
    /// Columns of signal features that are known before it
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub early_features: Vec<String>,
    /// Keep only the rows with one of these values; may be repeated
    #[arg(long = "where", value_name = "COL=A,B")]
    pub filters: Vec<String>,
    /// The unit of lengths whose heading names none: um, mm or in
    #[arg(long, value_name = "UNIT")]
    pub unit: Option<String>,
    /// Say what the sizes are whose series or kind contains TEXT, or all of them: inside or outside,
    /// and across 1 or 2 walls; may be repeated [default: outside,1]
    #[arg(long = "size", value_name = "[TEXT=]SIDE,WALLS")]
    pub sizes: Vec<String>,
}

/// One pass of a log.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoggedPass {
    /// Its number in the log, or its place in the series if passes have names.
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

/// The column that was named, or else the first with a usual heading, in any unit of length.
fn seek(table: &Table, named: Option<&String>, usual: &[&str]) -> Result<Option<usize>> {
    if let Some(name) = named {
        return table.column(name).map(Some);
    }
    let spellings = usual
        .iter()
        .flat_map(|stem| ["_um", "", "_mm", "_in", "_inch"].map(|unit| format!("{stem}{unit}")));
    spellings.map(|name| table.find(&name)).find_map(Result::transpose).transpose()
}

/// The text that a `--size` applies to, and what turns such a size's deviation into one wall's error.
fn size_rule(rule: &str) -> Result<(String, f64)> {
    let (text, what) = rule.rsplit_once('=').unwrap_or(("", rule));
    let factor = |word: &str| match word.trim().to_lowercase().as_str() {
        "outside" | "1" => Ok(1.0),
        "inside" => Ok(-1.0),
        "2" => Ok(0.5),
        _ => {
            Err(Error::Input(format!("--size {rule}: write it as diameter=inside,2 or outside,1")))
        }
    };
    Ok((plain_name(text), what.split(',').map(factor).product::<Result<f64>>()?))
}

impl LogColumns {
    fn kept_rows(&self, table: &Table) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..table.len()).collect();
        for filter in &self.filters {
            let (name, values) = filter
                .split_once('=')
                .ok_or_else(|| Error::Input(format!("--where {filter}: write it as COL=A,B")))?;
            let column = table.column(name)?;
            rows.retain(|&row| {
                values
                    .split(',')
                    .any(|value| value.trim().eq_ignore_ascii_case(&table.label(row, column)))
            });
        }
        if rows.is_empty() {
            Err(Error::file(table.path(), "--where leaves no rows"))
        } else {
            Ok(rows)
        }
    }

    /// Micrometres in one unit of a column. Sizes are in millimetres unless something says otherwise.
    fn scale(
        &self,
        table: &Table,
        column: usize,
        usual_um: f64,
        notes: &mut Vec<String>,
    ) -> Result<f64> {
        let given = self.unit.as_ref().map(|unit| {
            length_um(unit).ok_or_else(|| Error::Input("--unit: use um, mm or in".into()))
        });
        Ok(table.length_um(column).or(given.transpose()?).unwrap_or_else(|| {
            let unit = if usual_um == 1.0 { "µm" } else { "mm" };
            notes.push(format!(
                "`{}` names no unit, and was read as {unit}; --unit changes that",
                table.names()[column]
            ));
            usual_um
        }))
    }

    /// The columns whose weighted sum is the deviation in µm.
    fn deviation(
        &self,
        table: &Table,
        notes: &mut Vec<String>,
    ) -> Result<Option<Vec<(usize, f64)>>> {
        let by_size = self.nominal.is_some() || self.measured.is_some();
        let error = if by_size {
            None
        } else {
            seek(table, self.error.as_ref(), &["error", "deviation", "err", "dev"])?
        };
        let sizes =
            || {
                Ok::<_, Error>(
                    seek(table, self.measured.as_ref(), &["measured", "actual", "meas"])?
                        .zip(seek(table, self.nominal.as_ref(), &["nominal", "target", "nom"])?),
                )
            };
        if let Some(error) = error {
            let in_mm = super::detect(table.path())? == super::Format::Dprnt || sizes()?.is_some();
            return Ok(Some(vec![(
                error,
                self.scale(table, error, if in_mm { 1e3 } else { 1.0 }, notes)?,
            )]));
        }
        let Some((measured, nominal)) = sizes()? else { return Ok(None) };
        let measured_um = table.length_um(nominal).filter(|_| table.length_um(measured).is_none());
        let measured_um =
            measured_um.map_or_else(|| self.scale(table, measured, 1e3, notes), Ok)?;
        Ok(Some(vec![
            (measured, measured_um),
            (nominal, -table.length_um(nominal).unwrap_or(measured_um)),
        ]))
    }
}

/// The rows of one pass, taken together.
struct Gathered {
    label: String,
    pass: LoggedPass,
    tool: String,
    features: Vec<crate::numeric::confidence::Tally>,
}

fn finish(name: String, mut passes: Vec<Gathered>, late: usize) -> Series {
    if passes.iter().all(|gathered| gathered.label.parse::<u64>().is_ok()) {
        passes
            .iter_mut()
            .for_each(|gathered| gathered.pass.pass = gathered.label.parse().unwrap_or_default());
        passes.sort_by_key(|gathered| gathered.pass.pass);
    }
    let (mut tool, mut offset_um) = (String::new(), 0.0);
    let complete = |Gathered { mut pass, tool: its, features, .. }: Gathered| {
        // A blank tool or offset is the one above it.
        if !its.is_empty() {
            pass.new_tool = !tool.is_empty() && !its.eq_ignore_ascii_case(&tool);
            tool = its;
        }
        offset_um = if pass.offset_um.is_nan() { offset_um } else { pass.offset_um };
        pass.features = features.iter().map(|tally| tally.mean()).collect();
        LoggedPass { offset_um, early_features: pass.features.split_off(late), ..pass }
    };
    Series { name, passes: passes.into_iter().map(complete).collect() }
}

impl MeasuredLog {
    /// Reads a log from any table.
    pub fn read(path: &Path, columns: &LogColumns) -> Result<Self> {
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

        let (mut series, mut by_name, mut by_pass) =
            (Vec::<(String, Vec<Gathered>)>::new(), HashMap::new(), HashMap::new());
        let mut used_rules = vec![false; rules.len()];
        for row in columns.kept_rows(&table)? {
            let name =
                keys.iter().map(|&column| table.label(row, column)).collect::<Vec<_>>().join("/");
            let label = table.label(row, pass);
            let error_um: f64 = deviation
                .iter()
                .map(|&(column, scale)| Ok(table.number(row, column)? * scale))
                .sum::<Result<_>>()?;
            if label.is_empty()
                || !label.contains(|c: char| c.is_ascii_digit())
                    && by_pass.len() > 1
                    && series[0].1[0].label.parse::<u64>().is_ok()
            {
                if error_um.is_nan() {
                    continue;
                }
                return Err(table.fault(
                    row,
                    format_args!(
                        "`{}` has no pass number here; fill it in, or delete a row of totals",
                        table.names()[pass]
                    ),
                ));
            }
            let index = *by_name.entry(name.clone()).or_insert(series.len());
            series.extend(
                (index == series.len()).then(|| {
                    (if keys.is_empty() { "all".into() } else { name.clone() }, Vec::new())
                }),
            );
            let passes = &mut series[index].1;
            let place = *by_pass.entry((index, label.clone())).or_insert(passes.len());
            if place == passes.len() {
                let pass = LoggedPass {
                    pass: place as u64 + 1,
                    offset_um: f64::NAN,
                    ..LoggedPass::default()
                };
                passes.push(Gathered {
                    label,
                    pass,
                    tool: String::new(),
                    features: vec![Default::default(); features.len()],
                });
            }
            let (gathered, described) = (
                &mut passes[place],
                plain_name(&format!("{name}{}", kind.map_or("", |kind| table.text(row, kind)))),
            );
            let rule = rules.iter().rposition(|(text, _)| described.contains(text));
            rule.into_iter().for_each(|rule| used_rules[rule] = true);
            // Nanometres are finer than any gauge, and hide the rounding of a difference of sizes.
            let error_um = (error_um * rule.map_or(1.0, |rule| rules[rule].1) * 1e6).round() / 1e6;
            gathered.pass.errors_um.extend(Some(error_um).filter(|error| error.is_finite()));
            if let Some((column, scale)) = offset.filter(|_| gathered.pass.offset_um.is_nan()) {
                gathered.pass.offset_um = table.number(row, column)? * scale;
            }
            if let Some(column) = tool.filter(|_| gathered.tool.is_empty()) {
                gathered.tool = table.label(row, column);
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
        let series: Vec<Series> = series
            .into_iter()
            .map(|(name, passes)| finish(name, passes, columns.features.len()))
            .collect();
        let measured =
            series.iter().flat_map(|series| &series.passes).any(|pass| !pass.errors_um.is_empty());
        if measured {
            Ok(Self { series, notes })
        } else {
            Err(Error::file(path, "no pass has a measured error"))
        }
    }
}
