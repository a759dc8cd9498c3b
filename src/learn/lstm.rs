//! A long short-term memory layer, sixteen samples at a time.

use super::dense::Dense;
use super::elm::{sigmoid, tanh};
use crate::numeric::random::Random;
use crate::numeric::simd::{LANES, Lanes};
use fearless_simd::Simd;
use serde::{Deserialize, Serialize};

pub(super) const UNITS: usize = 16;

/// The input, forget and output gates and the candidate, from the input and the last output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Lstm {
    pub gates: Dense,
}

/// What one step leaves for the way back.
pub(super) struct Step {
    inputs: Vec<Lanes>,
    gates: Vec<Lanes>,
    cell_before: [Lanes; UNITS],
    squashed: [Lanes; UNITS],
}

impl Lstm {
    pub fn new(channels: usize, random: &mut Random) -> Self {
        Self { gates: Dense::new(channels + UNITS, 4 * UNITS, 2.0, random) }
    }

    /// The output at each step, one after another.
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, series: &[Lanes], steps: &mut Vec<Step>) -> Vec<Lanes> {
        let (mut outputs, mut output, mut cell) =
            (Vec::new(), [Lanes::default(); UNITS], [Lanes::default(); UNITS]);
        for inputs in series.chunks(self.gates.inputs() - UNITS) {
            let mut step = Step {
                inputs: [inputs, &output].concat(),
                gates: Vec::new(),
                cell_before: cell,
                squashed: cell,
            };
            self.gates.forward(simd, &step.inputs, &mut step.gates);
            for (index, gate) in step.gates.iter_mut().enumerate() {
                // The forget gate starts open, or nothing from early steps would reach the output.
                let bias = f32::from(index / UNITS == 1);
                for value in &mut gate.0 {
                    *value = if index < 3 * UNITS { sigmoid(*value + bias) } else { tanh(*value) };
                }
            }
            for unit in 0..UNITS {
                let [admit, keep, show, new] =
                    [0, 1, 2, 3].map(|gate| step.gates[gate * UNITS + unit].0);
                for lane in 0..LANES {
                    cell[unit].0[lane] = keep[lane] * cell[unit].0[lane] + admit[lane] * new[lane];
                    step.squashed[unit].0[lane] = tanh(cell[unit].0[lane]);
                    output[unit].0[lane] = show[lane] * step.squashed[unit].0[lane];
                }
            }
            outputs.extend(output);
            steps.push(step);
        }
        outputs
    }

    /// Sets the gradient from the loss's slope at each output, and gives its slope at each input.
    #[inline(always)]
    pub fn backward<S: Simd>(&mut self, simd: S, steps: &[Step], slopes: &[Lanes]) -> Vec<Lanes> {
        let channels = self.gates.inputs() - UNITS;
        let (mut blame, mut of_gates) = (
            vec![Lanes::default(); steps.len() * channels],
            vec![Lanes::default(); steps.len() * 4 * UNITS],
        );
        let (mut of_inputs, mut of_cell) =
            (vec![Lanes::default(); channels + UNITS], [Lanes::default(); UNITS]);
        for (time, (step, of_gates)) in
            steps.iter().zip(of_gates.chunks_mut(4 * UNITS)).enumerate().rev()
        {
            for unit in 0..UNITS {
                let [admit, keep, show, new] =
                    [0, 1, 2, 3].map(|gate| step.gates[gate * UNITS + unit].0);
                let mut found = [[0.0; LANES]; 4];
                for lane in 0..LANES {
                    let (of_output, squashed) = (
                        slopes[time * UNITS + unit].0[lane] + of_inputs[channels + unit].0[lane],
                        step.squashed[unit].0[lane],
                    );
                    // The small term keeps a fading slope from becoming subnormal.
                    let cell = of_cell[unit].0[lane]
                        + of_output * show[lane] * (1.0 - squashed * squashed)
                        + 1e-18;
                    found[0][lane] = cell * new[lane] * admit[lane] * (1.0 - admit[lane]);
                    found[1][lane] =
                        cell * step.cell_before[unit].0[lane] * keep[lane] * (1.0 - keep[lane]);
                    found[2][lane] = of_output * squashed * show[lane] * (1.0 - show[lane]);
                    found[3][lane] = cell * admit[lane] * (1.0 - new[lane] * new[lane]);
                    of_cell[unit].0[lane] = cell * keep[lane];
                }
                (0..4).for_each(|gate| of_gates[gate * UNITS + unit].0 = found[gate]);
            }
            of_inputs.fill(Lanes::default());
            self.gates.backward(simd, of_gates, &mut of_inputs);
            blame[time * channels..][..channels].copy_from_slice(&of_inputs[..channels]);
        }
        let uses: Vec<_> =
            steps.iter().map(|step| &step.inputs[..]).zip(of_gates.chunks(4 * UNITS)).collect();
        self.gates.learn(simd, &uses);
        blame
    }
}
