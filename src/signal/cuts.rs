//! Finds where the tool is cutting, and takes a sensor's drift out by what it reads in between.

use super::Moments;
use crate::numeric::stats;
use std::ops::Range;

/// A cut or a pause is at least this many blocks long.
const BLOCKS_MIN: usize = 3;
/// The share of a measure's variance that its two levels must explain.
const SEPARATION_MIN: f64 = 0.8;

/// Otsu's split of values into two levels: the share of variance explained, and the levels.
fn two_levels(values: &[f64]) -> (f64, f64, f64) {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (count, total, spread) =
        (sorted.len() as f64, sorted.iter().sum::<f64>(), stats::deviation(&sorted));
    let (mut below, mut best) = (0.0, (0.0, 0.0, 0.0));
    for (index, value) in (1..sorted.len()).zip(&sorted) {
        below += value;
        let (few, many) = (index as f64, count - index as f64);
        let (low, high) = (below / few, (total - below) / many);
        let explained =
            few * many / count * (high - low) * (high - low) / (spread * spread * (count - 1.0));
        best = if explained > best.0 { (explained, low, high) } else { best };
    }
    best
}

/// How surely one channel shows cutting, and each block's activity from 0 (air) to 1.
fn activity(blocks: &[Moments]) -> Option<(f64, Vec<f64>)> {
    let sizes: Vec<f64> = blocks.iter().map(|block| block.variance().sqrt()).collect();
    let floor = 1e-3 * stats::range(sizes.iter().copied()).1 + f64::MIN_POSITIVE;
    let (loudness, means): (Vec<f64>, Vec<f64>) = blocks
        .iter()
        .zip(&sizes)
        .map(|(block, size)| (libm::log(size + floor), block.mean))
        .unzip();
    let scaled = |values: &[f64], air: f64, cut: f64| {
        values.iter().map(|value| (value - air) / (cut - air)).collect::<Vec<_>>()
    };
    let ((by_sound, quiet, loud), (by_level, low, high)) =
        (two_levels(&loudness), two_levels(&means));
    let by_sound =
        (loud - quiet > libm::log(1.8)).then(|| (by_sound + 0.1, scaled(&loudness, quiet, loud)));
    // A load shows as a level away from zero.
    let (air, cut) = if low.abs() < high.abs() { (low, high) } else { (high, low) };
    let by_level =
        (high - low > 2.0 * stats::median(&sizes)).then(|| (by_level, scaled(&means, air, cut)));
    by_sound
        .into_iter()
        .chain(by_level)
        .filter(|found| found.0 >= SEPARATION_MIN)
        .max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The blocks in which the tool cuts, by the median of the channels that show it. `None` if no channel has
/// two levels, as in a record that is all cutting.
pub fn find_cuts(channels: &[Vec<Moments>]) -> Option<Vec<Range<usize>>> {
    let sound = |blocks: &&Vec<Moments>| {
        blocks.len() >= 3 * BLOCKS_MIN && blocks.iter().all(|block| block.rms() < 1e12)
    };
    let shown: Vec<Vec<f64>> =
        channels.iter().filter(sound).filter_map(|blocks| Some(activity(blocks)?.1)).collect();
    let activity = (0..shown.first()?.len())
        .map(|block| stats::median(&shown.iter().map(|levels| levels[block]).collect::<Vec<_>>()));
    let (mut cuts, mut cutting) = (Vec::<Range<usize>>::new(), false);
    for (index, level) in activity.enumerate() {
        cutting = level > if cutting { 0.4 } else { 0.55 };
        match cuts.last_mut() {
            Some(last) if cutting && index < last.end + BLOCKS_MIN => last.end = index + 1,
            _ => cuts.extend(cutting.then_some(index..index + 1)),
        }
    }
    cuts.retain(|cut| cut.len() >= BLOCKS_MIN);
    let in_air = shown[0].len() - cuts.iter().map(Range::len).sum::<usize>();
    Some(cuts).filter(|cuts| !cuts.is_empty() && in_air >= BLOCKS_MIN.max(shown[0].len() / 50))
}

/// Takes each channel's drift out by a line through the samples cut in air, and gives the samples
/// of the longest cut. With no air in the record, that is all of them, unchanged.
pub fn isolate_cut(channels: &mut [Vec<f32>], rate_hz: f64) -> Range<usize> {
    let count = channels.iter().map(Vec::len).min().unwrap_or(0);
    let block = ((0.1 * rate_hz) as usize).min(count / 100).max(16);
    let blocks: Vec<Vec<Moments>> = channels
        .iter()
        .map(|values| values[..count].chunks_exact(block).map(Moments::brief).collect())
        .collect();
    let Some(cuts) = find_cuts(&blocks) else { return 0..count };
    let in_air =
        |index: &usize| cuts.iter().all(|cut| index + 2 < cut.start || *index > cut.end + 1);
    for (values, blocks) in channels.iter_mut().zip(&blocks) {
        let (places, zeros): (Vec<f64>, Vec<f64>) = (0..blocks.len())
            .filter(in_air)
            .map(|index| ((index as f64 + 0.5) * block as f64, blocks[index].mean))
            .unzip();
        let (middle, zero, (first, last)) =
            (stats::mean(&places), stats::mean(&zeros), stats::range(places.iter().copied()));
        let moment = |values: &[f64], about: f64| {
            places
                .iter()
                .zip(values)
                .map(|(place, value)| (place - middle) * (value - about))
                .sum::<f64>()
        };
        // A slope from air on one side only would be thrown far across the cut.
        let slope = if last - first > count as f64 / 2.0 {
            moment(&zeros, zero) / moment(&places, middle)
        } else {
            0.0
        };
        for (index, value) in values.iter_mut().enumerate().filter(|_| !zeros.is_empty()) {
            *value -= (zero + slope * (index as f64 - middle)) as f32;
        }
    }
    let longest = cuts.into_iter().max_by_key(Range::len).unwrap_or_default();
    // The blocks at its ends are partly entry and exit.
    let trim = (longest.len() / 20).max(1);
    (longest.start + trim) * block..(longest.end - trim) * block
}
