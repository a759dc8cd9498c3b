//! What a file of named arrays holds.

use crate::Result;
use crate::formats::common::left_out::LeftOut;

pub const CHANNELS_MAX: usize = 20_000;
/// Structures and groups may be nested this deep.
pub const DEPTH_MAX: usize = 32;
const ENTRIES_MAX: usize = 200_000;

/// A vector or a matrix of samples.
pub struct Array {
    /// Its name with those of all that it lies in, parted by `/`.
    pub path: String,
    /// The name of each of its channels, as a path too.
    pub channels: Vec<String>,
    pub samples: u64,
    pub unit: String,
}

impl Array {
    pub fn new(path: &str, channels: usize, samples: u64) -> Self {
        let numbered = (1..=channels).map(|number| format!("{path}_{number}"));
        let channels = if channels == 1 { vec![path.into()] } else { numbered.collect() };
        Self { path: path.into(), channels, samples, unit: String::new() }
    }
}

/// How a matrix lies in a file.
#[derive(Clone, Copy)]
pub struct Shape {
    pub channels: usize,
    pub samples: u64,
    /// Whether all the samples of one moment stand together, and not those of one channel.
    pub is_interleaved: bool,
}

impl Shape {
    /// From the sides of an array, the one that varies slowest first. Time runs along the longer side.
    pub fn of(sides: &[u64]) -> Result<Self, &'static str> {
        let sides = Vec::from_iter(sides.iter().copied().filter(|&side| side != 1));
        let (slow, fast) = match sides[..] {
            [] => (1, 1),
            [only] => (1, only),
            [slow, fast] => (slow, fast),
            _ => return Err("as it has more than two dimensions"),
        };
        match slow.min(fast) {
            0 => Err("as empty"),
            channels if channels > CHANNELS_MAX as u64 => Err("as too wide for a recording"),
            _ if slow == fast && slow > 1 => {
                Err("as it is square, so that time could run either way")
            }
            channels => Ok(Self {
                channels: channels as usize,
                samples: slow.max(fast),
                is_interleaved: slow > fast,
            }),
        }
    }

    pub fn is_one_number(self) -> bool {
        self.samples == 1
    }
}

/// Takes the number of a channel within its array, and its next samples.
pub type Visit<'a> = &'a mut dyn FnMut(usize, &[f64]) -> Result<()>;

/// Reads the samples of the array at a place in the catalogue.
pub trait Store {
    fn read(&mut self, array: usize, visit: Visit) -> Result<()>;
}

#[derive(Default)]
pub struct Catalogue {
    pub arrays: Vec<Array>,
    /// Lone numbers, by their paths. An attribute lies within what it describes.
    pub numbers: Vec<(String, f64)>,
    pub left_out: LeftOut,
    entries: usize,
    channels: usize,
}

impl Catalogue {
    /// Counts one more thing in the file, which lies within `depth` others.
    pub fn enter(&mut self, depth: usize) -> Result<(), String> {
        self.entries += 1;
        if depth > DEPTH_MAX {
            return Err(format!("its contents are nested over {DEPTH_MAX} deep"));
        }
        if self.entries > ENTRIES_MAX {
            return Err(format!("it has over {ENTRIES_MAX} variables"));
        }
        Ok(())
    }

    pub fn add(&mut self, array: Array) -> Result<(), String> {
        self.channels += array.channels.len();
        if self.channels > CHANNELS_MAX {
            return Err(format!("it has over {CHANNELS_MAX} channels"));
        }
        self.arrays.push(array);
        Ok(())
    }
}

/// The path of a member.
pub fn joined(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.into() } else { format!("{parent}/{name}") }
}
