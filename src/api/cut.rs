//! `cut`: one steady, noise-free cut with a sharp tool.

use super::common::{choose_cuts, nearest_to_chatter, of_cut};
use super::{Changes, NamedTable, Report};
use crate::process::{Setup, SteadyCut};
use crate::report::physics::OfCut;
use crate::report::tables::numbers;
use crate::report::{self, Document};
use crate::{Invalid, Result};
use rayon::prelude::*;
use serde::Serialize;

/// The headings of a trace's columns, in their order.
const TRACE_COLUMNS: [&str; 8] = [
    "x_force_n",
    "y_force_n",
    "z_force_n",
    "torque_nm",
    "x_acceleration_m_s2",
    "y_acceleration_m_s2",
    "x_mm",
    "y_mm",
];

/// What to solve.
#[derive(Clone, Debug)]
pub struct CutRequest {
    /// A YAML file, or a built-in name. Every range is taken at its centre.
    pub scenario: String,
    /// What is laid over it.
    pub changes: Changes,
    /// Which cut of the part, by name or number, instead of them all.
    pub cut: Option<String>,
    /// Divides the step and the slices, to show that the figures do not move.
    pub refine: u8,
}

impl CutRequest {
    /// The most that [`Self::refine`] may be.
    pub const REFINE_MAX: u8 = 4;

    /// Each cut of a scenario as it is.
    pub fn new(scenario: impl Into<String>) -> Self {
        Self { scenario: scenario.into(), changes: Changes::default(), cut: None, refine: 1 }
    }
}

/// Solves one steady, noise-free cut with a sharp tool, in the time domain.
pub fn cut(request: &CutRequest) -> Result<CutResult> {
    Invalid::outside("refine", request.refine, 1..=CutRequest::REFINE_MAX)?;
    let source = request.changes.open(&request.scenario)?;
    let solve = |named: (String, Setup)| {
        let found = SteadyCut::solve(&named.1, request.refine.into());
        of_cut(named, found)
    };
    let cuts: Vec<_> =
        choose_cuts(&source, request.cut.as_deref())?.into_par_iter().map(solve).collect();
    let nearest = nearest_to_chatter(&cuts, |found| found.margin);
    Ok(CutResult { nearest, cuts, scenario: request.scenario.clone() })
}

/// What [`cut`] found.
#[derive(Clone, Debug, Serialize)]
pub struct CutResult {
    /// The forces, the stability and the surface of the cut that is nearest to chatter.
    #[serde(flatten)]
    pub nearest: OfCut<SteadyCut>,
    /// The same for each cut.
    pub cuts: Vec<OfCut<SteadyCut>>,
    #[serde(skip)]
    scenario: String,
}

impl Report for CutResult {
    fn document(&self, _command: &str) -> Document {
        report::physics::cut(&self.scenario, &self.cuts, &self.nearest)
    }

    fn table(&self) -> Option<NamedTable> {
        let trace = &self.nearest.found.trace;
        let start_deg = self.nearest.found.start_rad.to_degrees();
        let steps = Vec::from_iter(0..trace.len());
        let angle_deg = |&step: &usize| start_deg + 360.0 * step as f64 / trace.len() as f64;
        let mut columns = vec![numbers("angle_deg", &steps, angle_deg)];
        for (column, heading) in TRACE_COLUMNS.into_iter().enumerate() {
            columns.push(numbers(heading, trace, |row| row[column].into()));
        }
        Some(NamedTable { name: "revolution", columns })
    }
}
