//! Grows one regression tree without ever sorting a node.
//!
//! The rows are ranked once on each feature. A large node gets its order by marking its ranks in a
//! bit set. A small one compares every pair of its rows, on sixteen features at once.

use super::{Growth, Rows};
use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, Lanes, widest};
use crate::numeric::stats;
use fearless_simd::{f32x16, prelude::*};
use serde::{Deserialize, Serialize};

/// Up to this many rows, comparing all pairs is quicker than ordering them.
const SMALL: usize = 72;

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

    fn level(&self, row: u32, feature: usize) -> f32 {
        let vectors = self.rows.width().div_ceil(LANES);
        self.levels[row as usize * vectors + feature / LANES].0[feature % LANES]
    }
}

/// The best split found so far: rows up to `level` on `feature` go first.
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
    /// Each row's weight, and its weighted residual from the present node's mean.
    loads: Vec<[f32; 2]>,
    marks: Vec<u64>,
    places: Vec<u32>,
    gathered: Vec<Lanes>,
    node_loads: Vec<[f32; 2]>,
}

impl<'a> Grower<'a> {
    pub fn new(ranked: &'a Ranked, growth: Growth) -> Self {
        let count = ranked.rows.len();
        let (loads, marks) = (vec![[0.0; 2]; count], vec![0; count.div_ceil(64)]);
        Self {
            ranked,
            growth,
            loads,
            marks,
            places: Vec::new(),
            gathered: Vec::new(),
            node_loads: Vec::new(),
        }
    }

    #[inline(always)]
    fn split_large(&mut self, node: &[u32], features: &[usize], total: f32) -> Split {
        let mut best = Split::default();
        for &feature in features {
            let (places, order) = (&self.ranked.places[feature], &self.ranked.orders[feature]);
            self.places.clear();
            if self.marks.len() > 8 * node.len() {
                self.places.extend(node.iter().map(|&row| places[row as usize]));
                self.places.sort_unstable();
            } else {
                for place in node.iter().map(|&row| places[row as usize]) {
                    self.marks[place as usize / 64] |= 1 << (place % 64);
                }
                for (word, marks) in (0..).zip(&mut self.marks) {
                    self.places.extend((0..marks.count_ones()).map(|_| {
                        let bit = marks.trailing_zeros();
                        *marks &= *marks - 1;
                        word * 64 + bit
                    }));
                }
            }
            let (mut weight, mut sum, mut below) = (0.0, 0.0, f32::INFINITY);
            for &place in &self.places {
                let (row, level) = order[place as usize];
                let sides = weight * (total - weight);
                if sum * sum > best.score * sides && level > below {
                    best = Split { score: sum * sum / sides, feature, level: below };
                }
                let load = self.loads[row as usize];
                (weight, sum, below) = (weight + load[0], sum + load[1], level);
            }
        }
        best
    }

    #[inline(always)]
    fn split_small<S: Simd>(
        &mut self,
        simd: S,
        node: &[u32],
        features: &[usize],
        total: f32,
    ) -> Split {
        let (mut best, zero) = (Split::default(), f32x16::splat(simd, 0.0));
        let (width, levels) = (self.ranked.rows.width(), &self.ranked.levels);
        let vectors = width.div_ceil(LANES);
        self.node_loads.clear();
        self.node_loads.extend(node.iter().map(|&row| self.loads[row as usize]));
        self.gathered.resize(node.len().next_multiple_of(4), Lanes::default());
        for (vector, group) in features.chunks(LANES).enumerate() {
            let padded: [usize; LANES] = std::array::from_fn(|lane| group[lane % group.len()]);
            for (gathered, &row) in self.gathered.iter_mut().zip(node) {
                let row = &levels[row as usize * vectors..][..vectors];
                *gathered = match features.len() == width {
                    true => row[vector],
                    false => Lanes(padded.map(|feature| row[feature / LANES].0[feature % LANES])),
                };
            }
            let (mut scores, mut at) = (zero, zero);
            for cuts in self.gathered.as_chunks::<4>().0 {
                let (mut weights, mut sums) = ([zero; 4], [zero; 4]);
                for (levels, [weight, residual]) in self.gathered.iter().zip(&self.node_loads) {
                    for cut in 0..4 {
                        let first = levels.load(simd).simd_le(cuts[cut].load(simd));
                        weights[cut] = first.select(weights[cut] + *weight, weights[cut]);
                        sums[cut] = first.select(sums[cut] + *residual, sums[cut]);
                    }
                }
                for cut in 0..4 {
                    let sides = weights[cut] * (-weights[cut] + total);
                    let score = sums[cut] * sums[cut] / sides;
                    let better = sides.simd_gt(zero) & score.simd_gt(scores);
                    (scores, at) =
                        (better.select(score, scores), better.select(cuts[cut].load(simd), at));
                }
            }
            if scores.reduce_max() >= best.score {
                // In a tiny node many features tie. Starting anywhere keeps the first from always winning.
                for lane in (0..LANES)
                    .map(|lane| (lane + node[0] as usize) % LANES)
                    .filter(|&lane| lane < group.len())
                {
                    let wins_tie = scores[lane] == best.score
                        && (node[0] as usize + vector) % (vector + 1) == 0;
                    if scores[lane] > best.score || wins_tie {
                        best = Split { score: scores[lane], feature: group[lane], level: at[lane] };
                    }
                }
            }
        }
        best
    }

    /// A tree on a bootstrap sample, and the fall in squared error that each feature gave.
    pub fn grow(&mut self, mut random: Random) -> (Vec<Node>, Vec<f64>) {
        let Ranked { rows, targets, .. } = *self.ranked;
        self.loads.fill([0.0; 2]);
        (0..rows.len().min(self.growth.rows_max))
            .for_each(|_| self.loads[random.below(rows.len())][0] += 1.0);
        let mut drawn: Vec<u32> =
            (0..rows.len() as u32).filter(|&row| self.loads[row as usize][0] > 0.0).collect();
        let tried =
            ((self.growth.feature_share * rows.width() as f64) as usize).clamp(1, rows.width());
        let mut features: Vec<usize> = (0..rows.width()).collect();
        let (mut tree, mut gains) = (vec![Node(0, 0, 0.0)], vec![0.0; rows.width()]);
        let mut open = vec![(0, &mut drawn[..])];
        let unit = stats::deviation(targets).max(f64::MIN_POSITIVE);
        while let Some((index, node)) = open.pop() {
            let weighted = node
                .iter()
                .map(|&row| (f64::from(self.loads[row as usize][0]), targets[row as usize]));
            let (total, sum) =
                weighted.fold((0.0, 0.0), |sums, (w, y)| (sums.0 + w, sums.1 + w * y));
            tree[index].2 = sum / total;
            if node.iter().all(|&row| targets[row as usize] == targets[node[0] as usize]) {
                continue;
            }
            for &row in &*node {
                let load = &mut self.loads[row as usize];
                load[1] = load[0] * ((targets[row as usize] - sum / total) / unit) as f32;
            }
            for first in (0..tried).filter(|_| tried < rows.width()) {
                features
                    .swap(first, first + (random.word() as usize * (rows.width() - first) >> 32));
            }
            let Split { score, feature, level } = match node.len() {
                ..=SMALL => {
                    widest!(simd => self.split_small(simd, node, &features[..tried], total as f32))
                }
                _ => widest!(_simd => self.split_large(node, &features[..tried], total as f32)),
            };
            if score <= 0.0 {
                continue;
            }
            gains[feature] += f64::from(score) * total;
            let (mut firsts, mut below, mut above) = (0, f64::MIN, f64::MAX);
            for at in 0..node.len() {
                let value = rows.row(node[at] as usize)[feature];
                if self.ranked.level(node[at], feature) <= level {
                    node.swap(at, firsts);
                    (firsts, below) = (firsts + 1, below.max(value));
                } else {
                    above = above.min(value);
                }
            }
            tree[index] = Node(feature as u32, tree.len() as u32, below.midpoint(above));
            let (first, second) = node.split_at_mut(firsts);
            open.extend([(tree.len(), first), (tree.len() + 1, second)]);
            tree.extend([Node(0, 0, 0.0); 2]);
        }
        (tree, gains)
    }
}
