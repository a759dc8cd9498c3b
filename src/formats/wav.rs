//! WAV and RF64, with samples as fractions of full scale.

use super::binary::{Kind, Lattice, blocks};
use super::{Sink, Timing, Track};
use crate::{Error, Result};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

/// Reads up to the samples, and gives the format chunk and the length that the data claims.
fn header(file: &mut BufReader<File>) -> io::Result<([u8; 26], u64)> {
    let (mut format, mut long, mut chunk) = ([0; 26], [0xff; 16], [0_u8; 8]);
    file.seek_relative(12)?;
    loop {
        file.read_exact(&mut chunk)?;
        let [a, b, c, d, length @ ..] = chunk;
        let length = u64::from(u32::from_le_bytes(length));
        let kept = match &[a, b, c, d] {
            b"data" if length == u64::from(u32::MAX) => {
                return Ok((format, (u128::from_le_bytes(long) >> 64) as u64));
            }
            b"data" => return Ok((format, length)),
            b"fmt " => &mut format[..length.min(26) as usize],
            b"ds64" => &mut long[..length.min(16) as usize],
            _ => &mut [][..],
        };
        file.read_exact(kept)?;
        file.seek_relative(length.next_multiple_of(2) as i64 - kept.len() as i64)?;
    }
}

pub(super) fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let mut file = BufReader::new(File::open(path).map_err(|error| Error::file(path, error))?);
    let (format, claimed) = header(&mut file)
        .map_err(|_| Error::file(path, "this WAV file ends before its samples begin"))?;
    let word = |at: usize| usize::from(u16::from_le_bytes([format[at], format[at + 1]]));
    let (channels, stride, rate_hz) = (word(2), word(12), (word(4) + (word(6) << 16)) as f64);
    let kind = match (if word(0) == 0xfffe { word(24) } else { word(0) }, stride / channels.max(1))
    {
        _ if channels == 0 || rate_hz == 0.0 => {
            return Err(Error::file(path, "this WAV file has no channels or no rate"));
        }
        (1, 1) => Kind::Unsigned(1),
        (1, size @ (2..=4 | 8)) => Kind::Signed(size),
        (3, size @ (4 | 8)) => Kind::Float(size),
        _ => return Err(Error::file(path, "this WAV file is compressed; save it as PCM")),
    };
    let track = |channel| Track {
        name: format!("channel_{channel}"),
        unit: String::new(),
        timing: Timing::Even(rate_hz),
        start_s: 0.0,
    };
    sink.start((1..=channels).map(track).collect())?;
    let (scale, zero) =
        (1.0 / (1_u64 << (8 * kind.size() - 1)) as f32, f32::from(kind == Kind::Unsigned(1)));
    // A recorder that was stopped short never writes the length.
    let (length, mut samples) = (if claimed == 0 { u64::MAX } else { claimed }, Vec::new());
    let read = blocks(&mut file, (length, stride), &mut Vec::new(), |bytes| {
        (0..channels).try_for_each(|channel| {
            Lattice { kind, big_endian: false, first: channel * kind.size(), stride }
                .decode(bytes, &mut samples);
            if !matches!(kind, Kind::Float(_)) {
                samples.iter_mut().for_each(|sample| *sample = *sample * scale - zero);
            }
            sink.samples(channel, &samples)
        })
    })?;
    (read < length).then(|| {
        sink.note("the file is cut off, or was never closed; its complete samples were read".into())
    });
    Ok(())
}
