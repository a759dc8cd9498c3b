//! Streams the rows of a delimited recording, parsing several stretches of it at once.

use super::cells::{is_missing, number, plain_name, quick_number, split_unit, time_s};
use super::clock::{Clock, time_scale};
use super::delimited::Dialect;
use super::{Sink, Timing, Track, shape};
use crate::{Error, Result};
use rayon::prelude::*;
use std::io::Read;
use std::path::Path;

const PIECE: usize = 1 << 18;
const PIECES: usize = 16;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Skip,
    /// The stamps of this clock, in units of this many seconds.
    Time(usize, f64),
    /// The samples of this track.
    Samples(usize),
}

/// How to read the rows.
pub(super) struct Plan {
    pub separator: u8,
    pub mark: char,
    pub roles: Vec<Role>,
    /// Each track, and its clock if it has one.
    pub tracks: Vec<(Track, Option<usize>)>,
    /// The step that the file declares for each clock.
    pub clocks: Vec<Option<f64>>,
    /// Whether a line that begins with a word is a header, whatever follows on it.
    pub headers_recur: bool,
    pub data_at: usize,
}

#[derive(Default)]
struct Parsed {
    samples: Vec<Vec<f32>>,
    times: Vec<Vec<f64>>,
    lines: usize,
    skipped: usize,
    /// What stopped the parsing, on the last line counted.
    problem: Option<String>,
}

impl Plan {
    /// Reads a line of plain numbers into `row`, and gives its length.
    #[inline(always)]
    fn quick_line(&self, bytes: &[u8], row: &mut [f64]) -> Option<usize> {
        let mut at = 0;
        for (column, (role, value)) in self.roles.iter().zip(row).enumerate() {
            if column > 0 {
                match bytes.get(at) {
                    Some(&byte) if byte == self.separator => at += 1,
                    _ if *role == Role::Skip && column + 1 == self.roles.len() => break,
                    _ => return None,
                }
            }
            if *role == Role::Skip {
                at += bytes[at..]
                    .iter()
                    .position(|&byte| byte == self.separator || b"\"\r\n".contains(&byte))?;
                continue;
            }
            at += usize::from(bytes.get(at) == Some(&b' '));
            let (number, length) = quick_number(&bytes[at..], self.mark as u8)?;
            (*value, at) = (number, at + length);
        }
        match bytes[at..] {
            [b'\r', b'\n', ..] => Some(at + 2),
            [b'\n' | b'\r', ..] => Some(at + 1),
            _ => None,
        }
    }

    /// Reads any other line, and says whether it holds data.
    fn slow_line(&self, line: &[u8], row: &mut [f64]) -> Result<bool, String> {
        let cells: Vec<String> = match line.contains(&b'"') || self.separator == b' ' {
            true => shape::split(line, self.separator).next().unwrap_or_default().1,
            false => line
                .split(|&byte| byte == self.separator)
                .map(|cell| String::from_utf8_lossy(cell).trim().into())
                .collect(),
        };
        let (mut values, mut wrong) = (0, None);
        for (column, (role, value)) in
            self.roles.iter().zip(row).enumerate().filter(|(_, (role, _))| **role != Role::Skip)
        {
            let cell = cells.get(column).map_or("", String::as_str);
            let read = number(cell, self.mark).or_else(|| {
                if matches!(role, Role::Time(..)) { time_s(cell) } else { cell.parse().ok() }
            });
            (*value, values) = (read.unwrap_or(f64::NAN), values + usize::from(read.is_some()));
            wrong = wrong.or(Some(cell).filter(|cell| read.is_none() && !is_missing(cell)));
        }
        match wrong {
            _ if values == 0 => Ok(false),
            Some(cell) => {
                Err(format!("`{}` is not a number", &cell[..cell.floor_char_boundary(60)]))
            }
            None if cells.iter().skip(self.roles.len()).all(String::is_empty)
                || self.headers_recur =>
            {
                Ok(true)
            }
            None => Err(shape::too_wide(cells.len(), self.roles.len(), self.separator)),
        }
    }

    fn parse(&self, mut bytes: &[u8]) -> Parsed {
        const BATCH: usize = 256;
        let mut parsed = Parsed {
            samples: vec![Vec::new(); self.tracks.len()],
            times: vec![Vec::new(); self.clocks.len()],
            ..Parsed::default()
        };
        let width = self.roles.len();
        let mut batch = vec![0.0; BATCH.min(bytes.len() / width + 1) * width];
        while !bytes.is_empty() && parsed.problem.is_none() {
            let mut filled = 0;
            while filled < batch.len() && !bytes.is_empty() && parsed.problem.is_none() {
                let row = &mut batch[filled..filled + width];
                let is_header =
                    self.headers_recur && (bytes[0].is_ascii_alphabetic() || bytes[0] == b'*');
                let (length, kept) =
                    self.quick_line(bytes, row).filter(|_| !is_header).map_or_else(
                        || {
                            let line = &bytes[..bytes
                                .iter()
                                .position(|byte| b"\r\n".contains(byte))
                                .unwrap_or(bytes.len())];
                            let kept = !is_header
                                && self
                                    .slow_line(line, row)
                                    .map_err(|problem| parsed.problem = Some(problem))
                                    == Ok(true);
                            parsed.skipped += usize::from(
                                !kept && !is_header && line.iter().any(u8::is_ascii_alphabetic),
                            );
                            (
                                (line.len()
                                    + 1
                                    + usize::from(bytes[line.len()..].starts_with(b"\r\n")))
                                .min(bytes.len()),
                                kept,
                            )
                        },
                        |length| (length, true),
                    );
                (bytes, filled, parsed.lines) =
                    (&bytes[length..], filled + usize::from(kept) * width, parsed.lines + 1);
            }
            for (column, role) in self.roles.iter().enumerate() {
                let values = batch[..filled].chunks_exact(width).map(|row| row[column]);
                match *role {
                    Role::Time(clock, scale) => {
                        parsed.times[clock].extend(values.map(|time| time * scale))
                    }
                    Role::Samples(track) => {
                        parsed.samples[track].extend(values.map(|value| value as f32))
                    }
                    Role::Skip => {}
                }
            }
        }
        parsed
    }

    /// Whether the last cell of a text is shorter than any above it, as when it is cut in the middle.
    fn ends_short(&self, text: &[u8]) -> bool {
        let last_cell = |line: &[u8]| {
            line.trim_ascii().rsplit(|&byte| byte == self.separator).next().map_or(0, <[u8]>::len)
        };
        let rows = text.rsplit(|&byte| byte == b'\n').take_while(|line| {
            !line.trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic)
        });
        let lengths: Vec<usize> = rows.take(200).map(last_cell).collect();
        lengths.len() > 3 && lengths[1..].iter().all(|&length| length > lengths[0] + 1)
    }

    fn start(&self, pieces: &[Parsed], sink: &mut dyn Sink) -> Result<Vec<Clock>> {
        let clock = |(clock, declared_s): (usize, &Option<f64>)| {
            let times: Vec<f64> =
                pieces.iter().flat_map(|piece| &piece.times[clock]).copied().take(50_000).collect();
            Clock::new(&times, *declared_s)
        };
        let clocks: Vec<Clock> = self.clocks.iter().enumerate().map(clock).collect();
        let timed = |(track, clock): &(Track, Option<usize>)| match clock
            .map(|clock| &clocks[clock])
        {
            Some(clock) => Track { timing: clock.timing, start_s: clock.start_s, ..track.clone() },
            None => track.clone(),
        };
        sink.start(self.tracks.iter().map(timed).collect())?;
        Ok(clocks)
    }
}

fn line_end(bytes: &[u8]) -> usize {
    let last = |end: u8| bytes.iter().rposition(|&byte| byte == end);
    last(b'\n').or_else(|| last(b'\r')).map_or(0, |at| at + 1)
}

/// Streams a text file whose plan is made from its first lines.
pub(super) fn stream(
    path: &Path,
    sink: &mut dyn Sink,
    plan: impl FnOnce(&[u8], &mut dyn Sink) -> Result<Plan, String>,
) -> Result<()> {
    let fault = |problem: &dyn std::fmt::Display| Error::file(path, problem);
    let file = std::fs::File::open(path).map_err(|error| fault(&error))?;
    let mut file = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    let (mut buffer, mut filled) = (vec![0; PIECE * PIECES], 0);
    let mut fill = |buffer: &mut [u8], filled: &mut usize| loop {
        match file.read(&mut buffer[*filled..]).map_err(|error| fault(&error))? {
            0 => return Ok::<_, Error>(*filled < buffer.len()),
            count => *filled += count,
        }
    };
    let mut ended = fill(&mut buffer, &mut filled)?;
    let plan = plan(&buffer[..filled], sink).map_err(|problem| fault(&problem))?;
    let (mut at, mut skipped, mut clocks) = (plan.data_at, 0, None);
    let mut lines = buffer[..at].iter().filter(|&&byte| byte == b'\n').count();
    loop {
        let mut stretches = Vec::new();
        while let length @ 1.. = line_end(&buffer[at..filled.min(at + PIECE)]) {
            stretches.push(&buffer[at..at + length]);
            at += length;
        }
        if filled - at >= PIECE {
            return Err(fault(&format_args!("a line is over {} KiB long", PIECE >> 10)));
        }
        let mut pieces: Vec<Parsed> = stretches.par_iter().map(|bytes| plan.parse(bytes)).collect();
        if ended && buffer[at..filled].iter().any(u8::is_ascii_digit) {
            let last = plan.parse(&buffer[at..filled]);
            match last.problem.is_none()
                && !plan.ends_short(&buffer[..filled])
                && last
                    .samples
                    .last()
                    .is_some_and(|samples| samples.iter().all(|sample| !sample.is_nan()))
            {
                true => pieces.push(last),
                false => {
                    sink.note("the file is cut off; its last, incomplete row was left out".into())
                }
            }
        }
        for piece in &pieces {
            (lines, skipped) = (lines + piece.lines, skipped + piece.skipped);
            piece
                .problem
                .iter()
                .try_for_each(|problem| Err(fault(&format_args!("line {lines}: {problem}"))))?;
        }
        let clocks = match &mut clocks {
            Some(clocks) => clocks,
            None => clocks.insert(plan.start(&pieces, sink)?),
        };
        for piece in &pieces {
            let jumps: Vec<_> = clocks
                .iter_mut()
                .zip(&piece.times)
                .map(|(clock, times)| clock.check(times))
                .collect();
            for (track, (samples, (_, clock))) in piece.samples.iter().zip(&plan.tracks).enumerate()
            {
                match clock {
                    Some(clock) => jumps[*clock].feed(sink, track, samples),
                    None => sink.samples(track, samples),
                }?;
            }
        }
        if ended {
            (skipped > 0).then(|| {
                sink.note(format!("lines of text among the samples were left out: {skipped}"))
            });
            return Ok(());
        }
        buffer.copy_within(at..filled, 0);
        (filled, at) = (filled - at, 0);
        ended = fill(&mut buffer, &mut filled)?;
    }
}

/// CSV, TSV and DynoWare's export, which is CSV under a title that gives the rate.
pub(super) fn stream_delimited(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    stream(path, sink, |head, sink| {
        let Dialect { separator, mark, header, rows, data_at } = Dialect::of(head)?;
        let (title, data) = rows.split_at(header.data_row);
        let declares = |row: &&Vec<String>| {
            ["samplingratehz", "sampleratehz", "samplerate", "ratehz"]
                .contains(&plain_name(&row[0]).as_str())
        };
        let declared_hz = title
            .iter()
            .filter(|row| row.len() > 1)
            .find(declares)
            .and_then(|row| number(&row[1], mark))
            .filter(|hz| *hz > 0.0);
        let mut plan = Plan {
            separator,
            mark,
            roles: Vec::new(),
            tracks: Vec::new(),
            clocks: Vec::new(),
            headers_recur: false,
            data_at,
        };
        let mut later: Option<Vec<Vec<String>>> = None;
        for (column, (name, unit)) in header.names.iter().zip(&header.units).enumerate() {
            let present =
                |row: &Vec<String>| row.get(column).filter(|cell| !is_missing(cell)).cloned();
            let mut first: Vec<String> = data.iter().filter_map(present).collect();
            let is_late = first.is_empty() && *name != format!("column_{}", column + 1);
            if is_late {
                let later = later.get_or_insert_with(|| {
                    shape::split(&head[data_at..line_end(head).max(data_at)], separator)
                        .map(|row| row.1)
                        .collect()
                });
                first.extend(later.iter().filter_map(present).take(20));
            }
            let cells = || first.iter();
            let mostly = |is: &dyn Fn(&str) -> bool| {
                2 * cells().filter(|cell| is(cell)).count() > cells().count()
            };
            let (numeric, stamped) = (
                mostly(&|cell| number(cell, mark).is_some()),
                mostly(&|cell| time_s(cell).is_some()),
            );
            let start = cells().find_map(|cell| number(cell, mark)).unwrap_or(0.0);
            let scale =
                if stamped { Some(1.0) } else { time_scale(name, unit, start).filter(|_| numeric) };
            plan.roles.push(match scale.filter(|_| plan.clocks.is_empty()) {
                Some(scale) => Role::Time(0, scale),
                None if numeric => Role::Samples(plan.tracks.len()),
                None => Role::Skip,
            });
            match plan.roles[column] {
                Role::Time(..) => plan.clocks.push(declared_hz.map(|hz| 1.0 / hz)),
                Role::Samples(_) => {
                    let unit = if unit.is_empty() { split_unit(name).1 } else { unit }.into();
                    plan.tracks.push((
                        Track {
                            name: name.clone(),
                            unit,
                            timing: declared_hz.map_or(Timing::Unknown, Timing::Even),
                            start_s: 0.0,
                        },
                        None,
                    ));
                }
                Role::Skip if cells().next().is_some() => {
                    sink.note(format!("`{name}` holds text, and was left out"))
                }
                Role::Skip if is_late && head.len() == PIECE * PIECES => sink.note(format!(
                    "`{name}` is empty in the first {} MiB, and was left out",
                    head.len() >> 20
                )),
                Role::Skip => {}
            }
        }
        let clock = (!plan.clocks.is_empty()).then_some(0);
        plan.tracks.iter_mut().for_each(|track| track.1 = clock);
        if plan.tracks.is_empty() { Err("it has no column of samples".into()) } else { Ok(plan) }
    })
}
