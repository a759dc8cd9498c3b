//! Turns raw bytes into samples.

/// A block of this size stays in the cache while it is decoded.
const BLOCK_BYTES: usize = 1 << 17;

/// How one sample is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

/// Samples at a fixed distance from each other.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    pub encoding: Encoding,
    pub big_endian: bool,
    /// The byte at which the first begins, and the bytes from one to the next.
    pub first: usize,
    pub stride: usize,
}

impl Encoding {
    pub fn size(self) -> usize {
        let (Self::Signed(size) | Self::Unsigned(size) | Self::Float(size)) = self;
        size
    }
}

impl Lattice {
    #[inline(always)]
    fn each<const N: usize>(
        self,
        bytes: &[u8],
        out: &mut Vec<f64>,
        value: impl Fn([u8; N]) -> f64,
    ) {
        let turned = |mut bytes: [u8; N]| {
            bytes.reverse();
            value(bytes)
        };
        // Checked once here, the bounds need no check in the loop.
        assert!(self.first < self.stride && N <= self.stride - self.first);
        let spaced = || {
            bytes
                .chunks_exact(self.stride)
                .map(move |row| std::array::from_fn(|byte| row[self.first..][..N][byte]))
        };
        match (self.stride == N, self.big_endian) {
            (true, false) => out.extend(bytes.as_chunks().0.iter().map(|&bytes| value(bytes))),
            (false, false) => out.extend(spaced().map(&value)),
            (_, true) => out.extend(spaced().map(turned)),
        }
    }

    /// Replaces `out` by the samples in the whole strides of `bytes`.
    pub fn decode(self, bytes: &[u8], out: &mut Vec<f64>) {
        out.clear();
        macro_rules! as_type {
            ($number:ty) => {
                self.each(bytes, out, |bytes| <$number>::from_le_bytes(bytes) as f64)
            };
        }
        match self.encoding {
            Encoding::Signed(1) => as_type!(i8),
            Encoding::Signed(2) => as_type!(i16),
            Encoding::Signed(3) => {
                self.each(bytes, out, |[a, b, c]| (i32::from_le_bytes([0, a, b, c]) >> 8) as f64)
            }
            Encoding::Signed(4) => as_type!(i32),
            Encoding::Signed(_) => as_type!(i64),
            Encoding::Unsigned(1) => as_type!(u8),
            Encoding::Unsigned(2) => as_type!(u16),
            Encoding::Unsigned(4) => as_type!(u32),
            Encoding::Unsigned(_) => as_type!(u64),
            Encoding::Float(2) => {
                self.each(bytes, out, |bytes| half::f16::from_le_bytes(bytes).into())
            }
            Encoding::Float(4) => as_type!(f32),
            Encoding::Float(_) => self.each(bytes, out, f64::from_le_bytes),
        }
    }
}

/// Hands `visit` up to `length` bytes in blocks of whole rows, and gives how many there were.
pub fn blocks(
    reader: &mut impl std::io::Read,
    length: u64,
    row: usize,
    buffer: &mut Vec<u8>,
    mut visit: impl FnMut(&[u8]) -> crate::Result<()>,
) -> crate::Result<u64> {
    let block = (BLOCK_BYTES / row).max(1) * row;
    let mut done = 0;
    buffer.resize(block.max(buffer.len()), 0);
    while done < length {
        let wanted = (length - done).min(block as u64) as usize;
        let mut filled = 0;
        while let Ok(count @ 1..) = reader.read(&mut buffer[filled..wanted]) {
            filled += count;
        }
        visit(&buffer[..filled])?;
        done += filled as u64;
        if filled < wanted {
            break;
        }
    }
    Ok(done)
}
