//! The lead-in and the metadata of each segment.

use crate::formats::binary::Kind;
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::ops::Range;

const METADATA_BYTES_MAX: u64 = 32 << 20;
const OBJECTS_MAX: usize = 20_000;
const ROW_BYTES_MAX: usize = 1 << 20;

/// What one object has in each chunk.
#[derive(Clone, Debug)]
pub(super) enum Index {
    /// Values of a fixed size, which are numbers if they have a kind.
    Plain { kind: Option<Kind>, size: usize, count: u64 },
    /// Text.
    Other { bytes: u64 },
    /// A column of one of the buffers that DAQmx wrote unscaled.
    Daqmx { kind: Kind, count: u64, buffer: usize, first: usize, widths: Vec<usize> },
}

#[derive(Default)]
pub(super) struct Object {
    pub path: String,
    pub properties: HashMap<String, String>,
    /// Whether it has ever held numbers.
    pub numeric: bool,
    /// The bit of its byte that a digital line takes.
    pub bit: Option<u32>,
    index: Option<Index>,
    has_data: bool,
    listed: bool,
}

pub(super) struct Segment {
    pub data: Range<u64>,
    pub has_data: bool,
    pub interleaved: bool,
    pub big_endian: bool,
}

/// The objects met so far, and the list that the present segment uses.
#[derive(Default)]
pub(super) struct Objects {
    pub all: Vec<Object>,
    pub cut_off: bool,
    by_path: HashMap<String, usize>,
    list: Vec<usize>,
    length: Option<u64>,
}

struct Bytes<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Bytes<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn whole(&mut self, size: usize) -> Option<u64> {
        let (bytes, add) =
            (self.take(size)?.iter(), |sum: u64, byte: &u8| sum << 8 | u64::from(*byte));
        Some(if self.big_endian { bytes.fold(0, add) } else { bytes.rev().fold(0, add) })
    }

    fn word(&mut self) -> Option<usize> {
        Some(self.whole(4)? as usize)
    }

    fn text(&mut self) -> Option<String> {
        let length = self.word()?;
        Some(String::from_utf8_lossy(self.take(length)?).into())
    }

    fn property(&mut self) -> Option<String> {
        let code = self.word()?;
        let Some((kind, size)) = stored_as(code) else {
            return self.text().filter(|_| code == 0x20);
        };
        let (bits, unused) = (self.whole(size)?, 64 - 8 * size.min(8));
        Some(match kind {
            Some(Kind::Float(4)) => f32::from_bits(bits as u32).to_string(),
            Some(Kind::Float(_)) => f64::from_bits(bits).to_string(),
            Some(Kind::Signed(_)) => ((bits << unused) as i64 >> unused).to_string(),
            _ => bits.to_string(),
        })
    }

    /// The index of a DAQmx channel, and its bit if it is a digital line.
    fn daqmx(&mut self, digital: bool) -> Option<(Index, Option<u32>)> {
        let (_type_and_dimension, count, scalers) = (self.take(8)?, self.whole(8)?, self.word()?);
        let (code, buffer, offset) = (self.word()?, self.word()?, self.word()?);
        let rest = if digital { 5 } else { 8 };
        self.take(rest + scalers.checked_sub(1)?.checked_mul(12 + rest)?)?;
        let widths = (0..self.word()?)
            .map(|_| self.word().filter(|&width| width <= ROW_BYTES_MAX))
            .collect::<Option<_>>()?;
        let kind = match code {
            0..8 if code % 2 == 0 => Kind::Unsigned(1 << (code / 2)),
            0..8 => Kind::Signed(1 << (code / 2)),
            8 | 9 => Kind::Float(4 << (code - 8)),
            _ => return None,
        };
        Some((
            Index::Daqmx {
                kind,
                count,
                buffer,
                first: if digital { offset / 8 } else { offset },
                widths,
            },
            digital.then_some(offset as u32 % 8),
        ))
    }
}

/// The kind and size of a data type's values.
fn stored_as(code: usize) -> Option<(Option<Kind>, usize)> {
    let kind = match code {
        1..=4 => Kind::Signed(1 << (code - 1)),
        5..=8 => Kind::Unsigned(1 << (code - 5)),
        9 | 0x19 => Kind::Float(4),
        10 | 0x1a => Kind::Float(8),
        0x21 => Kind::Unsigned(1),
        0x08_000c => return Some((None, 8)),
        0x44 | 0x10_000d => return Some((None, 16)),
        _ => return None,
    };
    Some((Some(kind), kind.size()))
}

impl Object {
    pub fn number(&self, property: &str) -> Option<f64> {
        self.properties.get(property)?.parse().ok()
    }
}

impl Objects {
    /// The objects that have data in the present segment.
    pub fn active(&self) -> impl Iterator<Item = (usize, &Index)> {
        self.list.iter().filter_map(|&at| {
            Some((at, self.all[at].index.as_ref().filter(|_| self.all[at].has_data)?))
        })
    }

    fn describe(&mut self, bytes: &mut Bytes) -> Option<()> {
        for _ in 0..bytes.word()? {
            let path = bytes.text()?;
            let at = *self.by_path.entry(path.clone()).or_insert(self.all.len());
            self.all.extend((at == self.all.len()).then(|| Object { path, ..Object::default() }));
            let object = self.all.get_mut(at).filter(|_| at < OBJECTS_MAX)?;
            self.list.extend((!std::mem::replace(&mut object.listed, true)).then_some(at));
            let word = bytes.word()?;
            object.has_data = word != 0xffff_ffff;
            match word {
                0 | 0xffff_ffff => {}
                0x1269 | 0x126a | 0x1369 => {
                    (object.index, object.bit) =
                        bytes.daqmx(word != 0x1269).map(|(index, bit)| (Some(index), bit))?
                }
                _ => {
                    let (code, _dimension, count) = (bytes.word()?, bytes.word()?, bytes.whole(8)?);
                    object.index = Some(match stored_as(code) {
                        Some((kind, size)) => Index::Plain { kind, size, count },
                        None => Index::Other { bytes: bytes.whole(8).filter(|_| code == 0x20)? },
                    });
                }
            }
            object.numeric |= matches!(
                object.index,
                Some(Index::Daqmx { .. } | Index::Plain { kind: Some(_), .. })
            );
            for _ in 0..bytes.word()? {
                object.properties.insert(bytes.text()?, bytes.property()?);
            }
        }
        Some(())
    }

    /// Reads the segment at byte `at` up to its raw data, if there is a whole one.
    pub fn next_segment(
        &mut self,
        file: &mut BufReader<File>,
        at: u64,
    ) -> Result<Option<Segment>, String> {
        let length = *self
            .length
            .get_or_insert_with(|| file.get_ref().metadata().map_or(0, |file| file.len()));
        let mut lead = [0; 28];
        let moved =
            file.stream_position().and_then(|now| file.seek_relative(at as i64 - now as i64));
        if moved.and_then(|()| file.read_exact(&mut lead)).is_err() || lead == [0; 28] {
            return Ok(None);
        }
        let (flag, damaged) =
            (|bit: u8| lead[4] & bit != 0, || format!("the TDMS segment at byte {at} is damaged"));
        let mut sizes = Bytes { rest: &lead[12..], big_endian: flag(0x40) };
        let (whole, described) = sizes
            .whole(8)
            .zip(sizes.whole(8))
            .filter(|sizes| lead.starts_with(b"TDSm") && sizes.1 <= sizes.0)
            .ok_or_else(damaged)?;
        let (start, left) = (at + 28, length.saturating_sub(at + 28));
        self.cut_off |= whole > left;
        if described > left {
            return Ok(None);
        }
        let mut metadata = vec![
            0;
            Some(described).filter(|&bytes| bytes <= METADATA_BYTES_MAX).ok_or_else(damaged)?
                as usize
        ];
        file.read_exact(&mut metadata).map_err(|_| damaged())?;
        if flag(0x02) {
            self.list
                .drain(..if flag(0x04) { self.list.len() } else { 0 })
                .for_each(|at| self.all[at].listed = false);
            self.describe(&mut Bytes { rest: &metadata, big_endian: flag(0x40) })
                .ok_or_else(damaged)?;
        }
        Ok(Some(Segment {
            data: start + described..start + whole.min(left),
            has_data: flag(0x08),
            interleaved: flag(0x20),
            big_endian: flag(0x40),
        }))
    }
}
