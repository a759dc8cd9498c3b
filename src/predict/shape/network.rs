//! The estimator's network with its scaling, and the search for its settings.

use super::Settings;
use crate::learn::{Mlp, Rows, Scale, Scaler, Training, rmse};
use crate::numeric::random::Random;
use rayon::prelude::*;

/// An input farther out than this many deviations is a glitch, and counts as this far.
const SCORE_MAX: f64 = 8.0;

#[derive(Clone, Debug)]
pub(super) struct Network {
    pub hidden: Vec<usize>,
    pub training: Training,
    mlp: Mlp,
    inputs: Scaler,
    target: Scale,
    random: Random,
}

impl Network {
    fn trained(
        hidden: &[usize],
        training: Training,
        rows: &Rows,
        targets: &[f64],
        seed: u64,
    ) -> Self {
        let mut random = Random::new(seed, "network", 0);
        let mlp = Mlp::new(rows.width(), hidden, &mut random);
        let (inputs, target) = (Scaler::default(), Scale::of(targets));
        let mut network = Self { hidden: hidden.to_vec(), training, mlp, inputs, target, random };
        network.train(rows, targets, training.epochs);
        network
    }

    /// Tries each setting on the latest third of the rows, and trains the best on all of them.
    pub fn searched(settings: &Settings, rows: &Rows, targets: &[f64], seed: u64) -> Self {
        let mut grid = Vec::new();
        for hidden in settings.hidden.all() {
            for &learning_rate in settings.learning_rate.all() {
                let training = |&dropout| {
                    (hidden, Training { learning_rate, dropout, epochs: settings.epochs })
                };
                grid.extend(settings.dropout.all().iter().map(training));
            }
        }
        let split = rows.len() * 2 / 3;
        let (earlier, later) = (rows.take(0..split), rows.take(split..rows.len()));
        let score = |(hidden, training): &(&Vec<usize>, Training)| {
            let network = Self::trained(hidden, *training, &earlier, &targets[..split], seed);
            rmse(&network.predict(&later), &targets[split..]).min(f64::MAX)
        };
        let scores: Vec<f64> = if grid.len() > 1 && split > 1 {
            grid.par_iter().map(score).collect()
        } else {
            vec![0.0]
        };
        let best = (0..scores.len()).min_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0);
        Self::trained(grid[best].0, grid[best].1, rows, targets, seed)
    }

    /// Trains on from the present weights, scaled by these rows alone.
    pub fn train(&mut self, rows: &Rows, targets: &[f64], epochs: usize) {
        (self.inputs, self.target) = (Scaler::fit(rows), Scale::of(targets));
        let scores: Vec<f64> = targets.iter().map(|&target| self.target.score(target)).collect();
        self.mlp.train(
            &self.inputs.apply(rows),
            &scores,
            Training { epochs, ..self.training },
            &mut self.random,
        );
    }

    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        let scores = self.inputs.apply(rows);
        let held = scores.iter().flatten().map(|score| score.clamp(-SCORE_MAX, SCORE_MAX));
        let outputs = self.mlp.predict(&Rows::of(rows.width(), held));
        outputs.into_iter().map(|score| self.target.value(score)).collect()
    }
}
