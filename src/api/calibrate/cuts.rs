//! `calibrate cuts`

use super::CalibrateResult;
use crate::calibrate::cuts::{self, TestCut};
use crate::formats::Table;
use crate::report::test_cuts;
use crate::scenario::Source;
use crate::study::{Progress, stop_if_cancelled};
use crate::{Invalid, Result};
use serde_json::json;
use std::path::PathBuf;

/// Test cuts, each of which was stable or chattered.
#[derive(Clone, Debug)]
pub struct CutsRequest {
    /// A table with a row for each.
    pub table: PathBuf,
    /// A scenario with the tool, the material and the tap test's modes. The fit is for its first cut.
    pub scenario: String,
    /// Settings of that scenario, such as `cut.radial_depth_mm=2`.
    pub set: Vec<String>,
    /// The sheet of a workbook, instead of the visible one with the most numbers.
    pub sheet: Option<String>,
}

impl CutsRequest {
    /// These tests of a scenario's first cut.
    pub fn new(table: impl Into<PathBuf>, scenario: impl Into<String>) -> Self {
        Self { table: table.into(), scenario: scenario.into(), set: Vec::new(), sheet: None }
    }

    pub(super) fn fit(&self, progress: &dyn Progress) -> Result<CalibrateResult> {
        let (name, setup) =
            Source::open_with(&self.scenario, &self.set)?.nominal().setups().remove(0);
        Invalid::unless(
            !setup.modes.rigid(),
            "modes",
            "the scenario has none to correct; add those of a tap test, or a preset such as vmc-40",
        )?;
        let table = Table::read_sheet(&self.table, self.sheet.as_deref())?;
        let mut notes = Vec::new();
        let tests = TestCut::all(&table, &setup, &mut notes)?;
        stop_if_cancelled(progress)?;
        let widths = cuts::fit(&setup, &tests)?;
        let nearest = &widths[0];
        if widths.len() > 1 {
            notes.push(format!(
                "the fragment is for the width of {} mm, which is nearest to that of `{name}`",
                nearest.radial_depth_mm as f32
            ));
        }
        let mut figures = json!(nearest);
        figures["widths"] = json!(widths);
        Ok(CalibrateResult::new(
            test_cuts::document(&widths),
            figures,
            nearest.fragment(),
            nearest.unidentified(&setup),
            notes,
        ))
    }
}
