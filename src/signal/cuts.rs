//! Finds where the tool is cutting, and takes a sensor's drift out by what it reads in between.

use super::Moments;
use super::health::ABSURD_SIZE;
use crate::numeric::stats;
use std::ops::Range;

/// A cut or a pause is at least this many blocks long.
const BLOCKS_MIN: usize = 3;
/// The share of a measure's variance that its two levels must explain.
const SEPARATION_MIN: f64 = 0.8;
/// Cutting must shake a sensor this many times as much as air does.
const LOUDNESS_RATIO_MIN: f64 = 1.8;
/// A drifting zero can pass for a load, but not for shaking, so loudness gets this head start.
const LOUDNESS_BONUS: f64 = 0.1;
/// Blocks quieter than this share of the loudest all count as silent.
const SILENCE_SHARE: f64 = 1e-3;
/// A load must move a channel's level by this many deviations of its samples.
const LOAD_DEVIATIONS_MIN: f64 = 2.0;
// A cut starts above the first activity, and ends at the second. The gap keeps it from flickering.
const ENTRY_ACTIVITY: f64 = 0.55;
const EXIT_ACTIVITY: f64 = 0.4;
/// A record has air in it only if one block in this many is air.
const BLOCKS_PER_AIR_MAX: usize = 50;

/// Bursts are teeth if this many of their periods agree to within this share, and are under this long.
const TOOTH_PERIODS_MIN: usize = 3;
const TOOTH_TIMING_SHARE: f64 = 0.05;
const TOOTH_PERIOD_S_MAX: f64 = 0.7;

/// A block lasts this long, unless the record would then have too few.
const BLOCK_S: f64 = 0.1;
const RECORD_BLOCKS_MIN: usize = 100;
const BLOCK_SAMPLES_MIN: usize = 16;
/// This many blocks on each side of a cut may hold its entry or exit, and are not taken for air.
const AIR_MARGIN_BLOCKS: usize = 2;
/// At each end of a cut, one block in this many is partly entry or exit.
const BLOCKS_PER_TRIMMED: usize = 20;

/// Values as two levels.
#[derive(Default)]
struct TwoLevels {
    /// The share of their variance that the levels explain.
    explained: f64,
    low: f64,
    high: f64,
}

impl TwoLevels {
    /// The split with the greatest variance between its sides, n₀ n₁ (μ₁ - μ₀)² / n, as in Otsu,
    /// "A threshold selection method from gray-level histograms" (1979).
    fn of(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len() as f64;
        let total: f64 = sorted.iter().sum();
        let deviation = stats::deviation(&sorted);
        let squares = deviation * deviation * (count - 1.0);

        let mut best = Self::default();
        let mut low_total = 0.0;
        for split in 1..sorted.len() {
            low_total += sorted[split - 1];
            let lows = split as f64;
            let highs = count - lows;
            let low = low_total / lows;
            let high = (total - low_total) / highs;
            let explained = lows * highs / count * (high - low) * (high - low) / squares;
            if explained > best.explained {
                best = Self { explained, low, high };
            }
        }
        best
    }
}

/// What one measure of one channel shows of cutting.
struct CuttingSign {
    /// How clearly it has two levels.
    separation: f64,
    /// For each block, from 0 in air to 1 in the cut.
    activities: Vec<f64>,
}

impl CuttingSign {
    fn new(separation: f64, values: &[f64], in_air: f64, in_cut: f64) -> Self {
        let activities = values.iter().map(|value| (value - in_air) / (in_cut - in_air)).collect();
        Self { separation, activities }
    }

    /// Cutting shakes a sensor.
    fn by_loudness(deviations: &[f64]) -> Option<Self> {
        let loudest = stats::greatest(deviations.iter().copied());
        let silence = SILENCE_SHARE * loudest + f64::MIN_POSITIVE;
        let loudness: Vec<f64> = deviations.iter().map(|size| libm::log(size + silence)).collect();
        let TwoLevels { explained, low, high } = TwoLevels::of(&loudness);
        if high - low > libm::log(LOUDNESS_RATIO_MIN) {
            return Some(Self::new(explained + LOUDNESS_BONUS, &loudness, low, high));
        }
        None
    }

    /// A load shows as a level away from zero.
    fn by_load(means: &[f64], deviations: &[f64]) -> Option<Self> {
        let TwoLevels { explained, low, high } = TwoLevels::of(means);
        let stands_out = high - low > LOAD_DEVIATIONS_MIN * stats::median(deviations);
        if !stands_out {
            None
        } else if low.abs() < high.abs() {
            Some(Self::new(explained, means, low, high))
        } else {
            Some(Self::new(explained, means, high, low))
        }
    }

    /// The clearer of a channel's two signs, if either is clear enough.
    fn of(blocks: &[Moments]) -> Option<Self> {
        let is_sound = blocks.iter().all(|block| block.rms() < ABSURD_SIZE);
        // It takes a pause, a cut and a pause to tell them apart.
        if blocks.len() < 3 * BLOCKS_MIN || !is_sound {
            return None;
        }
        let deviations: Vec<f64> = blocks.iter().map(|block| block.variance().sqrt()).collect();
        let means: Vec<f64> = blocks.iter().map(|block| block.mean).collect();
        [Self::by_loudness(&deviations), Self::by_load(&means, &deviations)]
            .into_iter()
            .flatten()
            .filter(|sign| sign.separation >= SEPARATION_MIN)
            .max_by(|one, other| one.separation.total_cmp(&other.separation))
    }
}

/// The blocks from one tooth to the next, if these bursts are a slow cutter's teeth, and else 0. Teeth follow
/// each other closely, and keep their time.
fn tooth_blocks(bursts: &[Range<usize>], block_s: f64) -> f64 {
    let periods =
        Vec::from_iter(bursts.windows(2).map(|pair| (pair[1].start - pair[0].start) as f64));
    let usual = stats::median(&periods);
    let on_time = periods
        .iter()
        .filter(|&&period| (period - usual).abs() <= 1.0 + TOOTH_TIMING_SHARE * usual)
        .count();
    let keeps_time = on_time >= TOOTH_PERIODS_MIN && 2 * on_time > periods.len();
    if keeps_time && usual * block_s < TOOTH_PERIOD_S_MAX { usual } else { 0.0 }
}

/// The blocks in which the tool cuts, by the median of the channels that show it. Each lasts `block_s`.
/// `None` if no channel has two levels, as in a record that is all cutting.
pub fn find_cuts(
    channels: &[Vec<Moments>],
    block_s: f64,
    revolution_s: Option<f64>,
) -> Option<Vec<Range<usize>>> {
    let signs: Vec<CuttingSign> =
        channels.iter().filter_map(|blocks| CuttingSign::of(blocks)).collect();
    let blocks = signs.first()?.activities.len();
    let mut bursts: Vec<Range<usize>> = Vec::new();
    let mut is_cutting = false;
    for block in 0..blocks {
        let activities: Vec<f64> = signs.iter().map(|sign| sign.activities[block]).collect();
        let threshold = if is_cutting { EXIT_ACTIVITY } else { ENTRY_ACTIVITY };
        is_cutting = stats::median(&activities) > threshold;
        if !is_cutting {
            continue;
        }
        match bursts.last_mut() {
            Some(last) if block < last.end + BLOCKS_MIN => last.end = block + 1,
            _ => bursts.push(block..block + 1),
        }
    }
    // A pause between two teeth is no air, and nor is one as short at either end of the record.
    let pause_min = revolution_s
        .map_or_else(|| tooth_blocks(&bursts, block_s), |revolution_s| revolution_s / block_s)
        as usize;
    let mut cuts: Vec<Range<usize>> = Vec::new();
    for Range { start, end } in bursts {
        let end = if blocks - end < pause_min { blocks } else { end };
        match cuts.last_mut() {
            Some(last) if start < last.end + pause_min => last.end = end,
            _ => cuts.push(if start < pause_min { 0 } else { start }..end),
        }
    }
    cuts.retain(|cut| cut.len() >= BLOCKS_MIN);
    let in_air = blocks - cuts.iter().map(Range::len).sum::<usize>();
    if cuts.is_empty() || in_air < BLOCKS_MIN.max(blocks / BLOCKS_PER_AIR_MAX) {
        return None;
    }
    Some(cuts)
}

/// Takes away the least-squares line through the `zeros` that a channel read at these `places` in
/// air. The record has `count` samples.
fn remove_drift(values: &mut [f32], places: &[f64], zeros: &[f64], count: usize) {
    if places.is_empty() {
        return;
    }
    let middle = stats::mean(places);
    let zero = stats::mean(zeros);
    let place_offsets: Vec<f64> = places.iter().map(|place| place - middle).collect();
    let zero_offsets: Vec<f64> = zeros.iter().map(|value| value - zero).collect();
    // A slope from air on one side only would be thrown far across the cut.
    let (first, last) = stats::range(places.iter().copied());
    let slope = if last - first > count as f64 / 2.0 {
        stats::dot(&place_offsets, &zero_offsets) / stats::dot(&place_offsets, &place_offsets)
    } else {
        0.0
    };
    for (index, value) in values.iter_mut().enumerate() {
        *value -= (zero + slope * (index as f64 - middle)) as f32;
    }
}

/// Takes each channel's drift out by a line through the samples cut in air, and gives the samples
/// of the longest cut. With no air in the record, that is all of them, unchanged.
pub fn isolate_cut(
    channels: &mut [Vec<f32>],
    rate_hz: f64,
    revolution_s: Option<f64>,
) -> Range<usize> {
    let count = channels.iter().map(Vec::len).min().unwrap_or(0);
    let length =
        ((BLOCK_S * rate_hz) as usize).min(count / RECORD_BLOCKS_MIN).max(BLOCK_SAMPLES_MIN);
    let blocks: Vec<Vec<Moments>> = channels
        .iter()
        .map(|values| values[..count].chunks_exact(length).map(Moments::brief).collect())
        .collect();
    let Some(cuts) = find_cuts(&blocks, length as f64 / rate_hz, revolution_s) else {
        return 0..count;
    };

    let is_clear_of = |block: usize, cut: &Range<usize>| {
        block + AIR_MARGIN_BLOCKS < cut.start || block >= cut.end + AIR_MARGIN_BLOCKS
    };
    let in_air: Vec<usize> = (0..count / length)
        .filter(|&block| cuts.iter().all(|cut| is_clear_of(block, cut)))
        .collect();
    let places: Vec<f64> =
        in_air.iter().map(|&block| (block as f64 + 0.5) * length as f64).collect();
    for (values, blocks) in channels.iter_mut().zip(&blocks) {
        let zeros: Vec<f64> = in_air.iter().map(|&block| blocks[block].mean).collect();
        remove_drift(values, &places, &zeros, count);
    }

    let longest = cuts.into_iter().max_by_key(Range::len).unwrap_or_default();
    let trimmed = (longest.len() / BLOCKS_PER_TRIMMED).max(1);
    (longest.start + trimmed) * length..(longest.end - trimmed) * length
}
