//! MTConnect: an agent's documents and its adapters' logs, as recordings.

mod adapter;
mod document;
mod observation;

pub(in crate::formats) use adapter::is_log;
pub use document::{Reply, parse};
pub use observation::{Form, Observation};

use super::clock::Clock;
use super::track::{Sink, Timing, Track};
use crate::formats::common::format::Format;
use crate::formats::common::names::listed;
use crate::formats::common::text::read_text;
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

const BYTES_MAX: u64 = 128 << 20;
const AXES: [&str; 3] = ["x", "y", "z"];

/// The units that the standard lays down for some kinds of item.
const UNITS: [(&str, &str); 7] = [
    ("Position", "mm"),
    ("PathPosition", "mm"),
    ("Load", "%"),
    ("Amperage", "A"),
    ("RotaryVelocity", "rpm"),
    ("SpindleSpeed", "rpm"),
    ("PathFeedrate", "mm/s"),
];

/// One channel, as times and values.
struct Channel {
    name: String,
    unit: &'static str,
    samples: Vec<(f64, f64)>,
    /// Whether it is sampled, and not a list of changes.
    is_series: bool,
}

/// The observations of each item, in the order in which the items first hold a number.
fn by_item(observations: &[Observation]) -> Vec<Vec<&Observation>> {
    let mut items: Vec<Vec<&Observation>> = Vec::new();
    let mut places = HashMap::new();
    let measurements = observations.iter().filter(|seen| !seen.numbers().is_empty());
    for observation in measurements.chain(observations) {
        places.entry(&observation.id).or_insert_with(|| {
            items.push(Vec::new());
            items.len() - 1
        });
    }
    for observation in observations {
        items[places[&observation.id]].push(observation);
    }
    items
}

/// The samples of a time series. With no rate, each observation's fill the time since the last.
fn series_samples(item: &[&Observation]) -> Vec<(f64, f64)> {
    let mut samples = Vec::new();
    for (place, observation) in item.iter().enumerate() {
        let numbers = observation.numbers();
        if numbers.is_empty() {
            samples.push((observation.time_s, f64::NAN));
            continue;
        }
        let neighbour = if place > 0 { item.get(place - 1) } else { item.get(1) };
        let span_s = neighbour.map_or(0.0, |other| (other.time_s - observation.time_s).abs());
        let period_s = match observation.form {
            Form::Series { rate_hz: Some(rate_hz) } if rate_hz >= 1e-3 => 1.0 / rate_hz,
            _ => span_s / numbers.len() as f64,
        };
        for (to_come, value) in (0..numbers.len()).rev().zip(numbers) {
            samples.push((observation.time_s - to_come as f64 * period_s, value));
        }
    }
    samples
}

/// The channels of one item: one for a number or a time series, three for a point, and else none.
fn channels_of(name: &str, item: &[&Observation]) -> Vec<Channel> {
    let Some(first) = item.iter().find(|seen| !seen.numbers().is_empty()) else {
        return Vec::new();
    };
    let unit = UNITS.iter().find(|(kind, _)| *kind == first.kind).map_or("", |(_, unit)| unit);
    if matches!(first.form, Form::Series { .. }) {
        return vec![Channel {
            name: name.into(),
            unit,
            samples: series_samples(item),
            is_series: true,
        }];
    }
    let names = match first.numbers().len() {
        1 => vec![name.into()],
        3 => AXES.map(|axis| format!("{name}.{axis}")).into(),
        _ => Vec::new(),
    };
    let mut channels: Vec<Channel> = names
        .into_iter()
        .map(|name| Channel { name, unit, samples: Vec::new(), is_series: false })
        .collect();
    for observation in item {
        let mut numbers = observation.numbers();
        if numbers.len() != channels.len() {
            numbers = vec![f64::NAN; channels.len()];
        }
        for (channel, value) in channels.iter_mut().zip(numbers) {
            channel.samples.push((observation.time_s, value));
        }
    }
    channels
}

/// Makes channels of the items that hold numbers, and says what became of the others.
fn channels(observations: &[Observation], sink: &mut dyn Sink) -> Vec<Channel> {
    let items = by_item(observations);
    let mut namesakes: HashMap<&str, usize> = HashMap::new();
    for item in &items {
        *namesakes.entry(&item[0].name).or_default() += 1;
    }
    let mut channels = Vec::new();
    let mut left_out = Vec::new();
    let mut renamed = Vec::new();
    for item in &items {
        let Observation { id, name, .. } = item[0];
        let shares_name = namesakes[name.as_str()] > 1;
        let title = if shares_name { id } else { name };
        let its = channels_of(title, item);
        if its.is_empty() {
            left_out.push(title.as_str());
        } else if shares_name {
            renamed.push(title.as_str());
        }
        channels.extend(its);
    }
    if !renamed.is_empty() {
        sink.note(format!("items that share a name go by their ids: {}", listed(&renamed)));
    }
    if !left_out.is_empty() {
        sink.note(format!("items that hold no measurement were left out: {}", listed(&left_out)));
    }
    channels
}

fn read(path: &Path, format: Format) -> Result<Vec<Observation>> {
    let text = read_text(path, BYTES_MAX)?;
    if format == Format::MtConnectLog {
        return Ok(adapter::parse(&text));
    }
    match parse(&text).map_err(|problem| Error::file(path, problem))? {
        Reply::Streams { observations, .. } => Ok(observations),
        Reply::Refused(code) => {
            Err(Error::file(path, format_args!("it is an agent's error, {code}")))
        }
    }
}

/// The items that hold numbers, each with times of its own.
pub(in crate::formats) fn stream(path: &Path, format: Format, sink: &mut dyn Sink) -> Result<()> {
    let observations = read(path, format)?;
    let channels = channels(&observations, sink);
    let stamps_s = observations.iter().map(|observation| observation.time_s);
    let starts_s = channels.iter().map(|channel| channel.samples[0].0);
    let origin_s = stamps_s.chain(starts_s).fold(f64::INFINITY, f64::min);
    let mut tracks = Vec::new();
    let mut jumps = Vec::new();
    for channel in &channels {
        let present = Vec::from_iter(channel.samples.iter().filter(|(_, value)| !value.is_nan()));
        let times_s = Vec::from_iter(present.iter().map(|(time_s, _)| time_s - origin_s));
        let mut clock = Clock::new(&times_s, None);
        let is_even = channel.is_series && matches!(clock.timing, Timing::Even(_));
        jumps.push(is_even.then(|| {
            (clock.check(&times_s), Vec::from_iter(present.iter().map(|(_, value)| *value)))
        }));
        let timing = if is_even { clock.timing } else { Timing::Uneven };
        tracks.push(Track {
            name: channel.name.clone(),
            unit: channel.unit.into(),
            timing,
            start_s: clock.start_s,
        });
    }
    sink.start(tracks)?;
    for (track, (channel, even)) in channels.iter().zip(jumps).enumerate() {
        if let Some((jumps, values)) = even {
            jumps.feed(sink, track, &values)?;
            continue;
        }
        for &(time_s, value) in &channel.samples {
            sink.jump(track, time_s - origin_s);
            sink.samples(track, &[value])?;
        }
    }
    Ok(())
}
