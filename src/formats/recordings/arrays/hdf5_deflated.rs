//! The usual compressed vector of HDF5, which is unpacked here since the library's own way is slower.

use crate::formats::common::guarded::guarded;
use hdf5_pure::{Chunk, Dataset, FilterDisposition, FilterId};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// A vector whose chunks are all there, and were packed by deflate alone.
pub struct DeflatedVector {
    file: File,
    chunks: Vec<Chunk>,
    pub chunk_samples: u64,
    packed: Vec<u8>,
}

fn is_only_deflated(chunk: &Chunk) -> bool {
    let filters = Vec::from_iter(chunk.filters().dispositions());
    matches!(filters[..], [(filter, FilterDisposition::Applied)] if filter.id() == FilterId::Deflate)
}

impl DeflatedVector {
    /// `None` for a vector that is stored in any other way.
    pub fn open(path: &Path, dataset: &Dataset, samples: u64) -> Option<Self> {
        let sides = guarded(|| dataset.chunk_shape()).ok()??;
        let chunk_samples = sides.iter().copied().max().filter(|&side| side > 0)?;
        let chunks = guarded(|| dataset.chunks()).ok()?;
        let is_in_place = |(place, chunk): (u64, &Chunk)| {
            chunk.offset.iter().max() == Some(&(place * chunk_samples)) && is_only_deflated(chunk)
        };
        let is_usual = sides.iter().filter(|&&side| side > 1).count() == 1
            && chunks.len() as u64 == samples.div_ceil(chunk_samples)
            && (0..).zip(&chunks).all(is_in_place);
        let file = File::open(path).ok().filter(|_| is_usual)?;
        Some(Self { file, chunks, chunk_samples, packed: Vec::new() })
    }

    /// The bytes of `count` samples of one chunk, from its first on.
    pub fn read(&mut self, first: u64, count: u64, sample_bytes: usize) -> io::Result<Vec<u8>> {
        let chunk = &self.chunks[(first / self.chunk_samples) as usize];
        self.packed.clear();
        self.file.seek(SeekFrom::Start(chunk.address))?;
        self.file.by_ref().take(chunk.storage_size).read_to_end(&mut self.packed)?;
        let chunk_bytes = self.chunk_samples as usize * sample_bytes;
        let mut bytes = sirocco::decompress(sirocco::Format::Zlib, &self.packed, chunk_bytes)
            .ok()
            .filter(|bytes| bytes.len() == chunk_bytes)
            .ok_or_else(|| io::Error::other("its samples are damaged"))?;
        bytes.truncate(count as usize * sample_bytes);
        Ok(bytes)
    }
}
