//! `calibrate drift`

use super::CalibrateResult;
use crate::calibrate::drift::{self, Drift, Foreseen};
use crate::formats::{LogColumns, MeasuredLog, Series};
use crate::report::calibration;
use crate::scenario::Source;
use crate::study::{Progress, Work, stop_if_cancelled};
use crate::{Error, Invalid, Result};
use rayon::prelude::*;
use serde_json::json;
use std::ops::RangeInclusive;
use std::path::PathBuf;

const EARLY_SHARES: RangeInclusive<f64> = 0.1..=0.95;
/// The check simulates many runs for each series, so it takes at most this many.
const CHECKED_SERIES_MAX: usize = 64;

/// A probe or CMM log.
#[derive(Clone, Debug)]
pub struct DriftRequest {
    /// A table with one row for each probe point, the results of a CMM, or a folder of such files.
    pub log: PathBuf,
    /// Further files of the same log.
    pub more_logs: Vec<PathBuf>,
    /// Which of its columns say what.
    pub columns: LogColumns,
    /// The scenario that the fragment will extend, instead of all defaults.
    pub scenario: Option<String>,
    /// The check fits this share of the passes, and simulates the rest.
    pub early: f64,
}

impl DriftRequest {
    /// The default of [`Self::early`].
    pub const EARLY: f64 = 0.5;

    /// A log with the usual columns.
    pub fn new(log: impl Into<PathBuf>) -> Self {
        Self {
            log: log.into(),
            more_logs: Vec::new(),
            columns: LogColumns::default(),
            scenario: None,
            early: Self::EARLY,
        }
    }

    pub(super) fn fit(&self, progress: &dyn Progress) -> Result<CalibrateResult> {
        Invalid::outside("--early", self.early, EARLY_SHARES)?;
        let base = match &self.scenario {
            Some(name) => Source::open(name)?,
            None => Source::parse("defaults", "{}")?,
        };
        let mut log = MeasuredLog::read_all(
            &[std::slice::from_ref(&self.log), &self.more_logs].concat(),
            &self.columns,
        )?;
        let plan = base.nominal().plan();
        let aim_um =
            plan.cuts.iter().find(|cut| !cut.is_roughing()).map_or(0.0, |cut| cut.aim_um());
        for series in &mut log.series {
            series.move_target_to(aim_um);
        }
        let fit_whole = |series: &Series| Drift::fit(series, usize::MAX, base.nominal());
        let fits = Vec::from_iter(log.series.iter().filter_map(fit_whole));
        if fits.is_empty() {
            let problem = "no series has the four measured passes that a fit needs";
            return Err(Error::file(&self.log, problem));
        }
        let pooled = Drift::pooled(&fits);

        let foreseen = self.foresee(&log.series, &base, progress)?;
        let mut covered_passes = 0;
        let mut later_passes = 0;
        for (covered, later) in foreseen.iter().map(Foreseen::covered) {
            covered_passes += covered;
            later_passes += later;
        }
        let document = calibration::drift(&pooled, &foreseen, (covered_passes, later_passes));
        let figures = json!({
            "drift": pooled,
            "later_passes": later_passes,
            "coverage": covered_passes as f64 / later_passes as f64,
        });
        let fragment = drift::fragment(&pooled, base.nominal())?;
        let unidentified = drift::unidentified(&pooled, fits.len());
        Ok(CalibrateResult::new(document, figures, fragment, unidentified, log.notes))
    }

    /// Simulates the later passes of each series from a fit to its early ones.
    fn foresee(
        &self,
        all: &[Series],
        base: &Source,
        progress: &dyn Progress,
    ) -> Result<Vec<Foreseen>> {
        let checked = &all[..all.len().min(CHECKED_SERIES_MAX)];
        progress.planned(checked.len() as u64, Work::Series);
        let foresee_one = |series: &Series| {
            stop_if_cancelled(progress)?;
            let early_passes = (self.early * series.passes.len() as f64).ceil() as usize;
            let foreseen = Foreseen::new(series, early_passes, base)?;
            progress.advanced(1);
            Ok(foreseen)
        };
        let each: Vec<_> = checked.par_iter().map(foresee_one).collect::<Result<_>>()?;
        Ok(each.into_iter().flatten().collect())
    }
}
