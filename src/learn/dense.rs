//! A fully connected layer that works on sixteen samples at once, and learns by Adam.

use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, Lanes, halved, load_part, parts, store_part, totals};
use fearless_simd::{f32x8, f32x16, prelude::*};
use serde::{Deserialize, Serialize};

/// Outputs are handled this many at a time.
pub(super) const PANEL: usize = 8;

/// A value is a vector over samples. Inputs are padded to pairs, and outputs to panels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Dense {
    pairs: usize,
    /// For each panel, one vector for each pair of inputs, and then one whose low half is the bias.
    pub weights: Vec<Lanes>,
    #[serde(skip)]
    pub gradient: Vec<Lanes>,
    #[serde(skip)]
    moments: Vec<[Lanes; 2]>,
}

/// Adam's step size, with the bias of its two running means taken out.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Adam {
    rate: f32,
    decayed: (f32, f32),
}

const BETA: (f32, f32) = (0.9, 0.999);

impl Adam {
    pub fn new(rate: f64) -> Self {
        Self { rate: rate as f32, decayed: (1.0, 1.0) }
    }

    pub fn next_rate(&mut self) -> f32 {
        // The floor keeps the powers from becoming subnormal.
        self.decayed = ((self.decayed.0 * BETA.0).max(1e-20), (self.decayed.1 * BETA.1).max(1e-20));
        self.rate * (1.0 - self.decayed.1).sqrt() / (1.0 - self.decayed.0)
    }
}

impl Dense {
    /// Weights uniform on plus or minus the root of `spread / inputs`: 6 is He's.
    pub fn new(inputs: usize, outputs: usize, spread: f64, random: &mut Random) -> Self {
        let (pairs, limit) = (inputs.div_ceil(2), (spread / inputs as f64).sqrt());
        let vector = |index: usize| {
            Lanes::from_fn(|lane| {
                let input = index % (pairs + 1) * 2 + lane / PANEL;
                let used = input < inputs && index / (pairs + 1) * PANEL + lane % PANEL < outputs;
                if used { random.between(-limit, limit) } else { 0.0 }
            })
        };
        let weights = (0..outputs.div_ceil(PANEL) * (pairs + 1)).map(vector).collect();
        Self { pairs, weights, gradient: Vec::new(), moments: Vec::new() }
    }

    pub fn inputs(&self) -> usize {
        2 * self.pairs
    }

    pub fn outputs(&self) -> usize {
        self.weights.len() / (self.pairs + 1) * PANEL
    }

    /// Forgets the optimiser's memory, and keeps the weights.
    pub fn restart(&mut self) {
        self.gradient = vec![Lanes::default(); self.weights.len()];
        self.moments = vec![Default::default(); self.weights.len()];
    }

    /// Sets one panel of outputs to its sums.
    #[inline(always)]
    pub fn panel<S: Simd>(
        &self,
        simd: S,
        panel: usize,
        inputs: &[Lanes],
        outputs: &mut [Lanes; PANEL],
    ) {
        let (weights, bias) =
            self.weights[panel * (self.pairs + 1)..][..=self.pairs].split_at(self.pairs);
        for part in parts(simd) {
            let mut sums = [S::f32s::splat(simd, 0.0); PANEL];
            for (output, sum) in sums.iter_mut().enumerate() {
                *sum = S::f32s::splat(simd, bias[0].0[output]);
            }
            for (weights, [first, second]) in weights.iter().zip(inputs.as_chunks::<2>().0) {
                let (first, second) =
                    (load_part(simd, &first.0, part), load_part(simd, &second.0, part));
                for (output, sum) in sums.iter_mut().enumerate() {
                    *sum += first * weights.0[output] + second * weights.0[PANEL + output];
                }
            }
            for (output, &sum) in outputs.iter_mut().zip(&sums) {
                store_part::<S>(sum, &mut output.0, part);
            }
        }
    }

    /// Appends the sums of all outputs.
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, inputs: &[Lanes], outputs: &mut Vec<Lanes>) {
        for panel in 0..self.outputs() / PANEL {
            let mut sums = Default::default();
            self.panel(simd, panel, inputs, &mut sums);
            outputs.extend(sums);
        }
    }

    /// Adds to `blame` the loss's slope at each input, given its slope at each output.
    #[inline(always)]
    pub fn backward<S: Simd>(&self, simd: S, slopes: &[Lanes], blame: &mut [Lanes]) {
        for (weights, slopes) in
            self.weights.chunks(self.pairs + 1).zip(slopes.as_chunks::<PANEL>().0)
        {
            let weights =
                weights[..self.pairs].iter().flat_map(|pair| pair.0.as_chunks::<PANEL>().0);
            for (weights, blame) in weights.zip(&mut *blame) {
                let mut sum = blame.load(simd);
                for (slope, weight) in slopes.iter().zip(weights) {
                    sum += slope.load(simd) * *weight;
                }
                blame.store(sum);
            }
        }
    }

    /// Sets the gradient from every use of the layer: its inputs, and the slopes at its outputs.
    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, uses: &[(&[Lanes], &[Lanes])]) {
        let (zero, one) = (S::f32s::splat(simd, 0.0), Lanes([1.0; LANES]));
        for (panel, gradients) in self.gradient.chunks_mut(self.pairs + 1).enumerate() {
            for input in 0..=2 * self.pairs {
                let mut lanes = [Lanes::default(); PANEL];
                for part in parts(simd) {
                    let mut sums = [zero; PANEL];
                    for (inputs, slopes) in uses {
                        let value = if input < 2 * self.pairs { &inputs[input] } else { &one };
                        let value = load_part(simd, &value.0, part);
                        for (sum, slope) in
                            sums.iter_mut().zip(&slopes.as_chunks::<PANEL>().0[panel])
                        {
                            *sum += value * load_part(simd, &slope.0, part);
                        }
                    }
                    for (lanes, &sum) in lanes.iter_mut().zip(&sums) {
                        store_part::<S>(sum, &mut lanes.0, part);
                    }
                }
                let mut halves = [f32x8::splat(simd, 0.0); PANEL];
                for (half, lanes) in halves.iter_mut().zip(&lanes) {
                    *half = halved(lanes.load(simd));
                }
                totals(simd, halves)
                    .store_slice(&mut gradients[input / 2].0[input % 2 * PANEL..][..PANEL]);
            }
        }
    }

    /// Moves the weights against the gradient.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S, rate: f32) {
        let zero = f32x16::splat(simd, 0.0);
        for ((weights, gradient), [mean, square]) in
            self.weights.iter_mut().zip(&self.gradient).zip(&mut self.moments)
        {
            let gradient = gradient.load(simd);
            let first = mean.load(simd) * BETA.0 + gradient * (1.0 - BETA.0);
            // A dead unit's means would otherwise sink into subnormal numbers.
            let first = first.abs().simd_gt(1e-20).select(first, zero);
            let second =
                (square.load(simd) * BETA.1 + gradient * gradient * (1.0 - BETA.1)).max(1e-24);
            weights.store(weights.load(simd) - first * rate / (second.sqrt() + 1e-7));
            mean.store(first);
            square.store(second);
        }
    }
}

/// Turns rows into blocks of sixteen samples, with `width` vectors in each. The rest is zero.
pub(super) fn blocks<'a>(
    rows: impl ExactSizeIterator<Item = &'a [f64]>,
    width: usize,
) -> Vec<Lanes> {
    let mut blocks = vec![Lanes::default(); rows.len().div_ceil(LANES) * width];
    for (index, row) in rows.enumerate() {
        for (vector, &value) in blocks[index / LANES * width..].iter_mut().zip(row) {
            vector.0[index % LANES] = value as f32;
        }
    }
    blocks
}
