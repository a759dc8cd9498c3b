//! The sensor chain of each DAQ channel: bandwidth, drift, noise, clipping and quantisation.

use super::Settings;
use super::channels::{Motion, Spec, specs};
use super::filters::{Filter, Response};
use super::sampler::PLANES;
use crate::numeric::noise::{DEVIATION, NORMALS, Noise};
use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, Lanes, load, store, widest};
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
        let lanes = Lanes::from_fn(|lane| lane as f64).load(simd);
        for ((chain, out), wanted) in self.chains.iter().zip(&mut self.block).zip(&self.wanted) {
            out.resize(if *wanted { padded } else { 0 }, 0.0);
            let spec = &chain.spec;
            let first =
                chain.input.map_or(&planes[spec.columns.start], |at| &self.inputs[at].values);
            let second = &planes[spec.columns.end - 1];
            // The arithmetic is in units of one code.
            let code = spec.range / f64::from(codes);
            let (gain, base) = ((spec.gain / code) as f32, (spec.base / code) as f32);
            let quadrature = (spec.quadrature * spec.quadrature / (code * code)) as f32;
            let noise = (libm::hypot(self.settings.noise * spec.noise, spec.rubbing * flank_mm)
                / code
                / DEVIATION) as f32;
            let (start, ramp, summed) =
                ((chain.zero / code) as f32, (chain.ramp / code) as f32, spec.columns.len() > 1);
            let inputs = first.as_chunks::<BATCH>().0.iter().zip(second.as_chunks::<BATCH>().0);
            for (batch, (out, (first, second))) in
                out.as_chunks_mut::<BATCH>().0.iter_mut().zip(inputs).enumerate()
            {
                let sample = self.made + batch * BATCH;
                let normals = chain.noise.normals(simd, [(sample / BATCH) as u32, 0, 0]);
                let mut zero = (lanes + sample as f32) * ramp + start;
                for (index, &normal) in normals.iter().enumerate() {
                    let mut value = load(simd, first, index * LANES);
                    if summed {
                        value += load(simd, second, index * LANES);
                    }
                    value = value * gain + base;
                    if quadrature > 0.0 {
                        value = (value * value + quadrature).sqrt();
                    }
                    let coded = (value + (normal * noise + zero)).round_ties_even();
                    store(coded.min(codes - 1.0).max(-codes) * code as f32, out, index * LANES);
                    zero += ramp * LANES as f32;
                }
            }
            out.truncate(count);
        }
    }
}
