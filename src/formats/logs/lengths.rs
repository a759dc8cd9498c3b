//! A column of lengths, and the unit of each of its cells.

use crate::formats::common::cells::is_missing;
use crate::formats::common::number::quantity;
use crate::formats::common::unit::{Unit, length_um, split_brackets};
use crate::formats::tables::Table;
use crate::{Error, Result};

pub(super) const MILLIMETRE_UM: f64 = 1e3;
const UNIT_HEADINGS: [&str; 4] = ["unit", "units", "uom", "einheit"];

/// The column that gives each row's unit.
#[derive(Clone, Copy)]
pub(super) struct UnitColumn {
    pub place: usize,
    /// The micrometres in the one unit of length that it names, if it names no other.
    only_um: Option<f64>,
}

impl UnitColumn {
    /// A column of this name may also count the units that were made, so it must name a length.
    pub fn of(table: &Table) -> Option<Self> {
        let place = UNIT_HEADINGS.iter().find_map(|name| table.find(name).ok().flatten())?;
        let mut cells = Vec::from_iter((0..table.len()).map(|row| table.text(row, place)));
        cells.dedup();
        let sizes_um = Vec::from_iter(cells.into_iter().filter_map(length_um));
        let first_um = *sizes_um.first()?;
        Some(Self { place, only_um: sizes_um.iter().all(|um| *um == first_um).then_some(first_um) })
    }

    /// Whether a row is of an angle, a hardness or anything else that is no length.
    pub fn names_no_length(self, table: &Table, row: usize) -> bool {
        let cell = table.text(row, self.place);
        !is_missing(cell) && length_um(cell).is_none()
    }
}

/// What gives a column its unit. A cell that names its own has that in any case.
#[derive(Clone, Copy)]
enum Source {
    /// The heading, the table's title or the cells.
    File(f64),
    Rows(UnitColumn),
    User(f64),
    Assumed(f64),
}

#[derive(Clone, Copy)]
pub(super) struct Lengths {
    pub place: usize,
    source: Source,
}

/// The micrometres in the unit that the first of a column's cells with a unit names.
fn of_cells_um(table: &Table, place: usize) -> Option<f64> {
    let first =
        (0..table.len()).map(|row| table.text(row, place)).find(|cell| !is_missing(cell))?;
    quantity(first, table.mark)?.1.micrometres()
}

impl Lengths {
    /// A column of measurements. Where neither the file nor the user gives its unit, it is `usual_um`.
    pub fn new(table: &Table, place: usize, given_um: Option<f64>, usual_um: f64) -> Result<Self> {
        let name = &table.names()[place];
        let written = split_brackets(name).map_or(table.unit(place), |(_, inside)| inside);
        if table.length_um(place).is_none() && Unit::parse(written).is_some() {
            return Err(Error::file(
                table.path(),
                format_args!("`{name}` is in `{written}`, which is no length"),
            ));
        }
        let source = match (table.length_um(place), UnitColumn::of(table)) {
            (Some(um), _) => Source::File(um),
            (None, Some(column)) => Source::Rows(column),
            (None, None) => {
                let by_file =
                    of_cells_um(table, place).or(table.title_unit.as_deref().and_then(length_um));
                by_file
                    .map(Source::File)
                    .or(given_um.map(Source::User))
                    .unwrap_or(Source::Assumed(usual_um))
            }
        };
        Ok(Self { place, source })
    }

    /// Another column, which has the unit of this one unless its heading names its own.
    pub fn beside(self, table: &Table, place: usize) -> Self {
        Self { place, source: table.length_um(place).map_or(self.source, Source::File) }
    }

    /// The same for a column of sizes beside deviations. No milled size is given in micrometres.
    pub fn sizes_beside(self, table: &Table, place: usize) -> Self {
        let source = match (self.source, UnitColumn::of(table)) {
            (Source::File(_), Some(column)) => Source::Rows(column),
            (Source::File(1.0) | Source::User(1.0) | Source::Assumed(1.0), _) => {
                Source::Assumed(MILLIMETRE_UM)
            }
            (other, _) => other,
        };
        Self { source, ..self }.beside(table, place)
    }

    pub fn is_stated_by_the_file(self) -> bool {
        matches!(self.source, Source::File(_) | Source::Rows(_))
    }

    /// The micrometres in the unit of a row.
    pub fn unit_um(self, table: &Table, row: usize) -> Result<f64> {
        match self.source {
            Source::File(um) | Source::User(um) | Source::Assumed(um) => Ok(um),
            Source::Rows(column) => column
                .only_um
                .or_else(|| length_um(table.text(row, column.place)))
                .ok_or_else(|| {
                    table.fault(
                        row,
                        format_args!(
                            "`{}` names no unit here, and the other rows differ",
                            table.names()[column.place]
                        ),
                    )
                }),
        }
    }

    /// A row's length; NaN if its cell is empty.
    pub fn value_um(self, table: &Table, row: usize) -> Result<f64> {
        match table.number(row, self.place) {
            Ok(value) if value.is_nan() => Ok(value),
            Ok(value) => Ok(value * self.unit_um(table, row)?),
            Err(error) => {
                let with_unit = quantity(table.text(row, self.place), table.mark);
                with_unit.and_then(|(value, unit)| Some(value * unit.micrometres()?)).ok_or(error)
            }
        }
    }

    /// Refuses a column whose heading and rows name different units.
    pub fn check_against_rows(self, table: &Table) -> Result<()> {
        let (Source::File(um), Some(column)) = (self.source, UnitColumn::of(table)) else {
            return Ok(());
        };
        let differs =
            |&row: &usize| length_um(table.text(row, column.place)).is_some_and(|its| its != um);
        let Some(row) = (0..table.len()).find(differs) else { return Ok(()) };
        let [own, other] = [self.place, column.place].map(|place| &table.names()[place]);
        Err(table.fault(row, format_args!("`{own}` and `{other}` name different units")))
    }

    /// Its unit, as a note gives it.
    pub fn described(self, table: &Table) -> String {
        let named = |um: f64| match um {
            1.0 => "µm".into(),
            MILLIMETRE_UM => "mm".into(),
            25_400.0 => "inches".into(),
            _ => format!("units of {um} µm"),
        };
        match self.source {
            Source::Rows(UnitColumn { place, only_um: None }) => {
                format!("the units of `{}`", table.names()[place])
            }
            Source::Rows(UnitColumn { only_um: Some(um), .. })
            | Source::File(um)
            | Source::User(um)
            | Source::Assumed(um) => named(um),
        }
    }

    /// The note on a unit that nothing gave.
    pub fn doubt(self, table: &Table) -> Option<String> {
        let Source::Assumed(_) = self.source else { return None };
        let name = &table.names()[self.place];
        Some(format!(
            "`{name}` names no unit, and was read as {}; --unit changes that",
            self.described(table)
        ))
    }
}
