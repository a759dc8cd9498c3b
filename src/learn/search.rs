//! The search for a model's settings, on groups that each trial has not seen.

use super::split::{Fold, folds, pick, thinned};
use super::{Recipe, Rows, place_of_least};
use crate::numeric::stats;
use std::collections::{BTreeSet, HashMap};

const INNER_FOLDS: usize = 4;
/// The search looks at no more rows than this.
const ROWS_MAX: usize = 960;
/// Keeps a perfect fit from getting an endless share.
const ERROR_MIN: f64 = 1e-6;
/// The power of the errors is the number of groups over this, within these bounds.
const GROUPS_PER_POWER: f64 = 6.0;
const POWER_MIN: f64 = 1.5;
const POWER_MAX: f64 = 4.0;

/// What one fit learns from, in z-scores.
#[derive(Clone)]
pub(super) struct TrainingSet {
    pub rows: Rows,
    pub targets: Vec<f64>,
    pub groups: Vec<usize>,
}

/// A hash of a row and its group, which mixes by the golden ratio.
fn digest(row: &[f64], group: usize) -> u64 {
    let mut digest = group as u64;
    for value in row {
        digest = (digest.rotate_left(27) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    digest
}

impl TrainingSet {
    pub fn take(&self, rows: &[usize]) -> Self {
        Self {
            rows: self.rows.take(rows.iter().copied()),
            targets: pick(&self.targets, rows),
            groups: pick(&self.groups, rows),
        }
    }

    /// At most so many of its rows, evenly spread.
    pub fn thinned(&self, most: usize) -> Self {
        self.take(&thinned(self.targets.len(), most))
    }

    /// Rows with the same inputs in the same group become one, with their mean target.
    pub fn merged(rows: &Rows, targets: &[f64], groups: &[usize]) -> Self {
        let mut places = HashMap::new();
        let mut firsts = Vec::new();
        let mut sums = Vec::new();
        let mut counts = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let place = *places.entry(digest(row, groups[index])).or_insert(firsts.len());
            if place == firsts.len() {
                firsts.push(index);
                sums.push(0.0);
                counts.push(0.0);
            }
            sums[place] += targets[index];
            counts[place] += 1.0;
        }
        Self {
            rows: rows.take(firsts.iter().copied()),
            targets: sums.iter().zip(counts).map(|(sum, count)| sum / count).collect(),
            groups: pick(groups, &firsts),
        }
    }
}

/// The splits of a search.
pub(super) fn inner_folds(set: &TrainingSet, seed: u64) -> Vec<Fold> {
    let mut folds = folds(&set.groups, INNER_FOLDS, seed);
    folds.retain(|fold| !fold.train.is_empty());
    folds
}

/// The share of each of some models, given its odds and its mean squared error e on unseen groups. It is
/// in proportion to odds · (1 / e)^p. The power p grows with the number of groups, since the more of them
/// the search has seen, the more its verdict counts against the odds.
pub(super) fn shares(rated: &[(f64, f64)], set: &TrainingSet) -> Vec<f64> {
    let groups = set.groups.iter().collect::<BTreeSet<_>>().len();
    let power = (groups as f64 / GROUPS_PER_POWER).clamp(POWER_MIN, POWER_MAX);
    let errors = Vec::from_iter(rated.iter().map(|(_, error)| (error + ERROR_MIN).min(f64::MAX)));
    let least = stats::least(errors.iter().copied());
    let weight = |((odds, _), error): (&(f64, f64), f64)| odds * libm::pow(least / error, power);
    let weights = Vec::from_iter(rated.iter().zip(errors).map(weight));
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// What a search found.
#[derive(Clone, Copy)]
pub(super) struct BestSetting {
    /// Its place among [`Recipe::trials`].
    pub setting: usize,
    /// Its mean squared error.
    pub error: f64,
}

impl BestSetting {
    /// The first setting, taken to be as good as the mean of z-scores is.
    pub const UNTRIED: Self = Self { setting: 0, error: 1.0 };
}

fn squared_error(predicted: &[f64], targets: &[f64]) -> f64 {
    predicted.iter().zip(targets).map(|(value, target)| (value - target) * (value - target)).sum()
}

/// The setting with the least error on unseen groups.
pub(super) fn search(recipe: Recipe, set: &TrainingSet) -> BestSetting {
    let kept = set.thinned(ROWS_MAX);
    let mut sums = Vec::new();
    for fold in inner_folds(&kept, recipe.seed) {
        let [train, test] = [fold.train, fold.test].map(|rows| kept.take(&rows));
        let trials = recipe.trials(&train.rows, &train.targets, &test.rows);
        sums.resize(trials.len(), 0.0);
        for (sum, predicted) in sums.iter_mut().zip(trials) {
            *sum += squared_error(&predicted, &test.targets);
        }
    }
    if sums.is_empty() {
        return BestSetting::UNTRIED;
    }
    // A trial that broke down counts as the worst that a number can be.
    let errors: Vec<f64> =
        sums.iter().map(|sum| (sum / kept.targets.len() as f64).min(f64::MAX)).collect();
    let setting = place_of_least(&errors);
    BestSetting { setting, error: errors[setting] }
}
