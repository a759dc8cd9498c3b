//! One model or several, with their scaling and their search, all learnt from
//! the training rows alone.

use super::forest::FEATURE_SHARE;
use super::gp::Gp;
use super::range::TrainedRange;
use super::regressor::Regressor;
use super::search::{BestSetting, TrainingSet, search, shares};
use super::split::{pick, thinned};
use super::{Forest, Growth, Kind, Recipe, Rows, ShapeError};
use crate::numeric::stats;
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

/// The members of [`Kind::Auto`], each with its odds. Few groups make a poor judge, and a Gaussian
/// process is the safest choice where they cannot tell.
const AUTO_KINDS: [(Kind, f64); 4] =
    [(Kind::Gp, 1.0), (Kind::Elm, 0.08), (Kind::Forest, 0.35), (Kind::Ridge, 0.1)];
/// Predictions are made this many rows at a time.
const BATCH: usize = 512;

// Where no member is a forest, a small one is grown only to rank the inputs.
const RANKING_TREES: usize = 30;
const RANKING_ROWS_MAX: usize = 500;
const RANKING_SEED: u64 = 1;

/// One model of a blend. It is stored as the list of its fields.
#[derive(Clone, Debug, PartialEq, Deserialize)]
struct BlendMember {
    kind: Kind,
    share: f64,
    regressor: Regressor,
}

impl Serialize for BlendMember {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.kind, self.share, &self.regressor).serialize(serializer)
    }
}

/// A fitted model, from inputs in their own units to a target in its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blend {
    inputs: Vec<TrainedRange>,
    target: TrainedRange,
    members: Vec<BlendMember>,
}

fn input_ranges(recipe: Recipe, rows: &Rows) -> Vec<TrainedRange> {
    let is_raw_signal = matches!(recipe.kind, Kind::Cnn | Kind::CnnLstm) && recipe.channels > 1;
    if !is_raw_signal {
        return (0..rows.width()).map(|column| TrainedRange::of(&rows.column(column))).collect();
    }
    // Each step of a raw signal must have the same scale as the next.
    let mut of_channels = Vec::new();
    for channel in 0..recipe.channels {
        let samples = rows.iter().flatten().skip(channel).step_by(recipe.channels);
        of_channels.push(TrainedRange::of(&samples.copied().collect::<Vec<_>>()));
    }
    (0..rows.width()).map(|column| of_channels[column % recipe.channels]).collect()
}

/// Fits each member, and gives it its share. `zero` is the z-score that a target of 0 has.
fn fit_members(recipe: Recipe, set: &TrainingSet, zero: f64) -> Vec<BlendMember> {
    let is_blend = recipe.kind == Kind::Auto;
    let kinds = if is_blend { AUTO_KINDS.to_vec() } else { vec![(recipe.kind, 1.0)] };
    let fit = |&(kind, odds): &(Kind, f64)| {
        if kind == Kind::Gp {
            let (gp, error) = Gp::fit(set, zero, recipe.seed);
            return (Regressor::Gp(gp), (odds, error));
        }
        let recipe = Recipe { kind, ..recipe };
        let is_searched = is_blend || kind.has_settings();
        let best = if is_searched { search(recipe, set) } else { BestSetting::UNTRIED };
        (recipe.fit(best.setting, &set.rows, &set.targets), (odds, best.error))
    };
    let (regressors, rated): (Vec<_>, Vec<_>) = kinds.par_iter().map(fit).unzip();
    let each = kinds.into_iter().zip(shares(&rated, set)).zip(regressors);
    each.map(|(((kind, _), share), regressor)| BlendMember { kind, share, regressor }).collect()
}

impl Blend {
    /// Fits one row or more. Rows of one group never check each other.
    pub fn fit(recipe: Recipe, rows: &Rows, targets: &[f64], groups: &[usize]) -> Self {
        let target = TrainedRange::of(targets);
        let mut blend = Self { inputs: input_ranges(recipe, rows), target, members: Vec::new() };
        let target_scores: Vec<f64> = targets.iter().map(|&value| target.score(value)).collect();
        let set = TrainingSet::merged(&blend.scores(rows), &target_scores, groups);
        blend.members = fit_members(recipe, &set, target.zero_score());
        blend
    }

    /// Refuses a stored blend that could not predict rows of this width.
    pub fn check_shape(&self, width: usize) -> Result<(), ShapeError> {
        ShapeError::count("ranges of inputs", self.inputs.len(), width)?;
        ShapeError::unless(!self.members.is_empty(), "its blend has no members")?;
        for member in &self.members {
            member.regressor.check_shape(width)?;
        }
        Ok(())
    }

    /// The z-scores of rows, held within reach of training.
    pub fn scores(&self, rows: &Rows) -> Rows {
        let mut scores = Rows::new(rows.width());
        for row in rows.iter() {
            scores.push(row.iter().zip(&self.inputs).map(|(&value, range)| range.score(value)));
        }
        scores
    }

    /// The number of inputs.
    pub fn width(&self) -> usize {
        self.inputs.len()
    }

    /// Each member's kind and share.
    pub fn shares(&self) -> Vec<(Kind, f64)> {
        self.members.iter().map(|member| (member.kind, member.share)).collect()
    }

    /// The prediction for each row. It never runs far beyond the targets of training.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        let batch = |index: usize| {
            let first = index * BATCH;
            self.predict_batch(&rows.take(first..rows.len().min(first + BATCH)))
        };
        (0..rows.len().div_ceil(BATCH)).into_par_iter().flat_map_iter(batch).collect()
    }

    fn predict_batch(&self, rows: &Rows) -> Vec<f64> {
        let scores = self.scores(rows);
        let mut sums = vec![0.0; scores.len()];
        for member in &self.members {
            for (sum, score) in sums.iter_mut().zip(member.regressor.predict(&scores)) {
                *sum += member.share * self.target.value(score);
            }
        }
        sums
    }

    /// By how much each value falls short of where its trend leads, because it or its inputs were held
    /// within reach of training. It is negative where the truth would be lower.
    ///
    /// The trend is the change from the middle of the held inputs to their edge, carried on in a line.
    pub fn shortfalls(&self, rows: &Rows, values: &[f64]) -> Vec<f64> {
        let mut places = Vec::new();
        let mut centred = Rows::new(rows.width());
        let mut overshoots = Vec::new();
        for (place, row) in rows.iter().enumerate() {
            let each = || {
                row.iter().zip(&self.inputs).map(|(&value, range)| (value, range.overshoot(value)))
            };
            let held = Vec::from_iter(
                each().map(|(_, overshoot)| overshoot).filter(|overshoot| *overshoot > 0.0),
            );
            if !held.is_empty() {
                places.push(place);
                // The middle stands in for NaN.
                centred.push(
                    each().map(|(value, overshoot)| if overshoot > 0.0 { f64::NAN } else { value }),
                );
                overshoots.push(stats::mean(&held));
            }
        }
        let mut shortfalls = vec![0.0; values.len()];
        for ((place, at_middle), overshoot) in
            places.into_iter().zip(self.predict(&centred)).zip(overshoots)
        {
            shortfalls[place] = (values[place] - at_middle) * overshoot;
        }
        shortfalls
    }

    /// How far a value lies above the targets of training, or if negative below them.
    pub fn beyond_targets(&self, value: f64) -> f64 {
        self.target.beyond(value)
    }

    /// For each input of a row, how far it lies outside the range of training, from 0 to 1.
    pub fn excess<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        row.iter().zip(&self.inputs).map(|(&value, range)| range.excess(value))
    }

    /// Each input's share of a random forest's gain.
    pub fn importances(&self, rows: &Rows, targets: &[f64]) -> Vec<f64> {
        for member in &self.members {
            if let Regressor::Forest(forest) = &member.regressor {
                return forest.importances.clone();
            }
        }
        let kept = thinned(rows.len(), RANKING_ROWS_MAX);
        let scores = self.scores(&rows.take(kept.iter().copied()));
        let growth =
            Growth { trees: RANKING_TREES, feature_share: FEATURE_SHARE, ..Growth::default() };
        Forest::fit(&scores, &pick(targets, &kept), growth, RANKING_SEED).importances
    }
}
