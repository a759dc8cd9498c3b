//! The data elements of a MATLAB file of level 5, as "MAT-File Format" by MathWorks defines them.
//!
//! Each has a tag of its type and its length, and is padded to 8 bytes. One of up to 4 bytes shares
//! those 8 with a shorter tag. A variable may be compressed as a whole.

use crate::formats::common::binary::{Encoding, Lattice};
use sirocco::{Format, inflate};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

pub const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const TAG_BYTES: u64 = 8;
const BUFFER_BYTES: usize = 1 << 16;
/// No element but those of samples is longer.
const SMALL_BYTES_MAX: u64 = 1 << 20;

pub struct Tag {
    pub kind: u32,
    pub length: u64,
    /// Where the next element begins.
    pub end: u64,
}

impl Tag {
    /// How its numbers are stored, if it has any.
    pub fn encoding(&self) -> Option<Encoding> {
        Some(match self.kind {
            1 | 3 | 5 => Encoding::Signed(1 << (self.kind / 2)),
            2 | 4 | 6 => Encoding::Unsigned(1 << (self.kind / 2 - 1)),
            7 => Encoding::Float(4),
            9 => Encoding::Float(8),
            12 => Encoding::Signed(8),
            13 => Encoding::Unsigned(8),
            _ => return None,
        })
    }
}

enum Bytes {
    Plain(BufReader<File>),
    Compressed(Box<inflate::Reader<BufReader<File>>>),
}

/// Reads forwards through one variable of the file.
pub struct Variable {
    bytes: Bytes,
    pub big_endian: bool,
    /// Where it begins in the file, and where the next one does.
    pub start: u64,
    pub next: u64,
    /// How many of its bytes have been read, as they are when unpacked.
    pub at: u64,
}

impl Read for Variable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &mut self.bytes {
            Bytes::Plain(file) => file.read(buffer)?,
            Bytes::Compressed(stream) => stream.read(buffer)?,
        };
        self.at += count as u64;
        Ok(count)
    }
}

pub fn damaged() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

impl Variable {
    pub fn open(path: &Path, start: u64, big_endian: bool) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
        file.seek(SeekFrom::Start(start))?;
        let mut variable = Self { bytes: Bytes::Plain(file), big_endian, start, next: 0, at: 0 };
        let tag = variable.tag()?;
        variable.next = start + TAG_BYTES + tag.length;
        variable.at = 0;
        let Bytes::Plain(mut file) = variable.bytes else { return Err(damaged()) };
        let bytes = if tag.kind == COMPRESSED {
            Bytes::Compressed(Box::new(inflate::Reader::new(Format::Zlib, file)))
        } else {
            file.seek(SeekFrom::Start(start))?;
            Bytes::Plain(file)
        };
        Ok(Self { bytes, ..variable })
    }

    fn word(&mut self) -> io::Result<u32> {
        let mut bytes = [0; 4];
        self.read_exact(&mut bytes)?;
        Ok(if self.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) })
    }

    pub fn tag(&mut self) -> io::Result<Tag> {
        let first = self.word()?;
        if first >> 16 != 0 {
            return Ok(Tag {
                kind: first & 0xffff,
                length: u64::from(first >> 16).min(4),
                end: self.at + 4,
            });
        }
        let length = u64::from(self.word()?);
        Ok(Tag { kind: first, length, end: self.at + length.next_multiple_of(TAG_BYTES) })
    }

    pub fn skip_to(&mut self, at: u64) -> io::Result<()> {
        let count = at.checked_sub(self.at).ok_or_else(damaged)?;
        match &mut self.bytes {
            Bytes::Plain(file) => file.seek_relative(count as i64)?,
            Bytes::Compressed(stream) => drop(io::copy(&mut stream.take(count), &mut io::sink())?),
        }
        self.at = at;
        Ok(())
    }

    /// Reads a compressed variable to its end, where its checksum stands.
    pub fn check_sum(&mut self) -> io::Result<()> {
        match &mut self.bytes {
            Bytes::Plain(_) => Ok(()),
            Bytes::Compressed(stream) => io::copy(stream, &mut io::sink()).map(drop),
        }
    }

    /// The next element, which is a short one, as bytes.
    pub fn small(&mut self) -> io::Result<(Tag, Vec<u8>)> {
        let tag = self.tag()?;
        if tag.length > SMALL_BYTES_MAX {
            return Err(damaged());
        }
        let mut bytes = vec![0; tag.length as usize];
        self.read_exact(&mut bytes)?;
        self.skip_to(tag.end)?;
        Ok((tag, bytes))
    }

    /// The same, as numbers.
    pub fn numbers(&mut self) -> io::Result<Vec<f64>> {
        let (tag, bytes) = self.small()?;
        let encoding = tag.encoding().ok_or_else(damaged)?;
        let mut numbers = Vec::new();
        Lattice { encoding, big_endian: self.big_endian, first: 0, stride: encoding.size() }
            .decode(&bytes, &mut numbers);
        Ok(numbers)
    }
}
