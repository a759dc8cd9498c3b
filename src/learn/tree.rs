//! Grows one regression tree without searching any node afresh.
//!
//! For each row and feature it keeps the weight and the summed target of the node's rows at or
//! below that row, packed in one integer. Every split of a node can then be scored on sixteen
//! features at once. When a few rows are split off, their share is taken out of the others.
//! Otherwise the sums are rebuilt from the order of an ancestor's rows.

use super::{Growth, Rows};
use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, Lanes, widest};
use fearless_simd::{f32x16, i32x16, prelude::*};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Up to this many rows, comparing them with all others is quicker than ordering them.
const FEW: usize = 24;
/// A packed sum has its weight in this many low bits, and its target in the rest.
const WEIGHT_BITS: u32 = 12;
/// The most rows that a tree draws.
const DRAWN_MAX: usize = (1 << WEIGHT_BITS) - 1;
/// A node's residuals are scaled so that their sizes add up to this.
const LOAD: f64 = (1 << (31 - WEIGHT_BITS)) as f64 * 1.9;
/// Sums are rebuilt once the residuals have shrunk by this factor, which keeps their digits.
const SHRINK_MAX: f64 = 8.0;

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
    /// For each feature, the rows in rising order, and whether any two are equal.
    orders: Vec<(Vec<u32>, bool)>,
    /// For each row, its level on each feature. Equal values have one level.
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
            let mut level = 0;
            for (place, &(value, row)) in sorted.iter().enumerate() {
                level += usize::from(place > 0 && value > sorted[place - 1].0);
                levels[row as usize * vectors + feature / LANES].0[feature % LANES] = level as f32;
            }
            (sorted.iter().map(|entry| entry.1).collect(), level + 1 < sorted.len())
        };
        Self { rows, targets, orders: (0..rows.width()).map(rank).collect(), levels }
    }
}

/// One drawn row.
#[derive(Clone, Copy)]
struct Drawn {
    row: u32,
    /// Its place among the drawn rows as they were drawn.
    slot: u16,
    weight: u16,
    /// Its weight, and that times its residual as of the last rebuilding.
    packed: i32,
    target: f64,
}

/// Packed sums on sixteen features.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Sums([i32; LANES]);

/// The weight and the load of packed sums.
#[inline(always)]
fn unpacked<S: Simd>(packed: i32x16<S>) -> (f32x16<S>, f32x16<S>) {
    ((packed & DRAWN_MAX as i32).to_float(), (packed >> WEIGHT_BITS).to_float())
}

/// The working memory for one tree after another.
pub(super) struct Grower<'a> {
    ranked: &'a Ranked<'a>,
    growth: Growth,
    /// For each sixteen features, the levels and the sums of each slot.
    standings: Vec<(Vec<Lanes>, Vec<Sums>)>,
    /// A stack of the orders of ancestors. Each lists its slots for one feature after another.
    orders: Vec<u16>,
    /// For each slot, its packed value while its node is being rebuilt, and else zero.
    members: Vec<i32>,
    /// Which features the present node may use: ones and zeros.
    tried: Vec<Lanes>,
}

impl<'a> Grower<'a> {
    pub fn new(ranked: &'a Ranked, growth: Growth) -> Self {
        let width = ranked.rows.width();
        let real = |vector: usize| Lanes::from_fn(|lane| f64::from(vector * LANES + lane < width));
        Self {
            ranked,
            growth,
            standings: vec![Default::default(); width.div_ceil(LANES)],
            orders: Vec::new(),
            members: vec![0; 1 << WEIGHT_BITS],
            tried: (0..width.div_ceil(LANES)).map(real).collect(),
        }
    }

    /// Sets the sums of `node` to the share of `others`, or takes that share out of them.
    #[inline(always)]
    fn tally<S: Simd>(&mut self, simd: S, node: &[Drawn], others: &[Drawn], take_out: bool) {
        let zero = i32x16::splat(simd, 0);
        for (levels, sums) in &mut self.standings {
            for drawn in node {
                let (level, mut share) = (levels[drawn.slot as usize].load(simd), zero);
                for other in others {
                    let below = levels[other.slot as usize].load(simd).simd_le(level);
                    share += below.select(i32x16::splat(simd, other.packed), zero);
                }
                let sums = &mut sums[drawn.slot as usize].0;
                if take_out { i32x16::load_array_ref(simd, sums) - share } else { share }
                    .store_array(sums);
            }
        }
    }

    /// Builds a node's sums from an ancestor's orders, and gives the place of its own.
    fn scan(&mut self, node: &[Drawn], ancestor: Range<usize>) -> Range<usize> {
        let (width, count) = (self.ranked.orders.len(), node.len());
        let end = ancestor.end + width * count;
        self.orders.resize(self.orders.len().max(end + 1), 0);
        let (earlier, mut own) = self.orders.split_at_mut(ancestor.end);
        let members = &mut self.members[..=DRAWN_MAX];
        node.iter().for_each(|drawn| members[drawn.slot as usize] = drawn.packed);
        for (feature, wider) in
            earlier[ancestor.start..].chunks_exact(ancestor.len() / width).enumerate()
        {
            let mut kept = 0;
            for &slot in wider {
                own[kept] = slot;
                kept += usize::from(members[slot as usize & DRAWN_MAX] != 0);
            }
            let ((levels, sums), lane, mut sum) =
                (&mut self.standings[feature / LANES], feature % LANES, 0_i32);
            for &slot in &own[..count] {
                sum = sum.wrapping_add(members[slot as usize & DRAWN_MAX]);
                sums[slot as usize].0[lane] = sum;
            }
            if self.ranked.orders[feature].1 {
                // Equal values all get the sums of the last of them.
                let mut above = f32::INFINITY;
                for &slot in own[..count].iter().rev() {
                    let (level, own) =
                        (levels[slot as usize].0[lane], &mut sums[slot as usize].0[lane]);
                    sum = if level < above { *own } else { sum };
                    (*own, above) = (sum, level);
                }
            }
            own = &mut own[count..];
        }
        node.iter().for_each(|drawn| members[drawn.slot as usize] = 0);
        ancestor.end..end
    }

    /// The feature and level up to which rows go first, in the split that lowers the error most.
    #[inline(always)]
    fn best_split<S: Simd>(&self, simd: S, node: &[Drawn]) -> Option<(usize, f32)> {
        let whole = node.iter().fold(0_i32, |sum, drawn| sum.wrapping_add(drawn.packed));
        let (total, load) = unpacked(i32x16::splat(simd, whole));
        let (zero, mean) = (f32x16::splat(simd, 0.0), load / total);
        // The square of the first side's summed residual, over the product of the sides' weights.
        macro_rules! score {
            ($sums:expr) => {{
                let (weight, load) = unpacked(i32x16::load_array_ref(simd, &$sums.0));
                let (off, sides) = (load - weight * mean, weight * (total - weight));
                sides.simd_gt(zero).select(off * off / sides, zero)
            }};
        }
        // In a tiny node many features tie. Starting anywhere keeps the first from always winning.
        let (start, vectors) = (node[0].row as usize, self.standings.len());
        let (mut best, mut best_vector) = (zero, zero);
        for vector in (start % vectors..vectors).chain(0..start % vectors) {
            let (sums, mut scores) = (&self.standings[vector].1[..], zero);
            for drawn in node {
                scores = scores.max(score!(sums[drawn.slot as usize]));
            }
            scores *= self.tried[vector].load(simd);
            best_vector =
                scores.simd_gt(best).select(f32x16::splat(simd, vector as f32), best_vector);
            best = best.max(scores);
        }
        let (top, turn) = (best.reduce_max(), (start / vectors % LANES) as u32);
        let tops = best.simd_eq(top).to_bitmask() as u16;
        let lane = (tops.rotate_right(turn).trailing_zeros() + turn) as usize % LANES;
        let (levels, sums) = &self.standings[best_vector[lane] as usize];
        for drawn in node.iter().filter(|_| top > 0.0) {
            if score!(sums[drawn.slot as usize]).simd_eq(top).to_bitmask() >> lane & 1 == 1 {
                return Some((
                    best_vector[lane] as usize * LANES + lane,
                    levels[drawn.slot as usize].0[lane],
                ));
            }
        }
        None
    }

    /// Draws a bootstrap sample, and puts its orders at the foot of the stack.
    fn draw(&mut self, random: &mut Random) -> Vec<Drawn> {
        let (Ranked { rows, targets, orders, levels }, vectors) =
            (self.ranked, self.standings.len());
        let mut picked: Vec<u32> = (0..rows.len().min(self.growth.rows_max).min(DRAWN_MAX))
            .map(|_| random.below(rows.len()) as u32)
            .collect();
        picked.sort_unstable();
        let drawn = picked.chunk_by(|a, b| a == b).zip(0..).map(|(same, slot)| Drawn {
            row: same[0],
            slot,
            weight: same.len() as u16,
            packed: 0,
            target: targets[same[0] as usize],
        });
        let drawn: Vec<Drawn> = drawn.collect();
        for (vector, (own, sums)) in self.standings.iter_mut().enumerate() {
            own.clear();
            own.extend(drawn.iter().map(|drawn| levels[drawn.row as usize * vectors + vector]));
            sums.resize(drawn.len(), Sums::default());
        }
        let (mut slots, mut kept) = (vec![u16::MAX; rows.len()], 0);
        drawn.iter().for_each(|drawn| slots[drawn.row as usize] = drawn.slot);
        self.orders.resize(self.orders.len().max(orders.len() * drawn.len() + 1), 0);
        let stack = &mut self.orders[..];
        for (order, _) in orders {
            for &row in order {
                let slot = slots[row as usize];
                stack[kept] = slot;
                kept += usize::from(slot != u16::MAX);
            }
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
        let rows = self.ranked.rows;
        let (mut drawn, mut features) =
            (self.draw(&mut random), (0..rows.width()).collect::<Vec<_>>());
        let (mut tree, mut gains) = (vec![Node(0, 0, 0.0)], vec![0.0; rows.width()]);
        // An open node has its ancestor's orders, and the size of the residuals that its sums hold.
        let mut open = vec![(0, 0..rows.width() * drawn.len(), f64::INFINITY, &mut drawn[..])];
        while let Some((index, mut orders, mut built, node)) = open.pop() {
            let (total, mean) = weighed(node);
            tree[index].2 = mean;
            if node.iter().all(|drawn| drawn.target == node[0].target) {
                continue;
            }
            let residual = |drawn: &Drawn| f64::from(drawn.weight) * (drawn.target - mean);
            let size: f64 = node.iter().map(|drawn| residual(drawn).abs()).sum();
            if built.is_infinite() || size * SHRINK_MAX < built {
                // In a tiny node, the rounding of the mean can leave all residuals on one side.
                built = size + node.iter().map(residual).sum::<f64>().abs();
                for drawn in &mut *node {
                    drawn.packed = (((residual(drawn) / built * LOAD) as i32) << WEIGHT_BITS)
                        + i32::from(drawn.weight);
                }
                if node.len() <= FEW {
                    self.tally(simd, node, node, false);
                } else {
                    orders = self.scan(node, orders);
                }
            }
            self.choose(&mut features, &mut random);
            let Some((feature, level)) = self.best_split(simd, node) else { continue };
            let (mut firsts, mut below, mut above) = (0, f64::MIN, f64::MAX);
            let levels = &self.standings[feature / LANES].0;
            for at in 0..node.len() {
                let value = rows.row(node[at].row as usize)[feature];
                let is_first = levels[node[at].slot as usize].0[feature % LANES] <= level;
                node.swap(at, firsts);
                firsts += usize::from(is_first);
                (below, above) =
                    if is_first { (below.max(value), above) } else { (below, above.min(value)) };
            }
            tree[index] = Node(feature as u32, tree.len() as u32, below.midpoint(above));
            let (first, second) = node.split_at_mut(firsts);
            let (weight, its_mean) = weighed(first);
            gains[feature] +=
                (its_mean - mean) * (its_mean - mean) * weight * total / (total - weight);
            let mut sides = [
                (tree.len(), orders.clone(), f64::INFINITY, first),
                (tree.len() + 1, orders, f64::INFINITY, second),
            ];
            sides.sort_by_key(|side| side.3.len());
            if sides[0].3.len() <= FEW && sides[1].3.len() > sides[0].3.len() {
                self.tally(simd, sides[1].3, sides[0].3, true);
                sides[1].2 = built;
            }
            open.extend(sides);
            tree.extend([Node(0, 0, 0.0); 2]);
        }
        (tree, gains)
    }
}

/// The weight of some rows, and their mean target.
fn weighed(node: &[Drawn]) -> (f64, f64) {
    let (total, sum) = node.iter().fold((0.0, 0.0), |(total, sum), drawn| {
        (total + f64::from(drawn.weight), sum + f64::from(drawn.weight) * drawn.target)
    });
    (total, sum / total)
}
