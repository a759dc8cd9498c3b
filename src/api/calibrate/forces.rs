//! `calibrate forces`

use super::CalibrateResult;
use crate::api::common::check_positive;
use crate::calibrate::{Estimate, forces};
use crate::process::Setup;
use crate::report::calibration;
use crate::scenario::Source;
use crate::study::{Progress, Work, stop_if_cancelled};
use crate::{Invalid, Result};
use serde_json::{Map, Value, json};
use std::path::PathBuf;

const FEED_PER_TOOTH_MM_MIN: f64 = 0.0001;

/// The feed in each recording.
#[derive(Clone, Debug, PartialEq)]
pub enum Feeds {
    /// The table's, in millimetres a minute.
    MmMin(Vec<f64>),
    /// That for each tooth, in millimetres.
    PerToothMm(Vec<f64>),
}

impl Feeds {
    fn per_tooth_mm(&self, setup: &Setup) -> Vec<f64> {
        let per_tooth = |mm_min: &f64| mm_min / setup.cut.spindle_rpm / setup.tool.flutes as f64;
        match self {
            Self::MmMin(feeds) => feeds.iter().map(per_tooth).collect(),
            Self::PerToothMm(feeds) => feeds.clone(),
        }
    }
}

/// Force recordings of one cut at several feeds.
#[derive(Clone, Debug)]
pub struct ForcesRequest {
    /// One for each feed, and two at least.
    pub recordings: Vec<PathBuf>,
    /// The feeds, in the same order.
    pub feeds: Feeds,
    /// A scenario that gives the test's tool and cut.
    pub scenario: String,
    /// Settings of that scenario, such as `cut.axial_depth_mm=2`.
    pub set: Vec<String>,
    /// The sample rate, for files that give none.
    pub rate_hz: Option<f64>,
}

/// One part of each coefficient's estimate, by its key.
fn by_key(estimates: &[Estimate], part: fn(&Estimate) -> f64) -> Map<String, Value> {
    let keyed = forces::KEYS.iter().zip(estimates);
    keyed.map(|(key, estimate)| (key.to_string(), json!(part(estimate)))).collect()
}

impl ForcesRequest {
    /// These recordings of a scenario's first cut.
    pub fn new(recordings: Vec<PathBuf>, feeds: Feeds, scenario: impl Into<String>) -> Self {
        Self { recordings, feeds, scenario: scenario.into(), set: Vec::new(), rate_hz: None }
    }

    pub(super) fn fit(&self, progress: &dyn Progress) -> Result<CalibrateResult> {
        let count = self.recordings.len();
        Invalid::unless(count >= 2, "recordings", "give two at least, each at its own feed")?;
        check_positive("rate_hz", self.rate_hz)?;
        let setup = Source::open_with(&self.scenario, &self.set)?.nominal().jobs().remove(0).setup;
        let feeds_mm = self.feeds.per_tooth_mm(&setup);
        let problem = format_args!("give {count}, one for each recording");
        Invalid::unless(feeds_mm.len() == count, "the feeds", problem)?;
        for &feed_mm in &feeds_mm {
            let allowed_mm = FEED_PER_TOOTH_MM_MIN..=setup.tool.radius_mm() / 2.0;
            Invalid::outside("the feed for each tooth", feed_mm, allowed_mm)?;
        }

        progress.planned(count as u64, Work::Recordings);
        let mut tests = Vec::new();
        for (path, feed_mm) in self.recordings.iter().zip(feeds_mm) {
            stop_if_cancelled(progress)?;
            tests.push(forces::Test::read(path, self.rate_hz, &setup, feed_mm)?);
            progress.advanced(1);
        }
        let mut notes = Vec::new();
        for (test, path) in tests.iter().zip(&self.recordings) {
            for note in &test.notes {
                let is_common = tests.iter().all(|other| other.notes.contains(note));
                let note = if is_common {
                    note.clone()
                } else {
                    format!("in `{}`, {note}", path.display())
                };
                notes.extend(Some(note).filter(|note| !notes.contains(note)));
            }
        }
        let found = forces::fit(&setup, &tests)?;
        let figures = json!({
            "material": by_key(&found.estimates, |estimate| estimate.value),
            "standard_errors": by_key(&found.estimates, |estimate| estimate.error),
            "axes": found.axes,
            "left_out": found.compared,
        });
        let document = calibration::forces(&found, setup.tool.flutes);
        Ok(CalibrateResult::new(document, figures, found.fragment(), found.unidentified(), notes))
    }
}
