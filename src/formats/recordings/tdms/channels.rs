//! Which objects of a TDMS file are channels, and when their samples were taken.

use super::metadata::{Object, Objects};
use super::scaling::Scaling;
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::names::shortened;
use crate::formats::recordings::clock::time_scale;
use crate::formats::recordings::track::{Timing, Track};
use std::collections::HashMap;

/// Where an object's samples go.
#[derive(Clone)]
pub(super) struct Target {
    pub track: usize,
    pub scaling: Scaling,
}

/// The group and the channel of a path such as `/'group'/'channel'`.
fn names(path: &str) -> Option<(String, String)> {
    let (group, channel) = path.strip_prefix("/'")?.strip_suffix('\'')?.split_once("'/'")?;
    Some((group.replace("''", "'"), channel.replace("''", "'")))
}

impl Object {
    fn time_unit_s(&self) -> f64 {
        self.properties
            .get("wf_xunit_string")
            .and_then(|unit| time_scale("time", unit, 0.0))
            .unwrap_or(1.0)
    }

    pub fn step_s(&self) -> Option<f64> {
        self.number("wf_increment")
            .filter(|step| *step > 0.0 && step.is_finite())
            .map(|step| step * self.time_unit_s())
    }

    /// When its waveform begins, counted from LabVIEW's epoch. A start of 0 means that there is no date.
    fn date_s(&self) -> Option<f64> {
        self.number("wf_start_time").filter(|date_s| *date_s > 0.0)
    }
}

/// The start that a channel's properties give.
#[derive(Clone, Copy, PartialEq)]
struct Start {
    date_s: Option<f64>,
    offset_s: f64,
}

/// What the segments so far have said of one channel's times.
#[derive(Default)]
pub(super) struct Timeline {
    /// The first step, and a later one that differs.
    steps_s: Option<(f64, Option<f64>)>,
    first: Option<Start>,
    latest: Option<Start>,
}

impl Timeline {
    /// Takes in a segment that has samples of the channel, and says whether it gives a new start.
    pub fn follow(&mut self, object: &Object) -> bool {
        if let Some(step_s) = object.step_s() {
            let (first_s, other_s) = self.steps_s.get_or_insert((step_s, None));
            *other_s =
                other_s.or(Some(step_s).filter(|step_s| (step_s / *first_s - 1.0).abs() > 1e-6));
        }
        let start = Start {
            date_s: object.date_s(),
            offset_s: object.number("wf_start_offset").unwrap_or(0.0) * object.time_unit_s(),
        };
        // A date that is first written after some samples is still theirs.
        if self.first.is_none_or(|first| first.date_s.is_none() && start.date_s.is_some()) {
            self.first = Some(start);
            self.latest = Some(start);
        }
        self.latest.replace(start) != Some(start)
    }

    /// How long after the first start the latest one is.
    pub fn later_s(&self) -> f64 {
        let Some((first, latest)) = self.first.zip(self.latest) else { return 0.0 };
        let by_date_s =
            first.date_s.zip(latest.date_s).map_or(0.0, |(first_s, latest_s)| latest_s - first_s);
        by_date_s + latest.offset_s - first.offset_s
    }
}

/// The tracks, the target of each object that is one, and the notes on the rest.
pub(super) fn channels(
    objects: &Objects,
    timelines: &HashMap<usize, Timeline>,
) -> (Vec<Track>, Vec<Option<Target>>, Vec<String>) {
    let named = Vec::from_iter(
        objects
            .all
            .iter()
            .enumerate()
            .filter_map(|(place, object)| Some((place, object, names(&object.path)?))),
    );
    let mut namesakes: HashMap<&str, usize> = HashMap::new();
    for (_, _, (_, name)) in named.iter().filter(|(_, object, _)| object.numeric) {
        *namesakes.entry(name).or_default() += 1;
    }
    let earliest_s = timelines
        .values()
        .filter_map(|timeline| timeline.first?.date_s)
        .fold(f64::INFINITY, f64::min);
    let mut tracks = Vec::new();
    let mut targets = vec![None; objects.all.len()];
    let mut left_out = LeftOut::default();
    for (place, object, (group, name)) in &named {
        let name = if namesakes.get(name.as_str()) > Some(&1) {
            format!("{group}/{name}")
        } else {
            name.clone()
        };
        let Some(timeline) = timelines.get(place).filter(|_| object.numeric) else {
            left_out.add(&name, "for holding no plain numbers");
            continue;
        };
        if let Some((first_s, Some(other_s))) = timeline.steps_s {
            let [first_hz, other_hz] = [first_s, other_s].map(|step_s| step_s.recip() as f32);
            left_out.add(&name, &format!("as the rate changes from {first_hz} Hz to {other_hz} Hz; save each stretch to its own file"));
            continue;
        }
        let group_path = format!("/'{}'", group.replace('\'', "''"));
        let parents = Vec::from_iter(
            [group_path.as_str(), "/"].into_iter().filter_map(|path| objects.at_path(path)),
        );
        match Scaling::of(object, &parents) {
            Ok(scaling) => targets[*place] = Some(Target { track: tracks.len(), scaling }),
            Err(kind) => {
                left_out.add(
                    &name,
                    &format!(
                        "as the scale `{}` is not applied; export it scaled",
                        shortened(&kind)
                    ),
                );
                continue;
            }
        }
        let start_s = timeline.first.map_or(0.0, |first| {
            first.offset_s + first.date_s.map_or(0.0, |date_s| date_s - earliest_s)
        });
        tracks.push(Track {
            name,
            unit: object.properties.get("unit_string").cloned().unwrap_or_default(),
            timing: object.step_s().map_or(Timing::Unknown, |step_s| Timing::Even(1.0 / step_s)),
            start_s,
        });
    }
    (tracks, targets, left_out.notes())
}
