//! The lead-in and the metadata of each segment.

use crate::formats::common::binary::Encoding;
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::ops::Range;

const METADATA_BYTES_MAX: u64 = 32 << 20;
const OBJECTS_MAX: usize = 20_000;
const ROW_BYTES_MAX: usize = 1 << 20;

/// A segment begins with `TDSm`, its table of contents, a version, and its two lengths.
const LEAD_IN_BYTES: usize = 28;
const CONTENTS_AT: usize = 4;
const LENGTHS_AT: usize = 12;
/// The flags of the table of contents.
const HAS_METADATA: u8 = 0x02;
const HAS_NEW_LIST: u8 = 0x04;
const HAS_RAW_DATA: u8 = 0x08;
const IS_INTERLEAVED: u8 = 0x20;
const IS_BIG_ENDIAN: u8 = 0x40;
/// What an object's index may begin with, in place of its length.
const SAME_AS_BEFORE: usize = 0;
const NO_DATA: usize = 0xffff_ffff;
const DAQMX_ANALOGUE: usize = 0x1269;
const DAQMX_DIGITAL: [usize; 2] = [0x126a, 0x1369];
/// The codes of data types. Those from 1 to 8 are whole numbers.
const SINGLE: usize = 9;
const DOUBLE: usize = 10;
const SINGLE_WITH_UNIT: usize = 0x19;
const DOUBLE_WITH_UNIT: usize = 0x1a;
const STRING: usize = 0x20;
const BOOLEAN: usize = 0x21;
const TIME_STAMP: usize = 0x44;
const COMPLEX_SINGLE: usize = 0x08_000c;
const COMPLEX_DOUBLE: usize = 0x10_000d;

/// What one object has in each chunk.
#[derive(Clone, Debug)]
pub(super) enum Index {
    /// Values of a fixed size, which are numbers if they have an encoding.
    Plain { encoding: Option<Encoding>, size: usize, count: u64 },
    /// Text.
    Other { bytes: u64 },
    /// A column of one of the buffers that DAQmx wrote unscaled.
    Daqmx { encoding: Encoding, count: u64, buffer: usize, first: usize, widths: Vec<usize> },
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
    pub has_metadata: bool,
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
        let bytes = self.take(size)?.iter();
        let add = |sum: u64, byte: &u8| sum << 8 | u64::from(*byte);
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
        let Some((encoding, size)) = stored_as(code) else {
            return if code == STRING { self.text() } else { None };
        };
        if code == TIME_STAMP {
            // It has whole seconds since 1904, and 64 bits of a fraction.
            let halves = [self.whole(8)?, self.whole(8)?];
            let [seconds, fraction] = if self.big_endian { halves } else { [halves[1], halves[0]] };
            return Some((seconds as i64 as f64 + fraction as f64 / u64::MAX as f64).to_string());
        }
        let bits = self.whole(size)?;
        let unused = 64 - 8 * size.min(8);
        Some(match encoding {
            Some(Encoding::Float(4)) => f32::from_bits(bits as u32).to_string(),
            Some(Encoding::Float(_)) => f64::from_bits(bits).to_string(),
            Some(Encoding::Signed(_)) => ((bits << unused) as i64 >> unused).to_string(),
            _ => bits.to_string(),
        })
    }

    fn index(&mut self) -> Option<Index> {
        let code = self.word()?;
        let _dimension = self.word()?;
        let count = self.whole(8)?;
        match stored_as(code) {
            Some((encoding, size)) => Some(Index::Plain { encoding, size, count }),
            None if code == STRING => Some(Index::Other { bytes: self.whole(8)? }),
            None => None,
        }
    }

    /// The index of a DAQmx channel, and its bit if it is a digital line.
    fn daqmx(&mut self, digital: bool) -> Option<(Index, Option<u32>)> {
        let _type_and_dimension = self.take(8)?;
        let count = self.whole(8)?;
        let scalers = self.word()?;
        let code = self.word()?;
        let buffer = self.word()?;
        let offset = self.word()?;
        // The first scaler gives the raw values, so the rest of it and all others are passed over.
        let rest = if digital { 5 } else { 8 };
        self.take(rest + scalers.checked_sub(1)?.checked_mul(12 + rest)?)?;
        let widths = (0..self.word()?)
            .map(|_| self.word().filter(|&width| width <= ROW_BYTES_MAX))
            .collect::<Option<_>>()?;
        let encoding = match code {
            0..8 if code % 2 == 0 => Encoding::Unsigned(1 << (code / 2)),
            0..8 => Encoding::Signed(1 << (code / 2)),
            8 | 9 => Encoding::Float(4 << (code - 8)),
            _ => return None,
        };
        Some((
            Index::Daqmx {
                encoding,
                count,
                buffer,
                first: if digital { offset / 8 } else { offset },
                widths,
            },
            digital.then_some(offset as u32 % 8),
        ))
    }
}

/// The encoding and size of a data type's values.
fn stored_as(code: usize) -> Option<(Option<Encoding>, usize)> {
    let encoding = match code {
        1..=4 => Encoding::Signed(1 << (code - 1)),
        5..=8 => Encoding::Unsigned(1 << (code - 5)),
        SINGLE | SINGLE_WITH_UNIT => Encoding::Float(4),
        DOUBLE | DOUBLE_WITH_UNIT => Encoding::Float(8),
        BOOLEAN => Encoding::Unsigned(1),
        COMPLEX_SINGLE => return Some((None, 8)),
        TIME_STAMP | COMPLEX_DOUBLE => return Some((None, 16)),
        _ => return None,
    };
    Some((Some(encoding), encoding.size()))
}

impl Object {
    pub fn number(&self, property: &str) -> Option<f64> {
        self.properties.get(property)?.parse().ok()
    }
}

impl Objects {
    pub fn at_path(&self, path: &str) -> Option<&Object> {
        self.by_path.get(path).map(|&place| &self.all[place])
    }

    /// The objects that have data in the present segment.
    pub fn active(&self) -> impl Iterator<Item = (usize, &Index)> {
        self.list.iter().filter_map(|&at| {
            Some((at, self.all[at].index.as_ref().filter(|_| self.all[at].has_data)?))
        })
    }

    /// The object with this path, which is put on the list.
    fn listed(&mut self, path: String) -> Option<&mut Object> {
        let place = *self.by_path.entry(path.clone()).or_insert(self.all.len());
        if place == OBJECTS_MAX {
            return None;
        }
        if place == self.all.len() {
            self.all.push(Object { path, ..Object::default() });
        }
        let object = &mut self.all[place];
        if !object.listed {
            object.listed = true;
            self.list.push(place);
        }
        Some(object)
    }

    /// Takes in a segment's metadata, unless it is damaged.
    fn describe(&mut self, bytes: &mut Bytes) -> Option<()> {
        for _ in 0..bytes.word()? {
            let object = self.listed(bytes.text()?)?;
            let word = bytes.word()?;
            object.has_data = word != NO_DATA;
            if word == DAQMX_ANALOGUE || DAQMX_DIGITAL.contains(&word) {
                let (index, bit) = bytes.daqmx(word != DAQMX_ANALOGUE)?;
                object.index = Some(index);
                object.bit = bit;
            } else if word != SAME_AS_BEFORE && word != NO_DATA {
                object.index = Some(bytes.index()?);
            }
            object.numeric |= matches!(
                object.index,
                Some(Index::Daqmx { .. } | Index::Plain { encoding: Some(_), .. })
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
        let mut lead_in = [0; LEAD_IN_BYTES];
        let moved =
            file.stream_position().and_then(|now| file.seek_relative(at as i64 - now as i64));
        if moved.and_then(|()| file.read_exact(&mut lead_in)).is_err()
            || lead_in == [0; LEAD_IN_BYTES]
        {
            return Ok(None);
        }
        let damaged = || format!("the TDMS segment at byte {at} is damaged");
        let has_flag = |flag: u8| lead_in[CONTENTS_AT] & flag != 0;
        let big_endian = has_flag(IS_BIG_ENDIAN);
        let mut lengths = Bytes { rest: &lead_in[LENGTHS_AT..], big_endian };
        let segment_bytes = lengths.whole(8).ok_or_else(damaged)?;
        let metadata_bytes = lengths.whole(8).ok_or_else(damaged)?;
        if !lead_in.starts_with(b"TDSm") || metadata_bytes > segment_bytes {
            return Err(damaged());
        }
        let start = at + LEAD_IN_BYTES as u64;
        let left = length.saturating_sub(start);
        self.cut_off |= segment_bytes > left;
        if metadata_bytes > left {
            return Ok(None);
        }
        if metadata_bytes > METADATA_BYTES_MAX {
            return Err(damaged());
        }
        let mut metadata = vec![0; metadata_bytes as usize];
        file.read_exact(&mut metadata).map_err(|_| damaged())?;
        if has_flag(HAS_METADATA) {
            if has_flag(HAS_NEW_LIST) {
                for place in self.list.drain(..) {
                    self.all[place].listed = false;
                }
            }
            self.describe(&mut Bytes { rest: &metadata, big_endian }).ok_or_else(damaged)?;
        }
        Ok(Some(Segment {
            data: start + metadata_bytes..start + segment_bytes.min(left),
            has_metadata: has_flag(HAS_METADATA),
            has_data: has_flag(HAS_RAW_DATA),
            interleaved: has_flag(IS_INTERLEAVED),
            big_endian,
        }))
    }
}
