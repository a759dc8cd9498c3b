//! Frequency responses in a table: a column of frequencies, and two columns for each response.

use super::response::ResponseLine;
use super::unit::ResponseUnit;
use super::written::Written;
use crate::formats::common::header::unnamed;
use crate::formats::common::names::{listed, words};
use crate::formats::common::unit::{Dimension, Unit, split_brackets};
use crate::formats::tables::Table;
use crate::numeric::stats;
use crate::{Error, Result};
use nalgebra::Complex;
use std::f64::consts::TAU;

/// The words that head each column.
const FREQUENCY: [&str; 6] = ["f", "freq", "frequency", "frequenz", "hz", "omega"];
const REAL: [&str; 4] = ["re", "real", "realpart", "realteil"];
const IMAGINARY: [&str; 5] = ["im", "imag", "imaginary", "imaginarypart", "imaginärteil"];
const MAGNITUDE: [&str; 7] = ["mag", "magnitude", "amp", "ampl", "amplitude", "abs", "betrag"];
const PHASE: [&str; 4] = ["pha", "phase", "angle", "phi"];

/// The two columns of one response.
#[derive(Clone, Copy)]
enum Pair {
    Cartesian(usize, usize),
    Polar(usize, usize),
}

fn heading_words(table: &Table, column: usize) -> Vec<String> {
    let name = &table.names()[column];
    words(split_brackets(name).map_or(name, |(before, _)| before))
}

fn headed(table: &Table, spellings: &[&str]) -> Vec<usize> {
    let has_word = |&column: &usize| {
        heading_words(table, column).iter().any(|word| spellings.contains(&word.as_str()))
    };
    (0..table.names().len()).filter(has_word).collect()
}

/// The unit that a column's heading has in brackets or at its end, or that stands under it.
fn unit_text(table: &Table, column: usize) -> &str {
    let name = &table.names()[column];
    if !table.unit(column).is_empty() {
        return table.unit(column);
    }
    if let Some((_, inside)) = split_brackets(name) {
        return inside;
    }
    let endings = name.match_indices(['_', ' ']).map(|(at, _)| &name[at + 1..]);
    let is_unit = |ending: &&str| Unit::parse(ending).is_some_and(|unit| unit != Unit::ONE);
    endings
        .clone()
        .find(is_unit)
        .or(endings.into_iter().find(|ending| ending.contains('/')))
        .unwrap_or_default()
}

/// The columns of a table of responses.
pub(super) struct Columns {
    frequency: usize,
    pairs: Vec<Pair>,
}

impl Columns {
    pub fn of(table: &Table) -> Option<Self> {
        let paired = |first: &[&str], second: &[&str]| {
            headed(table, first).into_iter().zip(headed(table, second))
        };
        let mut pairs =
            Vec::from_iter(paired(&REAL, &IMAGINARY).map(|(re, im)| Pair::Cartesian(re, im)));
        if pairs.is_empty() {
            pairs.extend(paired(&MAGNITUDE, &PHASE).map(|(size, phase)| Pair::Polar(size, phase)));
        }
        let frequency = headed(table, &FREQUENCY)
            .into_iter()
            .find(|column| pairs.iter().all(|pair| !pair.both().contains(column)))?;
        (!pairs.is_empty()).then_some(Self { frequency, pairs })
    }

    /// Three columns with no headings, whose first rises as frequencies do.
    pub fn unheaded(table: &Table) -> Option<Self> {
        let is_unheaded = table.names() == [0, 1, 2].map(unnamed);
        (is_unheaded && table.numbers(0).ok()?.is_sorted())
            .then(|| Self { frequency: 0, pairs: vec![Pair::Cartesian(1, 2)] })
    }

    fn frequencies_hz(&self, table: &Table, notes: &mut Vec<String>) -> Result<Vec<f64>> {
        let name = &table.names()[self.frequency];
        let unit_hz = match unit_text(table, self.frequency) {
            "" if heading_words(table, self.frequency) == ["omega"] => 1.0 / TAU,
            "" => {
                notes.push(format!("`{name}` names no unit, and was read as Hz"));
                1.0
            }
            text => Unit::parse(text).and_then(Unit::hertz).ok_or_else(|| {
                Error::file(
                    table.path(),
                    format_args!(
                        "`{text}` is not understood as the unit of `{name}`; use Hz or rad/s"
                    ),
                )
            })?,
        };
        Ok(table
            .numbers(self.frequency)?
            .into_iter()
            .map(|frequency| frequency * unit_hz)
            .collect())
    }

    pub fn responses(&self, table: &Table, notes: &mut Vec<String>) -> Result<Vec<Written>> {
        let frequencies_hz = self.frequencies_hz(table, notes)?;
        let mut used = vec![self.frequency];
        let mut found = Vec::new();
        for pair in &self.pairs {
            let words = heading_words(table, pair.both()[0]);
            let has = |spellings: &[&str]| {
                words.iter().any(|word| spellings.contains(&word.trim_start_matches(['h', 'g'])))
            };
            if has(&["xy", "yx", "xz", "zx", "yz", "zy", "z", "zz"]) {
                continue;
            }
            let (values, unit) = pair.values(table, notes)?;
            let lines = frequencies_hz
                .iter()
                .zip(values)
                .map(|(&hz, value)| ResponseLine { hz, value })
                .collect();
            let [first, second] = pair.both().map(|column| &table.names()[column]);
            let source = match unit_text(table, pair.both()[0]) {
                text if text.is_empty() || first.contains(text) => {
                    format!("`{first}` with `{second}`")
                }
                text => format!("`{first}` with `{second}`, in {text},"),
            };
            found.push(Written {
                source,
                lines,
                unit,
                axis: [["x", "xx"], ["y", "yy"]].iter().position(|names| has(names)),
            });
            used.extend(pair.both());
        }
        let unused = Vec::from_iter(
            (0..table.names().len())
                .filter(|column| !used.contains(column))
                .map(|column| &table.names()[column]),
        );
        notes.extend(
            (!unused.is_empty()).then(|| format!("nothing was taken from {}", listed(unused))),
        );
        Ok(found)
    }
}

/// Whether a column is in decibels, and its unit or the one that they refer to.
fn unit_of(table: &Table, column: usize) -> Result<(bool, Option<ResponseUnit>)> {
    let written = unit_text(table, column);
    let in_decibels =
        written.get(..2).filter(|start| start.eq_ignore_ascii_case("db")).map(|_| &written[2..]);
    let reference = in_decibels.map(|rest| {
        rest.trim_start_matches([' ', ',', '_'])
            .trim_start_matches("ref")
            .trim_start_matches("re")
            .trim_start_matches(['.', ' ', ':'])
    });
    let text = reference.unwrap_or(written);
    if text.is_empty() {
        return Ok((reference.is_some(), None));
    }
    let unit = Unit::parse(text).or_else(|| Unit::with_factor(text)).and_then(ResponseUnit::of).ok_or_else(|| {
        let name = &table.names()[column];
        Error::file(table.path(), format_args!("`{written}` is not understood as the unit of `{name}`; it must be a motion for each force, such as m/N or g/lbf"))
    })?;
    Ok((reference.is_some(), Some(unit)))
}

/// The radians in one unit of a column of phases. A resonance turns the phase by half a circle, so with
/// no unit their range tells.
fn phase_unit_rad(
    table: &Table,
    column: usize,
    phases: &[f64],
    notes: &mut Vec<String>,
) -> Result<f64> {
    let name = &table.names()[column];
    match unit_text(table, column) {
        "" => {
            let is_in_degrees = stats::farthest(phases.iter().copied()).abs() > 4.0 * TAU;
            notes.push(format!(
                "`{name}` names no unit, and its range is that of {}",
                if is_in_degrees { "degrees" } else { "radians" }
            ));
            Ok(if is_in_degrees { TAU / 360.0 } else { 1.0 })
        }
        // A degree sign from a legacy code page.
        "\u{fffd}" => Ok(TAU / 360.0),
        text => {
            Unit::parse(text).and_then(|unit| unit.size_as(Dimension::ANGLE)).ok_or_else(|| {
                Error::file(
                    table.path(),
                    format_args!(
                        "`{text}` is not understood as the unit of `{name}`; use deg or rad"
                    ),
                )
            })
        }
    }
}

impl Pair {
    fn both(self) -> [usize; 2] {
        let (Self::Cartesian(first, second) | Self::Polar(first, second)) = self;
        [first, second]
    }

    fn values(
        self,
        table: &Table,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<Complex<f64>>, Option<ResponseUnit>)> {
        let [first, second] = self.both();
        let (in_decibels, unit) = unit_of(table, first)?;
        let (firsts, seconds) = (table.numbers(first)?, table.numbers(second)?);
        let refusal = |problem: &str| {
            Err(Error::file(table.path(), format_args!("`{}` {problem}", table.names()[first])))
        };
        let changes_sign = firsts.iter().any(|value| *value < 0.0);
        let pairs = firsts.iter().zip(&seconds);
        match self {
            Self::Cartesian(..) if in_decibels => {
                refusal("is in decibels, which a real part cannot be")
            }
            Self::Cartesian(..)
                if !["", unit_text(table, first)].contains(&unit_text(table, second)) =>
            {
                refusal("and its imaginary part differ in their units")
            }
            Self::Cartesian(..) if table.names()[first] == unnamed(first) => {
                // A real part changes its sign at a resonance, and is of the size of the imaginary one.
                let [real, imaginary] =
                    [&firsts, &seconds].map(|values| stats::farthest(values.iter().copied()).abs());
                if !changes_sign
                    || firsts.iter().all(|value| *value <= 0.0)
                    || !(0.1..10.0).contains(&(real / imaginary))
                {
                    return refusal(
                        "has no heading, and does not look like a real part; head the columns",
                    );
                }
                notes.push("it has no headings, so its columns were taken as frequency, real part and imaginary part".into());
                Ok((pairs.map(|(&re, &im)| Complex::new(re, im)).collect(), unit))
            }
            Self::Cartesian(..) => {
                Ok((pairs.map(|(&re, &im)| Complex::new(re, im)).collect(), unit))
            }
            Self::Polar(..) if changes_sign && !in_decibels => {
                refusal("has negative values; if they are decibels, add [dB] to the heading")
            }
            Self::Polar(..) => {
                let unit_rad = phase_unit_rad(table, second, &seconds, notes)?;
                let value = |(&size, &phase): (&f64, &f64)| {
                    let (sin, cos) = libm::sincos(phase * unit_rad);
                    Complex::new(cos, sin)
                        * if in_decibels { libm::exp10(size / 20.0) } else { size }
                };
                Ok((pairs.map(value).collect(), unit))
            }
        }
    }
}
