//! A random forest of regression trees, with impurity importances.

use super::Rows;
use super::tree::{Grower, Node, Ranked};
use crate::numeric::random::Random;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// How a forest is grown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Growth {
    /// The number of trees.
    pub trees: usize,
    /// The share of the features tried at each split.
    pub feature_share: f64,
    /// The most rows that one tree draws, up to 4,095.
    pub rows_max: usize,
}

impl Default for Growth {
    fn default() -> Self {
        Self { trees: 100, feature_share: 1.0, rows_max: 4000 }
    }
}

/// Full-depth trees, each on a bootstrap sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forest {
    trees: Vec<Vec<Node>>,
    /// Each feature's share of the fall in squared error.
    pub importances: Vec<f64>,
}

impl Forest {
    /// Grows a forest on one row or more.
    pub fn fit(rows: &Rows, targets: &[f64], growth: Growth, seed: u64) -> Self {
        let ranked = Ranked::new(rows, targets);
        let grow =
            |grower: &mut Grower, tree: usize| grower.grow(Random::new(seed, "tree", tree as u64));
        let grown: Vec<_> = (0..growth.trees)
            .into_par_iter()
            .map_init(|| Grower::new(&ranked, growth), grow)
            .collect();
        let mut importances = vec![0.0; rows.width()];
        for (_, gains) in &grown {
            let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE) * growth.trees as f64;
            importances.iter_mut().zip(gains).for_each(|(sum, gain)| *sum += gain / total);
        }
        Self { trees: grown.into_iter().map(|(tree, _)| tree).collect(), importances }
    }

    /// The mean of the trees for each row.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        let mut sums = vec![0.0; rows.len()];
        for tree in &self.trees {
            sums.iter_mut()
                .zip(rows.iter())
                .for_each(|(sum, row)| *sum += Node::descend(tree, row));
        }
        sums.iter().map(|sum| sum / self.trees.len() as f64).collect()
    }
}
