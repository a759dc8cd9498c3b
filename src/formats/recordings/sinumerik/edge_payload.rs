//! The `Payload` of a SINUMERIK Edge capture, as it streams by.
//!
//! It is a list of messages. `HFData` has a row of all the fast signals for each cycle of the control, and
//! `LFData` has single values of the slow ones.

use crate::formats::common::left_out::LeftOut;
use crate::formats::common::number::ungrouped_number;
use crate::formats::recordings::track::Sink;
use crate::{Error, Result};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::collections::HashMap;
use std::fmt;

/// The sink gets the fast signals once this many values have gathered.
const BLOCK_VALUES: usize = 1 << 15;

/// A number, which may be written as text. Anything else is a missing one.
struct Cell(f64);

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::Number(number) => number.as_f64(),
            serde_json::Value::String(text) => ungrouped_number(&text),
            serde_json::Value::Bool(state) => Some(state.into()),
            _ => None,
        };
        Ok(Self(value.unwrap_or(f64::NAN)))
    }
}

#[derive(Deserialize)]
struct SlowValue {
    address: String,
    #[serde(rename = "HFProbeCounter")]
    cycle: Option<Cell>,
    value: Cell,
}

/// Gathers the values for a sink.
pub(super) struct Signals<'a> {
    sink: &'a mut dyn Sink,
    /// The whole rows that the sink has yet to get, one after another.
    rows: Vec<f64>,
    width: usize,
    /// The column that counts cycles, and the first and the last count.
    counter: Option<usize>,
    counts: Option<(f64, f64)>,
    cycle_s: Option<f64>,
    slow_tracks: HashMap<String, usize>,
    left_out: LeftOut,
    pub refusal: Option<Error>,
}

impl<'a> Signals<'a> {
    pub fn new(
        sink: &'a mut dyn Sink,
        width: usize,
        counter: Option<usize>,
        cycle_s: Option<f64>,
        slow_tracks: HashMap<String, usize>,
    ) -> Self {
        Self {
            sink,
            rows: Vec::new(),
            width,
            counter,
            counts: None,
            cycle_s,
            slow_tracks,
            left_out: LeftOut::default(),
            refusal: None,
        }
    }

    fn fast_columns(&self) -> impl Iterator<Item = usize> + use<> {
        let counter = self.counter;
        (0..self.width).filter(move |&column| Some(column) != counter)
    }

    fn flush(&mut self) -> Result<()> {
        for (track, column) in self.fast_columns().enumerate() {
            let samples = Vec::from_iter(self.rows.chunks_exact(self.width).map(|row| row[column]));
            self.sink.samples(track, &samples)?;
        }
        self.rows.clear();
        Ok(())
    }

    /// The time of a count of cycles, from the first that was seen.
    fn time_s(&mut self, count: f64) -> Option<f64> {
        let (first, _) = *self.counts.get_or_insert((count, count - 1.0));
        Some((count - first) * self.cycle_s?)
    }

    fn add_row(&mut self, row: &[f64]) -> Result<()> {
        if let Some(count) =
            self.counter.map(|column| row[column]).filter(|count| count.is_finite())
        {
            let time_s = self.time_s(count);
            let last = self.counts.as_mut().map(|(_, last)| std::mem::replace(last, count));
            if let Some(time_s) = time_s.filter(|_| last != Some(count - 1.0)) {
                self.flush()?;
                for track in 0..self.fast_columns().count() {
                    self.sink.jump(track, time_s);
                }
            }
        }
        self.rows.extend(row);
        if self.rows.len() >= BLOCK_VALUES { self.flush() } else { Ok(()) }
    }

    fn add_slow(&mut self, slow: &SlowValue) -> Result<()> {
        // Before the first row there is no count to take the time from.
        let count = slow
            .cycle
            .as_ref()
            .map(|cycle| cycle.0)
            .filter(|count| count.is_finite() && self.counts.is_some());
        let time_s = count.map_or(Some(0.0), |count| self.time_s(count));
        match self.slow_tracks.get(&slow.address).zip(time_s) {
            Some((&track, time_s)) => {
                self.sink.jump(track, time_s);
                self.sink.samples(track, &[slow.value.0])
            }
            None => {
                self.left_out.add(&slow.address, "as the header does not list or time it");
                Ok(())
            }
        }
    }

    /// Keeps the sink's refusal, and stops the parser.
    fn checked<E: de::Error>(&mut self, outcome: Result<()>) -> Result<(), E> {
        outcome.map_err(|error| E::custom(self.refusal.insert(error)))
    }

    pub fn finish(mut self, note: Option<&str>) -> Result<()> {
        for note in note.map(String::from).into_iter().chain(self.left_out.notes()) {
            self.sink.note(note);
        }
        self.flush()
    }
}

/// Declares a reader of one level of the payload, which hands its values to the signals.
macro_rules! level {
    ($name:ident, $expected:literal, $method:item) => {
        impl<'de> DeserializeSeed<'de> for $name<'_, '_> {
            type Value = ();

            fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
                deserializer.deserialize_any(self)
            }
        }

        impl<'de> Visitor<'de> for $name<'_, '_> {
            type Value = ();

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str($expected)
            }

            $method
        }
    };
}

pub(super) struct Payload<'a, 'b>(pub &'a mut Signals<'b>);
struct Message<'a, 'b>(&'a mut Signals<'b>);
struct Rows<'a, 'b>(&'a mut Signals<'b>);
/// Reads one row into its buffer.
struct Row<'a, 'b>(&'a mut Signals<'b>, &'a mut Vec<f64>);

level!(
    Payload,
    "a list of messages",
    fn visit_seq<A: SeqAccess<'de>>(self, mut messages: A) -> Result<(), A::Error> {
        while messages.next_element_seed(Message(self.0))?.is_some() {}
        Ok(())
    }
);

level!(
    Message,
    "a message",
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                "HFData" => entries.next_value_seed(Rows(self.0))?,
                "LFData" => {
                    for slow in entries.next_value::<Vec<SlowValue>>()? {
                        let added = self.0.add_slow(&slow);
                        self.0.checked(added)?;
                    }
                }
                other => {
                    entries.next_value::<IgnoredAny>()?;
                    self.0.left_out.add(other, "as no signal of the control");
                }
            }
        }
        Ok(())
    }
);

level!(
    Rows,
    "a list of rows",
    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        let mut row = Vec::new();
        while rows.next_element_seed(Row(self.0, &mut row))?.is_some() {}
        Ok(())
    }
);

level!(
    Row,
    "a row of values",
    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<(), A::Error> {
        let Self(signals, row) = self;
        row.clear();
        while row.len() <= signals.width
            && let Some(Cell(value)) = cells.next_element()?
        {
            row.push(value);
        }
        if row.len() != signals.width {
            return Err(de::Error::custom(format_args!(
                "a row does not have the {} values that the header lists",
                signals.width
            )));
        }
        let added = signals.add_row(row);
        signals.checked(added)
    }
);
