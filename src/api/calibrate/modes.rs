//! `calibrate modes`

use super::CalibrateResult;
use crate::api::common::check_positive;
use crate::calibrate::hammer::{HammerChannels, HammerRecord, TapTest};
use crate::calibrate::modes;
use crate::formats::{Response, ResponseKind};
use crate::report::{calibration, tap_test};
use crate::study::{Progress, stop_if_cancelled};
use crate::{Error, Result};
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};

/// The keys of the axes, in the order in which a response numbers them.
const AXES: [&str; 2] = ["x", "y"];

/// The axis of a single response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum ResponseAxis {
    /// It is that of x.
    X,
    /// It is that of y.
    Y,
    /// It stands for both.
    Both,
}

/// A tap test at the tool's tip: its frequency responses, or the raw records of its hammer and sensor.
#[derive(Clone, Debug)]
pub struct ModesRequest {
    /// The files: x and then y, unless they name their direction. With an axis, any number of raw records.
    pub responses: Vec<PathBuf>,
    /// The axis of a single response, or of all the raw records.
    pub axis: Option<ResponseAxis>,
    /// What the response is, in SI units, if the file does not say.
    pub kind: Option<ResponseKind>,
    /// The lowest frequency to fit.
    pub from_hz: f64,
    /// The highest.
    pub to_hz: f64,
    /// The channels of raw records.
    pub hammer: HammerChannels,
}

/// One response, with the place of its file and the blows that it was formed from.
struct Measured {
    file: usize,
    response: Response,
    test: Option<TapTest>,
}

fn of_file(path: &Path, notes: Vec<String>) -> impl Iterator<Item = String> {
    let name = path.file_name().unwrap_or_default().display().to_string();
    notes.into_iter().map(move |note| format!("in `{name}`, {note}"))
}

impl ModesRequest {
    /// The default of [`Self::from_hz`].
    pub const FROM_HZ: f64 = 20.0;
    /// The default of [`Self::to_hz`].
    pub const TO_HZ: f64 = 50_000.0;

    /// These responses, as their files describe them.
    pub fn new(responses: Vec<PathBuf>) -> Self {
        Self {
            responses,
            axis: None,
            kind: None,
            from_hz: Self::FROM_HZ,
            to_hz: Self::TO_HZ,
            hammer: HammerChannels::default(),
        }
    }

    fn wanted_axis(&self) -> Option<usize> {
        [ResponseAxis::X, ResponseAxis::Y].iter().position(|axis| Some(*axis) == self.axis)
    }

    /// The responses of all the files. Raw records along one axis are averaged together.
    fn read(&self, notes: &mut Vec<String>) -> Result<Vec<Measured>> {
        let mut measured = Vec::new();
        let mut raw: Vec<(usize, Vec<HammerRecord>)> = Vec::new();
        for (file, path) in self.responses.iter().enumerate() {
            if self.hammer.force.is_none() && !Response::is_raw(path)? {
                let mut own_notes = Vec::new();
                let responses = Response::read(path, self.kind, &mut own_notes)?;
                measured.extend(responses.into_iter().map(|response| Measured {
                    file,
                    response,
                    test: None,
                }));
                notes.extend(of_file(path, own_notes));
                continue;
            }
            let by_place =
                (self.responses.len() == AXES.len() && self.axis.is_none()).then_some(file);
            let record =
                HammerRecord::read(path, &self.hammer, self.wanted_axis().or(by_place), self.kind)?;
            notes.extend(of_file(path, record.notes.clone()));
            // Two files with no --axis are of x and y, whatever the sensor calls its own direction.
            let pools = |others: &[HammerRecord]| {
                self.axis.is_some()
                    || (by_place.is_none()
                        && record.axis.is_some()
                        && others[0].axis == record.axis)
            };
            match raw.iter_mut().find(|(_, others)| pools(others)) {
                Some((_, others)) => others.push(record),
                None => raw.push((file, vec![record])),
            }
        }
        for (file, records) in raw {
            let test = TapTest::of(&records)?;
            measured.push(Measured { file, response: test.response.clone(), test: Some(test) });
        }
        measured.sort_by_key(|its| its.file);
        Ok(measured)
    }

    /// Each response under the key of its axis.
    fn assign<'a>(
        &self,
        all: &'a [Measured],
        notes: &mut Vec<String>,
    ) -> Result<Vec<(&'static str, &'a Measured)>> {
        let named = Vec::from_iter(all.iter().map(|its| its.response.axis));
        let only_along = |axis: usize| {
            named
                .iter()
                .position(|its| *its == Some(axis))
                .filter(|&place| !named[place + 1..].contains(&Some(axis)))
        };
        let places = match (self.axis, self.wanted_axis(), &named[..]) {
            (Some(ResponseAxis::Both), _, [_]) => vec![(0, 0), (1, 0)],
            (_, Some(axis), [_]) => vec![(axis, 0)],
            (_, Some(axis), _) if let Some(place) = only_along(axis) => vec![(axis, place)],
            (None, _, [own]) => vec![(own.unwrap_or(0), 0)],
            (None, _, [Some(1), Some(0) | None] | [None, Some(0)]) => vec![(0, 1), (1, 0)],
            (None, _, [one, other])
                if one != other || one.is_none() || all[0].file != all[1].file =>
            {
                vec![(0, 0), (1, 1)]
            }
            _ => {
                return Err(Error::Input(format!(
                    "there are {} responses; give one with --axis, or one for x and one for y",
                    all.len()
                )));
            }
        };
        for &(axis, place) in places.iter().filter(|(axis, place)| named[*place] != Some(*axis)) {
            let own = named[place]
                .map_or("names no direction".into(), |own| format!("says {}", AXES[own]));
            let note = format!("the response {own}, and was taken as that of {}", AXES[axis]);
            notes.extend(of_file(&self.responses[all[place].file], vec![note]));
        }
        if places.len() < all.len() {
            notes.push(format!(
                "the response in {} alone was fitted, as --axis says",
                AXES[places[0].0]
            ));
        }
        Ok(places.into_iter().map(|(axis, place)| (AXES[axis], &all[place])).collect())
    }

    pub(super) fn fit(&self, progress: &dyn Progress) -> Result<CalibrateResult> {
        check_positive("rate_hz", self.hammer.rate_hz)?;
        let mut notes = Vec::new();
        let all = self.read(&mut notes)?;
        let mut axes = Vec::new();
        let mut tests = Vec::new();
        let mut figures = Map::new();
        for (key, measured) in self.assign(&all, &mut notes)? {
            stop_if_cancelled(progress)?;
            let fitted = modes::fit(&measured.response, self.from_hz, self.to_hz)?;
            let mut own = json!(fitted);
            if let Some(test) = &measured.test {
                own["tap_test"] = json!(test);
                tests.push((key, test));
            }
            figures.insert(key.into(), own);
            axes.push((key, fitted));
        }
        let mut document = calibration::modes(&axes);
        for (key, test) in tests {
            tap_test::hits(&mut document, &format!("In {key}"), test);
        }
        Ok(CalibrateResult::new(
            document,
            Value::Object(figures),
            modes::fragment(&axes),
            modes::unidentified(&axes),
            notes,
        ))
    }
}
