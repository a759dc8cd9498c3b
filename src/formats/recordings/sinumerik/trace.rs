//! The XML of a SINUMERIK's own trace.
//!
//! ```text
//! <traceData><dataFrame>
//!   <dataSignal id="f1" name="/Nck/!SD/nckServoDataActCurr64 [u1,1]" interval="0.002"/>
//!   <rec time="0.000" f1="1.5"/>
//! ```
//!
//! A record leaves out a signal that has not changed, or is not due. So each value is held until the next.

use crate::formats::common::names::{listed, shortened};
use crate::formats::common::number::{quick_number, ungrouped_number};
use crate::formats::recordings::track::{CUT_OFF, Sink, Timing, Track};
use crate::{Error, Result};
use quick_xml::events::{BytesStart, Event};
use std::io::BufReader;
use std::path::Path;

const CHANNELS_MAX: usize = 20_000;
const BLOCK_SAMPLES: usize = 4096;
/// A longer pause is a damaged time.
const HELD_SAMPLES_MAX: f64 = 1e7;
/// The control writes the bits of an invalid number as a whole number, which is at least this.
const INVALID_MIN: f64 = 9.2e18;

struct Signal {
    id: Vec<u8>,
    name: String,
    interval_s: Option<f64>,
    /// Its last value, and how many samples there are up to that one.
    value: f64,
    count: f64,
    was_held: bool,
    /// The samples that the sink has yet to get.
    waiting: Vec<f64>,
}

/// One frame of a trace.
struct Frame<'a> {
    path: &'a Path,
    sink: &'a mut dyn Sink,
    signals: Vec<Signal>,
    /// The times of the first record and of the latest.
    span_s: Option<(f64, f64)>,
}

fn number(bytes: &[u8]) -> Option<f64> {
    match quick_number(bytes, b'.') {
        Some((value, length)) if length == bytes.len() => Some(value),
        _ => ungrouped_number(str::from_utf8(bytes).ok()?),
    }
}

impl Frame<'_> {
    fn fault(&self, problem: impl std::fmt::Display) -> Error {
        Error::file(self.path, problem)
    }

    fn add_signal(&mut self, element: &BytesStart) -> Result<()> {
        let text = |name: &str| {
            let attribute = element.try_get_attribute(name).ok()??;
            Some(quick_xml::escape::unescape(&attribute.value).ok()?.into_owned())
        };
        let id = text("id").ok_or_else(|| self.fault("a `dataSignal` has no id"))?;
        if self.span_s.is_some() || self.signals.len() == CHANNELS_MAX {
            return Err(self.fault(format_args!(
                "its signals must be listed before its records, and be at most {CHANNELS_MAX}"
            )));
        }
        self.signals.push(Signal {
            name: text("name").or_else(|| text("description")).unwrap_or(id.clone()),
            id: id.into(),
            interval_s: text("interval")
                .and_then(|text| ungrouped_number(&text))
                .filter(|step_s| *step_s > 0.0),
            value: f64::NAN,
            count: 0.0,
            was_held: false,
            waiting: Vec::new(),
        });
        Ok(())
    }

    fn push(&mut self, track: usize) -> Result<()> {
        let signal = &mut self.signals[track];
        signal.waiting.push(signal.value);
        signal.count += 1.0;
        if signal.waiting.len() == BLOCK_SAMPLES {
            self.sink.samples(track, &signal.waiting)?;
            signal.waiting.clear();
        }
        Ok(())
    }

    /// Repeats a signal's last value until it has this many samples.
    fn hold(&mut self, track: usize, count: f64) -> Result<()> {
        if count - self.signals[track].count > HELD_SAMPLES_MAX {
            return Err(self.fault(format_args!(
                "`{}` pauses for over {HELD_SAMPLES_MAX} samples",
                self.signals[track].name
            )));
        }
        while self.signals[track].count < count {
            self.signals[track].was_held |= !self.signals[track].value.is_nan();
            self.push(track)?;
        }
        Ok(())
    }

    /// Takes in a value, which was recorded this long after the first record.
    fn add_value(&mut self, track: usize, since_s: f64, value: f64) -> Result<()> {
        let signal = &self.signals[track];
        let Some(interval_s) = signal.interval_s else {
            self.sink.jump(track, self.span_s.map_or(0.0, |(first_s, _)| first_s) + since_s);
            return self.sink.samples(track, &[value]);
        };
        // A sample belongs to the step that it falls in, but may come a little early.
        let place = (since_s / interval_s + 0.25).floor();
        if place >= signal.count {
            self.hold(track, place)?;
            self.signals[track].value = value;
            return self.push(track);
        }
        if value.to_bits() != signal.value.to_bits() {
            return Err(self.fault(format_args!(
                "`{}` changes faster than its interval of {interval_s} s allows",
                signal.name
            )));
        }
        Ok(())
    }

    fn start(&mut self, first_s: f64) -> Result<()> {
        let track = |signal: &Signal| {
            let timing = signal
                .interval_s
                .map_or(Timing::Uneven, |interval_s| Timing::Even(1.0 / interval_s));
            Track { name: signal.name.clone(), unit: String::new(), timing, start_s: first_s }
        };
        self.sink.start(self.signals.iter().map(track).collect())
    }

    /// Takes in a record. `values` is room for its tracks and their values.
    fn add_record(&mut self, element: &BytesStart, values: &mut Vec<(usize, f64)>) -> Result<()> {
        let mut time_s = None;
        let mut next = 0;
        values.clear();
        for attribute in element.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| self.fault(error))?;
            let (id, written) = (attribute.key.as_ref().as_bytes(), attribute.value.as_bytes());
            let is_time = id == b"time";
            // The signals come in the order of their list.
            let track = (next..self.signals.len())
                .chain(0..next)
                .find(|&track| !is_time && self.signals[track].id == id);
            let value = number(written).filter(|value| value.abs() < INVALID_MIN);
            if is_time {
                time_s = value;
            } else if let Some(track) = track {
                values.push((track, value.unwrap_or(f64::NAN)));
                next = track + 1;
            }
        }
        let time_s = time_s.ok_or_else(|| {
            self.fault(format_args!("the record `{}` has no time", shortened(element)))
        })?;
        let (first_s, last_s) = self.span_s.unwrap_or((time_s, time_s));
        if time_s < last_s {
            return Err(
                self.fault(format_args!("its time runs back from {last_s} s to {time_s} s"))
            );
        }
        if self.span_s.replace((first_s, time_s)).is_none() {
            self.start(first_s)?;
        }
        values.iter().try_for_each(|&(track, value)| self.add_value(track, time_s - first_s, value))
    }

    fn finish(mut self) -> Result<()> {
        let (first_s, last_s) =
            self.span_s.ok_or_else(|| self.fault("this SINUMERIK trace has no records"))?;
        for track in 0..self.signals.len() {
            if let Some(interval_s) = self.signals[track].interval_s {
                self.hold(track, ((last_s - first_s) / interval_s + 0.25).floor() + 1.0)?;
            }
            self.sink.samples(track, &self.signals[track].waiting)?;
        }
        let held = Vec::from_iter(
            self.signals.iter().filter(|signal| signal.was_held).map(|signal| &signal.name),
        );
        if !held.is_empty() {
            self.sink.note(format!(
                "where a record has no value of {}, the last one was held",
                listed(held)
            ));
        }
        Ok(())
    }
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let file = std::fs::File::open(path).map_err(|error| Error::file(path, error))?;
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(file);
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(text));
    let mut frame = Frame { path, sink, signals: Vec::new(), span_s: None };
    let mut buffer = Vec::new();
    let mut values = Vec::new();
    let mut is_closed = false;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element) | Event::Empty(element)) => {
                match element.local_name().as_ref() {
                    "dataFrame" if is_closed => {
                        frame.sink.note(
                            "it has several frames, and all after the first were left out".into(),
                        );
                        break;
                    }
                    "dataSignal" => frame.add_signal(&element)?,
                    "rec" => frame.add_record(&element, &mut values)?,
                    _ => {}
                }
            }
            Ok(Event::End(element)) => is_closed |= element.local_name().as_ref() == "dataFrame",
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) if is_closed => break,
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) => {
                frame.sink.note(CUT_OFF.into());
                break;
            }
            Ok(_) => {}
            Err(error) => {
                return Err(Error::file(path, format_args!("it is not well-formed XML: {error}")));
            }
        }
    }
    frame.finish()
}
