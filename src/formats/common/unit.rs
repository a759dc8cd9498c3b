//! The one parser of the units in users' files.

use super::names::plain_name;
use crate::numeric::units::to_picometre;
use std::f64::consts::TAU;
use std::ops::{Div, Mul};
use unicode_normalization::UnicodeNormalization;

const INCH_M: f64 = 0.0254;
const POUND_FORCE_N: f64 = 4.448_221_615_260_5;
const STANDARD_GRAVITY_M_S2: f64 = 9.806_65;
/// No unit is written with more bytes than this.
const WRITTEN_BYTES_MAX: usize = 32;
/// A short text with a slash is taken for a unit, even for one that is not understood.
const UNKNOWN_BYTES_MAX: usize = 10;

/// What a unit measures, as powers of the metre, the second, the newton, the radian and all else.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dimension([i32; 5]);

impl Dimension {
    pub const LENGTH: Self = Self([1, 0, 0, 0, 0]);
    pub const SPEED: Self = Self([1, -1, 0, 0, 0]);
    pub const ACCELERATION: Self = Self([1, -2, 0, 0, 0]);
    pub const TIME: Self = Self([0, 1, 0, 0, 0]);
    pub const FORCE: Self = Self([0, 0, 1, 0, 0]);
    pub const ANGLE: Self = Self([0, 0, 0, 1, 0]);
    pub const FREQUENCY: Self = Self([0, -1, 0, 0, 0]);
    pub const PRESSURE: Self = Self([-2, 0, 1, 0, 0]);
    const ANGULAR_SPEED: Self = Self([0, -1, 0, 1, 0]);
    const MASS: Self = Self([-1, 2, 1, 0, 0]);
    const NONE: Self = Self([0; 5]);
    /// Volts, amperes, degrees of heat and the like, which nothing here converts.
    const OTHER: Self = Self([0, 0, 0, 0, 1]);

    /// This one times a power of another.
    fn with(self, other: Self, power: i32) -> Self {
        Self(std::array::from_fn(|base| self.0[base] + power * other.0[base]))
    }
}

/// The spellings of each unit in lower case, and its size in SI units.
const SYMBOLS: [(&str, Dimension, f64); 35] = [
    ("m meter metre meters metres", Dimension::LENGTH, 1.0),
    ("cm", Dimension::LENGTH, 1e-2),
    ("mm millimeter millimetre millimeters millimetres", Dimension::LENGTH, 1e-3),
    ("um micron microns micrometer micrometre micrometers micrometres", Dimension::LENGTH, 1e-6),
    ("nm", Dimension::LENGTH, 1e-9),
    ("in inch inches zoll \"", Dimension::LENGTH, INCH_M),
    ("mil mils thou", Dimension::LENGTH, 1e-3 * INCH_M),
    ("uin", Dimension::LENGTH, 1e-6 * INCH_M),
    ("ft", Dimension::LENGTH, 12.0 * INCH_M),
    ("ips", Dimension::SPEED, INCH_M),
    ("g gs g's gn", Dimension::ACCELERATION, STANDARD_GRAVITY_M_S2),
    ("mg", Dimension::ACCELERATION, 1e-3 * STANDARD_GRAVITY_M_S2),
    ("s sec secs second seconds", Dimension::TIME, 1.0),
    ("ms msec millisecond milliseconds", Dimension::TIME, 1e-3),
    ("us usec microsecond microseconds", Dimension::TIME, 1e-6),
    ("ns nanosecond nanoseconds", Dimension::TIME, 1e-9),
    ("min minute minutes", Dimension::TIME, 60.0),
    ("h hour hours", Dimension::TIME, 3600.0),
    ("n newton newtons", Dimension::FORCE, 1.0),
    ("dan", Dimension::FORCE, 10.0),
    ("kn", Dimension::FORCE, 1e3),
    ("lb lbs lbf", Dimension::FORCE, POUND_FORCE_N),
    ("kgf", Dimension::FORCE, STANDARD_GRAVITY_M_S2),
    ("kg", Dimension::MASS, 1.0),
    ("rad radian radians", Dimension::ANGLE, 1.0),
    ("deg degree degrees grad °", Dimension::ANGLE, TAU / 360.0),
    ("hz hertz", Dimension::FREQUENCY, 1.0),
    ("khz", Dimension::FREQUENCY, 1e3),
    ("rpm cpm", Dimension::FREQUENCY, 1.0 / 60.0),
    ("pa", Dimension::PRESSURE, 1.0),
    ("kpa", Dimension::PRESSURE, 1e3),
    ("bar", Dimension::PRESSURE, 1e5),
    ("mpa", Dimension::PRESSURE, 1e6),
    ("1 rev", Dimension::NONE, 1.0),
    ("v mv volt volts a ma w kw c °c degc db percent %", Dimension::OTHER, 1.0),
];

/// A unit such as `mm`, `g/lbf` or `(m/s²)/N`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    /// Its size in SI units.
    pub size: f64,
}

impl Mul for Unit {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { dimension: self.dimension.with(other.dimension, 1), size: self.size * other.size }
    }
}

impl Div for Unit {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self { dimension: self.dimension.with(other.dimension, -1), size: self.size / other.size }
    }
}

/// One symbol with its power, such as `s^2` or `s-2`.
fn factor(written: &str) -> Option<Unit> {
    // Only letter case tells these from others.
    match written {
        "Nm" | "NM" => return product("N m"),
        "mN" => return Some(Unit { dimension: Dimension::FORCE, size: 1e-3 }),
        "ms-2" | "ms^-2" | "ms2" => return Some(Unit::si(Dimension::ACCELERATION)),
        _ => {}
    }
    let written = written.to_lowercase();
    let (symbol, power) = match written.find(['^', '-', '2', '3']) {
        Some(at) => (&written[..at], written[at..].trim_start_matches('^').parse::<i8>().ok()?),
        None => (written.as_str(), 1),
    };
    let spells = |entry: &&(&str, _, _)| entry.0.split(' ').any(|spelling| spelling == symbol);
    let &(_, dimension, size) =
        SYMBOLS.iter().find(spells).filter(|_| power.unsigned_abs() <= 3)?;
    let unit = Unit { dimension, size };
    let raise = |whole: Unit, _| if power > 0 { whole * unit } else { whole / unit };
    Some((0..power.unsigned_abs()).fold(Unit::ONE, raise))
}

/// Factors side by side, and each slash divides by all up to the next. Brackets group them.
fn product(text: &str) -> Option<Unit> {
    let mut whole = Unit::ONE;
    let mut divides = false;
    let mut awaits_factor = true;
    let mut rest = text.trim();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix('/').filter(|_| !awaits_factor) {
            divides = true;
            awaits_factor = true;
            rest = after.trim_start();
            continue;
        }
        let (unit, after) = match rest.strip_prefix('(') {
            Some(inside) => {
                inside.split_once(')').and_then(|(inner, after)| Some((product(inner)?, after)))?
            }
            None => {
                let (symbol, after) =
                    rest.split_at(rest.find([' ', '/', '(']).unwrap_or(rest.len()));
                (factor(symbol)?, after)
            }
        };
        whole = if divides { whole / unit } else { whole * unit };
        awaits_factor = false;
        rest = after.trim_start();
    }
    (!awaits_factor).then_some(whole)
}

impl Unit {
    pub const ONE: Self = Self::si(Dimension::NONE);

    pub const fn si(dimension: Dimension) -> Self {
        Self { dimension, size: 1.0 }
    }

    /// Understands the whole of a text, or nothing. In a heading such as `re_um_n`, `_` stands for a slash.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_end_matches('.');
        if text.len() > WRITTEN_BYTES_MAX {
            return None;
        }
        // A legacy code page's signs for micro and for a square both arrive as the replacement character.
        let text =
            text.replace("s\u{fffd}", "s2").replace('º', "°").replace('″', "\"").replace("**", "^");
        let plain = |letter: char| match letter {
            'μ' | 'Μ' | '\u{fffd}' => 'u',
            '−' => '-',
            '_' => '/',
            '*' | '·' | '⋅' | '.' => ' ',
            '[' => '(',
            ']' => ')',
            other => other,
        };
        let text: String = text.nfkc().map(plain).collect();
        product(&text.replace("/per/", "/").replace(" per ", "/"))
    }

    /// Its size in SI units, if it measures this.
    pub fn size_as(self, dimension: Dimension) -> Option<f64> {
        (self.dimension == dimension).then_some(self.size)
    }

    /// The micrometres in it, if it is a length.
    pub fn micrometres(self) -> Option<f64> {
        Some(to_picometre(1e6 * self.size_as(Dimension::LENGTH)?))
    }

    /// The hertz in it, if it is a frequency or an angular one.
    pub fn hertz(self) -> Option<f64> {
        let turns = self.size_as(Dimension::ANGULAR_SPEED).map(|rad_s| rad_s / TAU);
        self.size_as(Dimension::FREQUENCY).or(turns)
    }
}

/// The size in SI units of a written unit, if it measures this.
pub fn size_of_unit(text: &str, dimension: Dimension) -> Option<f64> {
    Unit::parse(text)?.size_as(dimension)
}

/// Micrometres in one of a unit of length.
pub fn length_um(text: &str) -> Option<f64> {
    Unit::parse(text)?.micrometres()
}

/// Whether a text could stand in a row of units.
pub fn is_unit(text: &str) -> bool {
    let has_slash = text.contains('/') && text.len() <= UNKNOWN_BYTES_MAX;
    let is_known = text.trim() != "1" && Unit::parse(text).is_some();
    is_known || has_slash || plain_name(text).is_empty()
}

/// A heading without the brackets that it ends with, and what stands in them.
pub fn split_brackets(heading: &str) -> Option<(&str, &str)> {
    let heading = heading.trim_end();
    let open = [('[', ']'), ('(', ')')].into_iter().find(|&(_, close)| heading.ends_with(close))?;
    let mut depth = 0;
    for (at, letter) in heading.char_indices().rev() {
        depth += i32::from(letter == open.1) - i32::from(letter == open.0);
        if depth == 0 {
            let inside = heading[at + 1..heading.len() - 1].trim();
            return (at > 0).then_some((heading[..at].trim_end(), inside));
        }
    }
    None
}

/// A heading without the unit that it ends with in brackets, and that unit.
pub fn split_unit(heading: &str) -> (&str, &str) {
    split_brackets(heading).filter(|(_, unit)| is_unit(unit)).unwrap_or((heading, ""))
}

/// The unit of a channel, or else that with which its name ends, as in `x_force_n`.
pub fn unit_of(name: &str, unit: &str) -> Option<Unit> {
    if !unit.is_empty() {
        return Unit::parse(unit);
    }
    name.match_indices(['_', ' '])
        .find_map(|(at, _)| Unit::parse(&name[at + 1..]).filter(|unit| *unit != Unit::ONE))
}
