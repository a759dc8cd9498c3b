//! Samples from a DAQ, read on a thread of their own and stamped on the host's clock.

use super::{Aligner, Clock, DaqSettings, daqmx};
use crate::formats::Stored;
use crate::signal::Channel;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

/// This many blocks may wait for the loop. Beyond that they are lost, as a gap.
const QUEUE: usize = 2000;
const BLOCK_VALUES_MAX: usize = 1 << 20;

/// Samples of every channel.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// The time of the first.
    pub time_s: f64,
    /// One list for each channel.
    pub samples: Vec<Vec<f32>>,
    /// Whether samples were lost just before them.
    pub after_gap: bool,
}

/// The first line of a plain sample stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StreamHeader {
    /// The sample rate.
    pub rate_hz: f64,
    /// The channels, in order.
    pub channels: Vec<Channel>,
    /// Whether the samples are simulated, and so may never drive a live write.
    #[serde(default)]
    pub simulated: bool,
}

impl Stored for StreamHeader {
    const KIND: &'static str = "stream";
    const VERSION: u32 = 1;
}

impl StreamHeader {
    /// A block: the index of its first sample, the count, and each channel's samples, all little-endian.
    pub fn encode_block(first: u64, samples: &[Vec<f32>]) -> Vec<u8> {
        let count = samples.first().map_or(0, Vec::len) as u32;
        first
            .to_le_bytes()
            .into_iter()
            .chain(count.to_le_bytes())
            .chain(samples.iter().flatten().flat_map(|sample| sample.to_le_bytes()))
            .collect()
    }

    /// The next such block, unless the stream has ended or is unsound.
    pub fn read_block(reader: &mut impl Read, channels: usize) -> Option<(u64, Vec<Vec<f32>>)> {
        let (mut first, mut count) = ([0; 8], [0; 4]);
        reader.read_exact(&mut first).and_then(|()| reader.read_exact(&mut count)).ok()?;
        let mut bytes = vec![
            0;
            4 * Some(u32::from_le_bytes(count) as usize).filter(|count| count
                .saturating_mul(channels.max(1))
                <= BLOCK_VALUES_MAX)?
        ];
        let channel = |_| {
            reader.read_exact(&mut bytes).ok().map(|()| {
                bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
            })
        };
        Some((u64::from_le_bytes(first), (0..channels).map(channel).collect::<Option<_>>()?))
    }
}

/// A running acquisition. It stops when this is dropped.
pub struct Daq {
    /// What it gives.
    pub header: StreamHeader,
    /// Its samples.
    pub chunks: Receiver<Chunk>,
}

/// Gives the index of a block's first sample with the block, or `None` at the end.
type Blocks = Box<dyn FnMut() -> Option<(u64, Vec<Vec<f32>>)> + Send>;

fn stream(address: &str) -> Result<(StreamHeader, Blocks)> {
    let fault =
        |error: std::io::Error| Error::Fault(format!("the sample stream at {address}: {error}"));
    let (mut reader, mut line) = (
        BufReader::new(super::focas::connect(address, Duration::from_secs(5)).map_err(fault)?),
        String::new(),
    );
    reader
        .by_ref()
        .take(1 << 16)
        .read_line(&mut line)
        .and(reader.get_ref().set_read_timeout(None))
        .map_err(fault)?;
    let header = StreamHeader::from_stored(address.as_ref(), &line)?;
    crate::Invalid::outside("the stream's rate_hz", header.rate_hz, 1.0..=1e7)?;
    let channels = header.channels.len();
    Ok((header, Box::new(move || StreamHeader::read_block(&mut reader, channels))))
}

impl Daq {
    /// Starts an acquisition.
    pub fn start(settings: &DaqSettings, clock: Clock) -> Result<Self> {
        let (header, mut blocks) = match settings {
            DaqSettings::Stream { stream: address } => stream(address)?,
            DaqSettings::Daqmx { library, rate_hz, channels } => {
                let mut task = daqmx::Task::start(library.as_deref(), *rate_hz, channels)?;
                (task.header.clone(), Box::new(move || task.read()) as Blocks)
            }
        };
        let ((sender, chunks), rate_hz) = (sync_channel(QUEUE), header.rate_hz);
        std::thread::spawn(move || {
            let (mut aligner, mut expected) = (Aligner::default(), 0);
            while let Some((first, samples)) = blocks() {
                let (next, after_gap) = (
                    first.saturating_add(samples.first().map_or(0, Vec::len) as u64),
                    first != expected,
                );
                aligner = if after_gap { Aligner::default() } else { aligner };
                let time_s =
                    first as f64 / rate_hz + aligner.offset_s(next as f64 / rate_hz, clock.now_s());
                match sender.try_send(Chunk { time_s, samples, after_gap }) {
                    Ok(()) => expected = next,
                    Err(std::sync::mpsc::TrySendError::Full(_)) => {}
                    Err(_) => return,
                }
            }
        });
        Ok(Self { header, chunks })
    }
}
