//! A size as a drawing writes it, such as `4X Ø6.6 ±0.1 THRU`, `32 H7`, `39.95-40.05` or `1 1/2"`.

use crate::formats::common::cells::is_missing;
use crate::formats::common::number::{leading_number, number};
use crate::formats::common::unit::{Dimension, Unit};
use crate::part::Fit;

/// What may stand before a size, the longer spellings first.
const SYMBOLS: [&str; 14] =
    ["SØ", "S⌀", "SR", "DIA", "Ø", "ø", "⌀", "∅", "φ", "Φ", "\u{fffd}", "□", "R", "D"];
/// What may stand after it, and changes no figure.
const REMARKS: [&str; 9] = ["thru", "all", "typ", "ref", "bsc", "basic", "dia", "deep", "dp"];
/// In a legacy code page the sign is unreadable, but no other stands between a size and a number.
const PLUS_MINUS: [char; 2] = ['±', char::REPLACEMENT_CHARACTER];
const TIMES: [char; 3] = ['x', 'X', '×'];
/// Fractions of an inch go down to this part of it.
const DENOMINATOR_MAX: u32 = 128;

/// The deviations that a size allows.
#[derive(Clone, Debug)]
pub(super) enum Tolerance {
    /// The least and the greatest, in the size's own unit.
    Deviations([f64; 2]),
    Fit(Fit),
}

#[derive(Clone, Debug)]
pub(super) struct DrawnSize {
    pub nominal: f64,
    /// The micrometres in its unit, if it names one.
    pub unit_um: Option<f64>,
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Debug)]
pub(super) enum Specification {
    Size(DrawnSize),
    Angle,
    /// A frame in brackets, which is a tolerance of form or position.
    Geometric,
    Missing,
}

fn is_count(word: &str) -> bool {
    let word = word.trim_matches(['(', ')']);
    let digits = word.strip_suffix(TIMES).or(word.strip_prefix(TIMES));
    digits.is_some_and(|digits| digits.parse::<u16>().is_ok())
}

/// A text without the count of features and the symbol before its size, and the remarks after it.
fn bare(text: &str) -> &str {
    let mut text = text.trim();
    while let Some((before, last)) = text.rsplit_once(' ')
        && (is_count(last) || REMARKS.contains(&last.trim_end_matches('.').to_lowercase().as_str()))
    {
        text = before.trim_end();
    }
    if let Some((count, after)) = text.split_once(TIMES)
        && count.trim().parse::<u16>().is_ok()
    {
        // `10x20` has two sizes, and no count.
        let is_apart =
            !after.starts_with(|next: char| next.is_ascii_digit()) && !count.ends_with(' ');
        if is_apart || SYMBOLS.iter().any(|symbol| after.trim_start().starts_with(symbol)) {
            text = after.trim_start();
        }
    }
    SYMBOLS.iter().find_map(|symbol| text.strip_prefix(symbol)).unwrap_or(text).trim_start()
}

/// A fraction of an inch such as `1/2` or `1 3/8`, and the rest of the text.
fn leading_fraction(text: &str) -> Option<(f64, &str)> {
    let (before, after) = text.split_once('/')?;
    let (whole, numerator) = before.split_once([' ', '-']).unwrap_or(("0", before));
    let rest = after.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let [whole, numerator, denominator] =
        [whole, numerator, &after[..after.len() - rest.len()]].map(str::parse::<u32>);
    let (whole, numerator, denominator) = (whole.ok()?, numerator.ok()?, denominator.ok()?);
    let is_usual =
        denominator.is_power_of_two() && denominator <= DENOMINATOR_MAX && numerator < denominator;
    (is_usual && !rest.starts_with(['.', ',']))
        .then(|| (f64::from(whole) + f64::from(numerator) / f64::from(denominator), rest))
}

/// Takes the units out of what follows a nominal, and gives the one that they all name.
fn without_unit(text: &str) -> Option<(String, Option<Unit>)> {
    let mut unit = None;
    let mut kept = Vec::new();
    for word in text.split_whitespace() {
        let figures = word
            .trim_end_matches(|letter: char| letter.is_alphabetic() || "\"″°º".contains(letter));
        match Unit::parse(&word[figures.len()..]) {
            Some(named) if *unit.get_or_insert(named) != named => return None,
            Some(_) => kept.push(figures),
            None => kept.push(word),
        }
    }
    Some((kept.join(" ").trim().into(), unit))
}

impl DrawnSize {
    /// Reads what follows the nominal.
    fn with_tolerance(mut self, text: &str, mark: char) -> Option<Self> {
        if text.is_empty() {
            return Some(self);
        }
        let other_limit = text.strip_prefix(['-', '–', '/']).and_then(|last| number(last, mark));
        self.tolerance = Some(if let Some(even) = text.strip_prefix(PLUS_MINUS) {
            let even = number(even, mark)?;
            Tolerance::Deviations([-even, even])
        } else if let Ok(fit) = text.parse() {
            Tolerance::Fit(fit)
        } else if let Some(last) =
            other_limit.filter(|last| (last - self.nominal).abs() < last / 2.0)
        {
            let half = (last - self.nominal).abs() / 2.0;
            self.nominal = (last + self.nominal) / 2.0;
            Tolerance::Deviations([-half, half])
        } else {
            // A lone deviation has 0 for its other limit.
            let spaced =
                text.replace('+', " +").replace('-', " -").replace("+ ", "+").replace("- ", "-");
            let written = spaced.split(['/', ' ']).filter(|word| !word.is_empty());
            match written.map(|word| number(word, mark)).collect::<Option<Vec<f64>>>()?[..] {
                [only] if text.starts_with(['+', '-']) && only.abs() < self.nominal.abs() / 2.0 => {
                    Tolerance::Deviations([only.min(0.0), only.max(0.0)])
                }
                [one, other] if one != other => {
                    Tolerance::Deviations([one.min(other), one.max(other)])
                }
                _ => return None,
            }
        });
        Some(self)
    }
}

impl Specification {
    /// Understands the whole of a cell, or nothing.
    pub fn parse(cell: &str, mark: char) -> Option<Self> {
        let plain = |nominal| DrawnSize { nominal, unit_um: None, tolerance: None };
        if let Some(nominal) = number(cell, mark) {
            return Some(Self::Size(plain(nominal)));
        }
        if is_missing(cell) {
            return Some(Self::Missing);
        }
        if cell.starts_with('[') {
            return Some(Self::Geometric);
        }
        let text = cell.replace("+/-", "±").replace('−', "-");
        let text = bare(&text);
        let (nominal, rest) = leading_fraction(text).or_else(|| leading_number(text, mark))?;
        if rest.trim_start().starts_with(['°', 'º']) {
            return Some(Self::Angle);
        }
        let (rest, unit) = without_unit(rest)?;
        let unit_um = match unit {
            Some(unit) if unit.dimension == Dimension::ANGLE => return Some(Self::Angle),
            Some(unit) => Some(unit.micrometres()?),
            None => None,
        };
        DrawnSize { unit_um, ..plain(nominal) }.with_tolerance(&rest, mark).map(Self::Size)
    }
}
