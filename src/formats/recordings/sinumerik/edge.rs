//! The JSON that a SINUMERIK Edge captures: a `Header` that lists the signals, and a `Payload`.

use super::edge_payload::{Payload, Signals};
use crate::formats::common::names::listed;
use crate::formats::recordings::track::{CUT_OFF, Sink, Timing, Track};
use crate::{Error, Result};
use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, Visitor};
use std::collections::BTreeSet;
use std::fmt;
use std::io::BufReader;
use std::path::Path;

const CHANNELS_MAX: usize = 20_000;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct FastSignal {
    name: String,
    #[serde(default)]
    axis: String,
    #[serde(default)]
    address: String,
}

#[derive(Deserialize)]
struct SlowSignal {
    path: String,
}

#[derive(Deserialize)]
struct Header {
    #[serde(rename = "CycleTimeMs")]
    cycle_ms: Option<f64>,
    #[serde(rename = "SignalListHFData")]
    fast: Vec<FastSignal>,
    #[serde(rename = "SignalListLFData", default)]
    slow: Vec<SlowSignal>,
}

impl Header {
    /// Tells the sink of the tracks.
    fn start<'a>(self, path: &Path, sink: &'a mut dyn Sink) -> Result<Signals<'a>> {
        if self.fast.len() + self.slow.len() > CHANNELS_MAX {
            return Err(Error::file(path, format_args!("it has over {CHANNELS_MAX} channels")));
        }
        let counts_cycles = |signal: &FastSignal| {
            [&signal.name, &signal.address].iter().any(|name| name.eq_ignore_ascii_case("cycle"))
        };
        let counter = self.fast.iter().position(counts_cycles);
        let cycle_s = self.cycle_ms.filter(|ms| *ms > 0.0).map(|ms| ms / 1e3);
        let timing = cycle_s.map_or(Timing::Unknown, |cycle_s| Timing::Even(1.0 / cycle_s));
        let track = |name: &String, timing| Track {
            name: name.clone(),
            unit: String::new(),
            timing,
            start_s: 0.0,
        };
        let fast = Vec::from_iter(
            self.fast
                .iter()
                .enumerate()
                .filter(|(column, _)| Some(*column) != counter)
                .map(|(_, its)| its),
        );
        let axes =
            BTreeSet::from_iter(fast.iter().filter(|its| !its.axis.is_empty()).filter_map(|its| {
                Some(format!("|{} is {}", its.name.rsplit_once('|')?.1, its.axis))
            }));
        if !axes.is_empty() {
            sink.note(format!("the ending of a name gives its axis: {}", listed(&axes)));
        }
        // The slow signals are timed by the count of cycles.
        let slow = if counter.is_some() && cycle_s.is_some() { self.slow } else { Vec::new() };
        let tracks = fast
            .iter()
            .map(|its| track(&its.name, timing))
            .chain(slow.iter().map(|its| track(&its.path, Timing::Uneven)));
        sink.start(tracks.collect())?;
        let slow_tracks = slow.into_iter().map(|its| its.path).zip(fast.len()..).collect();
        Ok(Signals::new(sink, self.fast.len(), counter, cycle_s, slow_tracks))
    }
}

/// Goes through the document once, in the order of its keys.
struct Document<'a> {
    path: &'a Path,
    /// It passes to the signals once the header is read.
    sink: Option<&'a mut dyn Sink>,
    signals: Option<Signals<'a>>,
    /// What the sink refused, which serde's own error could not carry.
    refusal: Option<Error>,
}

impl<'de> Visitor<'de> for &mut Document<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a Header and a Payload")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            if key == "Payload" {
                let signals = self
                    .signals
                    .as_mut()
                    .ok_or_else(|| de::Error::custom("its Header must stand before its Payload"))?;
                entries.next_value_seed(Payload(signals))?;
            } else if let Some(sink) = self.sink.take_if(|_| key == "Header") {
                let started = entries.next_value::<Header>()?.start(self.path, sink);
                self.signals =
                    Some(started.map_err(|error| de::Error::custom(self.refusal.insert(error)))?);
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let file = std::fs::File::open(path).map_err(|error| Error::file(path, error))?;
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    let mut document = Document { path, sink: Some(sink), signals: None, refusal: None };
    let read =
        serde_json::Deserializer::from_reader(BufReader::new(text)).deserialize_map(&mut document);
    if let Some(refusal) =
        document.refusal.or(document.signals.as_mut().and_then(|signals| signals.refusal.take()))
    {
        return Err(refusal);
    }
    match (read, document.signals) {
        (Ok(()), Some(signals)) => signals.finish(None),
        (Err(error), Some(signals)) if error.is_eof() => signals.finish(Some(CUT_OFF)),
        (Ok(()), None) => Err(Error::file(path, "it has no Header")),
        (Err(error), _) => {
            Err(Error::file(path, format_args!("this SINUMERIK Edge capture is damaged: {error}")))
        }
    }
}
