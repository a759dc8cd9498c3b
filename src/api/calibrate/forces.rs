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

/// The feed in each recording.
#[derive(Clone, Debug, PartialEq)]
pub enum Feeds {
    /// The table's, in millimetres a minute.
    MmMin(Vec<f64>),
    /// That for each tooth, in millimetres.
    PerToothMm(Vec<f64>),
}

/// The value for one of `count` recordings, from a list that has one for each or one for all.
fn of_recording(key: &str, values: &[f64], place: usize, count: usize) -> Result<Option<f64>> {
    let problem = format_args!("give {count}, one for each recording, or one for them all");
    Invalid::unless(values.len() <= 1 || values.len() == count, key, problem)?;
    Ok(values.get(place).or(values.first()).copied())
}

/// Force recordings of one tool, at several feeds.
#[derive(Clone, Debug)]
pub struct ForcesRequest {
    /// One for each cut, and two at least.
    pub recordings: Vec<PathBuf>,
    /// The feeds, in the same order.
    pub feeds: Feeds,
    /// The depth of each, or one for all. With none, it is the scenario's.
    pub axial_depths_mm: Vec<f64>,
    /// The width of each, in the same way.
    pub radial_depths_mm: Vec<f64>,
    /// The spindle's speed in each, in the same way.
    pub speeds_rpm: Vec<f64>,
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
        Self {
            recordings,
            feeds,
            axial_depths_mm: Vec::new(),
            radial_depths_mm: Vec::new(),
            speeds_rpm: Vec::new(),
            scenario: scenario.into(),
            set: Vec::new(),
            rate_hz: None,
        }
    }

    /// The cut of the recording at this place.
    fn setup_of(&self, place: usize, mut setup: Setup) -> Result<Setup> {
        let given =
            |key: &str, values: &[f64]| of_recording(key, values, place, self.recordings.len());
        let cut = &mut setup.cut;
        cut.axial_depth_mm =
            given("--axial-depth-mm", &self.axial_depths_mm)?.unwrap_or(cut.axial_depth_mm);
        cut.radial_depth_mm =
            given("--radial-depth-mm", &self.radial_depths_mm)?.unwrap_or(cut.radial_depth_mm);
        cut.spindle_rpm = given("--spindle-rpm", &self.speeds_rpm)?.unwrap_or(cut.spindle_rpm);
        let (feeds, per_feed) = match &self.feeds {
            Feeds::MmMin(feeds) => (feeds, 1.0 / cut.spindle_rpm / setup.tool.flutes as f64),
            Feeds::PerToothMm(feeds) => (feeds, 1.0),
        };
        cut.feed_per_tooth_mm = given("the feeds", feeds)?.unwrap_or(f64::NAN) * per_feed;
        Invalid::under(self.recordings[place].display(), cut.check(&setup.tool))?;
        Ok(setup)
    }

    pub(super) fn fit(&self, progress: &dyn Progress) -> Result<CalibrateResult> {
        let count = self.recordings.len();
        Invalid::unless(count >= 2, "recordings", "give two at least, each at its own feed")?;
        check_positive("rate_hz", self.rate_hz)?;
        let setup = Source::open_with(&self.scenario, &self.set)?.nominal().jobs().remove(0).setup;
        let setups: Vec<Setup> =
            (0..count).map(|place| self.setup_of(place, setup.clone())).collect::<Result<_>>()?;

        progress.planned(count as u64, Work::Recordings);
        let mut tests = Vec::new();
        for (path, setup) in self.recordings.iter().zip(setups) {
            stop_if_cancelled(progress)?;
            tests.push(forces::Test::read(path, self.rate_hz, setup)?);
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
        let found = forces::fit(&tests)?;
        let mut figures = json!({
            "material": by_key(&found.estimates, |estimate| estimate.value),
            "standard_errors": by_key(&found.estimates, |estimate| estimate.error),
            "without_size_effect": Value::from_iter(forces::KEYS.into_iter().zip(found.straight)),
            "axes": found.axes,
            "left_out": found.compared,
        });
        figures["material"]["size_effect_um"] = found.size_effect_um.into();
        let document = calibration::forces(&found, setup.tool.flutes);
        Ok(CalibrateResult::new(document, figures, found.fragment(), found.unidentified(), notes))
    }
}
