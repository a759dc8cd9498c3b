//! One characteristic of a Q-DAS file: what its keys say, and its values.

use crate::formats::common::names::shortened;
use crate::formats::common::number::ungrouped_number;
use crate::formats::common::unit::length_um;
use crate::formats::tables::sizes::{Size, reason};
use std::collections::HashMap;

pub const NUMBER: u16 = 2001;
pub const NAME: u16 = 2002;
/// 0 is a measured quantity. The other types count faults or name classes.
const TYPE: u16 = 2004;
const TARGET: u16 = 2100;
const NOMINAL: u16 = 2101;
/// The keys of the lower and the upper limit: as a size, as a deviation, and the limit's type.
const LIMITS: [[u16; 3]; 2] = [[2110, 2112, 2120], [2111, 2113, 2121]];
const NO_LIMIT: f64 = 0.0;
/// The type of a limit that no value can pass, as 0 is for flatness.
const NATURAL_BOUNDARY: f64 = 2.0;
const UNIT: u16 = 2142;
/// The attributes of a field that only keeps a value's place.
const PLACEHOLDERS: [u16; 2] = [255, 256];

pub type Keys = HashMap<u16, String>;

/// One measurement.
#[derive(Clone, Default)]
pub struct Value {
    pub measured: Option<f64>,
    /// 0 for a valid value.
    pub attribute: u16,
    pub date: String,
    /// The machine that made the part, which stays until another is given.
    pub machine: String,
    pub line: usize,
}

impl Value {
    pub fn is_marked_invalid(&self) -> bool {
        self.attribute != 0 && !PLACEHOLDERS.contains(&self.attribute)
    }

    /// What was measured; NaN unless it is valid.
    pub fn valid(&self) -> f64 {
        self.measured.filter(|_| self.attribute == 0).unwrap_or(f64::NAN)
    }
}

#[derive(Clone, Default)]
pub struct Characteristic {
    pub keys: Keys,
    /// The number of the kind of part that it belongs to.
    pub part: String,
    pub values: Vec<Value>,
}

/// A characteristic that is a size, with the millimetres in its unit if it names one.
pub struct DrawnSize {
    pub size: Size,
    pub unit_mm: Option<f64>,
}

impl Characteristic {
    /// Its own entry under a key, or else the one that is `common` to all.
    pub fn entry<'a>(&'a self, key: u16, common: &'a Keys) -> Option<&'a str> {
        self.keys.get(&key).or(common.get(&key)).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub fn is_measured(&self, common: &Keys) -> bool {
        self.entry(TYPE, common).is_none_or(|kind| kind == "0")
    }

    /// Its size, or the reason why it is left out. The outer error is a key that cannot be read.
    pub fn size(
        &self,
        name: &str,
        common: &Keys,
    ) -> Result<Result<DrawnSize, &'static str>, String> {
        let number = |key: u16| {
            let read = |text| {
                ungrouped_number(text).ok_or_else(|| {
                    format!("K{key} of `{name}` is `{}`, which is no number", shortened(text))
                })
            };
            self.entry(key, common).map(read).transpose()
        };
        let unit_mm = self.entry(UNIT, common).map(|unit| length_um(unit).map(|um| um / 1e3));
        if !self.is_measured(common) || unit_mm == Some(None) {
            return Ok(Err(reason::NO_LENGTH));
        }
        let stated = number(NOMINAL)?;
        let mut ends = [None; 2];
        for (end, [size, deviation, kind]) in ends.iter_mut().zip(LIMITS) {
            let by_deviation =
                number(deviation)?.zip(stated).map(|(deviation, nominal)| nominal + deviation);
            let kind = number(kind)?;
            if kind == Some(NATURAL_BOUNDARY) {
                return Ok(Err(reason::UNSIGNED));
            }
            *end = number(size)?.or(by_deviation).filter(|_| kind != Some(NO_LIMIT));
        }
        let ends = ends[0].zip(ends[1]);
        let middle = ends.map(|(low, high)| (low + high) / 2.0);
        let Some(nominal) = stated.or(middle).or(number(TARGET)?) else {
            return Ok(Err(reason::NO_NOMINAL));
        };
        let unit_mm = unit_mm.flatten();
        let scale = unit_mm.unwrap_or(1.0);
        let size = Size {
            name: name.into(),
            quantity: String::new(),
            side: None,
            nominal: nominal * scale,
            measured: f64::NAN,
            limits: ends.map(|(low, high)| [low, high].map(|end| (end - nominal) * scale)),
        };
        Ok(Ok(DrawnSize { size, unit_mm }))
    }
}
