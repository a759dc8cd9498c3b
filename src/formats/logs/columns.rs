//! Which columns of a log say what, and in which unit.

use super::lengths::{Lengths, MILLIMETRE_UM};
use crate::formats::common::format::Format;
use crate::formats::common::unit::length_um;
use crate::formats::tables::Table;
use crate::{Error, Result};

/// Which columns of a table say what. One that is left out is sought under its usual headings.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct LogColumns {
    /// The column that numbers the passes or parts [default: pass]
    pub pass: Option<String>,
    /// The column of errors, empty where nothing was measured [default: error_um]
    pub error: Option<String>,
    /// The column of nominal sizes, for a log that has sizes instead of errors [default: nominal]
    pub nominal: Option<String>,
    /// The column of measured sizes [default: measured]
    pub measured: Option<String>,
    /// The columns that tell independent histories apart [default: series]
    pub series: Vec<String>,
    /// The column of the offset that was in force [default: offset_um]
    pub offset: Option<String>,
    /// The column in which a new value is a tool change [default: tool]
    pub tool: Option<String>,
    /// Columns of signal features that are known once a pass is cut
    pub features: Vec<String>,
    /// Columns of signal features that are known before it
    pub early_features: Vec<String>,
    /// Keep only the rows with one of these values; may be repeated
    pub filters: Vec<String>,
    /// The unit of lengths whose heading names none: um, mm or in
    pub unit: Option<String>,
    /// Say what the sizes are whose series or kind contains TEXT, or all of them: inside or outside,
    /// and across 1 or 2 walls; may be repeated. It is needed where the file does not say
    pub sizes: Vec<String>,
    /// The sheet of a workbook [default: the visible one with the most numbers]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
}

/// Where a row's deviation from its nominal stands.
#[derive(Clone, Copy)]
pub(super) enum Deviation {
    Given(Lengths),
    OfSizes { measured: Lengths, nominal: Lengths },
}

impl Deviation {
    /// The column that the gauge filled in.
    pub fn measured(self) -> Lengths {
        let (Self::Given(measured) | Self::OfSizes { measured, .. }) = self;
        measured
    }
}

/// The column that was named, or else the first with a usual heading, in any unit of length.
pub(super) fn seek(table: &Table, named: Option<&String>, usual: &[&str]) -> Result<Option<usize>> {
    if let Some(name) = named {
        return table.column(name).map(Some);
    }
    let spellings = usual.iter().flat_map(|stem| {
        ["_um", "", "_mm", "_in", "_inch", "_cm", "_m", "_mil", "_thou"]
            .map(|unit| format!("{stem}{unit}"))
    });
    spellings.map(|name| table.find(&name)).find_map(Result::transpose).transpose()
}

impl LogColumns {
    pub(super) fn kept_rows(&self, table: &Table) -> Result<Vec<usize>> {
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
        Ok(rows)
    }

    /// The column of nominal sizes.
    pub(super) fn nominal_column(&self, table: &Table) -> Result<Option<usize>> {
        seek(
            table,
            self.nominal.as_ref(),
            &["nominal", "target", "nom", "soll", "sollwert", "nennmaß"],
        )
    }

    /// The columns of measured and of nominal sizes, if there are both.
    fn size_columns(&self, table: &Table) -> Result<Option<(usize, usize)>> {
        let measured =
            seek(table, self.measured.as_ref(), &["measured", "actual", "meas", "ist", "istwert"])?;
        Ok(measured.zip(self.nominal_column(table)?))
    }

    /// The columns that give each row's deviation, if the table has them.
    pub(super) fn deviation(&self, table: &Table) -> Result<Option<Deviation>> {
        let parsed = |unit: &String| {
            length_um(unit).ok_or_else(|| Error::Input("--unit: use um, mm or in".into()))
        };
        let given_um = self.unit.as_ref().map(parsed).transpose()?;
        let by_size = self.nominal.is_some() || self.measured.is_some();
        let error = if by_size {
            None
        } else {
            seek(table, self.error.as_ref(), &["error", "deviation", "err", "dev", "abweichung"])?
        };
        let sizes = self.size_columns(table)?;
        if let Some(place) = error {
            // With no unit of its own, a deviation has that of the sizes beside it.
            let stated = sizes
                .into_iter()
                .flat_map(<[usize; 2]>::from)
                .find(|&size| table.length_um(size).is_some());
            let usual_um =
                if table.format == Format::Dprnt || sizes.is_some() { MILLIMETRE_UM } else { 1.0 };
            let usual_um = stated.and_then(|size| table.length_um(size)).unwrap_or(usual_um);
            return Ok(Some(Deviation::Given(Lengths::new(table, place, given_um, usual_um)?)));
        }
        let Some((measured, nominal)) = sizes else { return Ok(None) };
        let leads = if table.length_um(measured).is_none() && table.length_um(nominal).is_some() {
            nominal
        } else {
            measured
        };
        let leading = Lengths::new(table, leads, given_um, MILLIMETRE_UM)?;
        leading.check_against_rows(table)?;
        Ok(Some(Deviation::OfSizes {
            measured: leading.beside(table, measured),
            nominal: leading.beside(table, nominal),
        }))
    }
}
