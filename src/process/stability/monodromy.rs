//! What one period does to a disturbance, at sixteen speeds at once.

use super::nodes::Nodes;
use crate::numeric::krylov::Operator;
use crate::numeric::simd::{LANES, Lanes};
use crate::process::vibration::{Rotor, pole, residue, times};
use crate::process::{Mode, Setup};
use fearless_simd::{f32x16, prelude::*};
use std::f64::consts::TAU;

/// A state holds two values for each mode, then x and y at each node as the last tooth left them.
pub(super) struct Monodromy<'a> {
    nodes: &'a Nodes,
    x_modes: usize,
    /// What a push adds to each mode.
    gains: Vec<Lanes>,
    /// For each gap, what it does to each mode.
    flights: Vec<Rotor>,
}

impl<'a> Monodromy<'a> {
    pub fn new(setup: &Setup, nodes: &'a Nodes, speeds_rpm: &[f64]) -> Self {
        let modes = || setup.modes.x.iter().chain(&setup.modes.y);
        let per_rad_s = |lane: usize| 60.0 / TAU / speeds_rpm[lane % speeds_rpm.len()];
        let flight = |gap_rad: f64, mode: &Mode| {
            let (decay, turning) = pole(mode);
            let parts: [_; LANES] = std::array::from_fn(|lane| {
                let time_s = gap_rad * per_rad_s(lane);
                (libm::exp((-decay * time_s).max(-12.0)), libm::sincos(turning * time_s))
            });
            Rotor {
                re: Lanes::from_fn(|i| parts[i].0 * parts[i].1.1),
                im: Lanes::from_fn(|i| parts[i].0 * parts[i].1.0),
            }
        };
        Self {
            nodes,
            x_modes: setup.modes.x.len(),
            gains: modes()
                .map(|mode| Lanes::from_fn(|lane| residue(mode) / mode.softest() * per_rad_s(lane)))
                .collect(),
            flights: nodes
                .gaps_rad
                .iter()
                .flat_map(|&gap| modes().map(move |mode| flight(gap, mode)))
                .collect(),
        }
    }
}

impl Operator for Monodromy<'_> {
    fn size(&self) -> usize {
        2 * (self.gains.len() + self.nodes.pushes.len())
    }

    fn order(&self) -> usize {
        (4 + self.gains.len() * 3 / 2 + (self.nodes.waves / 2.0) as usize).min(40)
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, state: &mut [Lanes]) {
        let (count, zero) = (self.gains.len(), f32x16::splat(simd, 0.0));
        let (modes, memory) = state.as_chunks_mut::<2>().0.split_at_mut(count);
        let (mut x, mut y) = (zero, zero);
        for (index, [_, im]) in modes.iter().enumerate() {
            *(if index < self.x_modes { &mut x } else { &mut y }) += im.load(simd);
        }
        for &(row, gap) in &self.nodes.visits {
            let ([old_x, old_y], [xx, xy, yx, yy]) = (&mut memory[row], self.nodes.pushes[row]);
            let (dx, dy) = (x - old_x.load(simd), y - old_y.load(simd));
            old_x.store(x);
            old_y.store(y);
            let mut each = modes.iter_mut().zip(&self.gains).zip(&self.flights[gap * count..]);
            (x, y) = (zero, zero);
            let push = dx * xx + dy * xy;
            for (([re, im], gain), flight) in each.by_ref().take(self.x_modes) {
                x += advance(simd, (re, im), push * gain.load(simd), flight);
            }
            let push = dx * yx + dy * yy;
            for (([re, im], gain), flight) in each {
                y += advance(simd, (re, im), push * gain.load(simd), flight);
            }
        }
    }
}

#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    (re, im): (&mut Lanes, &mut Lanes),
    push: f32x16<S>,
    flight: &Rotor,
) -> f32x16<S> {
    let moved = times(flight.load(simd), (re.load(simd) + push, im.load(simd)));
    re.store(moved.0);
    im.store(moved.1);
    moved.1
}
