//! The sensor chain of each DAQ channel: bandwidth, drift, noise, clipping and quantisation.

use super::Settings;
use super::channels::{Motion, Spec, specs};
use super::filters::{Filter, Response};
use super::sampler::PLANES;
use crate::numeric::noise::{Bits, DEVIATION, NORMALS, Noise, normals};
use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, load_part, parts, store_part, widest};
use crate::numeric::stats::lerp;
use fearless_simd::prelude::*;

/// The samples that one draw of noise covers.
pub(super) const BATCH: usize = NORMALS * LANES;
/// A zero wanders by this share of the channel's noise, over this many passes.
const WANDER: (f64, u64) = (0.002, 20);

/// A column of the trace behind one response. Channels share it.
struct Input {
    column: usize,
    response: Response,
    filter: Filter,
    values: Vec<f32>,
}

struct Chain {
    spec: Spec,
    /// Its entry in the inputs, if it is filtered.
    input: Option<usize>,
    noise: Noise,
    zero: f64,
    /// The zero's change for each sample.
    ramp: f64,
}

pub(super) struct Daq {
    settings: Settings,
    seed: u64,
    chains: Vec<Chain>,
    inputs: Vec<Input>,
    /// The input of a channel that is more than one column times a gain.
    mixed: Vec<f32>,
    bits: Vec<Bits>,

    /// Samples made in this pass.
    pub made: usize,
    pub wanted: Vec<bool>,
    pub block: Vec<Vec<f32>>,
}

impl Daq {
    pub fn new(settings: &Settings, seed: u64) -> Self {
        let count = specs(settings, Motion::default()).len();
        Self {
            settings: settings.clone(),
            seed,

            chains: Vec::new(),
            inputs: Vec::new(),
            mixed: Vec::new(),
            bits: Vec::new(),

            made: 0,
            wanted: vec![false; count],
            block: vec![Vec::new(); count],
        }
    }

    pub fn start(&mut self, pass: u64, motion: Motion) {
        self.made = 0;
        self.chains.clear();
        self.inputs.clear();
        let rate_hz = self.settings.daq_rate_hz;
        let mut random = Random::new(self.seed, "sensors", pass);
        let mut zeros = [0, 1].map(|next| Random::new(self.seed, "zeros", pass / WANDER.1 + next));
        for (index, spec) in specs(&self.settings, motion).into_iter().enumerate() {
            let share = (pass % WANDER.1) as f64 / WANDER.1 as f64;
            let wander = lerp(zeros[0].normal(), zeros[1].normal(), share);
            let ramp = self.settings.drift * spec.ramp * random.normal();
            // A charge amplifier is reset before each pass, and has drifted for a second by then.
            let zero = self.settings.drift * WANDER.0 * spec.noise * wander + ramp;
            let (column, response) = (spec.columns.start, spec.response);
            let input =
                Filter::new(response, rate_hz).filter(|_| self.wanted[index]).map(|filter| {
                    let same = |input: &Input| input.column == column && input.response == response;
                    self.inputs.iter().position(same).unwrap_or_else(|| {
                        self.inputs.push(Input { column, response, filter, values: Vec::new() });
                        self.inputs.len() - 1
                    })
                });
            let noise = Noise::new(&mut random);
            self.chains.push(Chain { spec, input, noise, zero, ramp: ramp / rate_hz });
        }
    }

    /// The columns of the trace that the wanted channels read.
    pub fn planes(&self) -> [bool; PLANES] {
        let chains = || self.chains.iter().zip(&self.wanted).filter(|(_, wanted)| **wanted);
        std::array::from_fn(|plane| chains().any(|(chain, _)| chain.spec.columns.contains(&plane)))
    }

    /// Makes the next `count` samples of each wanted channel: whole batches, but for the last.
    pub fn measure(&mut self, planes: &[Vec<f32>; PLANES], count: usize, flank_mm: f64) {
        widest!(simd => self.measure_with(simd, planes, count, flank_mm));
        self.made += count;
    }

    #[inline(always)]
    fn measure_with<S: Simd>(
        &mut self,
        simd: S,
        planes: &[Vec<f32>; PLANES],
        count: usize,
        flank_mm: f64,
    ) {
        let padded = count.next_multiple_of(BATCH);
        for input in &mut self.inputs {
            input.values.resize(padded, 0.0);
            input.filter.apply(simd, &planes[input.column][..padded], &mut input.values);
        }
        let codes = (1_u32 << (self.settings.bits - 1)) as f32;
        for ((chain, out), wanted) in self.chains.iter().zip(&mut self.block).zip(&self.wanted) {
            if !wanted {
                out.clear();
                continue;
            }
            let spec = &chain.spec;
            let input =
                chain.input.map_or(&planes[spec.columns.start], |at| &self.inputs[at].values);
            // The arithmetic is in units of one code.
            let code = spec.range / f64::from(codes);
            let [mut gain, mut base, quadrature, zero, ramp] =
                [spec.gain, spec.base, spec.quadrature, chain.zero, chain.ramp]
                    .map(|value| (value / code) as f32);
            let noise = (libm::hypot(self.settings.noise * spec.noise, spec.rubbing * flank_mm)
                / code
                / DEVIATION) as f32;
            let mut input = &input[..padded];
            if spec.columns.len() > 1 || quadrature > 0.0 || ramp != 0.0 {
                self.mixed.resize(padded, 0.0);
                let (other, second) =
                    (f32::from(spec.columns.len() > 1), &planes[spec.columns.end - 1][..padded]);
                let (mixed, made) = (&mut self.mixed[..padded], self.made as f32);
                for at in 0..padded {
                    mixed[at] = (input[at] + other * second[at]) * gain
                        + base
                        + ramp * (at as i32 as f32 + made);
                }
                if quadrature > 0.0 {
                    for value in mixed {
                        *value = (*value * *value + quadrature * quadrature).sqrt();
                    }
                }
                (input, gain, base) = (&self.mixed, 1.0, 0.0);
            }
            // Drawn ahead, the long chains of several counters overlap.
            self.bits.clear();
            for batch in self.made / BATCH..(self.made + padded) / BATCH {
                self.bits.push(chain.noise.bits(simd, [batch as u32, 0, 0]));
            }
            out.resize(padded, 0.0);
            let batches =
                out.as_chunks_mut::<BATCH>().0.iter_mut().zip(input.as_chunks::<BATCH>().0);
            for ((out, values), bits) in batches.zip(&self.bits) {
                for part in parts(simd) {
                    for (index, &normal) in normals(simd, bits, part).iter().enumerate() {
                        let at = index * LANES + part;
                        let coded =
                            (load_part(simd, values, at) * gain + (base + zero) + normal * noise)
                                .round_ties_even();
                        store_part::<S>(coded.min(codes - 1.0).max(-codes) * code as f32, out, at);
                    }
                }
            }
            out.truncate(count);
        }
    }
}
