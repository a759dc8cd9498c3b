//! Which columns of a Parquet file hold numbers or times.

use crate::formats::common::left_out::LeftOut;
use crate::formats::recordings::clock::time_scale;
use base64::prelude::*;
use parquet::basic::{LogicalType, SortOrder, TimeUnit, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;
use polars_arrow_format::ipc::{self, planus::ReadAsRoot};
use std::collections::HashMap;

/// No decimal number has more places than this.
const PLACES_MAX: i32 = 76;

pub(super) struct Column {
    pub place: usize,
    /// With the names of the structures that it lies in, as `accel.x`.
    pub name: String,
    pub is_unsigned: bool,
    /// What the whole numbers of a decimal type are divided by.
    pub divisor: Option<f64>,
    /// The level of a value that is not null.
    pub present_level: i16,
    /// The seconds in its unit, if its type is a time.
    pub typed_s: Option<f64>,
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

impl Column {
    /// Those that hold numbers or times.
    pub fn all(file: &FileMetaData, left_out: &mut LeftOut) -> Vec<Self> {
        let durations_s = durations_s(file).unwrap_or_default();
        let mut columns = Vec::new();
        for (place, described) in file.schema_descr().columns().iter().enumerate() {
            let name = described.path().string();
            let is_decimal = described.type_precision() > 0
                && (0..=PLACES_MAX).contains(&described.type_scale());
            let is_numeric = match (described.physical_type(), described.logical_type_ref()) {
                (_, Some(LogicalType::Date)) => false,
                (Type::DOUBLE | Type::FLOAT | Type::INT32 | Type::INT64 | Type::BOOLEAN, _)
                | (_, Some(LogicalType::Float16)) => true,
                _ => is_decimal,
            };
            let typed_s = typed_s(described, &durations_s).filter(|_| !is_decimal);
            if described.max_rep_level() > 0 || !(is_numeric || typed_s.is_some()) {
                left_out.add(&name, "for holding no plain numbers");
            } else if typed_s.is_some() || !name.starts_with("__index") {
                // Under that name, pandas adds a column of row numbers.
                columns.push(Self {
                    place,
                    name,
                    is_unsigned: described.sort_order() == SortOrder::UNSIGNED,
                    divisor: is_decimal.then(|| libm::exp10(described.type_scale().into())),
                    present_level: described.max_def_level(),
                    typed_s,
                });
            }
        }
        columns
    }

    pub fn is_time(&self) -> bool {
        self.typed_s.is_some() || time_scale(&self.name, "", 0.0).is_some()
    }
}
