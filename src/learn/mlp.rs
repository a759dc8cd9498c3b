//! A multilayer perceptron: ReLU, He uniform, dropout, and full-batch Adam on the squared error.

use super::Rows;
use super::dense::{Adam, Dense, PANEL, blocks};
use crate::numeric::noise::Noise;
use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, Lanes, widest};
use fearless_simd::{f32x16, prelude::*};
use serde::{Deserialize, Serialize};

/// How a network is trained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Adam's step size.
    pub learning_rate: f64,
    /// The share of hidden units dropped for each sample.
    pub dropout: f64,
    /// Passes over the whole batch.
    pub epochs: usize,
}

/// A network with one output. It expects z-scores, in and out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mlp {
    layers: Vec<Dense>,
}

/// The values and slopes of every layer, for one batch.
struct Batch {
    /// The inputs, then each layer's outputs.
    values: Vec<Vec<Lanes>>,
    slopes: Vec<Vec<Lanes>>,
    blocks: usize,
}

/// Which units to drop in one epoch.
#[derive(Clone, Copy)]
struct Dropout<'a> {
    noise: &'a Noise,
    epoch: u32,
    share: f64,
}

impl Mlp {
    /// An untrained network with hidden layers of these sizes.
    pub fn new(inputs: usize, hidden: &[usize], random: &mut Random) -> Self {
        let sizes: Vec<usize> = [&[inputs], hidden, &[1]].concat();
        Self {
            layers: sizes
                .windows(2)
                .map(|pair| Dense::new(pair[0], pair[1], 6.0, random))
                .collect(),
        }
    }

    fn batch(&self, rows: &Rows) -> Batch {
        let count = rows.len().div_ceil(LANES);
        let outputs =
            self.layers.iter().map(|layer| vec![Lanes::default(); count * layer.outputs()]);
        let values =
            [blocks(rows.iter(), self.layers[0].inputs())].into_iter().chain(outputs.clone());
        Batch { values: values.collect(), slopes: outputs.collect(), blocks: count }
    }

    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, batch: &mut Batch, dropout: Option<Dropout>) {
        let zero = f32x16::splat(simd, 0.0);
        for (index, layer) in self.layers.iter().enumerate() {
            let (before, after) = batch.values.split_at_mut(index + 1);
            let inputs = before[index].chunks(before[index].len() / batch.blocks);
            let hidden = index + 1 < self.layers.len();
            for (block, (inputs, outputs)) in
                inputs.zip(after[0].chunks_mut(layer.outputs())).enumerate()
            {
                for (panel, outputs) in outputs.as_chunks_mut::<PANEL>().0.iter_mut().enumerate() {
                    layer.panel(simd, panel, inputs, outputs);
                    if let Some(Dropout { noise, epoch, share }) = dropout.filter(|_| hidden) {
                        let words =
                            noise.words(simd, [epoch, block as u32, (index << 16 | panel) as u32]);
                        let (limit, gain) =
                            ((share * 4_294_967_296.0) as u32, (1.0 / (1.0 - share)) as f32);
                        for (unit, sum) in outputs.iter_mut().enumerate() {
                            let word =
                                if unit % 2 == 0 { words[unit / 2] } else { words[unit / 2] << 16 };
                            sum.store(word.simd_ge(limit).select(sum.load(simd) * gain, zero));
                        }
                    }
                    for output in outputs.iter_mut().filter(|_| hidden) {
                        output.store(output.load(simd).max(zero));
                    }
                }
            }
        }
    }

    /// Sets every layer's gradient of half the mean squared error. `labels` hold each block's
    /// targets and the weight of each of its samples.
    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S, batch: &mut Batch, labels: &[Lanes], gain: f32) {
        let (last, zero) = (self.layers.len() - 1, f32x16::splat(simd, 0.0));
        for (block, [target, weight]) in labels.as_chunks::<2>().0.iter().enumerate() {
            let miss = batch.values[last + 1][block * PANEL].load(simd) - target.load(simd);
            batch.slopes[last][block * PANEL].store(miss * weight.load(simd));
        }
        let mut uses = Vec::with_capacity(batch.blocks);
        let mut slopes = &mut batch.slopes[..];
        for (layer, values) in self.layers.iter_mut().zip(&batch.values).rev() {
            let Some((after, earlier)) = slopes.split_last_mut() else { break };
            let width = values.len() / batch.blocks;
            uses.clear();
            uses.extend(values.chunks(width).zip(after.chunks(layer.outputs())));
            layer.learn(simd, &uses);
            for (blame, (values, after)) in
                earlier.last_mut().into_iter().flat_map(|b| b.chunks_mut(width)).zip(&uses)
            {
                blame.fill(Lanes::default());
                layer.backward(simd, after, blame);
                for (blame, value) in blame.iter_mut().zip(*values) {
                    blame.store(
                        value.load(simd).simd_gt(zero).select(blame.load(simd) * gain, zero),
                    );
                }
            }
            slopes = earlier;
        }
    }

    #[inline(always)]
    fn epochs<S: Simd>(
        &mut self,
        simd: S,
        batch: &mut Batch,
        labels: &[Lanes],
        training: Training,
        noise: &Noise,
    ) {
        let (mut adam, share) = (Adam::new(training.learning_rate), training.dropout);
        for epoch in 0..training.epochs as u32 {
            self.forward(simd, batch, (share > 0.0).then_some(Dropout { noise, epoch, share }));
            self.backward(simd, batch, labels, (1.0 / (1.0 - share)) as f32);
            let rate = adam.next_rate();
            for layer in &mut self.layers {
                layer.step(simd, rate);
            }
        }
    }

    /// Trains on from the present weights, on one row or more.
    pub fn train(&mut self, rows: &Rows, targets: &[f64], training: Training, random: &mut Random) {
        self.layers.iter_mut().for_each(Dense::restart);
        let (mut batch, labels, noise) = (self.batch(rows), labels(targets), Noise::new(random));
        widest!(simd => self.epochs(simd, &mut batch, &labels, training, &noise));
    }

    /// The output for each row.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        if rows.is_empty() {
            return Vec::new();
        }
        let mut batch = self.batch(rows);
        widest!(simd => self.forward(simd, &mut batch, None));
        let outputs = batch.values[self.layers.len()].iter().step_by(PANEL);
        outputs.flat_map(|block| block.0).take(rows.len()).map(f64::from).collect()
    }
}

/// Each block's targets, and the weight of each of its samples.
pub(super) fn labels(targets: &[f64]) -> Vec<Lanes> {
    let rows: Vec<[f64; 2]> =
        targets.iter().map(|&target| [target, 1.0 / targets.len() as f64]).collect();
    blocks(rows.iter().map(|row| &row[..]), 2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::rmse;

    fn task(count: usize) -> (Rows, Vec<f64>) {
        let mut random = Random::new(1, "task", 0);
        let rows = Rows::of(3, (0..3 * count).map(|_| random.normal()));
        let targets = rows.iter().map(|row| row[0] * row[1] + 0.5 * row[2]).collect();
        (rows, targets)
    }

    #[test]
    fn gradients_match_finite_differences() {
        let (rows, targets) = task(21);
        let mut network = Mlp::new(3, &[9, 5], &mut Random::new(1, "weights", 0));
        let still = Training { learning_rate: 0.0, dropout: 0.0, epochs: 1 };
        network.train(&rows, &targets, still, &mut Random::new(1, "dropout", 0));
        let (mut checked, mut wrong) = (0, 0);
        for (layer, dense) in network.layers.iter().enumerate() {
            for (vector, lane) in
                (0..dense.weights.len()).flat_map(|v| (0..LANES).map(move |l| (v, l)))
            {
                let slope = f64::from(dense.gradient[vector].0[lane]);
                let loss = |by: f32| {
                    let mut moved = network.clone();
                    moved.layers[layer].weights[vector].0[lane] += by;
                    let error = rmse(&moved.predict(&rows), &targets);
                    error * error / 2.0
                };
                if slope != 0.0 {
                    checked += 1;
                    wrong += usize::from(((loss(1e-3) - loss(-1e-3)) / 2e-3 - slope).abs() > 2e-3);
                }
            }
        }
        // A difference that straddles a ReLU's corner is itself wrong.
        assert!(checked > 70 && wrong <= checked / 20, "{wrong} of {checked}");
    }

    #[test]
    fn learns_a_product_with_dropout() {
        let (rows, targets) = task(500);
        let mut random = Random::new(1, "weights", 0);
        let mut network = Mlp::new(3, &[32, 8], &mut random);
        let training = Training { learning_rate: 0.01, dropout: 0.05, epochs: 600 };
        network.train(&rows.take(0..400), &targets[..400], training, &mut random);
        assert!(rmse(&network.predict(&rows.take(400..500)), &targets[400..]) < 0.3);
    }
}
