//! The rows of a log that a gauge is still writing.
//!
//! A replay may assume a unit or a side, and say so in a note. These rows move an offset, so whatever
//! the file leaves open is refused until the link's file settles it.

mod settings;

pub use settings::GaugeSettings;

use super::columns::{Deviation, LogColumns};
use super::keys::PASS_HEADINGS;
use super::rows::{LogRows, Needed};
use crate::formats::common::format::Format;
use crate::formats::common::names::plain_name;
use crate::formats::common::unit::length_um;
use crate::formats::detect::detect_in;
use crate::formats::tables::Table;
use crate::numeric::units::to_picometre;
use crate::part::Characteristic;
use crate::{Error, Result};
use std::collections::BTreeSet;

/// No milled size is given in micrometres and is smaller than this.
const NOMINAL_MIN_UM: f64 = 1000.0;

const UNKNOWN_SIDE: &str = "nothing says on which side of its sizes the material is, so give `gauge.size`: \
    \"inside,2\" for a bore or a slot, \"outside,2\" for a boss or a width, and \"outside,1\" or \
    \"inside,1\" where one wall is cut";

/// One measured point.
#[derive(Clone, Debug, PartialEq)]
pub struct GaugeReading {
    /// The program's count of the pass.
    pub count: u64,
    /// The characteristic, in small letters; empty if the file names none.
    pub series: String,
    /// The error of the wall.
    pub error_um: f64,
}

/// One row that is meant for the rig.
#[derive(Clone, Debug, PartialEq)]
pub struct GaugeRow {
    /// What it says, however the file spells it and wherever it stands.
    pub identity: String,
    /// Its reading, or why it has none.
    pub reading: Result<GaugeReading, String>,
}

/// A gauge's file as it stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GaugeFile {
    /// Its rows, but for those in which nothing was measured.
    pub rows: Vec<GaugeRow>,
    /// The count in a last row that has no line end yet, and so may be cut short.
    pub unfinished: Option<u64>,
    /// Whether its rows name a characteristic, and are of too few passes to show that it is the only one.
    pub may_have_others: bool,
}

/// Reads the rows of one table.
struct Reader<'a> {
    settings: &'a GaugeSettings,
    log: LogRows,
    /// The series that steers each cut, and all that are meant for the rig. No names means any.
    series_of_cuts: Vec<Option<String>>,
    wanted: Vec<String>,
    /// The rows that `where` and `series` keep.
    kept: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn new(table: Table, settings: &'a GaugeSettings) -> Result<Self> {
        let columns = settings.columns();
        let way_out = |needed| match needed {
            Needed::Pass => "`gauge.pass_column`",
            Needed::Error => "`gauge.error_column`",
        };
        let log = LogRows::new(table, &columns, way_out)?;
        let series_of_cuts = settings.series_of_cuts()?;
        let mut wanted: Vec<String> =
            settings.series.iter().map(|name| name.to_lowercase()).collect();
        if wanted.is_empty() && !log.keys.is_empty() {
            wanted.extend(series_of_cuts.iter().flatten().cloned());
        }
        if !wanted.is_empty() && !log.keys.is_empty() {
            // The further sizes of a cut steer nothing, but are judged.
            let further = settings.drawing.iter().flat_map(|made| further_sizes(made));
            wanted.extend(further.map(|its| its.name.to_lowercase()));
        }
        let mut reader = Self { settings, log, series_of_cuts, wanted, kept: Vec::new() };
        reader.check_headings()?;
        reader.keep(&columns)?;
        Ok(reader)
    }

    fn refusal(&self, problem: impl std::fmt::Display) -> Error {
        Error::file(&self.settings.file, problem)
    }

    /// Whether anything could tell the side of a size that is yet to come.
    fn may_know_sides(&self) -> bool {
        let is_drawn = self.settings.drawing.iter().flatten().any(|its| !its.is_plain_wall());
        let is_described = !self.log.keys.is_empty() || self.log.kind.is_some();
        !self.settings.size.is_empty() || is_drawn || is_described
    }

    fn check_headings(&self) -> Result<()> {
        let LogRows { table, deviation, pass, keys, kind, .. } = &self.log;
        let names_unit = deviation.measured().is_stated_by_the_file();
        if !names_unit && self.settings.unit.as_deref().and_then(length_um).is_none() {
            let heading = &table.names()[deviation.measured().place];
            return Err(self.refusal(format_args!(
                "`{heading}` names no unit; give `gauge.unit` as um, mm or in"
            )));
        }
        if self.log.has_sizes && !self.may_know_sides() {
            return Err(self.refusal(UNKNOWN_SIDE));
        }
        let heading = &table.names()[*pass];
        let counts_passes =
            self.settings.pass_column.is_some() || plain_name(heading) == PASS_HEADINGS[0];
        if self.series_of_cuts.len() > 1 && !counts_passes && !self.settings.counts_parts {
            return Err(self.refusal(format_args!(
                "a part has several passes, and `{heading}` may count parts; if it holds the program's \
                 count of passes, give it as `gauge.pass_column`, and else set `gauge.counts_parts: true`"
            )));
        }
        if !self.settings.series.is_empty() && keys.is_empty() && kind.is_none() {
            return Err(self.refusal("no column names a series; give `gauge.series_column`"));
        }
        Ok(())
    }

    fn series(&self, row: usize) -> String {
        let series = self.log.series(row);
        if self.log.keys.is_empty() { self.log.kind(row) } else { &series }.to_lowercase()
    }

    /// A row's series with its kind, as the same feature may have a diameter and a position.
    fn characteristic(&self, row: usize) -> String {
        format!("{} {}", self.log.series(row), self.log.kind(row)).trim().to_lowercase()
    }

    fn keep(&mut self, columns: &LogColumns) -> Result<()> {
        let wanted = self.wanted.clone();
        let mut all = columns.kept_rows(&self.log.table)?;
        all.retain(|&row| !matches!(self.log.reason_to_leave_out(row), Ok(Some(_))));
        let is_wanted = |&row: &usize| wanted.is_empty() || wanted.contains(&self.series(row));
        self.kept = all.iter().copied().filter(is_wanted).collect();
        let found: BTreeSet<String> =
            self.kept.iter().map(|&row| self.characteristic(row)).collect();
        let named: BTreeSet<String> = self.kept.iter().map(|&row| self.series(row)).collect();
        if found.len() > if wanted.is_empty() { 1 } else { named.len() } {
            return Err(self.refusal(format_args!(
                "it holds several characteristics, such as {}; choose by `gauge.series` or `gauge.where`",
                quoted(&found)
            )));
        }
        let labels = (0..self.log.table.len()).map(|row| self.label(row));
        if self.kept.is_empty() && has_several(labels) {
            let others =
                all.iter().map(|&row| self.series(row)).filter(|name| !name.is_empty()).collect();
            return Err(self.refusal(match quoted(&others) {
                others if others.is_empty() => {
                    "`gauge.where` and `gauge.series` leave none of its rows".into()
                }
                others => {
                    format!("no row is of the series that `gauge.series` or the scenario names; it has {others}")
                }
            }));
        }
        self.check_tools()
    }

    fn check_tools(&self) -> Result<()> {
        for pair in self.kept.windows(2) {
            let [one, other] = [pair[0], pair[1]].map(|row| self.log.tool(row));
            let differ = one != other && !one.is_empty() && !other.is_empty();
            if differ && self.label(pair[0]) == self.label(pair[1]) {
                let problem = "one pass has rows of several tools; choose by `gauge.where`";
                return Err(self.log.table.fault(pair[1], problem));
            }
        }
        Ok(())
    }

    fn label(&self, row: usize) -> String {
        self.log.table.label(row, self.log.pass)
    }

    fn count(&self, row: usize) -> Option<u64> {
        let label = self.label(row).to_lowercase();
        let count: u64 =
            label.strip_prefix(&self.settings.pass_prefix.to_lowercase())?.trim().parse().ok()?;
        if !self.settings.counts_parts || self.series_of_cuts.is_empty() {
            return Some(count);
        }
        let passes_before = count.checked_sub(1)?.checked_mul(self.series_of_cuts.len() as u64)?;
        passes_before.checked_add(self.cut(row)? as u64 + 1)
    }

    /// The cut that a row is of, if its series tells that, or the part has only one that makes a size.
    fn cut(&self, row: usize) -> Option<usize> {
        let series = self.series(row);
        let makes_it = |cut: usize| {
            let mut further = further_sizes(&self.settings.drawing[cut]);
            self.series_of_cuts[cut].as_ref() == Some(&series)
                || further.any(|its| its.name.to_lowercase() == series)
        };
        let finishing =
            (0..self.series_of_cuts.len()).filter(|&cut| !self.settings.drawing[cut].is_empty());
        let (named, others): (Vec<usize>, Vec<usize>) = finishing.partition(|&cut| makes_it(cut));
        match (&named[..], &others[..]) {
            ([cut], _) | ([], [cut]) => Some(*cut),
            _ => None,
        }
    }

    /// The scenario's own characteristic for a row, unless that has the short form.
    fn drawn(&self, row: usize) -> Option<&Characteristic> {
        let made = &self.settings.drawing[self.cut(row)?];
        let by_name = made.iter().find(|its| its.name.to_lowercase() == self.series(row));
        by_name.or(made.get(Characteristic::leading(made))).filter(|its| !its.is_plain_wall())
    }

    /// The error of a row's surface as the loop counts it: from the scenario's nominal, or where that has
    /// only a tolerance, from the middle of the row's own limits.
    fn error_um(&self, row: usize, deviation_um: f64) -> Result<f64> {
        let log = &self.log;
        let drawn = self.drawn(row).filter(|_| log.has_sizes);
        let by_drawing = drawn.filter(|_| log.rule(row).is_none()).map(|its| its.kind);
        let kind = by_drawing
            .or(log.kind_of_size(row))
            .ok_or_else(|| log.table.fault(row, UNKNOWN_SIDE))?;
        let zero_um = match (self.drawn(row), log.limits(row)?) {
            (Some(drawn), _) if log.has_sizes && drawn.nominal_mm != 0.0 => {
                1e3 * drawn.nominal_mm - log.nominal_um(row)?
            }
            (None, Some(limits)) => limits.middle_um(),
            _ => 0.0,
        };
        Ok(to_picometre(kind.error_um(deviation_um - zero_um)))
    }

    /// Refuses millimetres that are read as micrometres, which would make every wall look perfect.
    fn check_nominal(&self, row: usize) -> Result<()> {
        let table = &self.log.table;
        let is_in_um = self.settings.unit.as_deref().and_then(length_um) == Some(1.0);
        let Deviation::OfSizes { nominal, .. } = self.log.deviation else { return Ok(()) };
        if !is_in_um || nominal.is_stated_by_the_file() {
            return Ok(());
        }
        let nominal_um = self.log.nominal_um(row)?;
        if nominal_um > 0.0 && nominal_um < NOMINAL_MIN_UM {
            let problem = format_args!(
                "a nominal size of {nominal_um} µm is not credible; check `gauge.unit`"
            );
            return Err(table.fault(row, problem));
        }
        Ok(())
    }

    fn reading(&self, row: usize) -> Result<Option<GaugeReading>> {
        let table = &self.log.table;
        let deviation_um = self.log.deviation_um(row)?;
        if deviation_um.is_nan() {
            return Ok(None);
        }
        let error_um = self.error_um(row, deviation_um)?;
        self.check_nominal(row)?;
        let count = self.count(row).ok_or_else(|| {
            let label = self.label(row);
            let problem = format_args!(
                "`{}` is not the program's count of a pass; if it is that count after some text, give \
                 the text as `gauge.pass_prefix`",
                &label[..label.floor_char_boundary(60)]
            );
            table.fault(row, problem)
        })?;
        Ok(Some(GaugeReading { count, series: self.series(row), error_um }))
    }

    fn row(&self, row: usize) -> Option<GaugeRow> {
        let reading = self.reading(row).map_err(|error| error.to_string()).transpose()?;
        let identity = match &reading {
            Ok(GaugeReading { count, series, error_um }) => {
                format!("{count} {} {series}", error_um + 0.0)
            }
            Err(_) => self.log.table.row(row).join("\t"),
        };
        Some(GaugeRow { identity, reading })
    }

    /// Whether the settings leave only one value to each column that tells characteristics apart.
    fn is_chosen(&self) -> bool {
        let LogRows { table, keys, kind, .. } = &self.log;
        let is_filtered = |column: usize| {
            let mut filters = self.settings.filters.iter().filter_map(|rule| rule.split_once('='));
            filters.any(|(name, values)| table.column(name) == Ok(column) && !values.contains(','))
        };
        let is_named = !self.wanted.is_empty();
        let keys_are_chosen = is_named || keys.iter().all(|&key| is_filtered(key));
        // With no other column for it, `series` names the kind.
        let kind_is_chosen = kind.is_none_or(is_filtered) || (is_named && keys.is_empty());
        keys_are_chosen && kind_is_chosen
    }

    fn file(&self) -> GaugeFile {
        let names_one = self.kept.first().is_some_and(|&row| !self.characteristic(row).is_empty());
        let is_proven = has_several(self.kept.iter().map(|&row| self.label(row)));
        GaugeFile {
            rows: self.kept.iter().filter_map(|&row| self.row(row)).collect(),
            unfinished: None,
            may_have_others: names_one && !self.is_chosen() && !is_proven,
        }
    }
}

/// The sizes of a surface but the one that leads.
fn further_sizes(made: &[Characteristic]) -> impl Iterator<Item = &Characteristic> {
    let leading = Characteristic::leading(made);
    made.iter().enumerate().filter(move |(place, _)| *place != leading).map(|(_, its)| its)
}

fn has_several(mut labels: impl Iterator<Item = String>) -> bool {
    let first = labels.next();
    labels.any(|label| Some(&label) != first.as_ref())
}

/// The first few of some names.
fn quoted(names: &BTreeSet<String>) -> String {
    let first: Vec<String> = names.iter().take(6).map(|name| format!("`{name}`")).collect();
    first.join(", ")
}

impl GaugeFile {
    /// The largest file.
    pub const BYTES_MAX: u64 = 64 << 20;

    /// Reads the content of the file that the settings name.
    pub fn parse(bytes: &[u8], settings: &GaugeSettings) -> Result<Self> {
        let format = detect_in(&settings.file, bytes)?;
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let reader = |text: &str| {
            let table = Table::parse(&settings.file, format, None, || Ok(text.into()))?;
            Reader::new(table, settings)
        };
        let goes_by_lines = matches!(format, Format::Delimited | Format::Dprnt);
        let mut whole_bytes = text.len();
        if goes_by_lines && !settings.last_row_is_whole {
            whole_bytes = text.rfind(['\n', '\r']).map_or(0, |end| end + 1);
        }
        let (whole, tail) = text.split_at(whole_bytes);
        let mut file =
            if whole.trim().is_empty() { Self::default() } else { reader(whole)?.file() };
        if !tail.trim().is_empty()
            && let Ok(with_tail) = reader(&text)
            && with_tail.file().rows.len() > file.rows.len()
        {
            file.unfinished = with_tail.kept.last().and_then(|&row| with_tail.count(row));
        }
        Ok(file)
    }
}
