//! Grows one regression tree without searching any node afresh.
//!
//! For each row and feature it keeps the weight and the summed target of the node's rows at or
//! below that row. Every split of a node can then be scored on sixteen features at once. When a
//! few rows are split off, their share is taken out of the others. Otherwise the sums are rebuilt
//! from one ranking of all rows.

use super::{Growth, Rows};
use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, Lanes, widest};
use crate::numeric::stats;
use fearless_simd::{f32x16, prelude::*};
use serde::{Deserialize, Serialize};

/// Up to this many rows, comparing them with all others is quicker than ordering them.
const FEW: usize = 40;

/// A split as (feature, first child, threshold), or a leaf as (0, 0, value). Children are adjacent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Node(u32, u32, f64);

impl Node {
    /// The value of the leaf that `row` falls in. A damaged tree gives NaN.
    pub fn descend(tree: &[Self], row: &[f64]) -> f64 {
        let mut at = 0;
        while let Some(&Self(feature, first, value)) = tree.get(at) {
            match row.get(feature as usize) {
                _ if first == 0 => return value,
                Some(&known) if first as usize > at => {
                    at = first as usize + usize::from(known > value)
                }
                _ => break,
            }
        }
        f64::NAN
    }
}

/// The training set, ranked.
pub(super) struct Ranked<'a> {
    rows: &'a Rows,
    targets: &'a [f64],
    /// For each feature, each row's place in its order.
    places: Vec<Vec<u32>>,
    /// For each feature, the row at each place and its level. Equal values have one level.
    orders: Vec<Vec<(u32, f32)>>,
    /// For each row, its level on each feature.
    levels: Vec<Lanes>,
}

impl<'a> Ranked<'a> {
    pub fn new(rows: &'a Rows, targets: &'a [f64]) -> Self {
        let vectors = rows.width().div_ceil(LANES);
        let mut levels = vec![Lanes::default(); rows.len() * vectors];
        let rank = |feature: usize| {
            let mut sorted: Vec<(f64, u32)> =
                rows.iter().map(|row| row[feature]).zip(0..).collect();
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let (mut places, mut order, mut level) = (vec![0; rows.len()], Vec::new(), 0.0);
            for (place, &(value, row)) in sorted.iter().enumerate() {
                level += f32::from(place > 0 && value > sorted[place - 1].0);
                places[row as usize] = place as u32;
                levels[row as usize * vectors + feature / LANES].0[feature % LANES] = level;
                order.push((row, level));
            }
            (places, order)
        };
        let (places, orders) = (0..rows.width()).map(rank).unzip();
        Self { rows, targets, places, orders, levels }
    }

    /// The weight of some rows, and their mean target.
    fn mean(&self, node: &[Drawn]) -> (f64, f64) {
        let weighted =
            node.iter().map(|drawn| (f64::from(drawn.weight), self.targets[drawn.row as usize]));
        let (total, sum) = weighted
            .fold((0.0, 0.0), |sums, (weight, target)| (sums.0 + weight, sums.1 + weight * target));
        (total, sum / total)
    }
}

/// One drawn row on sixteen features.
#[derive(Clone, Copy, Default)]
struct Standing {
    level: Lanes,
    weight: Lanes,
    sum: Lanes,
}

/// One drawn row.
#[derive(Clone, Copy)]
struct Drawn {
    row: u32,
    /// Its place among the drawn rows as they were drawn.
    slot: u32,
    weight: f32,
    /// Its weight times its target, counted from the centre that its sums were built on.
    load: f32,
}

/// Rows up to `level` on `feature` go first.
#[derive(Clone, Copy, Default)]
struct Split {
    /// The square of the first side's summed residual, over the product of the sides' weights.
    score: f32,
    feature: usize,
    level: f32,
}

/// The working memory for one tree after another.
pub(super) struct Grower<'a> {
    ranked: &'a Ranked<'a>,
    growth: Growth,
    /// For each sixteen features, each drawn row.
    standings: Vec<Vec<Standing>>,
    /// For each row, its entry while its node is being rebuilt.
    entries: Vec<Drawn>,
    marks: Vec<u64>,
    places: Vec<u32>,
    /// Which features the present node may use: all ones or all zeros.
    tried: Vec<Lanes>,
}

impl<'a> Grower<'a> {
    pub fn new(ranked: &'a Ranked, growth: Growth) -> Self {
        let (count, vectors) = (ranked.rows.len(), ranked.rows.width().div_ceil(LANES));
        Self {
            ranked,
            growth,
            standings: vec![Vec::new(); vectors],
            entries: vec![Drawn { row: 0, slot: 0, weight: 0.0, load: 0.0 }; count],
            marks: vec![0; count.div_ceil(64)],
            places: Vec::new(),
            tried: vec![Lanes([1.0; LANES]); vectors],
        }
    }

    /// Leaves in `places` the node's places on one feature, rising.
    #[inline(always)]
    fn order(&mut self, node: &[Drawn], feature: usize) {
        let places = node.iter().map(|drawn| self.ranked.places[feature][drawn.row as usize]);
        self.places.clear();
        if self.marks.len() > 8 * node.len() {
            self.places.extend(places);
            return self.places.sort_unstable();
        }
        let marks = &mut self.marks[..];
        places.for_each(|place| marks[place as usize / 64] |= 1 << (place % 64));
        for (word, marks) in (0..).zip(marks) {
            let mut bits = std::mem::take(marks);
            self.places.extend((0..bits.count_ones()).map(|_| {
                let bit = bits.trailing_zeros();
                bits &= bits - 1;
                word * 64 + bit
            }));
        }
    }

    /// Adds the share of `others` to the sums of `node`, or with a sign of -1 takes it out.
    #[inline(always)]
    fn tally<S: Simd>(&mut self, simd: S, node: &[Drawn], others: &[Drawn], sign: f32) {
        let mut few = [(Lanes::default(), 0.0, 0.0); FEW];
        for standings in &mut self.standings {
            for (entry, other) in few.iter_mut().zip(others) {
                *entry =
                    (standings[other.slot as usize].level, sign * other.weight, sign * other.load);
            }
            for drawn in node {
                let standing = &mut standings[drawn.slot as usize];
                let (level, kept) = (standing.level.load(simd), f32::from(sign < 0.0));
                let (mut weight, mut sum) =
                    (standing.weight.load(simd) * kept, standing.sum.load(simd) * kept);
                for (other, its_weight, its_load) in &few[..others.len()] {
                    let below = other.load(simd).simd_le(level);
                    (weight, sum) = (
                        below.select(weight + *its_weight, weight),
                        below.select(sum + *its_load, sum),
                    );
                }
                standing.weight.store(weight);
                standing.sum.store(sum);
            }
        }
    }

    /// Builds a node's sums from nothing, about its own mean.
    #[inline(always)]
    fn rebuild<S: Simd>(&mut self, simd: S, node: &mut [Drawn], unit: f64) {
        let (targets, (total, mean)) = (self.ranked.targets, self.ranked.mean(node));
        for drawn in &mut *node {
            drawn.load = drawn.weight * ((targets[drawn.row as usize] - mean) / unit) as f32;
            self.entries[drawn.row as usize] = *drawn;
        }
        if node.len() <= FEW {
            return self.tally(simd, node, node, 1.0);
        }
        for feature in 0..self.ranked.rows.width() {
            self.order(node, feature);
            let (order, standings) =
                (&self.ranked.orders[feature][..], &mut self.standings[feature / LANES][..]);
            // From the top down, so that equal values all get the sums of the last of them.
            let (mut left, mut kept, mut above) = ((total as f32, 0.0), (0.0, 0.0), f32::INFINITY);
            for &place in self.places.iter().rev() {
                let (row, level) = order[place as usize];
                let Drawn { slot, weight, load, .. } = self.entries[row as usize];
                kept = if level < above { left } else { kept };
                let standing = &mut standings[slot as usize];
                (standing.weight.0[feature % LANES], standing.sum.0[feature % LANES]) = kept;
                (left, above) = ((left.0 - weight, left.1 - load), level);
            }
        }
    }

    #[inline(always)]
    fn best_split<S: Simd>(&self, simd: S, node: &[Drawn], total: f32) -> Split {
        let (mut best, zero) = (Split::default(), f32x16::splat(simd, 0.0));
        let mean = node.iter().map(|drawn| drawn.load).sum::<f32>() / total;
        // In a tiny node many features tie. Starting anywhere keeps the first from always winning.
        let (start, vectors) = (node[0].row as usize, self.standings.len());
        for vector in (start % vectors..vectors).chain(0..start % vectors) {
            let (mut scores, mut levels) = (zero, zero);
            for drawn in node {
                let standing = &self.standings[vector][drawn.slot as usize];
                let weight = standing.weight.load(simd);
                let (off, sides) =
                    (standing.sum.load(simd) - weight * mean, weight * (-weight + total));
                let score = sides.simd_gt(zero).select(off * off / sides, zero);
                levels = score.simd_gt(scores).select(standing.level.load(simd), levels);
                scores = scores.max(score);
            }
            let scores = scores * self.tried[vector].load(simd);
            let score = scores.reduce_max();
            if score > best.score {
                let turn = (start / vectors % LANES) as u32;
                let lane = ((scores.simd_eq(score).to_bitmask() as u16)
                    .rotate_right(turn)
                    .trailing_zeros()
                    + turn) as usize
                    % LANES;
                best = Split { score, feature: vector * LANES + lane, level: levels[lane] };
            }
        }
        best
    }

    /// Draws a bootstrap sample.
    fn draw(&mut self, random: &mut Random) -> Vec<Drawn> {
        let (count, vectors) = (self.ranked.rows.len(), self.standings.len());
        let mut rows: Vec<u32> =
            (0..count.min(self.growth.rows_max)).map(|_| random.below(count) as u32).collect();
        rows.sort_unstable();
        let drawn = rows.chunk_by(|a, b| a == b).zip(0..).map(|(same, slot)| Drawn {
            row: same[0],
            slot,
            weight: same.len() as f32,
            load: 0.0,
        });
        let drawn: Vec<Drawn> = drawn.collect();
        for (vector, standings) in self.standings.iter_mut().enumerate() {
            standings.clear();
            standings.extend(drawn.iter().map(|drawn| Standing {
                level: self.ranked.levels[drawn.row as usize * vectors + vector],
                ..Standing::default()
            }));
        }
        drawn
    }

    /// Marks a random share of the features as those that a node may use.
    fn choose(&mut self, features: &mut [usize], random: &mut Random) {
        let count = ((self.growth.feature_share * features.len() as f64) as usize).max(1);
        if count < features.len() {
            self.tried.fill(Lanes::default());
            for first in 0..count {
                features.swap(
                    first,
                    first + ((random.word() as usize * (features.len() - first)) >> 32),
                );
                self.tried[features[first] / LANES].0[features[first] % LANES] = 1.0;
            }
        }
    }

    /// A tree on a bootstrap sample, and the fall in squared error that each feature gave.
    pub fn grow(&mut self, random: Random) -> (Vec<Node>, Vec<f64>) {
        widest!(simd => self.grow_with(simd, random))
    }

    #[inline(always)]
    fn grow_with<S: Simd>(&mut self, simd: S, mut random: Random) -> (Vec<Node>, Vec<f64>) {
        let Ranked { rows, targets, .. } = *self.ranked;
        let (mut drawn, mut features) =
            (self.draw(&mut random), (0..rows.width()).collect::<Vec<_>>());
        let (mut tree, mut gains) = (vec![Node(0, 0, 0.0)], vec![0.0; rows.width()]);
        let (mut open, unit) =
            (vec![(0, &mut drawn[..], false)], stats::deviation(targets).max(f64::MIN_POSITIVE));
        while let Some((index, node, is_built)) = open.pop() {
            let (total, mean) = self.ranked.mean(node);
            tree[index].2 = mean;
            if node.iter().all(|drawn| targets[drawn.row as usize] == targets[node[0].row as usize])
            {
                continue;
            }
            if !is_built {
                self.rebuild(simd, node, unit);
            }
            self.choose(&mut features, &mut random);
            let Split { score, feature, level } = self.best_split(simd, node, total as f32);
            if score <= 0.0 {
                continue;
            }
            gains[feature] += f64::from(score) * total;
            let (mut firsts, mut below, mut above) = (0, f64::MIN, f64::MAX);
            for at in 0..node.len() {
                let value = rows.row(node[at].row as usize)[feature];
                if self.standings[feature / LANES][node[at].slot as usize].level.0[feature % LANES]
                    <= level
                {
                    node.swap(at, firsts);
                    (firsts, below) = (firsts + 1, below.max(value));
                } else {
                    above = above.min(value);
                }
            }
            tree[index] = Node(feature as u32, tree.len() as u32, below.midpoint(above));
            let (first, second) = node.split_at_mut(firsts);
            let mut sides = [(tree.len(), first, false), (tree.len() + 1, second, false)];
            sides.sort_by_key(|side| side.1.len());
            if sides[0].1.len() <= FEW && sides[1].1.len() > 2 * sides[0].1.len().min(FEW / 2) {
                self.tally(simd, sides[1].1, sides[0].1, -1.0);
                sides[1].2 = true;
            }
            open.extend(sides);
            tree.extend([Node(0, 0, 0.0); 2]);
        }
        (tree, gains)
    }
}
