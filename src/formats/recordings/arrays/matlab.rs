//! MATLAB files of level 5: numeric arrays, also within structures and cells.

use super::catalogue::{Array, Catalogue, Shape, Store, Visit, joined};
use super::matlab_elements::{MATRIX, Variable, damaged};
use super::timing;
use crate::formats::common::binary::{Encoding, Lattice, blocks};
use crate::formats::recordings::track::{CUT_OFF, Sink};
use crate::{Error, Result};
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::Path;

/// The header ends with `IM`, or with `MI` in a big-endian file.
const HEADER_BYTES: usize = 128;
/// The classes of arrays, which stand in the lowest byte of their flags.
const CELL: u32 = 1;
const STRUCTURE: u32 = 2;
const TEXT: u32 = 4;
const NUMERIC: RangeInclusive<u32> = 6..=15;
/// An object of a newer class, such as a table. It has its name where others have their sides.
const OPAQUE: u32 = 17;
const IS_COMPLEX: u32 = 0x800;

/// Where the samples of an array lie.
struct Place {
    /// The start of its variable in the file, and of its samples in that variable.
    variable: u64,
    at: u64,
    encoding: Encoding,
    shape: Shape,
}

/// Goes through the variables, and passes over their samples.
#[derive(Default)]
struct Survey {
    catalogue: Catalogue,
    places: Vec<Place>,
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

impl Survey {
    fn numeric(&mut self, variable: &mut Variable, path: &str, sides: &[u64]) -> io::Result<()> {
        let shape = match Shape::of(sides) {
            Ok(shape) => shape,
            Err(reason) => {
                self.catalogue.left_out.add(path, reason);
                return Ok(());
            }
        };
        if shape.is_one_number() {
            let value = *variable.numbers()?.first().ok_or_else(damaged)?;
            self.catalogue.numbers.push((path.into(), value));
            return Ok(());
        }
        // MATLAB stores whole numbers in the narrowest type that holds them, whatever their class.
        let tag = variable.tag()?;
        let encoding = tag.encoding().ok_or_else(damaged)?;
        if shape.samples * (shape.channels * encoding.size()) as u64 != tag.length {
            return Err(damaged());
        }
        self.places.push(Place { variable: variable.start, at: variable.at, encoding, shape });
        self.catalogue
            .add(Array::new(path, shape.channels, shape.samples))
            .map_err(io::Error::other)
    }

    /// The members of `count` structures or cells. A cell has one, with no name.
    fn members(
        &mut self,
        variable: &mut Variable,
        path: &str,
        count: u64,
        fields: &[String],
        depth: usize,
    ) -> io::Result<()> {
        let mut end = variable.at;
        for number in (1..=count).take_while(|_| !fields.is_empty()) {
            for field in fields {
                let own = if count > 1 { format!("{path}({number})") } else { path.into() };
                variable.skip_to(end)?;
                end = self.matrix(
                    variable,
                    Some(&if field.is_empty() { own } else { joined(&own, field) }),
                    depth + 1,
                )?;
            }
        }
        Ok(())
    }

    /// Reads the start of the next array, and gives where it ends. A member takes its `path` from its parent.
    fn matrix(
        &mut self,
        variable: &mut Variable,
        path: Option<&str>,
        depth: usize,
    ) -> io::Result<u64> {
        self.catalogue.enter(depth).map_err(io::Error::other)?;
        let tag = variable.tag()?;
        if tag.kind != MATRIX {
            return Err(damaged());
        }
        if tag.length == 0 {
            return Ok(tag.end);
        }
        let flags = *variable.numbers()?.first().ok_or_else(damaged)? as u32;
        let class = flags & 0xff;
        let sides = if class == OPAQUE { Vec::new() } else { variable.numbers()? };
        // The first side varies fastest.
        let sides = Vec::from_iter(sides.into_iter().rev().map(|side| side as u64));
        let count = sides.iter().fold(1, |count: u64, &side| count.saturating_mul(side));
        let own_name = text(&variable.small()?.1);
        let path = path.unwrap_or(&own_name);
        match class {
            // MATLAB keeps the insides of its objects in a variable with no name.
            _ if path.is_empty() => {}
            CELL => self.members(variable, path, count, &[String::new()], depth)?,
            STRUCTURE => {
                let name_bytes =
                    variable.numbers()?.first().map_or(1, |&bytes| bytes as usize).max(1);
                let fields = Vec::from_iter(variable.small()?.1.chunks(name_bytes).map(text));
                self.members(variable, path, count, &fields, depth)?;
            }
            TEXT => self.catalogue.left_out.add(path, "as text"),
            _ if flags & IS_COMPLEX != 0 => self.catalogue.left_out.add(path, "as complex"),
            _ if NUMERIC.contains(&class) => self.numeric(variable, path, &sides)?,
            _ => self
                .catalogue
                .left_out
                .add(path, "as an object or a sparse matrix; save its columns as plain arrays"),
        }
        Ok(tag.end)
    }
}

struct Samples<'a> {
    path: &'a Path,
    big_endian: bool,
    places: Vec<Place>,
    /// The variable that was read last. Its next array is reached without unpacking it again.
    open: Option<Variable>,
    /// The start of a variable that goes past the end of the file.
    cut_off: Option<u64>,
    buffer: Vec<u8>,
    samples: Vec<f64>,
}

impl Store for Samples<'_> {
    fn read(&mut self, array: usize, visit: Visit) -> Result<()> {
        let Place { variable: start, at, encoding, shape } = self.places[array];
        let is_cut_off = self.cut_off == Some(start);
        let damaged = |_| Error::file(self.path, "its samples are damaged");
        let mut variable =
            match self.open.take().filter(|open| open.start == start && open.at <= at) {
                Some(open) => open,
                None => Variable::open(self.path, start, self.big_endian).map_err(damaged)?,
            };
        variable.skip_to(at).map_err(damaged)?;
        let (runs, abreast) =
            if shape.is_interleaved { (1, shape.channels) } else { (shape.channels, 1) };
        let stride = abreast * encoding.size();
        let length = shape.samples * stride as u64;
        for run in 0..runs {
            let read = blocks(&mut variable, length, stride, &mut self.buffer, |bytes| {
                for channel in 0..abreast {
                    let lattice = Lattice {
                        encoding,
                        big_endian: self.big_endian,
                        first: channel * encoding.size(),
                        stride,
                    };
                    lattice.decode(bytes, &mut self.samples);
                    visit(run + channel, &self.samples)?;
                }
                Ok(())
            })?;
            if read < length {
                return if is_cut_off {
                    Ok(())
                } else {
                    Err(damaged(io::ErrorKind::UnexpectedEof.into()))
                };
            }
        }
        let is_last_of_its_variable =
            self.places.get(array + 1).is_none_or(|next| next.variable != start);
        if is_last_of_its_variable && !is_cut_off {
            variable.check_sum().map_err(damaged)?;
        }
        self.open = Some(variable);
        Ok(())
    }
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let mut header = [0; HEADER_BYTES];
    let length = std::fs::File::open(path)
        .and_then(|mut file| file.read_exact(&mut header).and(file.metadata()))
        .map_err(|_| Error::file(path, "this MATLAB file ends within its header"))?
        .len();
    let big_endian = header.ends_with(b"MI");
    let mut survey = Survey::default();
    let mut cut_off = None;
    let mut start = HEADER_BYTES as u64;
    while start < length && cut_off.is_none() {
        let Ok(mut variable) = Variable::open(path, start, big_endian) else {
            cut_off = Some(start);
            break;
        };
        cut_off = (variable.next > length).then_some(start);
        match survey.matrix(&mut variable, None, 0) {
            Err(error) if error.kind() == io::ErrorKind::Other => {
                return Err(Error::file(path, error));
            }
            Err(_) if cut_off.is_none() => {
                return Err(Error::file(
                    path,
                    format_args!("its variable at byte {start} is damaged"),
                ));
            }
            _ => start = variable.next,
        }
    }
    if cut_off.is_some() {
        sink.note(CUT_OFF.into());
    }
    let Survey { catalogue, places } = survey;
    let mut samples = Samples {
        path,
        big_endian,
        places,
        open: None,
        cut_off,
        buffer: Vec::new(),
        samples: Vec::new(),
    };
    timing::stream(path, catalogue, &mut samples, sink)
}
