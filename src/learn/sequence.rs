//! Networks over a sequence: convolutions, an LSTM, or one after the other, then a mean over time.

use super::Rows;
use super::dense::{Adam, Dense, PANEL, blocks};
use super::lstm::{Lstm, Step, UNITS};
use super::mlp::labels;
use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, Lanes, widest};
use fearless_simd::Simd;
use serde::{Deserialize, Serialize};

/// The length and the stride of each convolution.
const CONVOLUTIONS: [(usize, usize); 2] = [(8, 4), (5, 2)];
const FILTERS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Convolution {
    filters: Dense,
    /// The values from one window to the next.
    stride: usize,
}

/// A network whose rows hold `channels` values for each step in time. It expects z-scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sequence {
    channels: usize,
    convolutions: Vec<Convolution>,
    memory: Option<Lstm>,
    head: Dense,
}

/// The values of one block at each stage.
#[derive(Default)]
struct Stages {
    series: Vec<Vec<Lanes>>,
    steps: Vec<Step>,
    pooled: Vec<Lanes>,
    output: Vec<Lanes>,
}

impl Sequence {
    /// An untrained network for rows of this width.
    pub fn new(
        width: usize,
        channels: usize,
        (convolved, remembering): (bool, bool),
        random: &mut Random,
    ) -> Self {
        let (mut steps, mut depth, mut convolutions) =
            (width / channels, channels.next_multiple_of(2), Vec::new());
        for (length, stride) in CONVOLUTIONS.into_iter().filter(|_| convolved) {
            // A short sequence is never strided, so that no step of it is passed over.
            let (length, stride) = (length.min(steps), if steps > 8 * length { stride } else { 1 });
            convolutions.push(Convolution {
                filters: Dense::new(length * depth, FILTERS, 6.0, random),
                stride: stride * depth,
            });
            (steps, depth) = ((steps - length) / stride + 1, FILTERS);
        }
        let memory = remembering.then(|| Lstm::new(depth, random));
        Self {
            channels,
            convolutions,
            head: Dense::new(if remembering { UNITS } else { depth }, 1, 1.0, random),
            memory,
        }
    }

    /// The rows in blocks of sixteen, with their channels padded to pairs.
    fn blocks(&self, rows: &Rows) -> Vec<Vec<Lanes>> {
        let depth = self.channels.next_multiple_of(2);
        let padded = rows
            .iter()
            .flat_map(|row| row.chunks_exact(self.channels))
            .flat_map(|step| step.iter().copied().chain([0.0]).take(depth));
        let padded = Rows::of(rows.width() / self.channels * depth, padded);
        blocks(padded.iter(), padded.width()).chunks(padded.width()).map(<[_]>::to_vec).collect()
    }

    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, block: &[Lanes]) -> Stages {
        let mut stages = Stages { series: vec![block.to_vec()], ..Stages::default() };
        for (index, Convolution { filters, stride }) in self.convolutions.iter().enumerate() {
            let mut outputs = Vec::new();
            for window in stages.series[index].windows(filters.inputs()).step_by(*stride) {
                filters.forward(simd, window, &mut outputs);
            }
            for value in &mut outputs {
                value.0 = value.0.map(|sum| sum.max(0.0));
            }
            stages.series.push(outputs);
        }
        if let Some(memory) = &self.memory {
            stages.series.push(memory.forward(
                simd,
                &stages.series[self.convolutions.len()],
                &mut stages.steps,
            ));
        }
        let (last, depth) = (&stages.series[stages.series.len() - 1], self.head.inputs());
        stages.pooled = vec![Lanes::default(); depth];
        for (index, value) in last.iter().enumerate() {
            let sum = &mut stages.pooled[index % depth];
            sum.store(sum.load(simd) + value.load(simd) * (depth as f32 / last.len() as f32));
        }
        self.head.forward(simd, &stages.pooled, &mut stages.output);
        stages
    }

    /// Sets every gradient of half the weighted squared error of one block.
    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S, stages: &Stages, [target, weight]: &[Lanes; 2]) {
        let (mut miss, mut of_pooled) =
            ([Lanes::default(); PANEL], vec![Lanes::default(); stages.pooled.len()]);
        miss[0].store((stages.output[0].load(simd) - target.load(simd)) * weight.load(simd));
        self.head.learn(simd, &[(&stages.pooled, &miss)]);
        self.head.backward(simd, &miss, &mut of_pooled);
        let count = stages.series[stages.series.len() - 1].len();
        let share = of_pooled.len() as f32 / count as f32;
        let mut slopes: Vec<Lanes> = of_pooled
            .iter()
            .map(|slope| Lanes(slope.0.map(|slope| slope * share)))
            .cycle()
            .take(count)
            .collect();
        if let Some(memory) = &mut self.memory {
            slopes = memory.backward(simd, &stages.steps, &slopes);
        }
        for (index, Convolution { filters, stride }) in
            self.convolutions.iter_mut().enumerate().rev()
        {
            for (slope, value) in slopes.iter_mut().zip(&stages.series[index + 1]) {
                slope.0 =
                    std::array::from_fn(
                        |lane| if value.0[lane] > 0.0 { slope.0[lane] } else { 0.0 },
                    );
            }
            let uses: Vec<_> = stages.series[index]
                .windows(filters.inputs())
                .step_by(*stride)
                .zip(slopes.chunks(FILTERS))
                .collect();
            filters.learn(simd, &uses);
            let mut blame = vec![Lanes::default(); stages.series[index].len()];
            for (window, (_, slopes)) in uses.iter().enumerate().filter(|_| index > 0) {
                filters.backward(simd, slopes, &mut blame[window * *stride..]);
            }
            slopes = blame;
        }
    }

    fn layers(&mut self) -> impl Iterator<Item = &mut Dense> {
        let gates = self.memory.iter_mut().map(|memory| &mut memory.gates);
        self.convolutions
            .iter_mut()
            .map(|convolution| &mut convolution.filters)
            .chain(gates)
            .chain([&mut self.head])
    }

    /// Trains by Adam on batches of sixteen rows, with a step that shrinks to nothing.
    pub fn train(&mut self, rows: &Rows, targets: &[f64], updates: usize, random: &mut Random) {
        self.layers().for_each(Dense::restart);
        let order = random.shuffled(rows.len());
        let (blocks, labels) = (
            self.blocks(&rows.take(order.iter().copied())),
            labels(&order.iter().map(|&row| targets[row]).collect::<Vec<_>>()),
        );
        let mut adam = Adam::new(0.01);
        for update in 0..updates {
            let (block, rate) = (
                random.below(blocks.len()),
                adam.next_rate() * (1.0 - update as f32 / updates as f32),
            );
            widest!(simd => {
                let stages = self.forward(simd, &blocks[block]);
                self.backward(simd, &stages, &labels.as_chunks().0[block]);
                for layer in self.layers() {
                    layer.step(simd, rate);
                }
            });
        }
    }

    /// The output for each row.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        let output = |block: &Vec<Lanes>| -> [f32; LANES] {
            widest!(simd => self.forward(simd, block).output[0].0)
        };
        self.blocks(rows).iter().flat_map(output).take(rows.len()).map(f64::from).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::{r2, rmse};

    /// Noisy waves of one size, whose frequency is the target: no statistic of the values shows it.
    fn waves(count: usize, steps: usize) -> (Rows, Vec<f64>) {
        let mut random = Random::new(1, "waves", 0);
        let (mut rows, targets) =
            (Rows::new(steps), (0..count).map(|_| random.between(-1.5, 1.5)).collect::<Vec<f64>>());
        for target in &targets {
            let phase = random.between(0.0, 6.3);
            rows.push((0..steps).map(|step| {
                1.4 * libm::sin(phase + (0.8 + 0.3 * target) * step as f64) + 0.1 * random.normal()
            }));
        }
        (rows, targets)
    }

    #[test]
    fn each_network_learns_a_wave_s_frequency() {
        for (kind, steps) in [((true, false), 100), ((false, true), 20), ((true, true), 100)] {
            let ((rows, targets), mut random) = (waves(500, steps), Random::new(1, "weights", 0));
            let mut network = Sequence::new(steps, 1, kind, &mut random);
            network.train(&rows.take(0..400), &targets[..400], 1500, &mut random);
            assert!(r2(&network.predict(&rows.take(400..500)), &targets[400..]) > 0.95, "{kind:?}");
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        let (rows, targets) = waves(16, 20);
        let mut network = Sequence::new(20, 1, (true, true), &mut Random::new(1, "weights", 0));
        network.layers().for_each(Dense::restart);
        let (block, labels) = (network.blocks(&rows).remove(0), labels(&targets));
        widest!(simd => network.backward(simd, &network.forward(simd, &block), &labels.as_chunks().0[0]));
        for layer in 0..4 {
            // The slope along the gradient itself is its squared length.
            let gradient = network.layers().nth(layer).unwrap().gradient.clone();
            let length = gradient
                .iter()
                .flat_map(|vector| vector.0)
                .map(|slope| slope * slope)
                .sum::<f32>()
                .sqrt();
            let loss = |by: f32| {
                let mut moved = network.clone();
                let weights = moved
                    .layers()
                    .nth(layer)
                    .unwrap()
                    .weights
                    .iter_mut()
                    .flat_map(|vector| &mut vector.0);
                weights
                    .zip(gradient.iter().flat_map(|vector| vector.0))
                    .for_each(|(weight, slope)| *weight += by * slope / length);
                libm::pow(rmse(&moved.predict(&rows), &targets), 2.0) / 2.0
            };
            assert!(
                ((loss(2e-3) - loss(-2e-3)) / 4e-3 / f64::from(length) - 1.0).abs() < 0.02,
                "layer {layer}"
            );
        }
    }
}
