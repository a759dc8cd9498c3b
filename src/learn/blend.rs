//! One model or several, with their scaling and their search, all learnt from the training rows alone.

use super::regressor::Regressor;
use super::split::{folds, pick, thinned};
use super::{Kind, Recipe, Rows, Scale};
use crate::numeric::stats;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const INNER_FOLDS: usize = 4;
/// The search for settings looks at no more rows than this.
const SEARCH_ROWS_MAX: usize = 320;
/// Inputs and outputs may go this share of their trained range beyond it, and no further.
const REACH: f64 = 0.15;
/// Predictions are made this many rows at a time.
const BATCH: usize = 512;

/// The scale and the range of one column in training.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Span {
    scale: Scale,
    low: f64,
    high: f64,
    /// What stands in for a missing value.
    middle: f64,
}

impl Span {
    fn of(values: &[f64]) -> Self {
        let mut known: Vec<f64> = thinned(values.len(), 4000)
            .into_iter()
            .map(|row| values[row])
            .filter(|value| value.is_finite())
            .collect();
        known.extend(known.is_empty().then_some(0.0));
        known.sort_by(f64::total_cmp);
        let at = |share: f64| stats::interpolate(&known, share * (known.len() - 1) as f64);
        // A few absurd values, such as a sensor's garbage, must not set the scale.
        let wild = if at(0.9) > at(0.1) { 5.0 * (at(0.9) - at(0.1)) } else { f64::MAX };
        let (low, high) =
            stats::range(values.iter().copied().chain([at(0.5)]).filter(|value| value.is_finite()));
        let (low, high) = (low.max(at(0.1) - wild), high.min(at(0.9) + wild));
        Self {
            scale: Scale::of(&known.iter().map(|value| value.clamp(low, high)).collect::<Vec<_>>()),
            low,
            high,
            middle: at(0.5),
        }
    }

    fn held(&self, value: f64) -> f64 {
        let reach = REACH * (self.high - self.low);
        if value.is_nan() {
            self.middle
        } else {
            value.min(self.high + reach).max(self.low - reach)
        }
    }

    /// How far a value lies outside the range, in ranges, up to 1.
    fn excess(&self, value: f64) -> f64 {
        ((value - self.high).max(self.low - value) / (self.high - self.low).max(1e-12))
            .clamp(0.0, 1.0)
            .max(0.0)
    }
}

/// A fitted model, from inputs in their own units to a target in its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blend {
    inputs: Vec<Span>,
    target: Span,
    members: Vec<(Kind, f64, Regressor)>,
}

/// Rows with the same inputs in the same group become one, with their mean target.
fn merged(rows: &Rows, targets: &[f64], groups: &[usize]) -> (Rows, Vec<f64>, Vec<usize>) {
    let (mut places, mut firsts, mut sums) = (HashMap::new(), Vec::new(), Vec::<(f64, f64)>::new());
    for (index, row) in rows.iter().enumerate() {
        let digest = row.iter().fold(groups[index] as u64, |digest, value| {
            (digest.rotate_left(27) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        let place = *places.entry(digest).or_insert(firsts.len());
        if place == firsts.len() {
            firsts.push(index);
            sums.push((0.0, 0.0));
        }
        sums[place] = (sums[place].0 + targets[index], sums[place].1 + 1.0);
    }
    (
        rows.take(firsts.iter().copied()),
        sums.iter().map(|(sum, count)| sum / count).collect(),
        pick(groups, &firsts),
    )
}

/// The setting with the least error on unseen groups, and that mean squared error.
fn search(recipe: Recipe, rows: &Rows, targets: &[f64], groups: &[usize]) -> (usize, f64) {
    let kept = thinned(
        rows.len(),
        if recipe.kind == Kind::Gp { SEARCH_ROWS_MAX } else { 3 * SEARCH_ROWS_MAX },
    );
    let mut sums = Vec::new();
    for (train, test) in folds(&pick(groups, &kept), INNER_FOLDS, recipe.seed)
        .into_iter()
        .filter(|fold| !fold.0.is_empty())
    {
        let (train, test) = (pick(&kept, &train), pick(&kept, &test));
        let trials = recipe.trials(
            &rows.take(train.iter().copied()),
            &pick(targets, &train),
            &rows.take(test.iter().copied()),
        );
        sums.resize(trials.len(), 0.0);
        for (sum, predicted) in sums.iter_mut().zip(trials) {
            *sum += predicted
                .iter()
                .zip(&test)
                .map(|(value, &row)| (value - targets[row]) * (value - targets[row]))
                .sum::<f64>();
        }
    }
    sums.into_iter()
        .map(|sum| (sum / kept.len() as f64).min(f64::MAX))
        .enumerate()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap_or((0, 1.0))
}

impl Blend {
    /// Fits one row or more. Rows of one group never check each other.
    pub fn fit(recipe: Recipe, rows: &Rows, targets: &[f64], groups: &[usize]) -> Self {
        let mut inputs: Vec<Span> =
            (0..rows.width()).map(|column| Span::of(&rows.column(column))).collect();
        if matches!(recipe.kind, Kind::Cnn | Kind::CnnLstm) && recipe.channels > 1 {
            // Each step of a raw signal must have the same scale as the next.
            let pooled = |channel: usize| {
                Span::of(
                    &rows
                        .iter()
                        .flatten()
                        .skip(channel)
                        .step_by(recipe.channels)
                        .copied()
                        .collect::<Vec<_>>(),
                )
            };
            inputs = (0..recipe.channels)
                .map(pooled)
                .collect::<Vec<_>>()
                .into_iter()
                .cycle()
                .take(rows.width())
                .collect();
        }
        let mut blend = Self { inputs, target: Span::of(targets), members: Vec::new() };
        let scores: Vec<f64> = targets
            .iter()
            .map(|&target| blend.target.scale.score(blend.target.held(target)))
            .collect();
        let (rows, scores, groups) = merged(&blend.scores(rows), &scores, groups);
        let kinds = if recipe.kind == Kind::Auto {
            vec![Kind::Gp, Kind::Elm, Kind::Forest, Kind::Ridge]
        } else {
            vec![recipe.kind]
        };
        let member = |&kind: &Kind| {
            let (recipe, searched) = (
                Recipe { kind, ..recipe },
                kinds.len() > 1 || matches!(kind, Kind::Elm | Kind::Gp | Kind::Ridge),
            );
            let (setting, error) =
                if searched { search(recipe, &rows, &scores, &groups) } else { (0, 1.0) };
            (kind, 1.0 / (error + 1e-6), recipe.fit(setting, &rows, &scores))
        };
        blend.members = kinds.par_iter().map(member).collect();
        // The more groups the search has seen, the more its verdict counts against a plain average.
        let power = (groups.iter().collect::<std::collections::BTreeSet<_>>().len() as f64 / 15.0)
            .clamp(0.5, 4.0);
        let best = stats::range(blend.members.iter().map(|member| member.1)).1;
        blend.members.iter_mut().for_each(|member| member.1 = libm::pow(member.1 / best, power));
        let total: f64 = blend.members.iter().map(|member| member.1).sum();
        blend.members.iter_mut().for_each(|member| member.1 /= total);
        blend
    }

    fn scores(&self, rows: &Rows) -> Rows {
        Rows::of(
            rows.width(),
            rows.iter().flat_map(|row| {
                row.iter()
                    .zip(&self.inputs)
                    .map(|(&value, span)| span.scale.score(span.held(value)))
            }),
        )
    }

    /// The number of inputs.
    pub fn width(&self) -> usize {
        self.inputs.len()
    }

    /// Each member's kind and share.
    pub fn shares(&self) -> Vec<(Kind, f64)> {
        self.members.iter().map(|member| (member.0, member.1)).collect()
    }

    /// The prediction for each row. It never runs far beyond the targets of training.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        let batch = |first: usize| {
            let scores = self.scores(&rows.take(first..rows.len().min(first + BATCH)));
            let mut sums = vec![0.0; scores.len()];
            for (_, share, member) in &self.members {
                sums.iter_mut().zip(member.predict(&scores)).for_each(|(sum, score)| {
                    *sum += share * self.target.held(self.target.scale.value(score))
                });
            }
            sums
        };
        (0..rows.len().div_ceil(BATCH))
            .into_par_iter()
            .flat_map_iter(|index| batch(index * BATCH))
            .collect()
    }

    /// For each input of a row, how far it lies outside the range of training, from 0 to 1.
    pub fn excess<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        row.iter().zip(&self.inputs).map(|(&value, span)| span.excess(value))
    }

    /// Each input's share of a random forest's gain.
    pub fn importances(&self, rows: &Rows, targets: &[f64]) -> Vec<f64> {
        let grown = self.members.iter().find_map(|member| {
            if let Regressor::Forest(forest) = &member.2 {
                Some(forest.importances.clone())
            } else {
                None
            }
        });
        let (kept, growth) = (
            thinned(rows.len(), 500),
            super::Growth { trees: 30, feature_share: 0.34, ..Default::default() },
        );
        grown.unwrap_or_else(|| {
            super::Forest::fit(
                &self.scores(&rows.take(kept.iter().copied())),
                &pick(targets, &kept),
                growth,
                1,
            )
            .importances
        })
    }
}
