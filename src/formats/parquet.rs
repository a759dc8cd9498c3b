//! Reads Parquet, as a table or as a recording.

use super::cells::split_unit;
use super::clock::{Clock, Jumps, time_scale};
use super::{Sink, Table, Track};
use crate::{Error, Result};
use parquet::basic::{LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

const BATCH: usize = 1 << 13;
const CELLS_MAX: usize = 20_000_000;

/// The library panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, String> {
    let result = catch_unwind(AssertUnwindSafe(read))
        .map_err(|_| "this Parquet file is damaged".to_string())?;
    result.map_err(|error| format!("it cannot be read, and may be cut off: {error}"))
}

fn open(path: &Path) -> Result<SerializedFileReader<File>, String> {
    guarded(|| SerializedFileReader::new(File::open(path)?))
}

pub(super) fn table(path: &Path) -> Result<Table, String> {
    let file = open(path)?;
    let names: Vec<String> = file
        .metadata()
        .file_metadata()
        .schema()
        .get_fields()
        .iter()
        .map(|field| field.name().into())
        .collect();
    if (file.metadata().file_metadata().num_rows() as usize).saturating_mul(names.len()) > CELLS_MAX
    {
        return Err(format!("it has over {CELLS_MAX} cells"));
    }
    let mut table = Table::new(path, names, Vec::new());
    let text = |(_, field): (&String, &Field)| match field {
        Field::Null => String::new(),
        Field::Str(text) => text.trim().into(),
        Field::Double(value) => value.to_string(),
        Field::Float(value) => value.to_string(),
        other => other.to_string(),
    };
    guarded(|| {
        for (line, row) in (1..).zip(file.get_row_iter(None)?) {
            table.push(line, &row?.get_column_iter().map(text).collect::<Vec<_>>());
        }
        Ok(table)
    })
}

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

/// Whole numbers count from the first that is read into `origin`, which keeps a time stamp's digits.
fn numbers<V: Copy>(
    reader: &mut ColumnReader,
    origin: Option<&std::cell::OnceCell<i64>>,
    into: impl Fn(f64) -> V,
    out: &mut Vec<V>,
) -> Result<(), String> {
    let missing = into(f64::NAN);
    out.clear();
    guarded(|| match reader {
        ColumnReader::DoubleColumnReader(reader) => {
            batch(reader, missing, |&value| into(value), out)
        }
        ColumnReader::FloatColumnReader(reader) => {
            batch(reader, missing, |&value| into(value.into()), out)
        }
        ColumnReader::Int32ColumnReader(reader) => {
            batch(reader, missing, |&value| into(value.into()), out)
        }
        ColumnReader::Int64ColumnReader(reader) => batch(
            reader,
            missing,
            |&value| {
                into(value.wrapping_sub(origin.map_or(0, |origin| *origin.get_or_init(|| value)))
                    as f64)
            },
            out,
        ),
        _ => Ok(()),
    })
}

pub(super) fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let fault = |problem: String| Error::file(path, problem);
    let file = open(path).map_err(fault)?;
    let (mut time, mut columns) = (None, Vec::new());
    for (index, column) in
        file.metadata().file_metadata().schema_descr().columns().iter().enumerate()
    {
        let stamp_s = match column.logical_type_ref() {
            Some(LogicalType::Timestamp(stamp)) => Some(match stamp.unit {
                TimeUnit::MILLIS => 1e-3,
                TimeUnit::MICROS => 1e-6,
                TimeUnit::NANOS => 1e-9,
            }),
            _ => None,
        };
        let numeric = matches!(
            column.physical_type(),
            Type::DOUBLE | Type::FLOAT | Type::INT32 | Type::INT64
        ) && column.max_rep_level() == 0;
        match stamp_s.or(time_scale(column.name(), "")).filter(|_| time.is_none()) {
            _ if column.name().starts_with("__index") && stamp_s.is_none() => {}
            _ if !numeric || column.type_scale() > 0 => sink
                .note(format!("`{}` does not hold plain numbers, and was left out", column.name())),
            Some(scale) => time = Some((index, scale)),
            None => columns.push((index, column.name().to_string())),
        }
    }
    let (mut clock, origin, mut samples) = (None, std::cell::OnceCell::new(), Vec::new());
    // Once it has seen a block this large freed, glibc stops handing each page's memory back to the kernel.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    // One column is open at a time, so that its pages reuse the memory of the one before.
    for group in 0..file.num_row_groups() {
        let reader = |column: usize| {
            guarded(|| file.get_row_group(group)?.get_column_reader(column)).map_err(fault)
        };
        let mut stamps =
            time.map(|(column, scale)| reader(column).map(|reader| (reader, scale))).transpose()?;
        let (mut jumps, mut times) = (Vec::new(), Vec::new());
        while jumps.is_empty() || times.len() == BATCH {
            if let Some((reader, scale)) = &mut stamps {
                numbers(reader, Some(&origin), |time| time * *scale, &mut times).map_err(fault)?;
            }
            if clock.is_none() {
                let Clock { timing, start_s, .. } = *clock.insert(Clock::new(&times, None));
                let track = |(_, name): &(usize, String)| Track {
                    name: name.clone(),
                    unit: split_unit(name).1.into(),
                    timing,
                    start_s,
                };
                sink.start(columns.iter().map(track).collect())?;
            }
            jumps.extend(clock.as_mut().map(|clock| clock.check(&times)));
        }
        drop(stamps);
        for (track, (column, _)) in columns.iter().enumerate() {
            let (mut reader, none) = (reader(*column)?, Jumps::default());
            for jumps in jumps.iter().chain(std::iter::repeat(&none)) {
                numbers(&mut reader, None, |value| value as f32, &mut samples).map_err(fault)?;
                jumps.feed(sink, track, &samples)?;
                if samples.len() < BATCH {
                    break;
                }
            }
        }
    }
    clock.map(drop).ok_or_else(|| fault("it has no rows".into()))
}
