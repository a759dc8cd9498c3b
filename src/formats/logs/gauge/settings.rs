//! What a link's file says of its gauge.

use crate::formats::common::unit::length_um;
use crate::formats::logs::columns::LogColumns;
use crate::formats::logs::sides::SizeRule;
use crate::part::Characteristic;
use crate::{Checked, Invalid};
use serde::Deserialize;
use serde::de::{self, Deserializer};
use serde_yaml::Value;
use std::path::PathBuf;

/// A gauge's file, and what settles its meaning.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GaugeSettings {
    /// The table to which the gauge appends.
    pub file: PathBuf,
    /// The column of the program's count of passes.
    pub pass_column: Option<String>,
    /// What stands before that count, such as `P-`.
    pub pass_prefix: String,
    /// The column of errors.
    pub error_column: Option<String>,
    /// The column of nominal sizes.
    pub nominal_column: Option<String>,
    /// The column of measured sizes.
    pub measured_column: Option<String>,
    /// The columns that tell characteristics apart.
    #[serde(deserialize_with = "one_or_several")]
    pub series_column: Vec<String>,
    /// The characteristic that steers each finishing cut, or one for them all.
    #[serde(deserialize_with = "one_or_several")]
    pub series: Vec<String>,
    /// Only rows with these values count, each written as `COL=A,B`.
    #[serde(rename = "where", deserialize_with = "one_or_several")]
    pub filters: Vec<String>,
    /// The unit of lengths whose heading names none.
    pub unit: Option<String>,
    /// What the sizes are, each written as `[TEXT=]SIDE,WALLS`.
    #[serde(deserialize_with = "one_or_several")]
    pub size: Vec<String>,
    /// Whether a last row counts before its line end is there.
    pub last_row_is_whole: bool,
    /// Whether the rows count parts, where the program counts a pass for each of their cuts.
    pub counts_parts: bool,
    /// The characteristics that each cut of the job makes, once the job is known.
    #[serde(skip)]
    pub drawing: Vec<Vec<Characteristic>>,
}

/// A word, or a list of them. A characteristic may be known by a number.
fn one_or_several<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let word = |value: Value| match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(de::Error::custom("give some text, or a list such as [a, b]")),
    };
    match Value::deserialize(deserializer)? {
        Value::Sequence(values) => values.into_iter().map(word).collect(),
        value => Ok(vec![word(value)?]),
    }
}

impl From<PathBuf> for GaugeSettings {
    fn from(file: PathBuf) -> Self {
        Self { file, ..Self::default() }
    }
}

impl GaugeSettings {
    /// Reads a path alone, or the keys.
    pub fn path_or_keys<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Self>, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Null => Ok(None),
            Value::String(file) => Ok(Some(PathBuf::from(file).into())),
            keys => Self::deserialize(keys)
                .map(Some)
                .map_err(|error| de::Error::custom(format_args!("gauge: {error}"))),
        }
    }

    /// Refuses settings that make no sense.
    pub fn check(&self) -> Checked {
        Invalid::unless(!self.file.as_os_str().is_empty(), "file", "name the gauge's file")?;
        let knows_unit = self.unit.as_ref().is_none_or(|unit| length_um(unit).is_some());
        Invalid::unless(knows_unit, "unit", "use um, mm or in")?;
        let is_rule = |rule: &String| {
            // The side and the number of walls are both needed, as neither may be assumed.
            let said = rule.rsplit('=').next().unwrap_or_default().to_lowercase();
            SizeRule::parse(rule).is_ok()
                && said.matches("side").count() == 1
                && said.split(',').count() == 2
        };
        let way_out = "write it as \"inside,2\" or \"diameter=outside,2\", with the quotes";
        Invalid::unless(self.size.iter().all(is_rule), "size", way_out)?;
        let are_filters = self.filters.iter().all(|filter| filter.contains('='));
        Invalid::unless(are_filters, "where", "write it as \"COL=A,B\", with the quotes")
    }

    /// The series that steers each cut, in small letters. `None` is any, or that of no cut. Where
    /// `series` is left out, a drawing's leading characteristic of each cut stands for it.
    pub fn series_of_cuts(&self) -> Result<Vec<Option<String>>, Invalid> {
        let finishing = self.drawing.iter().filter(|made| !made.is_empty()).count();
        let problem =
            format_args!("give one name, or one for each of the {finishing} finishing cuts");
        let fits =
            self.series.len() <= 1 || self.series.len() == finishing || self.drawing.is_empty();
        Invalid::unless(fits, "gauge.series", problem)?;
        let mut named = self.series.iter().cycle();
        let series = self.drawing.iter().map(|made| {
            let first = made.get(Characteristic::leading(made))?;
            let drawn = (!first.is_plain_wall()).then_some(&first.name);
            named.next().or(drawn).map(|name| name.to_lowercase())
        });
        Ok(series.collect())
    }

    /// The same as the options of a log.
    pub(super) fn columns(&self) -> LogColumns {
        LogColumns {
            pass: self.pass_column.clone(),
            error: self.error_column.clone(),
            nominal: self.nominal_column.clone(),
            measured: self.measured_column.clone(),
            series: self.series_column.clone(),
            filters: self.filters.clone(),
            unit: self.unit.clone(),
            sizes: self.size.clone(),
            ..LogColumns::default()
        }
    }
}
