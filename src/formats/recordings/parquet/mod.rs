//! Streams the columns of a Parquet file as signals.

mod columns;
mod numbers;

use super::clock::{Clock, Jumps, time_scale};
use super::track::{Sink, Track};
use crate::formats::common::guarded::guarded;
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::parquet::open;
use crate::formats::common::unit::split_unit;
use crate::{Error, Result};
use columns::Column;
use numbers::{BATCH, Numbers};
use parquet::file::reader::{FileReader, SerializedFileReader};
use std::fs::File;
use std::path::Path;

type Reader = SerializedFileReader<File>;

fn numbers<'a>(file: &Reader, group: usize, column: &'a Column) -> Result<Numbers<'a>, String> {
    guarded(|| file.get_row_group(group)?.get_column_reader(column.place))
        .map(|reader| Numbers::new(reader, column))
}

/// The column of times.
struct Stamps<'a> {
    column: &'a Column,
    /// The seconds in its unit, once they are known.
    unit_s: Option<f64>,
    /// Whole numbers count from the first, which keeps a time stamp's digits.
    origin: Option<i64>,
}

impl<'a> Stamps<'a> {
    fn new(column: &'a Column) -> Self {
        Self { column, unit_s: column.typed_s, origin: None }
    }

    fn next_batch(&mut self, numbers: &mut Numbers, times_s: &mut Vec<f64>) -> Result<(), String> {
        numbers.next_batch(Some(&mut self.origin), times_s)?;
        let first = self.origin.map(|first| first as f64).or(times_s.first().copied());
        self.unit_s = self.unit_s.or_else(|| time_scale(&self.column.name, "", first?));
        for time_s in times_s {
            *time_s *= self.unit_s.unwrap_or(1.0);
        }
        Ok(())
    }

    /// How many of its first stamps are later than the one before.
    fn advances(mut self, file: &Reader) -> Result<usize, String> {
        let mut times_s = Vec::new();
        self.next_batch(&mut numbers(file, 0, self.column)?, &mut times_s)?;
        Ok(times_s.windows(2).filter(|pair| pair[1] > pair[0]).count())
    }
}

/// Of the columns of times, the first of those that advance most often. Another may say when the rows were saved.
fn clock_column<'a>(file: &Reader, columns: &'a [Column]) -> Result<Option<&'a Column>, String> {
    let times = Vec::from_iter(columns.iter().filter(|column| column.is_time()));
    if times.len() < 2 {
        return Ok(times.first().copied());
    }
    let advances: Vec<usize> =
        times.iter().map(|column| Stamps::new(column).advances(file)).collect::<Result<_, _>>()?;
    Ok(times
        .into_iter()
        .zip(advances)
        .rev()
        .max_by_key(|&(_, advances)| advances)
        .map(|(column, _)| column))
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let fault = |problem: String| Error::file(path, problem);
    let file = open(path).map_err(fault)?;
    if file.num_row_groups() == 0 {
        return Err(fault("it has no rows".into()));
    }
    let mut left_out = LeftOut::default();
    let columns = Column::all(file.metadata().file_metadata(), &mut left_out);
    let mut stamps = clock_column(&file, &columns).map_err(fault)?.map(Stamps::new);
    let is_clock = |column: &&Column| {
        stamps.as_ref().is_some_and(|stamps| stamps.column.place == column.place)
    };
    let (signals, other_times): (Vec<_>, Vec<_>) = columns
        .iter()
        .filter(|column| !is_clock(column))
        .partition(|column| column.typed_s.is_none());
    for column in other_times {
        left_out.add(&column.name, "as a second column of times");
    }
    for note in left_out.notes() {
        sink.note(note);
    }
    let mut clock = None;
    let mut samples = Vec::new();
    // One column is open at a time, so that its pages reuse the memory of the one before.
    for group in 0..file.num_row_groups() {
        let mut times = stamps
            .as_ref()
            .map(|stamps| numbers(&file, group, stamps.column))
            .transpose()
            .map_err(fault)?;
        let mut jumps = Jumps::default();
        for first in (0..).step_by(BATCH) {
            samples.clear();
            if let (Some(stamps), Some(times)) = (&mut stamps, &mut times) {
                stamps.next_batch(times, &mut samples).map_err(fault)?;
            }
            let is_first = clock.is_none();
            let clock = clock.get_or_insert_with(|| Clock::new(&samples, None));
            if is_first {
                let track = |column: &&Column| Track {
                    name: column.name.clone(),
                    unit: split_unit(&column.name).1.into(),
                    timing: clock.timing,
                    start_s: clock.start_s,
                };
                sink.start(signals.iter().map(track).collect())?;
            }
            jumps.append(first, clock.check(&samples));
            if samples.len() < BATCH {
                break;
            }
        }
        drop(times);
        for (track, signal) in signals.iter().enumerate() {
            let mut values = numbers(&file, group, signal).map_err(fault)?;
            for first in (0..).step_by(BATCH) {
                values.next_batch(None, &mut samples).map_err(fault)?;
                jumps.feed_from(first, sink, track, &samples)?;
                if samples.len() < BATCH {
                    break;
                }
            }
        }
    }
    Ok(())
}
