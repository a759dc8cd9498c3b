//! Finds the rate or the times of each array, and streams the arrays as channels.

use super::catalogue::{Array, Catalogue, Store};
use crate::formats::common::names::{listed, plain_name};
use crate::formats::common::unit::split_unit;
use crate::formats::recordings::clock::{Clock, Jumps, STAMPS_JUDGED, time_scale};
use crate::formats::recordings::track::{Sink, Timing, Track};
use crate::{Error, Result};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const RATE_NAMES: [&str; 10] = [
    "fs",
    "fshz",
    "sr",
    "rate",
    "ratehz",
    "samplerate",
    "sampleratehz",
    "samplingrate",
    "samplingratehz",
    "samplingfrequency",
];
const STEP_NAMES: [&str; 7] =
    ["dt", "dts", "ts", "wfincrement", "sampleinterval", "sampleperiod", "tinterval"];
/// The times that do not follow from a rate are held in memory, up to this many.
const JUMPS_MAX: usize = 10_000_000;

fn parent_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Whether what lies in `parent` applies to `path`.
fn covers(parent: &str, path: &str) -> bool {
    parent.is_empty()
        || path.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A channel of times.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stamps {
    array: usize,
    channel: usize,
}

/// What those times came to.
struct Judged {
    clock: Clock,
    jumps: Jumps,
}

impl Stamps {
    fn path(self, arrays: &[Array]) -> &str {
        &arrays[self.array].channels[self.channel]
    }

    fn judge(self, path: &Path, arrays: &[Array], store: &mut dyn Store) -> Result<Judged> {
        let name = parent_and_name(self.path(arrays)).1;
        let wanted = arrays[self.array].samples.min(STAMPS_JUDGED as u64) as usize;
        let mut unit_s = None;
        let mut judged: Option<Judged> = None;
        let mut times_s = Vec::new();
        let mut done = 0;
        store.read(self.array, &mut |channel, times| {
            let Some(&first) = times.first().filter(|_| channel == self.channel) else {
                return Ok(());
            };
            let unit_s = *unit_s.get_or_insert_with(|| {
                time_scale(name, &arrays[self.array].unit, first).unwrap_or(1.0)
            });
            times_s.extend(times.iter().map(|time| time * unit_s));
            if judged.is_some() || times_s.len() >= wanted {
                let Judged { clock, jumps } = judged.get_or_insert_with(|| Judged {
                    clock: Clock::new(&times_s, None),
                    jumps: Jumps::default(),
                });
                jumps.append(done, clock.check(&times_s));
                done += times_s.len();
                times_s.clear();
                if jumps.len() > JUMPS_MAX {
                    return Err(Error::file(
                        path,
                        format_args!("`{name}` has over {JUMPS_MAX} uneven times"),
                    ));
                }
            }
            Ok(())
        })?;
        Ok(judged.unwrap_or_else(|| {
            let mut clock = Clock::new(&times_s, None);
            Judged { jumps: clock.check(&times_s), clock }
        }))
    }
}

/// The channels that are named as times.
fn all_stamps(arrays: &[Array]) -> Vec<Stamps> {
    let mut found = Vec::new();
    for (array, its) in arrays.iter().enumerate() {
        // A capital T is a temperature or a torque.
        let is_time = |name: &str| name != "T" && time_scale(name, &its.unit, 0.0).is_some();
        let channels = (0..its.channels.len())
            .filter(|&channel| is_time(parent_and_name(&its.channels[channel]).1));
        found.extend(channels.map(|channel| Stamps { array, channel }));
    }
    found
}

/// The nearest times of the same length.
fn stamps_of(array: &Array, all: &[Stamps], arrays: &[Array]) -> Option<Stamps> {
    let parent = |stamps: &Stamps| parent_and_name(stamps.path(arrays)).0;
    let fits = |stamps: &&Stamps| {
        arrays[stamps.array].samples == array.samples && covers(parent(stamps), &array.path)
    };
    all.iter().rev().filter(fits).max_by_key(|stamps| parent(stamps).len()).copied()
}

/// Whether the path of a lone number ends in the name of a rate or of a step.
pub fn names_a_rate(path: &str) -> bool {
    !all_rates_hz(&[(path.into(), 1.0)]).is_empty()
}

/// The lone numbers that are named as a rate or a step, each with its rate.
fn all_rates_hz(numbers: &[(String, f64)]) -> Vec<(&str, f64)> {
    let mut rates_hz = Vec::new();
    for (path, value) in numbers.iter().filter(|(_, value)| value.is_normal() && *value > 0.0) {
        let name = plain_name(parent_and_name(path).1);
        if RATE_NAMES.contains(&name.as_str()) {
            rates_hz.push((path.as_str(), *value));
        } else if STEP_NAMES.contains(&name.as_str()) {
            rates_hz.push((path.as_str(), 1.0 / value));
        }
    }
    rates_hz
}

/// The nearest rate. Two that are as near must agree.
fn rate_of<'a>(
    array: &Array,
    rates_hz: &[(&'a str, f64)],
) -> Result<Option<(&'a str, f64)>, String> {
    let nearness = |path: &str| parent_and_name(path).0.len();
    let applying = || {
        rates_hz.iter().copied().filter(|(path, _)| covers(parent_and_name(path).0, &array.path))
    };
    let Some((path, rate_hz)) = applying().max_by_key(|(path, _)| nearness(path)) else {
        return Ok(None);
    };
    match applying().find(|(other, its_hz)| {
        nearness(other) == nearness(path) && (its_hz / rate_hz - 1.0).abs() > 1e-4
    }) {
        Some((other, _)) => Err(format!(
            "`{path}` and `{other}` give different sample rates; rename the one that is none"
        )),
        None => Ok(Some((path, rate_hz))),
    }
}

/// Streams all that is in a catalogue.
pub fn stream(
    path: &Path,
    mut catalogue: Catalogue,
    store: &mut dyn Store,
    sink: &mut dyn Sink,
) -> Result<()> {
    let arrays = &catalogue.arrays;
    let all_stamps = all_stamps(arrays);
    let rates_hz = all_rates_hz(&catalogue.numbers);
    let mut judged = BTreeMap::new();
    let mut sources = BTreeSet::new();
    let mut tracks = Vec::new();
    // For each array, its times and the track of each channel.
    let mut routes = Vec::new();
    for (place, array) in arrays.iter().enumerate() {
        let stamps = stamps_of(array, &all_stamps, arrays);
        let (timing, start_s) = if let Some(stamps) = stamps {
            if let Entry::Vacant(entry) = judged.entry(stamps) {
                entry.insert(stamps.judge(path, arrays, store)?);
            }
            sources.insert(stamps.path(arrays));
            (judged[&stamps].clock.timing, judged[&stamps].clock.start_s)
        } else {
            let rate = rate_of(array, &rates_hz).map_err(|problem| Error::file(path, problem))?;
            sources.extend(rate.map(|(source, _)| source));
            (rate.map_or(Timing::Unknown, |(_, rate_hz)| Timing::Even(rate_hz)), 0.0)
        };
        let mut places = Vec::new();
        for (channel, name) in array.channels.iter().enumerate() {
            let is_signal = all_stamps.binary_search(&Stamps { array: place, channel }).is_err();
            places.push(is_signal.then_some(tracks.len()));
            let unit = if array.unit.is_empty() { split_unit(name).1 } else { &array.unit };
            tracks.extend(is_signal.then(|| Track {
                name: name.clone(),
                unit: unit.into(),
                timing,
                start_s,
            }));
        }
        routes.push((stamps, places));
    }
    for (name, _) in catalogue.numbers.iter().filter(|(name, _)| !sources.contains(name.as_str())) {
        catalogue.left_out.add(name, "as a lone number");
    }
    let timed =
        (!sources.is_empty()).then(|| format!("the times were taken from {}", listed(&sources)));
    for note in timed.into_iter().chain(catalogue.left_out.notes()) {
        sink.note(note);
    }
    sink.start(tracks)?;

    let no_jumps = Jumps::default();
    for (array, (stamps, places)) in
        routes.iter().enumerate().filter(|(_, route)| route.1.iter().any(Option::is_some))
    {
        let jumps = stamps.map_or(&no_jumps, |stamps| &judged[&stamps].jumps);
        let mut done = vec![0; places.len()];
        store.read(array, &mut |channel, samples| {
            let first = done[channel];
            done[channel] += samples.len();
            places[channel].map_or(Ok(()), |track| jumps.feed_from(first, sink, track, samples))
        })?;
    }
    Ok(())
}
