//! The scenario's `checks` key, and the verdict.

use super::{PassRecord, Summary};
use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a run or a study ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every check held.
    #[default]
    Pass,
    /// A check failed, or had no data.
    Fail,
}

impl Verdict {
    /// `Pass` if `passed`.
    pub fn of(passed: bool) -> Self {
        if passed { Self::Pass } else { Self::Fail }
    }
}

/// What a run must show. A limit that is left out is not checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Checks {
    /// The first passes of each cut, which are shown but not judged.
    pub startup_passes: u64,
    /// The same after each announced tool change.
    pub new_tool_passes: u64,
    /// The least share of passes with every point in tolerance, from 0 to 1.
    pub in_tolerance: f64,
    /// The largest error at any point.
    pub worst_um: Option<f64>,
    /// The largest RMS error.
    pub rms_um: Option<f64>,
    /// The least Cpk of any cut.
    pub cpk: Option<f64>,
    /// The least R² of the shape-error estimate.
    pub estimator_r2: Option<f64>,
    /// The largest RMS error of that estimate.
    pub estimator_rmse_um: Option<f64>,
    /// The largest ratio of that error to the one made by repeating the last probe.
    pub estimator_over_baseline: Option<f64>,
    /// The largest roughness of any pass.
    pub ra_um: Option<f64>,
    /// The largest RMS error of the predicted roughness.
    pub ra_rmse_um: Option<f64>,
    /// In simulation, the largest share of passes that may chatter, from 0 to 1. At 0, a cut that is not
    /// stable fails the run too.
    pub chatter: f64,
    /// Whether the rig must give up on the offset or on a sensor, as it should after a planted
    /// fault. If not, giving up fails the run.
    pub stops: bool,
    /// The most passes that may be cut while their readings are overdue.
    pub overdue_passes: u64,
    /// With several seeds, the least share of runs that must pass, from 0 to 1.
    pub passing_runs: f64,
}

impl Default for Checks {
    fn default() -> Self {
        Self {
            startup_passes: 1,
            new_tool_passes: 0,
            in_tolerance: 1.0,
            worst_um: None,
            rms_um: None,
            cpk: None,
            estimator_r2: None,
            estimator_rmse_um: None,
            estimator_over_baseline: None,
            ra_um: None,
            ra_rmse_um: None,
            chatter: 0.0,
            stops: false,
            overdue_passes: 0,
            passing_runs: 1.0,
        }
    }
}

/// One check, made.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Check {
    /// Its key under `checks`.
    pub name: &'static str,
    /// What reports call it.
    #[serde(skip)]
    pub label: &'static str,
    /// What was found; NaN if there was no data.
    pub value: f64,
    /// The limit.
    pub limit: f64,
    /// Whether the limit is a least value, or else a greatest.
    pub at_least: bool,
    /// Whether it held.
    pub passed: bool,
}

impl Check {
    /// Holds a value against its greatest allowed one. NaN fails.
    pub fn at_most(name: &'static str, label: &'static str, value: f64, limit: f64) -> Self {
        Self { name, label, value, limit, at_least: false, passed: value <= limit }
    }

    /// Holds a value against its least allowed one. NaN fails.
    pub fn at_least(name: &'static str, label: &'static str, value: f64, limit: f64) -> Self {
        Self { name, label, value, limit, at_least: true, passed: value >= limit }
    }
}

impl Checks {
    /// Refuses limits that make no sense.
    pub fn check(&self) -> Checked {
        for (key, share) in [
            ("in_tolerance", self.in_tolerance),
            ("chatter", self.chatter),
            ("passing_runs", self.passing_runs),
        ] {
            let problem = format_args!("{share} is out of range; use 0 to 1, such as 0.99 for 99%");
            Invalid::unless((0.0..=1.0).contains(&share), key, problem)?;
        }
        for check in self.judge(&Summary::default()) {
            Invalid::unless(check.limit.is_finite(), check.name, "give a number")?;
        }
        Ok(())
    }

    /// Whether a pass is declared start-up.
    pub fn is_startup(&self, record: &PassRecord) -> bool {
        record.part <= self.startup_passes || record.tool_pass <= self.new_tool_passes
    }

    /// Whether any check is about the shape-error estimate.
    pub fn ask_for_estimate(&self) -> bool {
        self.estimator_r2.or(self.estimator_rmse_um).or(self.estimator_over_baseline).is_some()
    }

    /// Makes each check.
    pub fn judge(&self, found: &Summary) -> Vec<Check> {
        // A run that is stopped during start-up has no share, but meets a limit that asks for none.
        let asks_for_none = self.in_tolerance == 0.0 && found.stops > 0;
        let share = if asks_for_none { found.in_tolerance.max(0.0) } else { found.in_tolerance };
        let label = "Share of passes in tolerance";
        let mut made = vec![Check::at_least("in_tolerance", label, share, self.in_tolerance)];
        if let Some(limit) = self.worst_um {
            made.push(Check::at_most("worst_um", "Worst error, µm", found.worst_um, limit));
        }
        if let Some(limit) = self.rms_um {
            made.push(Check::at_most("rms_um", "RMS error, µm", found.rms_um, limit));
        }
        if let Some(limit) = self.cpk {
            made.push(Check::at_least("cpk", "Cpk", found.cpk, limit));
        }
        self.judge_predictions(found, &mut made);
        if found.chatter > 0.0 {
            let label = "Share of passes that chattered";
            made.push(Check::at_most("chatter", label, found.chatter, self.chatter));
        }
        let label = "Stops for a fault";
        if self.stops {
            made.push(Check::at_least("stops", label, found.stops as f64, 1.0));
        } else {
            made.push(Check::at_most("stops", label, found.stops as f64, 0.0));
        }
        if found.overdue_passes > 0 {
            let label = "Passes with readings overdue";
            let limit = self.overdue_passes as f64;
            made.push(Check::at_most("overdue_passes", label, found.overdue_passes as f64, limit));
        }
        made
    }

    /// Adds the checks of the shape-error estimate and of the roughness.
    fn judge_predictions(&self, found: &Summary, made: &mut Vec<Check>) {
        if let Some(limit) = self.estimator_r2 {
            made.push(Check::at_least("estimator_r2", "Estimator R²", found.estimator_r2, limit));
        }
        if let Some(limit) = self.estimator_rmse_um {
            let label = "Estimator RMSE, µm";
            made.push(Check::at_most("estimator_rmse_um", label, found.estimator_rmse_um, limit));
        }
        if let Some(limit) = self.estimator_over_baseline {
            let label = "Estimator RMSE over last probe's";
            let ratio = found.estimator_rmse_um / found.baseline_rmse_um;
            made.push(Check::at_most("estimator_over_baseline", label, ratio, limit));
        }
        if let Some(limit) = self.ra_um {
            made.push(Check::at_most("ra_um", "Worst Ra, µm", found.worst_ra_um, limit));
        }
        if let Some(limit) = self.ra_rmse_um {
            let label = "Ra prediction RMSE, µm";
            made.push(Check::at_most("ra_rmse_um", label, found.ra_rmse_um, limit));
        }
    }
}
