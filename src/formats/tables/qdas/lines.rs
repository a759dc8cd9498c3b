//! The lines of a Q-DAS file.
//!
//! ```text
//! K2002/3 Bore        a key of characteristic 3; with /0, of all
//! K2101 40␏12         with no number, of one characteristic after another
//! K0001/3 40.002      a further value of characteristic 3, which K0002/3 and K0004/3 then describe
//! 40.002␔0␔date␏…     with no key, one part: a value, its attribute and its date for each characteristic
//! ```

use super::characteristic::{Characteristic, Keys, NAME, NUMBER, Value};
use crate::formats::common::names::shortened;
use crate::formats::common::number::ungrouped_number;
use std::collections::HashMap;
use std::ops::RangeInclusive;

pub const NEXT_CHARACTERISTIC: char = '\x0f';
pub const NEXT_FIELD: char = '\x14';
const CHARACTERISTICS_MAX: usize = 20_000;
const VALUES_MAX: usize = 5_000_000;

const VALUE: u16 = 1;
const ATTRIBUTE: u16 = 2;
const DATE: u16 = 4;
const MACHINE: u16 = 10;
const COUNT: u16 = 100;
const PART_NUMBER: u16 = 1001;
/// On a line with no key, the events, the batch, the nest and the operator stand between date and machine.
const FIELDS_BEFORE_MACHINE: usize = 4;
const OF_A_CHARACTERISTIC: RangeInclusive<u16> = 2000..=2999;

/// A line that begins with a key.
pub struct Keyed<'a> {
    key: u16,
    characteristic: Option<usize>,
    /// Which of that characteristic's values it is about, from 1.
    value: Option<usize>,
    text: &'a str,
}

impl<'a> Keyed<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let line = line.trim_start().strip_prefix(['K', 'k'])?;
        let (address, text) = line.split_once([' ', '\t']).unwrap_or((line.trim_end(), ""));
        let mut steps = address.split('/');
        let key = steps.next().filter(|key| key.len() == 4)?.parse().ok()?;
        let characteristic = steps.next().map(str::parse).transpose().ok()?;
        let value = steps.next().map(str::parse).transpose().ok()?;
        Some(Self { key, characteristic, value, text })
    }

    /// Whether it belongs to the description, and not to the values.
    pub fn describes(&self) -> bool {
        OF_A_CHARACTERISTIC.contains(&self.key)
    }
}

/// What the lines so far have said.
#[derive(Default)]
pub struct Content {
    pub characteristics: Vec<Characteristic>,
    /// The keys that hold for all characteristics.
    pub common: Keys,
    /// Whether a last line was left out as incomplete.
    pub cut_off: bool,
    part: String,
    values: usize,
}

fn measured(text: &str) -> Result<Option<f64>, String> {
    match text.trim() {
        "" => Ok(None),
        text => ungrouped_number(text)
            .map(Some)
            .ok_or_else(|| format!("`{}` is not a number", shortened(text))),
    }
}

fn attribute(text: &str) -> Result<u16, String> {
    match text.trim() {
        "" => Ok(0),
        text => text.parse().map_err(|_| format!("`{}` is no attribute", shortened(text))),
    }
}

impl Content {
    /// The characteristic with this number, from 1.
    fn numbered(&mut self, number: usize) -> Result<&mut Characteristic, String> {
        if number > CHARACTERISTICS_MAX {
            return Err(format!("it has over {CHARACTERISTICS_MAX} characteristics"));
        }
        if number > self.characteristics.len() {
            self.characteristics.resize(number, Characteristic::default());
        }
        Ok(&mut self.characteristics[number - 1])
    }

    fn add_value(&mut self, number: usize, mut value: Value) -> Result<(), String> {
        self.values += 1;
        if self.values > VALUES_MAX {
            return Err(format!("it has over {VALUES_MAX} values"));
        }
        let described = self.characteristics.get_mut(number - 1);
        let described = described.ok_or_else(|| {
            format!("it has a value of characteristic {number}, which is not described")
        })?;
        if let Some(before) = described.values.last().filter(|_| value.machine.is_empty()) {
            value.machine.clone_from(&before.machine);
        }
        described.values.push(value);
        Ok(())
    }

    /// Takes in what a key says of the characteristic with this number.
    fn set(&mut self, keyed: &Keyed, number: usize, text: &str, line: usize) -> Result<(), String> {
        if keyed.describes() {
            let part = self.part.clone();
            let characteristic = self.numbered(number)?;
            if characteristic.keys.is_empty() {
                characteristic.part = part;
            }
            characteristic.keys.insert(keyed.key, text.trim().into());
            return Ok(());
        }
        let count = self.numbered(number)?.values.len();
        if keyed.key == VALUE && keyed.value.is_none_or(|place| place == count + 1) {
            return self
                .add_value(number, Value { measured: measured(text)?, line, ..Value::default() });
        }
        let place = keyed.value.unwrap_or(count).checked_sub(1);
        let value = place.and_then(|place| self.characteristics[number - 1].values.get_mut(place));
        match (keyed.key, value) {
            (VALUE, Some(value)) => value.measured = measured(text)?,
            (ATTRIBUTE, Some(value)) => value.attribute = attribute(text)?,
            (MACHINE, Some(value)) => value.machine = text.trim().into(),
            (_, Some(value)) => value.date = text.trim().into(),
            (DATE | MACHINE, None) => {}
            (key, None) => {
                return Err(format!("K{key:04} is about a value that has not been given"));
            }
        }
        Ok(())
    }

    fn read_keyed(&mut self, keyed: &Keyed, line: usize) -> Result<(), String> {
        match keyed.key {
            PART_NUMBER => self.part = keyed.text.trim().into(),
            COUNT => {
                if let Ok(count @ 1..) = keyed.text.trim().parse() {
                    self.numbered(count)?;
                }
            }
            _ => {}
        }
        if !keyed.describes() && ![VALUE, ATTRIBUTE, DATE, MACHINE].contains(&keyed.key) {
            return Ok(());
        }
        match keyed.characteristic {
            Some(0) if keyed.describes() => {
                drop(self.common.insert(keyed.key, keyed.text.trim().into()))
            }
            Some(0) => {
                for number in 1..=self.characteristics.len() {
                    self.set(keyed, number, keyed.text, line)?;
                }
            }
            Some(number) => self.set(keyed, number, keyed.text, line)?,
            None => {
                for (number, text) in (1..).zip(
                    keyed.text.trim_end_matches(NEXT_CHARACTERISTIC).split(NEXT_CHARACTERISTIC),
                ) {
                    self.set(keyed, number, text, line)?;
                }
            }
        }
        Ok(())
    }

    fn read_part(&mut self, text: &str, line: usize) -> Result<(), String> {
        let mut entries = text.trim_end_matches(NEXT_CHARACTERISTIC).split(NEXT_CHARACTERISTIC);
        let mut date = "";
        let mut machine = "";
        for number in 1.. {
            let entry = entries.next();
            if entry.is_none() && number > self.characteristics.len() {
                break;
            }
            let mut value = Value { line, ..Value::default() };
            // A count of faults has other fields, and is no size.
            if self.characteristics.get(number - 1).is_some_and(|its| its.is_measured(&self.common))
            {
                let mut fields = entry.unwrap_or_default().split(NEXT_FIELD);
                value.measured = measured(fields.next().unwrap_or_default())?;
                value.attribute = attribute(fields.next().unwrap_or_default())?;
                date = fields.next().map(str::trim).filter(|own| !own.is_empty()).unwrap_or(date);
                value.date = date.into();
                let own = fields.nth(FIELDS_BEFORE_MACHINE).map(str::trim);
                machine = own.filter(|own| !own.is_empty()).unwrap_or(machine);
                value.machine = machine.into();
            }
            self.add_value(number, value)?;
        }
        Ok(())
    }

    /// Takes in a file's lines.
    pub fn read(&mut self, text: &str) -> Result<(), String> {
        let end = if text.contains('\n') { '\n' } else { '\r' };
        let mut fields_before = 0;
        for (line, with_end) in (1..).zip(text.split_inclusive(end)) {
            let content = with_end.trim_matches(['\r', '\n', ' ', '\t', '\x1a']);
            let read = match Keyed::of(content) {
                Some(keyed) => self.read_keyed(&keyed, line),
                None if content.is_empty() => Ok(()),
                None => {
                    let fields = content.matches([NEXT_CHARACTERISTIC, NEXT_FIELD]).count();
                    self.cut_off = !with_end.ends_with(end) && fields < fields_before;
                    fields_before = fields;
                    if self.cut_off { Ok(()) } else { self.read_part(content, line) }
                }
            };
            read.map_err(|problem| format!("line {line}: {problem}"))?;
        }
        Ok(())
    }

    /// A name for each characteristic that no other has.
    pub fn names(&self) -> Vec<String> {
        let described = || self.characteristics.iter().filter(|its| !its.keys.is_empty());
        let first_part = described().next().map(|its| &its.part);
        let has_several_parts = described().any(|its| Some(&its.part) != first_part);
        let mut names = Vec::new();
        let mut uses: HashMap<String, usize> = HashMap::new();
        for (place, its) in (1_usize..).zip(&self.characteristics) {
            let own = its.entry(NAME, &self.common).or(its.entry(NUMBER, &self.common));
            let own = own.map_or(place.to_string(), String::from);
            let name = if has_several_parts { format!("{}/{own}", its.part) } else { own };
            *uses.entry(name.clone()).or_default() += 1;
            names.push(name);
        }
        for (place, name) in (1_usize..).zip(&mut names).filter(|(_, name)| uses[name.as_str()] > 1)
        {
            *name = format!("{name} #{place}");
        }
        names
    }
}
