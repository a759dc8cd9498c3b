//! Streams the columns of a Parquet file as signals.

use super::{guarded, open};
use crate::formats::cells::{split_unit, time_s};
use crate::formats::clock::{Clock, Jumps, time_scale};
use crate::formats::{Sink, Track};
use crate::{Error, Result};
use base64::prelude::*;
use parquet::basic::{LogicalType, SortOrder, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::FileReader;
use parquet::schema::types::ColumnDescriptor;
use polars_arrow_format::ipc::{self, planus::ReadAsRoot};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

const BATCH: usize = 1 << 13;

/// The next batch of a column, with `missing` for each null.
fn batch<T: DataType, V: Copy>(
    reader: &mut ColumnReaderImpl<T>,
    missing: V,
    value: impl Fn(&T::T) -> V,
    out: &mut Vec<V>,
) -> Result<(), ParquetError> {
    let (mut values, mut levels) = (Vec::with_capacity(BATCH), Vec::with_capacity(BATCH));
    let (rows, ..) = reader.read_records(BATCH, Some(&mut levels), None, &mut values)?;
    let mut present = values.iter().map(value);
    if values.len() == rows {
        out.extend(present);
    } else {
        out.extend(
            levels
                .iter()
                .map(|&level| (level > 0).then(|| present.next()).flatten().unwrap_or(missing)),
        );
    }
    Ok(())
}

/// The next batch of a column as numbers. With an `origin`, whole numbers count from the first that
/// is read into it, which keeps a time stamp's digits.
fn numbers<V: Copy>(
    reader: &mut ColumnReader,
    unsigned: bool,
    origin: Option<&OnceCell<i64>>,
    into: impl Fn(f64) -> V,
    out: &mut Vec<V>,
) -> Result<(), String> {
    let missing = into(f64::NAN);
    let whole = |value: i64| match origin {
        Some(origin) => into(value.wrapping_sub(*origin.get_or_init(|| value)) as f64),
        None => into(if unsigned { value as u64 as f64 } else { value as f64 }),
    };
    let narrow = |&value: &i32| whole(if unsigned { (value as u32).into() } else { value.into() });
    out.clear();
    guarded(|| match reader {
        ColumnReader::DoubleColumnReader(reader) => {
            batch(reader, missing, |&value| into(value), out)
        }
        ColumnReader::FloatColumnReader(reader) => {
            batch(reader, missing, |&value| into(value.into()), out)
        }
        ColumnReader::Int32ColumnReader(reader) => batch(reader, missing, narrow, out),
        ColumnReader::Int64ColumnReader(reader) => {
            batch(reader, missing, |&value| whole(value), out)
        }
        ColumnReader::Int96ColumnReader(reader) => {
            batch(reader, missing, |stamp| whole(stamp.to_nanos()), out)
        }
        ColumnReader::ByteArrayColumnReader(reader) => batch(
            reader,
            missing,
            |text| text.as_utf8().ok().and_then(time_s).map_or(missing, &into),
            out,
        ),
        _ => Ok(()),
    })
}

/// Seconds in one unit of each column of durations. Parquet has no such type, so pandas and polars
/// give it in the Arrow schema that they attach.
fn durations_s(file: &FileMetaData) -> Option<HashMap<String, f64>> {
    let attached = file.key_value_metadata()?.iter().find(|entry| entry.key == "ARROW:schema")?;
    let bytes = BASE64_STANDARD.decode(attached.value.as_ref()?).ok()?;
    let message = ipc::MessageRef::read_as_root(bytes.get(8..)?).ok()?;
    let ipc::MessageHeaderRef::Schema(schema) = message.header().ok()?? else { return None };
    let scale = |field: ipc::FieldRef| {
        let ipc::TypeRef::Duration(duration) = field.type_().ok()?? else { return None };
        Some((
            field.name().ok()??.into(),
            *[1.0, 1e-3, 1e-6, 1e-9].get(duration.unit().ok()? as usize)?,
        ))
    };
    Some(schema.fields().ok()??.iter().flatten().filter_map(scale).collect())
}

/// Seconds in one unit of a column whose type is a time.
fn typed_s(column: &ColumnDescriptor, durations_s: &HashMap<String, f64>) -> Option<f64> {
    let seconds = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1e-3,
        TimeUnit::MICROS => 1e-6,
        TimeUnit::NANOS => 1e-9,
    };
    match (column.logical_type_ref(), column.physical_type()) {
        (Some(LogicalType::Timestamp(stamp)), _) => Some(seconds(&stamp.unit)),
        (Some(LogicalType::Time(time)), _) => Some(seconds(&time.unit)),
        (_, Type::INT96) => Some(1e-9),
        (None, Type::INT64) => durations_s.get(column.name()).copied(),
        (_, Type::BYTE_ARRAY) => time_scale(column.name(), "", 0.0).map(|_| 1.0),
        _ => None,
    }
}

pub(in crate::formats) fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let fault = |problem: String| Error::file(path, problem);
    let file = open(path).map_err(fault)?;
    let (described, mut time, mut columns) = (file.metadata().file_metadata(), None, Vec::new());
    let durations_s = durations_s(described).unwrap_or_default();
    for (index, column) in described.schema_descr().columns().iter().enumerate() {
        let (name, flat) = (column.name(), column.max_rep_level() == 0 && column.type_scale() <= 0);
        let numeric = flat
            && matches!(
                column.physical_type(),
                Type::DOUBLE | Type::FLOAT | Type::INT32 | Type::INT64
            );
        match typed_s(column, &durations_s).filter(|_| flat) {
            Some(scale) if time.is_none() => time = Some((index, name, Some(scale))),
            None if name.starts_with("__index") => {}
            None if numeric && time.is_none() && time_scale(name, "", 0.0).is_some() => {
                time = Some((index, name, None))
            }
            None if numeric => {
                columns.push((index, name, column.sort_order() == SortOrder::UNSIGNED))
            }
            _ => sink.note(format!("`{name}` does not hold plain numbers, and was left out")),
        }
    }
    let (mut clock, origin, mut samples) = (None, OnceCell::new(), Vec::new());
    // Once it has seen a block this large freed, glibc stops handing each page's memory back to the kernel.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    // One column is open at a time, so that its pages reuse the memory of the one before.
    for group in 0..file.num_row_groups() {
        let reader = |column: usize| {
            guarded(|| file.get_row_group(group)?.get_column_reader(column)).map_err(fault)
        };
        let mut stamps = time.map(|(column, ..)| reader(column)).transpose()?;
        let (mut jumps, mut times) = (Vec::new(), Vec::new());
        while jumps.is_empty() || times.len() == BATCH {
            if let (Some(reader), Some((_, name, scale))) = (&mut stamps, &mut time) {
                numbers(reader, false, Some(&origin), |time| time, &mut times).map_err(fault)?;
                let first = origin.get().map(|&first| first as f64).or(times.first().copied());
                *scale = scale.or_else(|| time_scale(name, "", first?));
                times.iter_mut().for_each(|time| *time *= scale.unwrap_or(1.0));
            }
            if clock.is_none() {
                let Clock { timing, start_s, .. } = *clock.insert(Clock::new(&times, None));
                let track = |&(_, name, _): &(usize, &str, bool)| Track {
                    name: name.into(),
                    unit: split_unit(name).1.into(),
                    timing,
                    start_s,
                };
                sink.start(columns.iter().map(track).collect())?;
            }
            jumps.extend(clock.as_mut().map(|clock| clock.check(&times)));
        }
        drop(stamps);
        for (track, &(column, _, unsigned)) in columns.iter().enumerate() {
            let (mut reader, none) = (reader(column)?, Jumps::default());
            for jumps in jumps.iter().chain(std::iter::repeat(&none)) {
                numbers(&mut reader, unsigned, None, |value| value as f32, &mut samples)
                    .map_err(fault)?;
                jumps.feed(sink, track, &samples)?;
                if samples.len() < BATCH {
                    break;
                }
            }
        }
    }
    clock.map(drop).ok_or_else(|| fault("it has no rows".into()))
}
