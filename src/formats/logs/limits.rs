//! The limits that a table gives each of its rows.

use super::lengths::Lengths;
use crate::Result;
use crate::formats::common::names::plain_name;
use crate::formats::common::unit::split_unit;
use crate::formats::tables::Table;
use crate::numeric::units::to_picometre;
use crate::part::{Band, Fit};

/// The headings of each limit, with no case, spaces or unit. Those that do not say `tol` may hold a
/// size or a deviation.
const LOWER: [&str; 12] = [
    "lowertol",
    "tollower",
    "lowertolerance",
    "ltol",
    "minustol",
    "tolminus",
    "minus",
    "lowerdeviation",
    "lower",
    "lowerlimit",
    "lowlimit",
    "lsl",
];
const UPPER: [&str; 12] = [
    "uppertol",
    "tolupper",
    "uppertolerance",
    "utol",
    "plustol",
    "tolplus",
    "plus",
    "upperdeviation",
    "upper",
    "upperlimit",
    "highlimit",
    "usl",
];
const UNIT_ENDINGS: [&str; 5] = ["", "um", "mm", "in", "inch"];

/// A heading as those lists have it. A sign that stands before or after it is spelt out.
fn heading(table: &Table, column: usize) -> String {
    let name = split_unit(&table.names()[column]).0.trim().replace('−', "-");
    let spelt = match name.as_str() {
        name if name.contains('±') || name.contains("+/-") => format!("even{name}"),
        name if name.starts_with('+') || name.ends_with('+') => format!("plus{name}"),
        name if name.starts_with('-') || name.ends_with('-') => format!("minus{name}"),
        name => name.into(),
    };
    plain_name(&spelt).replace("minustolerance", "minustol").replace("plustolerance", "plustol")
}

fn find(table: &Table, stems: &[&str]) -> Option<usize> {
    let has_stem = |column: &usize, stem: &str| {
        heading(table, *column)
            .strip_prefix(stem)
            .is_some_and(|ending| UNIT_ENDINGS.contains(&ending))
    };
    stems.iter().find_map(|stem| (0..table.names().len()).find(|column| has_stem(column, stem)))
}

/// What a value in the lower column means. Under `-Tol`, some CMMs write the sign again and others do not.
#[derive(Clone, Copy, PartialEq)]
enum LowerSign {
    Written,
    /// It is how far below the nominal a size may be.
    LeftOut,
    /// Every row makes sense either way.
    Unknown,
}

impl LowerSign {
    /// A row whose lower limit would not be below its upper one rules a meaning out.
    fn under_minus(table: &Table, lower: Lengths, upper: Lengths) -> Self {
        let mut sign = Self::Unknown;
        for row in 0..table.len() {
            // A cell that is no number is refused when its row is read.
            let low_um = lower.value_um(table, row).unwrap_or(f64::NAN);
            let high_um = upper.value_um(table, row).unwrap_or(f64::NAN);
            if low_um > 0.0 && low_um >= high_um {
                return Self::LeftOut;
            }
            if low_um < 0.0 {
                sign = Self::Written;
            }
        }
        sign
    }
}

/// The columns in which a table has its limits.
pub(super) struct LimitPlaces {
    lower: Option<usize>,
    upper: Option<usize>,
    /// A tolerance that is plus or minus.
    even: Option<usize>,
    fit: Option<usize>,
}

impl LimitPlaces {
    pub fn of(table: &Table) -> Self {
        // German sheets have `OTol` above and `UTol` below, where English ones have `UTol` above.
        let (lower, upper) = match find(table, &["otol"]) {
            Some(upper) => (find(table, &["utol"]), Some(upper)),
            None => (find(table, &LOWER), find(table, &UPPER)),
        };
        Self {
            lower,
            upper,
            even: find(table, &["eventol", "eventolerance", "even"]),
            fit: find(table, &["fit"]),
        }
    }

    pub fn all(&self) -> Vec<usize> {
        [self.lower, self.upper, self.even, self.fit].into_iter().flatten().collect()
    }
}

/// Those columns, and how their cells are read.
pub(super) struct LimitColumns {
    pub places: LimitPlaces,
    lower: Option<Lengths>,
    upper: Option<Lengths>,
    even: Option<Lengths>,
    lower_sign: LowerSign,
    may_hold_sizes: bool,
}

impl LimitColumns {
    /// Finds them. A heading that names no unit has that of `sizes`.
    pub fn of(table: &Table, sizes: Lengths) -> Self {
        let places = LimitPlaces::of(table);
        let [lower, upper, even] = [places.lower, places.upper, places.even]
            .map(|place| Some(sizes.beside(table, place?)));
        let lower_heading = places.lower.map_or(String::new(), |place| heading(table, place));
        let lower_sign = match (lower, upper) {
            (Some(lower), Some(upper)) if lower_heading.contains("minus") => {
                LowerSign::under_minus(table, lower, upper)
            }
            _ => LowerSign::Written,
        };
        let may_hold_sizes = !lower_heading.contains("tol") && !lower_heading.contains("minus");
        Self { places, lower, upper, even, lower_sign, may_hold_sizes }
    }

    /// The class of ISO 286 that a row names.
    pub fn fit(&self, table: &Table, row: usize) -> Option<Fit> {
        table.text(row, self.places.fit?).parse().ok()
    }

    fn of_fit(&self, table: &Table, row: usize, nominal_um: f64) -> Result<Option<Band>> {
        let class = self.places.fit.map_or(String::new(), |column| table.label(row, column));
        if class.is_empty() {
            return Ok(None);
        }
        let fit: Fit = class.parse().map_err(|why| table.fault(row, why))?;
        let limits = fit.limits(nominal_um / 1e3);
        limits
            .map(Some)
            .ok_or_else(|| table.fault(row, format_args!("ISO 286 has no `{class}` for this size")))
    }

    /// The deviations that the values in a row's lower and upper column stand for.
    fn deviations(&self, written: Band, nominal_um: f64) -> Result<Band, &'static str> {
        let Band { low_um, high_um } = written;
        let is_a_size = |um: f64| (um - nominal_um).abs() < um.abs();
        if self.may_hold_sizes && is_a_size(low_um) && is_a_size(high_um) {
            return Ok(written.moved(-nominal_um));
        }
        let is_even_and_unsigned = low_um > 0.0 && low_um == high_um;
        if self.lower_sign == LowerSign::LeftOut || is_even_and_unsigned {
            return Ok(Band { low_um: -low_um, high_um });
        }
        if self.lower_sign == LowerSign::Unknown && low_um > 0.0 {
            return Err(
                "its minus tolerance could lie below the nominal, or above it as that of a \
                press fit does; head the column `lower_tol`, and give each value its sign",
            );
        }
        Ok(written)
    }

    /// The deviations that a row allows, if it has both limits.
    pub fn limits(&self, table: &Table, row: usize, nominal_um: f64) -> Result<Option<Band>> {
        let value_um = |column: Option<Lengths>| {
            column.map_or(Ok(f64::NAN), |column| column.value_um(table, row))
        };
        let even_um = value_um(self.even)?.abs();
        let written = if even_um.is_nan() {
            Band { low_um: value_um(self.lower)?, high_um: value_um(self.upper)? }
        } else {
            Band { low_um: -even_um, high_um: even_um }
        };
        if written.width_um().is_nan() || written == Band::default() {
            return self.of_fit(table, row, nominal_um);
        }
        let Band { low_um, high_um } = if even_um.is_nan() {
            self.deviations(written, nominal_um).map_err(|problem| table.fault(row, problem))?
        } else {
            written
        };
        if low_um >= high_um {
            return Err(table.fault(row, "its lower limit is not below its upper one"));
        }
        Ok(Some(Band { low_um: to_picometre(low_um), high_um: to_picometre(high_um) }))
    }
}
