//! Judges a sensor by a whole recording, which may also hold states and set values.
//!
//! The loop judges short blocks of a steady cut, where a sound signal dwells at its peaks far more often
//! than it does over a whole recording. So its rule for clipping is the looser one.

use super::narrow::Narrowed;
use crate::formats::{Timing, Track};
use crate::signal::{Ailment, Moments};

/// A channel with no more levels than this, over at least this many samples, shows only the noise
/// of its converter, unless the levels are states.
const DEAD_LEVELS: usize = 20;
const DEAD_SAMPLES_MIN: usize = 1000;
/// Up to this many levels are counted. A sound channel is at its limit at most this many times as often as
/// at the average one.
const LEVELS_COUNTED: usize = 128;
const EVEN_DWELL_MAX: usize = 6;
/// Levels are sought in this many samples of each block.
const LEVEL_SAMPLES: usize = 512;
/// A channel dwells at a limit if it is there for one sample in this many.
const DWELL_ONE_IN: usize = 50;
const CLIPPED_SAMPLES_MIN: usize = 10;
/// Extremes that differ by this share of the range are the same.
const ROUNDING_SHARE: f64 = 1e-6;
/// A channel that moves by less than this share of its level is a counter or a clock, which may be huge.
const COUNTER_SHARE: f64 = 1e-3;
/// An axis rests at the ends of its travel, so a channel with such a word in its name is not clipped.
const AXIS_WORDS: [&str; 2] = ["position", "command"];

/// What a channel has shown, besides its moments.
#[derive(Default)]
pub(super) struct Symptoms {
    samples_at_min: usize,
    samples_at_max: usize,
    /// Its first few distinct values.
    levels: Vec<f64>,
}

fn count_at(block: &Narrowed, limit: f64) -> usize {
    let limit = (limit - block.origin) as f32;
    // Counting in 32 bits lets the compiler use full vectors. A block is far shorter than that.
    block.values.iter().map(|&value| u32::from(value == limit)).sum::<u32>() as usize
}

impl Symptoms {
    /// Takes in a block with its moments. `before` are those of all the earlier samples.
    pub fn add(&mut self, values: &[f64], block: &Narrowed, moments: &Moments, before: &Moments) {
        // One block may have a limit in full and another in single precision.
        let slack = (ROUNDING_SHARE * (before.max - before.min)).max(0.0);
        if moments.min < before.min - slack {
            self.samples_at_min = 0;
        }
        if moments.min <= before.min + slack {
            self.samples_at_min += count_at(block, moments.min);
        }
        if moments.max > before.max + slack {
            self.samples_at_max = 0;
        }
        if moments.max >= before.max - slack {
            self.samples_at_max += count_at(block, moments.max);
        }
        if self.levels.len() <= LEVELS_COUNTED {
            let sought = if moments.min < moments.max { LEVEL_SAMPLES } else { 1 };
            for value in values.iter().take(sought) {
                if self.levels.len() <= LEVELS_COUNTED && !self.levels.contains(value) {
                    self.levels.push(*value);
                }
            }
        }
    }

    /// What is wrong with the sensor, if anything.
    pub fn diagnose(&self, track: &Track, whole: &Moments) -> Option<Ailment> {
        let is_counter =
            whole.min < whole.max && whole.max - whole.min < COUNTER_SHARE * whole.max.abs();
        if is_counter {
            return None;
        }
        if let Some(ailment) = Ailment::of_range(whole.min, whole.max, whole.count) {
            return Some(ailment);
        }
        // Uneven time stamps are those of a log of changes.
        if whole.count < Ailment::SAMPLES_MIN || track.timing == Timing::Uneven {
            return None;
        }
        let samples_at_limit = self.samples_at_min.max(self.samples_at_max);
        if self.levels.len() <= DEAD_LEVELS {
            let are_states = self.levels.iter().all(|level| level.fract() == 0.0);
            let dwells = DWELL_ONE_IN * samples_at_limit >= whole.count;
            let is_noise = !are_states && !dwells && whole.count >= DEAD_SAMPLES_MIN;
            return is_noise.then_some(Ailment::Dead);
        }
        let name = track.name.to_lowercase();
        let is_axis = AXIS_WORDS.iter().any(|word| name.contains(word));
        let dwells = samples_at_limit >= (whole.count / DWELL_ONE_IN).max(CLIPPED_SAMPLES_MIN);
        // A signal that takes few levels, as a generated sine does, is at each of them often.
        let is_at_each_as_often = self.levels.len() <= LEVELS_COUNTED
            && samples_at_limit * self.levels.len() <= EVEN_DWELL_MAX * whole.count;
        (dwells && !is_axis && !is_at_each_as_often).then_some(Ailment::Clipped)
    }
}
