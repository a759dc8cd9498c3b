//! What the loop writes down.

use crate::numeric::stats;
use crate::predict::shape::Findings;
use serde::Serialize;

/// One pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PassRecord {
    /// Counts every pass of every cut, from 1.
    pub pass: u64,
    /// The offset in force.
    pub offset_um: f64,
    /// The mean error along the wall: true in simulation, and measured otherwise.
    pub error_um: Option<f64>,
    /// Whether any reading of it arrived.
    pub probed: bool,
    /// Counts the passes of this cut, from 1.
    pub part: u64,
    /// Which of the part's cuts it is, from 0.
    pub cut: usize,
    /// Counts the passes of this cut since the last announced tool change, from 1.
    pub tool_pass: u64,
    /// When it began.
    pub time_s: f64,
    /// The offset that the policy asked for.
    pub requested_um: Option<f64>,
    /// The offset that the guard let through.
    pub written_um: Option<f64>,
    /// The error at each point, of which `error_um` is the mean.
    pub errors_um: Vec<f64>,
    /// What the probe read at each point.
    pub readings_um: Vec<Option<f64>>,
    /// The error at each point as estimated from the signals, before any reading of this pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub estimate_um: Vec<f64>,
    /// The same by repeating the last readings, moved by the change in offset.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub baseline_um: Vec<f64>,
    /// The roughness: true in simulation, and measured otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ra_um: Option<f64>,
    /// The roughness as predicted from the signals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted_ra_um: Option<f64>,
    /// Whether it chattered, which only a simulation knows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub chatter: bool,
    /// Why the offset was held before it, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<String>,
    /// Anything else that was out of the ordinary.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl PassRecord {
    /// Sets the errors by which the pass is judged.
    pub fn set_errors(&mut self, errors_um: Vec<f64>) {
        self.error_um = (!errors_um.is_empty()).then(|| stats::mean(&errors_um));
        self.errors_um = errors_um;
    }
}

/// The rig gave up compensating.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stop {
    /// The last pass before it did.
    pub after_pass: u64,
    /// Why.
    pub reason: String,
}

/// Everything that the loop learnt in one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log {
    /// Each pass, in order.
    pub passes: Vec<PassRecord>,
    /// Each time it gave up, or gave up on a sensor.
    pub stops: Vec<Stop>,
    /// What the estimator of each cut chose.
    pub findings: Vec<Findings>,
}

impl Log {
    pub(crate) fn stop(&mut self, reason: &str) {
        if self.stops.iter().all(|stop| stop.reason != reason) {
            let after_pass = self.passes.last().map_or(0, |record| record.pass);
            self.stops.push(Stop { after_pass, reason: reason.into() });
        }
    }

    pub(super) fn find(&mut self, pass: u64) -> Option<&mut PassRecord> {
        let index = self.passes.binary_search_by_key(&pass, |record| record.pass).ok()?;
        self.passes.get_mut(index)
    }
}
