//! Data sets 58 and 58b of the universal file format: time records and frequency responses.

use super::binary::{Kind, Lattice};
use super::clock::Clock;
use super::{Sink, Timing, Track};
use crate::{Error, Result};
use std::path::Path;

const BYTES_MAX: u64 = 512 << 20;

/// One function of time or frequency.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Its first line of identification.
    pub name: String,
    /// 1 for a time record, 4 for a frequency response, 6 for coherence.
    pub kind: u32,
    /// The direction of the response: 1, 2 and 3 are x, y and z.
    pub direction: i32,
    /// The code and the unit of the ordinate's numerator, and of its denominator.
    pub ordinate: [(u32, String); 2],
    /// The first abscissa and the step, if they are even.
    pub spacing: (f64, f64),
    /// The abscissas, if they are not.
    pub abscissas: Vec<f32>,
    /// The values, or their real parts.
    pub real: Vec<f32>,
    /// Their imaginary parts, if they have any.
    pub imaginary: Vec<f32>,
    /// Whether there are fewer values than it declares.
    pub cut_off: bool,
}

pub(super) fn begins(text: &str) -> bool {
    let mut lines = text.lines();
    let set = |line: &str| {
        line.split_whitespace()
            .next()
            .is_some_and(|set| set.trim_end_matches('b').parse::<u16>().is_ok())
    };
    lines.next().is_some_and(|line| line.trim() == "-1")
        && lines.next().is_some_and(|line| line.starts_with("  ") && set(line))
}

fn line<'a>(bytes: &mut &'a [u8]) -> Option<std::borrow::Cow<'a, str>> {
    let length = bytes.iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |at| at + 1);
    Some(
        encoding_rs::WINDOWS_1252
            .decode_without_bom_handling(bytes.split_off(..length).filter(|line| !line.is_empty())?)
            .0,
    )
}

/// Fortran's numbers, which touch where one is negative and fills its field.
fn numbers(line: &str) -> impl Iterator<Item = Option<f64>> {
    let spaced = line.replace(['D', 'd', 'e'], "E").replace('-', " -").replace("E -", "E-");
    spaced.split_whitespace().map(|word| word.parse().ok()).collect::<Vec<_>>().into_iter()
}

/// Reads the data set whose number line is `head`.
fn function(head: &str, bytes: &mut &[u8]) -> Option<Function> {
    let records: Vec<String> =
        (0..11).map(|_| line(bytes).map(Into::into)).collect::<Option<_>>()?;
    let field = |record: usize, from: usize, width: usize| {
        records[record].chars().skip(from).take(width).collect::<String>().trim().to_string()
    };
    let [form, count, even, first, step] =
        *numbers(&records[6]).take(5).collect::<Option<Vec<f64>>>()?
    else {
        return None;
    };
    let (complex, uneven) = (form >= 5.0, even == 0.0);
    let width = 1 + usize::from(complex) + usize::from(uneven);
    let mut columns = vec![Vec::new(); width];
    if let ["58b", order, _, _, length, ..] = head.split_whitespace().collect::<Vec<_>>()[..] {
        let size = if form == 4.0 || form == 6.0 { 8 } else { 4 };
        let data = bytes.split_off(..length.parse::<usize>().ok()?.min(bytes.len()))?;
        for (column, values) in columns.iter_mut().enumerate() {
            Lattice {
                kind: Kind::Float(size),
                big_endian: order == "2",
                first: column * size,
                stride: width * size,
            }
            .decode(data, values);
        }
    } else {
        let mut at = 0;
        while bytes.trim_ascii_start().split(u8::is_ascii_whitespace).next() != Some(b"-1") {
            // A last line without its end may stop in the middle of a number.
            let Some(line) = line(bytes).filter(|line| line.ends_with('\n')) else { break };
            for value in numbers(&line) {
                columns[at % width].push(value? as f32);
                at += 1;
            }
        }
    }
    let read = columns[width - 1].len().min(count as usize);
    columns.iter_mut().for_each(|values| values.truncate(read));
    let mut columns = columns.into_iter();
    Some(Function {
        name: records[0].trim().into(),
        kind: field(5, 0, 5).parse().ok()?,
        direction: field(5, 51, 4).parse().unwrap_or(0),
        ordinate: [8, 9].map(|record| {
            (field(record, 0, 10).parse().unwrap_or(0), field(record, 47, 20).replace("NONE", ""))
        }),
        spacing: (first, step),
        abscissas: if uneven { columns.next()? } else { Vec::new() },
        real: columns.next()?,
        imaginary: columns.next().unwrap_or_default(),
        cut_off: read < count as usize,
    })
}

/// Every function in a file.
pub fn read(path: &Path) -> Result<Vec<Function>> {
    let whole = super::text::read_bytes(path, BYTES_MAX)?;
    let (mut bytes, mut functions, mut inside) = (&whole[..], Vec::new(), false);
    while let Some(text) = line(&mut bytes) {
        let delimits = text.trim_matches(|c: char| !c.is_ascii_graphic()) == "-1";
        inside ^= delimits;
        if let Some(head) = (delimits && inside).then(|| line(&mut bytes)).flatten()
            && matches!(head.split_whitespace().next(), Some("58" | "58b"))
        {
            let damaged = || {
                Error::file(path, format_args!("its function {} is damaged", functions.len() + 1))
            };
            functions.push(function(&head, &mut bytes).ok_or_else(damaged)?);
        }
    }
    if functions.is_empty() {
        Err(Error::file(path, "it holds no data set 58"))
    } else {
        Ok(functions)
    }
}

pub(super) fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let mut functions = read(path)?;
    functions.retain(|function| function.kind <= 1 && function.imaginary.is_empty());
    if functions.is_empty() {
        return Err(Error::file(
            path,
            "it holds functions of frequency and no time record; `millrig calibrate modes` reads a frequency response",
        ));
    }
    let clock = |function: &Function| {
        let times: Vec<f64> = function.abscissas.iter().map(|&time| time.into()).collect();
        let mut clock = Clock::new(&times, Some(function.spacing.1).filter(|step| *step > 0.0));
        (clock.check(&times), clock)
    };
    let (jumps, clocks): (Vec<_>, Vec<Clock>) = functions.iter().map(clock).unzip();
    let track = |(function, clock): (&Function, &Clock)| Track {
        name: function.name.clone(),
        unit: function.ordinate[0].1.clone(),
        timing: clock.timing,
        start_s: if clock.timing == Timing::Uneven { clock.start_s } else { function.spacing.0 },
    };
    sink.start(functions.iter().zip(&clocks).map(track).collect())?;
    functions
        .iter()
        .any(|function| function.cut_off)
        .then(|| sink.note("the file is cut off; its complete samples were read".into()));
    functions
        .iter()
        .zip(&jumps)
        .enumerate()
        .try_for_each(|(track, (function, jumps))| jumps.feed(sink, track, &function.real))
}
