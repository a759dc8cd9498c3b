//! MTConnect: an agent's documents, and the text logs of its adapters.

use super::cells::time_s;
use super::{Format, Sink, Timing, Track, read_text};
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

const BYTES_MAX: u64 = 128 << 20;

/// One change of one data item.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// Its place in the agent's buffer.
    pub sequence: u64,
    /// When it happened.
    pub time_s: f64,
    /// The item's name, or its id if it has none.
    pub name: String,
    /// The element's name, such as `RotaryVelocity`.
    pub kind: String,
    /// The value. `UNAVAILABLE` is no value, and never zero.
    pub value: String,
}

/// A reply to `/current` or `/sample`.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// What has changed.
    Streams {
        /// Changes when the agent restarts.
        instance: u64,
        /// Where the next request starts.
        next_sequence: u64,
        /// In the order in which they happened.
        observations: Vec<Observation>,
    },
    /// The agent's error code, such as `OUT_OF_RANGE`.
    Refused(String),
}

/// Reads a document of any version.
pub fn parse(xml: &str) -> Result<Reply, String> {
    let document = super::text::parse_xml(xml)?;
    let attribute = |name: &str| document.descendants().find_map(|node| node.attribute(name));
    match document.root_element().tag_name().name() {
        "MTConnectStreams" => {}
        "MTConnectError" => {
            return Ok(Reply::Refused(attribute("errorCode").unwrap_or_default().into()));
        }
        other => {
            return Err(format!(
                "it is an {other} document, which holds no observations; use one from /current or /sample"
            ));
        }
    }
    let observation = |node: roxmltree::Node| {
        Some(Observation {
            sequence: node.attribute("sequence")?.parse().ok()?,
            time_s: time_s(node.attribute("timestamp")?)?,
            name: node.attribute("name").or(node.attribute("dataItemId"))?.into(),
            kind: node.tag_name().name().into(),
            value: node.text().unwrap_or_default().trim().into(),
        })
    };
    let mut observations: Vec<Observation> =
        document.descendants().filter_map(observation).collect();
    observations.sort_by_key(|observation| observation.sequence);
    let whole = |name| attribute(name).and_then(|text| text.parse().ok()).unwrap_or(0);
    Ok(Reply::Streams {
        instance: whole("instanceId"),
        next_sequence: whole("nextSequence"),
        observations,
    })
}

pub(super) fn is_log(text: &str) -> bool {
    let cells: Vec<&str> =
        text.lines().find(|line| !line.starts_with('*')).unwrap_or_default().split('|').collect();
    cells.len() >= 3 && time_s(cells[0]).is_some() && cells[1].parse::<f64>().is_err()
}

/// Lines of `time|name|value`, with any number of names and values.
fn parse_log(text: &str) -> Vec<Observation> {
    let mut observations = Vec::new();
    for cells in text.lines().map(|line| line.split('|').map(str::trim).collect::<Vec<_>>()) {
        let Some(time_s) = time_s(cells[0]) else { continue };
        let observation = |&[name, value]: &[&str; 2]| Observation {
            sequence: 0,
            time_s,
            name: name.into(),
            kind: String::new(),
            value: value.into(),
        };
        observations.extend(cells[1..].as_chunks().0.iter().map(observation));
    }
    observations
}

/// The items that hold numbers, each with times of its own.
pub(super) fn stream(path: &Path, format: Format, sink: &mut dyn Sink) -> Result<()> {
    let text = read_text(path, BYTES_MAX)?;
    let observations = match (format == Format::MtConnect)
        .then(|| parse(&text))
        .transpose()
        .map_err(|problem| Error::file(path, problem))?
    {
        Some(Reply::Streams { observations, .. }) => observations,
        Some(Reply::Refused(code)) => {
            return Err(Error::file(path, format_args!("it is an agent's error, {code}")));
        }
        None => parse_log(&text),
    };
    let first_s =
        crate::numeric::stats::range(observations.iter().map(|observation| observation.time_s)).0;
    let (mut tracks, mut by_name) = (Vec::new(), HashMap::new());
    for Observation { name, kind, time_s, .. } in
        observations.iter().filter(|seen| seen.value.parse::<f32>().is_ok())
    {
        by_name.entry(name).or_insert_with(|| {
            let unit = [
                ("Position", "mm"),
                ("Load", "%"),
                ("Amperage", "A"),
                ("RotaryVelocity", "rpm"),
                ("SpindleSpeed", "rpm"),
                ("PathFeedrate", "mm/s"),
            ];
            let unit =
                unit.iter().find(|(known, _)| known == kind).map_or("", |(_, unit)| unit).into();
            tracks.push(Track {
                name: name.clone(),
                unit,
                timing: Timing::Uneven,
                start_s: time_s - first_s,
            });
            tracks.len() - 1
        });
    }
    sink.start(tracks)?;
    for observation in &observations {
        if let Some(&track) = by_name.get(&observation.name) {
            sink.jump(track, observation.time_s - first_s);
            sink.samples(track, &[observation.value.parse().unwrap_or(f32::NAN)])?;
        }
    }
    Ok(())
}
