//! Reads a column of Parquet as doubles, whatever its type.

use super::columns::Column;
use crate::formats::common::guarded::guarded;
use crate::formats::common::moment::time_s;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;

pub(super) const BATCH: usize = 1 << 13;

pub(super) struct Numbers<'a> {
    reader: ColumnReader,
    column: &'a Column,
    levels: Vec<i16>,
}

/// Reads the values of a batch that are not null, and gives how many rows it has.
fn converted<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    levels: &mut Vec<i16>,
    out: &mut Vec<f64>,
    value: impl FnMut(&T::T) -> f64,
) -> Result<usize, ParquetError> {
    let mut values = Vec::with_capacity(BATCH);
    let (rows, ..) = reader.read_records(BATCH, Some(levels), None, &mut values)?;
    out.extend(values.iter().map(value));
    Ok(rows)
}

/// A big-endian whole number of any length, in two's complement.
fn wide_whole(bytes: &[u8]) -> f64 {
    let is_negative = bytes.first().is_some_and(|first| first & 0x80 != 0);
    let size = bytes
        .iter()
        .fold(0.0, |sum, &byte| 256.0 * sum + f64::from(if is_negative { !byte } else { byte }));
    if is_negative { -size - 1.0 } else { size }
}

impl<'a> Numbers<'a> {
    pub fn new(reader: ColumnReader, column: &'a Column) -> Self {
        Self { reader, column, levels: Vec::new() }
    }

    fn read(
        &mut self,
        mut origin: Option<&mut Option<i64>>,
        out: &mut Vec<f64>,
    ) -> Result<usize, ParquetError> {
        let Column { is_unsigned, divisor, .. } = *self.column;
        let levels = &mut self.levels;
        let mut whole = |value: i64| match &mut origin {
            Some(origin) if divisor.is_none() => {
                value.wrapping_sub(*origin.get_or_insert(value)) as f64
            }
            _ if is_unsigned => value as u64 as f64,
            _ => value as f64,
        };
        let of_bytes = |bytes: &[u8]| match (divisor, bytes) {
            (Some(_), _) => wide_whole(bytes),
            (None, &[low, high]) => half::f16::from_le_bytes([low, high]).into(),
            (None, _) => str::from_utf8(bytes).ok().and_then(time_s).unwrap_or(f64::NAN),
        };
        match &mut self.reader {
            ColumnReader::DoubleColumnReader(reader) => {
                Ok(reader.read_records(BATCH, Some(levels), None, out)?.0)
            }
            ColumnReader::FloatColumnReader(reader) => {
                converted(reader, levels, out, |&value| value.into())
            }
            ColumnReader::BoolColumnReader(reader) => {
                converted(reader, levels, out, |&state| state.into())
            }
            ColumnReader::Int32ColumnReader(reader) => converted(reader, levels, out, |&value| {
                whole(if is_unsigned { (value as u32).into() } else { value.into() })
            }),
            ColumnReader::Int64ColumnReader(reader) => {
                converted(reader, levels, out, |&value| whole(value))
            }
            ColumnReader::Int96ColumnReader(reader) => {
                converted(reader, levels, out, |stamp| whole(stamp.to_nanos()))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                converted(reader, levels, out, |bytes| of_bytes(bytes.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                converted(reader, levels, out, |bytes| of_bytes(bytes.data()))
            }
        }
    }

    /// Replaces `out` by the next batch, with NaN for each null. With an `origin`, whole numbers count from
    /// the first that is read into it.
    pub fn next_batch(
        &mut self,
        origin: Option<&mut Option<i64>>,
        out: &mut Vec<f64>,
    ) -> Result<(), String> {
        out.clear();
        self.levels.clear();
        let rows = guarded(|| self.read(origin, out))?;
        if let Some(divisor) = self.column.divisor {
            for value in &mut *out {
                *value /= divisor;
            }
        }
        if out.len() < rows {
            let mut present = std::mem::take(out).into_iter();
            let value = |&level: &i16| {
                if level == self.column.present_level { present.next() } else { None }
            };
            out.extend(self.levels.iter().map(value).map(|value| value.unwrap_or(f64::NAN)));
        }
        Ok(())
    }
}
