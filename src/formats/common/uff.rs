//! Data sets 58 and 58b of the universal file format: time records and frequency responses.

use super::binary::{Encoding, Lattice};
use super::number::number;
use super::text::read_bytes;
use super::unit::{Dimension, Unit};
use crate::{Error, Result};
use std::path::Path;

const BYTES_MAX: u64 = 512 << 20;
/// This line begins and ends each data set.
const DELIMITER: &str = "-1";
/// The lines between a data set's number and its values, and the places of some among them.
const RECORDS: usize = 11;
const IDENTIFICATION: usize = 5;
const DATA_FORM: usize = 6;
const ABSCISSA: usize = 7;
const NUMERATOR: usize = 8;
const DENOMINATOR: usize = 9;
/// The codes of the ordinate's types, apart from real single precision.
const REAL_DOUBLE: f64 = 4.0;
const COMPLEX_SINGLE: f64 = 5.0;
const COMPLEX_DOUBLE: f64 = 6.0;
/// The code of a time record. A function with a lower one does not say what it is.
const TIME_RECORD: u32 = 1;

const FREQUENCY_RESPONSE: u32 = 4;
/// What the codes of the data's types measure.
const DATA_TYPES: [(u32, Dimension); 6] = [
    (8, Dimension::LENGTH),
    (9, Dimension::FORCE),
    (11, Dimension::SPEED),
    (12, Dimension::ACCELERATION),
    (13, Dimension::FORCE),
    (15, Dimension::PRESSURE),
];
const DIRECTIONS: [&str; 7] = ["", "X", "Y", "Z", "RX", "RY", "RZ"];

/// The units of length and force in a file, which its data set 164 gives. With none, they are SI.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnitSystem {
    metres: f64,
    newtons: f64,
}

impl UnitSystem {
    /// Its second record has what a value must be divided by to be in SI.
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        line(bytes)?;
        let factors: Vec<f64> = numbers(&line(bytes)?).take(2).collect::<Option<_>>()?;
        let [length, force] = factors[..] else { return None };
        (length.is_normal() && force.is_normal())
            .then_some(Self { metres: 1.0 / length, newtons: 1.0 / force })
    }
}

/// What one axis of a function measures.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    /// The unit as it is written, or empty.
    pub label: String,
    /// What the code of its type says that it measures.
    pub dimension: Option<Dimension>,
    system: Option<UnitSystem>,
}

impl Quantity {
    /// The unit that the file's system of units gives it, for when it has no label.
    pub fn unit_by_system(&self) -> Option<Unit> {
        let dimension = self.dimension?;
        let UnitSystem { metres, newtons } =
            self.system.unwrap_or(UnitSystem { metres: 1.0, newtons: 1.0 });
        let size = match dimension {
            Dimension::FORCE => newtons,
            Dimension::PRESSURE => newtons / metres / metres,
            _ => metres,
        };
        Some(Unit { dimension, size })
    }

    /// The same, taken to be a force.
    pub fn as_force(&self) -> Self {
        Self { dimension: Some(Dimension::FORCE), ..self.clone() }
    }

    pub fn has_system(&self) -> bool {
        self.system.is_some()
    }
}

/// Where a sensor sits, or a hammer strikes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub node: u32,
    /// 1, 2 and 3 are x, y and z, and 0 is unknown. It is negative against the axis.
    pub direction: i32,
}

impl std::fmt::Display for Point {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let axis = DIRECTIONS.get(self.direction.unsigned_abs() as usize).unwrap_or(&"");
        write!(out, "{}{}{axis}", self.node, ["-", "", "+"][(self.direction.signum() + 1) as usize])
    }
}

/// One function of time or frequency.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Its first line of identification.
    pub name: String,
    /// 1 for a time record, 4 for a frequency response, 6 for coherence.
    pub kind: u32,
    pub response: Point,
    pub reference: Point,
    pub abscissa: Quantity,
    pub numerator: Quantity,
    pub denominator: Quantity,
    /// The first abscissa and the step, if they are even.
    pub spacing: (f64, f64),
    /// The abscissas, if they are not.
    pub abscissas: Vec<f64>,
    /// The values, or their real parts.
    pub real: Vec<f64>,
    /// Their imaginary parts, if they have any.
    pub imaginary: Vec<f64>,
    /// Whether there are fewer values than it declares.
    pub cut_off: bool,
}

impl Function {
    pub fn is_frequency_response(&self) -> bool {
        self.kind == FREQUENCY_RESPONSE && !self.imaginary.is_empty()
    }

    /// Whether its abscissa is time.
    pub fn is_time_record(&self) -> bool {
        self.kind <= TIME_RECORD && self.imaginary.is_empty()
    }
}

pub fn begins(text: &str) -> bool {
    let mut lines = text.lines();
    let set = |line: &str| {
        line.split_whitespace()
            .next()
            .is_some_and(|set| set.trim_end_matches('b').parse::<u16>().is_ok())
    };
    lines.next().is_some_and(|line| line.trim() == DELIMITER)
        && lines.next().is_some_and(|line| line.starts_with("  ") && set(line))
}

fn line<'a>(bytes: &mut &'a [u8]) -> Option<std::borrow::Cow<'a, str>> {
    let length = bytes.iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |at| at + 1);
    let line = bytes.split_off(..length).filter(|line| !line.is_empty())?;
    Some(String::from_utf8_lossy(line))
}

/// Fortran's numbers, which touch where one is negative and fills its field.
fn numbers(line: &str) -> impl Iterator<Item = Option<f64>> {
    let spaced = line.replace(['D', 'd', 'e'], "E").replace('-', " -").replace("E -", "E-");
    spaced.split_whitespace().map(|word| number(word, '.')).collect::<Vec<_>>().into_iter()
}

/// Reads values in text into columns, which they fill in turn.
fn read_values(bytes: &mut &[u8], columns: &mut [Vec<f64>]) -> Option<()> {
    let mut count = 0;
    while bytes.trim_ascii_start().split(u8::is_ascii_whitespace).next()
        != Some(DELIMITER.as_bytes())
    {
        // A last line without its end may stop in the middle of a number.
        let Some(line) = line(bytes).filter(|line| line.ends_with('\n')) else { break };
        for value in numbers(&line) {
            columns[count % columns.len()].push(value?);
            count += 1;
        }
    }
    Some(())
}

/// Reads the data set whose number line is `head`.
fn function(head: &str, bytes: &mut &[u8], system: Option<UnitSystem>) -> Option<Function> {
    let records: Vec<String> =
        (0..RECORDS).map(|_| line(bytes).map(Into::into)).collect::<Option<_>>()?;
    // The format gives each field by its first column and its width.
    let field = |record: usize, from: usize, width: usize| {
        records[record].chars().skip(from).take(width).collect::<String>().trim().to_string()
    };
    let data_form: Vec<f64> = numbers(&records[DATA_FORM]).take(5).collect::<Option<_>>()?;
    let [ordinate_type, count, evenness, first, step] = data_form[..] else { return None };
    let is_uneven = evenness == 0.0;
    let width = 1 + usize::from(ordinate_type >= COMPLEX_SINGLE) + usize::from(is_uneven);
    let mut columns = vec![Vec::new(); width];
    if let ["58b", byte_order, _, _, length, ..] = head.split_whitespace().collect::<Vec<_>>()[..] {
        let size = if [REAL_DOUBLE, COMPLEX_DOUBLE].contains(&ordinate_type) { 8 } else { 4 };
        let data = bytes.split_off(..length.parse::<usize>().ok()?.min(bytes.len()))?;
        for (column, values) in columns.iter_mut().enumerate() {
            let lattice = Lattice {
                encoding: Encoding::Float(size),
                big_endian: byte_order == "2",
                first: column * size,
                stride: width * size,
            };
            lattice.decode(data, values);
        }
    } else {
        read_values(bytes, &mut columns)?;
    }
    let complete = columns[width - 1].len().min(count as usize);
    for values in &mut columns {
        values.truncate(complete);
    }
    let mut columns = columns.into_iter();
    let point = |node_at: usize| Point {
        node: field(IDENTIFICATION, node_at, 10).parse().unwrap_or(0),
        direction: field(IDENTIFICATION, node_at + 10, 4).parse().unwrap_or(0),
    };
    let quantity = |record: usize| {
        let code = field(record, 0, 10).parse().unwrap_or(0);
        let dimension =
            DATA_TYPES.iter().find(|(its, _)| *its == code).map(|&(_, dimension)| dimension);
        let label = Some(field(record, 47, 20)).filter(|label| !label.eq_ignore_ascii_case("NONE"));
        Quantity { label: label.unwrap_or_default(), dimension, system }
    };
    Some(Function {
        name: records[0].trim().into(),
        kind: field(IDENTIFICATION, 0, 5).parse().ok()?,
        response: point(41),
        reference: point(66),
        abscissa: quantity(ABSCISSA),
        numerator: quantity(NUMERATOR),
        denominator: quantity(DENOMINATOR),
        spacing: (first, step),
        abscissas: if is_uneven { columns.next()? } else { Vec::new() },
        real: columns.next()?,
        imaginary: columns.next().unwrap_or_default(),
        cut_off: complete < count as usize,
    })
}

/// Every function in a file.
pub fn read(path: &Path) -> Result<Vec<Function>> {
    let whole = read_bytes(path, BYTES_MAX)?;
    let mut bytes = &whole[..];
    let mut functions = Vec::new();
    let mut is_inside = false;
    let mut system = None;
    while let Some(text) = line(&mut bytes) {
        if text.trim_matches(|c: char| !c.is_ascii_graphic()) != DELIMITER {
            continue;
        }
        is_inside = !is_inside;
        let Some(head) = is_inside.then(|| line(&mut bytes)).flatten() else { continue };
        match head.split_whitespace().next() {
            Some("164") => {
                system =
                    Some(UnitSystem::read(&mut bytes).ok_or_else(|| {
                        Error::file(path, "its units, in data set 164, are damaged")
                    })?);
            }
            Some("58" | "58b") => {
                let damaged = || {
                    Error::file(
                        path,
                        format_args!("its function {} is damaged", functions.len() + 1),
                    )
                };
                functions.push(function(&head, &mut bytes, system).ok_or_else(damaged)?);
            }
            _ => {}
        }
    }
    // Some programs write their units last.
    for function in &mut functions {
        for quantity in [&mut function.numerator, &mut function.denominator] {
            quantity.system = quantity.system.or(system);
        }
    }
    if functions.is_empty() {
        return Err(Error::file(path, "it holds no data set 58"));
    }
    Ok(functions)
}
