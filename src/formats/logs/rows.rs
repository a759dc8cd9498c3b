//! What each row of a log says: its pass, its series, and the error of one wall.

use super::columns::{Deviation, LogColumns, seek};
use super::lengths::{Lengths, UnitColumn};
use super::limits::LimitColumns;
use super::sides::{SizeRule, is_unsigned, kind_described, kind_named};
use super::specification::{DrawnSize, Specification, Tolerance};
use super::{keys, sheet, transposed};
use crate::formats::common::names::{plain_name, shortened};
use crate::formats::tables::Table;
use crate::formats::tables::sizes::reason;
use crate::numeric::units::to_picometre;
use crate::part::{Band, Kind};
use crate::{Error, Result};

/// A column that a log must have.
#[derive(Clone, Copy)]
pub(super) enum Needed {
    Pass,
    Error,
}

/// A table whose columns have been found.
pub(super) struct LogRows {
    pub table: Table,
    pub pass: usize,
    pub deviation: Deviation,
    /// The columns that tell series apart.
    pub keys: Vec<usize>,
    pub kind: Option<usize>,
    pub tool: Option<usize>,
    pub machine: Option<usize>,
    pub side: Option<usize>,
    pub units: Option<UnitColumn>,
    pub rules: Vec<SizeRule>,
    pub nominal: Option<Lengths>,
    /// The column that has each size with its tolerance, as the drawing writes them.
    pub specifications: Option<usize>,
    /// Whether the rows are of sizes, and not of errors, so that their side must be known.
    pub has_sizes: bool,
    pub limits: LimitColumns,
}

/// The table with one row for each size of each part, if it is a sheet with another layout.
pub(super) fn in_long_form(table: Table, columns: &LogColumns) -> Result<Table> {
    if columns.deviation(&table)?.is_some() {
        return Ok(table);
    }
    let turned = transposed::by_characteristic(&table)?;
    Ok(sheet::lengthened(turned.as_ref().unwrap_or(&table))?.unwrap_or(table))
}

impl LogRows {
    /// Finds the columns. `way_out` says how the user names one that is missing.
    pub fn new(
        table: Table,
        columns: &LogColumns,
        way_out: impl Fn(Needed) -> &'static str,
    ) -> Result<Self> {
        let table = in_long_form(table, columns)?;
        let missing = |usual: &str, needed: Needed| {
            let lack = table.column(usual).err().map(|error| error.to_string());
            Error::Input(format!("{}; {} names another", lack.unwrap_or_default(), way_out(needed)))
        };
        let deviation =
            columns.deviation(&table)?.ok_or_else(|| missing("error_um", Needed::Error))?;
        let pass =
            keys::pass_column(&table, columns)?.ok_or_else(|| missing("pass", Needed::Pass))?;
        let nominal = match deviation {
            Deviation::OfSizes { nominal, .. } => Some(nominal),
            Deviation::Given(given) => {
                columns.nominal_column(&table)?.map(|place| given.sizes_beside(&table, place))
            }
        };
        let is_error = matches!(deviation, Deviation::Given(given) if plain_name(&table.names()[given.place]).starts_with("err"));
        Ok(Self {
            has_sizes: nominal.is_some() && !is_error,
            limits: LimitColumns::of(&table, nominal.unwrap_or(deviation.measured())),
            nominal,
            specifications: seek(&table, None, &["specification", "spec"])?,
            side: table.find("side")?,
            units: UnitColumn::of(&table),
            pass,
            deviation,
            keys: keys::series_columns(&table, columns, pass)?,
            kind: seek(&table, None, &["kind", "idsymbol", "axis"])?,
            tool: seek(&table, columns.tool.as_ref(), &["tool"])?,
            machine: seek(&table, None, &["machine", "maschine"])?,
            rules: columns.sizes.iter().map(|rule| SizeRule::parse(rule)).collect::<Result<_>>()?,
            table,
        })
    }

    /// The name of a row's series; empty if no column tells.
    pub fn series(&self, row: usize) -> String {
        Vec::from_iter(self.keys.iter().map(|&key| self.table.label(row, key))).join("/")
    }

    /// What a row says that it measures, such as `bore diameter`.
    pub fn kind(&self, row: usize) -> &str {
        self.kind.map_or("", |column| self.table.text(row, column))
    }

    /// A row's series, with its kind if that says more.
    pub fn description(&self, row: usize) -> String {
        let series = self.series(row);
        if plain_name(&series).contains(&plain_name(self.kind(row))) {
            return series;
        }
        format!("{series} {}", self.kind(row)).trim().into()
    }

    /// A row's tool in small letters; empty if none is given.
    pub fn tool(&self, row: usize) -> String {
        self.tool.map_or(String::new(), |column| self.table.label(row, column).to_lowercase())
    }

    /// The machine that made a row's part; empty if none is given.
    pub fn machine(&self, row: usize) -> String {
        self.machine.map_or(String::new(), |column| self.table.label(row, column).to_lowercase())
    }

    /// The place of the last rule that applies to a row.
    pub fn rule(&self, row: usize) -> Option<usize> {
        if self.rules.iter().all(|rule| rule.text.is_empty()) {
            return self.rules.len().checked_sub(1);
        }
        let described = plain_name(&(self.series(row) + self.kind(row)));
        self.rules.iter().rposition(|rule| described.contains(&rule.text))
    }

    /// The kind of size that the file itself says a row is.
    pub fn stated_kind(&self, row: usize) -> Option<Kind> {
        let by_side = self.side.and_then(|column| kind_named(self.table.text(row, column)));
        let by_words = || kind_described(&format!("{} {}", self.series(row), self.kind(row)));
        let by_fit = || {
            let in_text = self.drawn(row).and_then(|(size, _)| size.tolerance);
            let written = if let Some(Tolerance::Fit(fit)) = in_text { Some(fit) } else { None };
            // ISO 286 has capitals for holes.
            let fit = self.limits.fit(&self.table, row).or(written)?;
            Some(if fit.is_hole { Kind::Inside } else { Kind::Outside })
        };
        by_side.or(kind_named(self.kind(row))).or_else(by_words).or_else(by_fit)
    }

    /// How a row's deviation follows its surface, as the user or else the file says. That is unknown
    /// only for a size.
    pub fn kind_of_size(&self, row: usize) -> Option<Kind> {
        match self.rule(row) {
            Some(rule) => Some(self.rules[rule].kind),
            None if self.has_sizes => self.stated_kind(row),
            None => Some(Kind::Wall),
        }
    }

    fn specification(&self, row: usize, column: usize) -> Option<Specification> {
        Specification::parse(self.table.text(row, column), self.table.mark)
    }

    /// What the cell of a row's nominal holds.
    fn nominal_cell(&self, row: usize, nominal: Lengths) -> Result<Specification> {
        self.specification(row, nominal.place).ok_or_else(|| {
            let cell = shortened(self.table.text(row, nominal.place));
            let heading = &self.table.names()[nominal.place];
            let way_out = if cell.contains(char::REPLACEMENT_CHARACTER) {
                "the file is not in UTF-8, so save it as CSV UTF-8"
            } else {
                "write it as a number"
            };
            self.table.fault(
                row,
                format_args!("`{cell}` under `{heading}` is not understood as a size; {way_out}"),
            )
        })
    }

    /// Why a row is no size that an offset could mend, if it is not.
    pub fn reason_to_leave_out(&self, row: usize) -> Result<Option<&'static str>> {
        if self.units.is_some_and(|units| units.names_no_length(&self.table, row)) {
            return Ok(Some(reason::NO_LENGTH));
        }
        let Some(nominal) = self.nominal.filter(|_| self.has_sizes) else { return Ok(None) };
        let in_frame =
            self.specifications.is_some_and(|column| self.table.text(row, column).starts_with('['));
        let is_measured = !self.table.label(row, self.deviation.measured().place).is_empty();
        let needs_nominal = matches!(self.deviation, Deviation::OfSizes { .. });
        Ok(match self.nominal_cell(row, nominal)? {
            _ if in_frame => Some(reason::UNSIGNED),
            Specification::Geometric => Some(reason::UNSIGNED),
            Specification::Angle => Some(reason::NO_LENGTH),
            _ if self
                .kind(row)
                .get(..5)
                .is_some_and(|start| start.eq_ignore_ascii_case("angle")) =>
            {
                Some(reason::NO_LENGTH)
            }
            Specification::Size(DrawnSize { nominal: 0.0, .. })
                if is_unsigned(&self.description(row)) =>
            {
                Some(reason::UNSIGNED)
            }
            Specification::Missing if is_measured && needs_nominal => Some(reason::NO_NOMINAL),
            Specification::Size(_) | Specification::Missing => None,
        })
    }

    /// A row's nominal size; 0 if it has none.
    pub fn nominal_um(&self, row: usize) -> Result<f64> {
        let Some(nominal) = self.nominal.filter(|_| self.has_sizes) else { return Ok(0.0) };
        let Specification::Size(size) = self.nominal_cell(row, nominal)? else { return Ok(0.0) };
        Ok(size.nominal * size.unit_um.map_or_else(|| nominal.unit_um(&self.table, row), Ok)?)
    }

    /// A row's size with its tolerance, where a cell has both, and the micrometres in their unit.
    fn drawn(&self, row: usize) -> Option<(DrawnSize, f64)> {
        let nominal = self.nominal.filter(|_| self.has_sizes)?;
        [self.specifications, Some(nominal.place)].into_iter().flatten().find_map(|column| {
            let Specification::Size(size) = self.specification(row, column)? else { return None };
            let unit_um = size.unit_um.or_else(|| nominal.unit_um(&self.table, row).ok())?;
            size.tolerance.is_some().then_some((size, unit_um))
        })
    }

    /// The deviations that a row allows, if it says.
    pub fn limits(&self, row: usize) -> Result<Option<Band>> {
        let nominal_um = self.nominal_um(row)?;
        let in_text = || {
            let (size, unit_um) = self.drawn(row)?;
            let drawn_um = size.nominal * unit_um;
            let Band { low_um, high_um } = match size.tolerance? {
                Tolerance::Deviations(ends) => Band::around(ends.map(|end| end * unit_um)),
                Tolerance::Fit(fit) => fit.limits(drawn_um / 1e3)?,
            };
            Some(Band::around([low_um, high_um].map(|um| to_picometre(um + drawn_um - nominal_um))))
        };
        Ok(self.limits.limits(&self.table, row, nominal_um)?.or_else(in_text))
    }

    /// How far a row is from its nominal; NaN if nothing was measured.
    pub fn deviation_um(&self, row: usize) -> Result<f64> {
        let value_um = self.deviation.measured().value_um(&self.table, row)?;
        Ok(to_picometre(match self.deviation {
            Deviation::Given(_) => value_um,
            Deviation::OfSizes { .. } => value_um - self.nominal_um(row)?,
        }))
    }
}
