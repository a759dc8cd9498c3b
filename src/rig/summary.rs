//! The figures of one run.

use super::{Checks, Log, PassRecord, Plan};
use crate::learn::{r2, rmse};
use crate::numeric::confidence::Tally;
use crate::numeric::stats;
use serde::Serialize;

/// The figures of one run. One that has no data is NaN, and null in JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// RMS error over all points, start-up included.
    pub rms_error_um: f64,
    /// Passes with any point out of tolerance, start-up included.
    pub out_of_tolerance: u64,
    /// Passes that were probed.
    pub probed: u64,
    /// Passes that are declared start-up, and are shown but not judged.
    pub startup_passes: u64,
    /// Passes after start-up whose error is known.
    pub judged_passes: u64,
    /// Those of them with any point out of tolerance.
    pub bad_passes: u64,
    /// Parts with a judged pass.
    pub judged_parts: u64,
    /// Those of them with a bad pass.
    pub bad_parts: u64,
    /// The share of judged passes within tolerance.
    pub in_tolerance: f64,
    /// The size of the worst judged point.
    pub worst_um: f64,
    /// RMS error over the judged points.
    pub rms_um: f64,
    /// The lowest Cpk of any cut, over its judged points.
    pub cpk: f64,
    /// How often the offset changed, tool changes aside.
    pub corrections: u64,
    /// How often the rig gave up compensating, or gave up on a sensor.
    pub stops: u64,
    /// The share of judged passes that chattered.
    pub chatter: f64,
    /// R² of the estimate, pooled over the run, with the offset taken out.
    pub estimator_r2: f64,
    /// RMS error of the estimate.
    pub estimator_rmse_um: f64,
    /// R² of repeating the last probe, on the same points.
    pub baseline_r2: f64,
    /// RMS error of repeating the last probe.
    pub baseline_rmse_um: f64,
    /// The roughest judged pass.
    pub worst_ra_um: f64,
    /// RMS error of the predicted roughness.
    pub ra_rmse_um: f64,
}

/// One of the figures by which runs are compared.
pub struct Figure {
    /// Its key in JSON.
    pub key: &'static str,
    /// What reports call it.
    pub label: &'static str,
    /// Its value.
    pub of: fn(&Summary) -> f64,
}

macro_rules! figures {
    ($($key:ident $label:literal,)*) => {
        &[$(Figure { key: stringify!($key), label: $label, of: |summary| summary.$key as f64 }),*]
    };
}

/// The figures that studies gather.
pub const FIGURES: &[Figure] = figures![
    rms_error_um "RMS error with start-up, µm",
    out_of_tolerance "Passes out of tolerance with start-up",
    probed "Passes probed",
    bad_passes "Passes out of tolerance",
    bad_parts "Bad parts",
    judged_parts "Parts judged",
    in_tolerance "Share of passes in tolerance",
    worst_um "Worst error, µm",
    rms_um "RMS error, µm",
    cpk "Cpk",
    corrections "Corrections",
    stops "Stops",
    estimator_r2 "Estimator R²",
    estimator_rmse_um "Estimator RMSE, µm",
    baseline_r2 "Last-probe R²",
    baseline_rmse_um "Last-probe RMSE, µm",
    worst_ra_um "Worst Ra, µm",
    ra_rmse_um "Ra prediction RMSE, µm",
];

fn points<'a>(records: impl IntoIterator<Item = &'a &'a PassRecord>) -> Vec<f64> {
    records.into_iter().flat_map(|record| record.errors_um.iter().copied()).collect()
}

impl Plan {
    /// Whether any point of a pass is out of tolerance.
    pub fn is_out(&self, record: &PassRecord) -> bool {
        record
            .errors_um
            .iter()
            .any(|error| error.is_nan() || error.abs() > self.cuts[record.cut].tolerance_um)
    }
}

impl Summary {
    /// Works out the figures of a log.
    pub fn of(log: &Log, plan: &Plan, checks: &Checks) -> Self {
        let all: Vec<&PassRecord> =
            log.passes.iter().filter(|record| !plan.cuts[record.cut].roughing).collect();
        let (startup, later): (Vec<&PassRecord>, Vec<_>) =
            all.iter().partition(|record| checks.is_startup(record));
        let judged: Vec<&PassRecord> =
            later.iter().copied().filter(|record| record.error_um.is_some()).collect();
        let bad: Vec<&PassRecord> =
            judged.iter().copied().filter(|record| plan.is_out(record)).collect();
        let parts =
            |records: &[&PassRecord]| records.chunk_by(|a, b| a.part == b.part).count() as u64;
        let cpk = plan.cuts.iter().enumerate().map(|(index, cut)| {
            let tally: Tally =
                points(judged.iter().filter(|record| record.cut == index)).into_iter().collect();
            ((cut.tolerance_um - tally.mean().abs()) / (3.0 * tally.deviation())).clamp(-1e6, 1e6)
        });
        let complete = |record: &&&PassRecord| {
            [&record.estimate_um, &record.baseline_um]
                .iter()
                .all(|list| list.len() == record.errors_um.len())
        };
        let uncompensated = |list: fn(&PassRecord) -> &Vec<f64>| -> Vec<f64> {
            all.iter()
                .filter(complete)
                .flat_map(|record| list(record).iter().map(|error| error - record.offset_um))
                .collect()
        };
        let truth = uncompensated(|record| &record.errors_um);
        let (estimate, baseline) = (
            uncompensated(|record| &record.estimate_um),
            uncompensated(|record| &record.baseline_um),
        );
        let (predicted_ra, ra): (Vec<f64>, Vec<f64>) =
            all.iter().filter_map(|r| r.predicted_ra_um.zip(r.ra_um)).unzip();
        let mut in_force_um = std::collections::BTreeMap::new();
        let corrects = |record: &&&PassRecord| {
            let before = in_force_um.insert(plan.cuts[record.cut].offset_number, record.offset_um);
            record.tool_pass > 1 && before != Some(record.offset_um)
        };
        Self {
            rms_error_um: stats::rms(&points(&all)),
            out_of_tolerance: all.iter().filter(|record| plan.is_out(record)).count() as u64,
            probed: all.iter().filter(|record| record.probed).count() as u64,
            startup_passes: startup.len() as u64,
            judged_passes: judged.len() as u64,
            bad_passes: bad.len() as u64,
            judged_parts: parts(&judged),
            bad_parts: parts(&bad),
            in_tolerance: (judged.len() - bad.len()) as f64 / judged.len() as f64,
            worst_um: stats::farthest(points(&judged)).abs(),
            rms_um: stats::rms(&points(&judged)),
            cpk: stats::range(cpk).0,
            corrections: all.iter().filter(corrects).count() as u64,
            stops: log.stops.len() as u64,
            chatter: judged.iter().filter(|record| record.chatter).count() as f64
                / judged.len() as f64,
            estimator_r2: r2(&estimate, &truth),
            estimator_rmse_um: rmse(&estimate, &truth),
            baseline_r2: r2(&baseline, &truth),
            baseline_rmse_um: rmse(&baseline, &truth),
            worst_ra_um: stats::range(later.iter().filter_map(|record| record.ra_um)).1,
            ra_rmse_um: rmse(&predicted_ra, &ra),
        }
    }
}
