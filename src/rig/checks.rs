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
    /// In simulation, the largest share of passes that may chatter, from 0 to 1.
    pub chatter: f64,
    /// Whether the rig must give up on the offset or on a sensor, as it should after a planted
    /// fault. If not, giving up fails the run.
    pub stops: bool,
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
            chatter: 0.1,
            stops: false,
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
    /// Holds a value against its limit. NaN fails.
    pub fn new(
        name: &'static str,
        label: &'static str,
        value: f64,
        at_least: bool,
        limit: f64,
    ) -> Self {
        Self {
            name,
            label,
            value,
            limit,
            at_least,
            passed: if at_least { value >= limit } else { value <= limit },
        }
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
        let made = self.judge(&Summary::default());
        made.iter().try_for_each(|check| {
            Invalid::unless(check.limit.is_finite(), check.name, "give a number")
        })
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
        let ratio = found.estimator_rmse_um / found.baseline_rmse_um;
        let limits = [
            (
                "in_tolerance",
                "Share of passes in tolerance",
                found.in_tolerance,
                true,
                Some(self.in_tolerance),
            ),
            ("worst_um", "Worst error, µm", found.worst_um, false, self.worst_um),
            ("rms_um", "RMS error, µm", found.rms_um, false, self.rms_um),
            ("cpk", "Cpk", found.cpk, true, self.cpk),
            ("estimator_r2", "Estimator R²", found.estimator_r2, true, self.estimator_r2),
            (
                "estimator_rmse_um",
                "Estimator RMSE, µm",
                found.estimator_rmse_um,
                false,
                self.estimator_rmse_um,
            ),
            (
                "estimator_over_baseline",
                "Estimator RMSE over last probe's",
                ratio,
                false,
                self.estimator_over_baseline,
            ),
            ("ra_um", "Worst Ra, µm", found.worst_ra_um, false, self.ra_um),
            ("ra_rmse_um", "Ra prediction RMSE, µm", found.ra_rmse_um, false, self.ra_rmse_um),
            (
                "chatter",
                "Share of passes that chattered",
                found.chatter,
                false,
                Some(self.chatter).filter(|_| found.chatter > 0.0),
            ),
            (
                "stops",
                "Stops for a fault",
                found.stops as f64,
                self.stops,
                Some(f64::from(self.stops)),
            ),
        ];
        let made = |(name, label, value, at_least, limit)| {
            Option::map(limit, |limit| Check::new(name, label, value, at_least, limit))
        };
        limits.into_iter().filter_map(made).collect()
    }
}
