//! The table that a format for measured sizes becomes: one row for each size of each part.

use super::table::Table;
use crate::part::Kind;
use std::path::Path;

/// One size of one part.
pub(super) struct Size {
    pub name: String,
    /// What it measures, such as `diameter`.
    pub quantity: String,
    pub side: Option<Kind>,
    pub nominal: f64,
    /// NaN where the part was not measured.
    pub measured: f64,
    /// The least and the greatest deviation that are allowed.
    pub limits: Option<[f64; 2]>,
}

/// The part that a size is of.
pub(super) struct Part<'a> {
    pub name: &'a str,
    pub date: &'a str,
    /// The machine that made it; empty if the file does not say.
    pub machine: &'a str,
}

/// An empty one. With no unit in the file, the reader of the log asks for one or takes millimetres.
pub(super) fn empty(path: &Path, is_in_mm: bool) -> Table {
    let ending = if is_in_mm { "_mm" } else { "" };
    let mut names = Vec::from(["part", "characteristic", "kind"].map(String::from));
    names.extend(
        ["nominal", "measured", "lower_tol", "upper_tol"].map(|name| format!("{name}{ending}")),
    );
    names.extend(["side", "date", "machine"].map(String::from));
    let mut table = Table::new(path, names, Vec::new());
    table.has_own_headings = false;
    table
}

impl Size {
    pub fn add_to(&self, table: &mut Table, line: usize, part: &Part) {
        let [lower, upper] =
            self.limits.map_or_else(Default::default, |limits| limits.map(|its| its.to_string()));
        let side = self.side.map_or(String::new(), |side| side.to_string());
        let [nominal, measured] = [self.nominal, self.measured].map(|length| length.to_string());
        let row = [
            part.name,
            &self.name,
            &self.quantity,
            &nominal,
            &measured,
            &lower,
            &upper,
            &side,
            part.date,
            part.machine,
        ];
        table.push(line, &row);
    }
}

/// Why a characteristic is not among the sizes.
pub(in crate::formats) mod reason {
    pub const UNSIGNED: &str = "as form or position, which has no sign for an offset to follow";
    pub const NO_LENGTH: &str = "as no length";
    pub const NO_NOMINAL: &str = "for want of a nominal";
}
