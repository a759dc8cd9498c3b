//! WAV, with RF64 and the big-endian RIFX, with samples as fractions of full scale.

use super::track::{Sink, Timing, Track};
use crate::formats::common::binary::{Encoding, Lattice, blocks};
use crate::{Error, Result};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

/// `RIFF`, the file's length and `WAVE`.
const PREAMBLE_BYTES: usize = 12;
/// The format's tags. An extensible one has its true tag further on.
const PCM: usize = 1;
const FLOAT: usize = 3;
const EXTENSIBLE: usize = 0xfffe;
/// Where the fields of the format chunk lie, and how much of it is needed.
const TAG_AT: usize = 0;
const CHANNELS_AT: usize = 2;
const RATE_AT: usize = 4;
const STRIDE_AT: usize = 12;
const TRUE_TAG_AT: usize = 24;
const FORMAT_BYTES: usize = 28;

/// What stands before the samples.
struct Header {
    format: [u8; FORMAT_BYTES],
    /// The length that the data claims.
    data_bytes: u64,
    big_endian: bool,
}

impl Header {
    fn read(file: &mut BufReader<File>) -> io::Result<Self> {
        let mut format = [0; FORMAT_BYTES];
        // RF64 has the lengths of the file and of the data here, in 64 bits each.
        let mut long_lengths = [[0xff; 8]; 2];
        let mut preamble = [0; PREAMBLE_BYTES];
        file.read_exact(&mut preamble)?;
        let big_endian = preamble.starts_with(b"RIFX");
        loop {
            let mut chunk = [[0_u8; 4]; 2];
            file.read_exact(chunk.as_flattened_mut())?;
            let [name, length] = chunk;
            let length =
                if big_endian { u32::from_be_bytes(length) } else { u32::from_le_bytes(length) };
            let wanted = match &name {
                b"data" if length == u32::MAX => {
                    return Ok(Self {
                        format,
                        big_endian,
                        data_bytes: u64::from_le_bytes(long_lengths[1]),
                    });
                }
                b"data" => return Ok(Self { format, big_endian, data_bytes: length.into() }),
                b"fmt " => &mut format[..],
                b"ds64" => long_lengths.as_flattened_mut(),
                _ => &mut [][..],
            };
            let kept = wanted.len().min(length as usize);
            file.read_exact(&mut wanted[..kept])?;
            // Chunks begin at even bytes.
            file.seek_relative(u64::from(length).next_multiple_of(2) as i64 - kept as i64)?;
        }
    }

    fn word(&self, at: usize) -> usize {
        let bytes = [self.format[at], self.format[at + 1]];
        if self.big_endian { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }.into()
    }

    fn rate_hz(&self) -> f64 {
        let (low_at, high_at) =
            if self.big_endian { (RATE_AT + 2, RATE_AT) } else { (RATE_AT, RATE_AT + 2) };
        (self.word(low_at) + (self.word(high_at) << 16)) as f64
    }

    fn encoding(&self) -> Result<Encoding, &'static str> {
        if self.word(CHANNELS_AT) == 0 || self.rate_hz() == 0.0 {
            return Err("this WAV file has no channels or no rate");
        }
        // The true tag is the low half of a number of 32 bits.
        let true_tag_at = TRUE_TAG_AT + 2 * usize::from(self.big_endian);
        let tag = self.word(if self.word(TAG_AT) == EXTENSIBLE { true_tag_at } else { TAG_AT });
        match (tag, self.word(STRIDE_AT) / self.word(CHANNELS_AT)) {
            (PCM, 1) => Ok(Encoding::Unsigned(1)),
            (PCM, size @ (2..=4 | 8)) => Ok(Encoding::Signed(size)),
            (FLOAT, size @ (4 | 8)) => Ok(Encoding::Float(size)),
            _ => Err("this WAV file is compressed; save it as PCM"),
        }
    }
}

fn to_full_scale(encoding: Encoding, samples: &mut [f64]) {
    let zero = match encoding {
        Encoding::Float(_) => return,
        Encoding::Signed(_) => 0.0,
        Encoding::Unsigned(_) => 1.0,
    };
    let scale = 1.0 / (1_u64 << (8 * encoding.size() - 1)) as f64;
    for sample in samples {
        *sample = *sample * scale - zero;
    }
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let mut file = BufReader::new(File::open(path).map_err(|error| Error::file(path, error))?);
    let header = Header::read(&mut file)
        .map_err(|_| Error::file(path, "this WAV file ends before its samples begin"))?;
    let encoding = header.encoding().map_err(|problem| Error::file(path, problem))?;
    let channels = header.word(CHANNELS_AT);
    let stride = header.word(STRIDE_AT);
    let track = |channel| Track {
        name: format!("channel_{channel}"),
        unit: String::new(),
        timing: Timing::Even(header.rate_hz()),
        start_s: 0.0,
    };
    sink.start((1..=channels).map(track).collect())?;
    // A recorder that was stopped short never writes the length.
    let length = if header.data_bytes == 0 { u64::MAX } else { header.data_bytes };
    let mut samples = Vec::new();
    let read = blocks(&mut file, length, stride, &mut Vec::new(), |bytes| {
        for channel in 0..channels {
            let lattice = Lattice {
                encoding,
                big_endian: header.big_endian,
                first: channel * encoding.size(),
                stride,
            };
            lattice.decode(bytes, &mut samples);
            to_full_scale(encoding, &mut samples);
            sink.samples(channel, &samples)?;
        }
        Ok(())
    })?;
    if read < length {
        sink.note(
            "the file is cut off, or was never closed; its complete samples were read".into(),
        );
    }
    Ok(())
}
