//! What one period does to a disturbance, at sixteen speeds at once.

use super::directional::DirectionalFactors;
use super::nodes::{NodeVisit, Nodes};
use crate::numeric::krylov::LinearMap;
use crate::numeric::simd::Lanes;
use crate::process::vibration::{Rotor, pole, residue, times};
use crate::process::{Mode, Setup};
use fearless_simd::{f32x16, prelude::*};
use std::f64::consts::TAU;

/// A mode that decays by more than this exponent in one gap is as good as gone. Holding it there
/// keeps the state clear of subnormal numbers.
const DECAY_EXPONENT_MAX: f64 = 12.0;
// The dominant directions are a few, and more for each mode and for each wave on the wall.
const ORDER_MIN: usize = 4;
const ORDER_MAX: usize = 40;
/// The push and the speed that it leaves are made to agree in this many rounds.
const DAMPING_ROUNDS: usize = 3;

/// A state holds two values for each mode, then x and y at each node as the last tooth left them.
pub(super) struct Monodromy<'a> {
    nodes: &'a Nodes,
    x_modes: usize,
    regeneration: Lanes,
    /// What a push adds to each mode.
    gains: Vec<Lanes>,
    /// The motion in one radian, for each unit of the real and of the imaginary part of each mode.
    rates: Vec<Rotor>,
    /// For each gap, what it does to each mode.
    flights: Vec<Rotor>,
}

/// exp(λ t), where λ is a mode's pole and each lane has its own time t.
fn flight(mode: &Mode, time_s: impl Fn(usize) -> f64) -> Rotor {
    let (decay, turning) = pole(mode);
    let mut flight = Rotor::default();
    for (lane, (re, im)) in flight.re.0.iter_mut().zip(&mut flight.im.0).enumerate() {
        let time_s = time_s(lane);
        let size = libm::exp((-decay * time_s).max(-DECAY_EXPONENT_MAX));
        let (sin, cos) = libm::sincos(turning * time_s);
        *re = (size * cos) as f32;
        *im = (size * sin) as f32;
    }
    flight
}

impl<'a> Monodromy<'a> {
    pub fn new(setup: &Setup, nodes: &'a Nodes, speeds_rpm: &[f64]) -> Self {
        let modes = || setup.modes.x.iter().chain(&setup.modes.y);
        // Spare lanes repeat the first speeds.
        let per_rad_s = |lane: usize| 60.0 / TAU / speeds_rpm[lane % speeds_rpm.len()];
        let gain =
            |mode: &Mode| Lanes::from_fn(|lane| residue(mode) / mode.softest() * per_rad_s(lane));
        let mut flights = Vec::new();
        for gap_rad in &nodes.gaps_rad {
            flights.extend(modes().map(|mode| flight(mode, |lane| gap_rad * per_rad_s(lane))));
        }
        let rate = |mode: &Mode| {
            let (decay, turning) = pole(mode);
            Rotor {
                re: Lanes::from_fn(|lane| turning * per_rad_s(lane)),
                im: Lanes::from_fn(|lane| -decay * per_rad_s(lane)),
            }
        };
        Self {
            nodes,
            x_modes: setup.modes.x.len(),
            regeneration: Lanes::from_fn(|lane| {
                setup.modes.regeneration(speeds_rpm[lane % speeds_rpm.len()])
            }),
            gains: modes().map(gain).collect(),
            rates: modes().map(rate).collect(),
            flights,
        }
    }

    /// The pushes in x and y with process damping added. A push changes the tool's speed, so the damping
    /// is taken at the mean of the speeds before and after.
    #[inline(always)]
    fn damped<S: Simd>(
        &self,
        simd: S,
        factors: DirectionalFactors<f32>,
        modes: &[[Lanes; 2]],
        pushes: [f32x16<S>; 2],
    ) -> [f32x16<S>; 2] {
        let mut speeds = [f32x16::splat(simd, 0.0); 2];
        let mut per_push = speeds;
        for (index, [re, im]) in modes.iter().enumerate() {
            let axis = usize::from(index >= self.x_modes);
            let (of_re, of_im) = self.rates[index].load(simd);
            speeds[axis] += of_re * re.load(simd) + of_im * im.load(simd);
            per_push[axis] += of_re * self.gains[index].load(simd);
        }
        let mut damped = pushes;
        for _ in 0..DAMPING_ROUNDS {
            let x = speeds[0] + per_push[0] * damped[0] * 0.5;
            let y = speeds[1] + per_push[1] * damped[1] * 0.5;
            damped = [
                pushes[0] + x * factors.xx + y * factors.xy,
                pushes[1] + x * factors.yx + y * factors.yy,
            ];
        }
        damped
    }
}

impl LinearMap for Monodromy<'_> {
    fn size(&self) -> usize {
        2 * (self.gains.len() + self.nodes.factors.len())
    }

    fn order(&self) -> usize {
        (ORDER_MIN + self.gains.len() * 3 / 2 + (self.nodes.waves / 2.0) as usize).min(ORDER_MAX)
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, state: &mut [Lanes]) {
        let count = self.gains.len();
        let zero = f32x16::splat(simd, 0.0);
        let (modes, surface) = state.as_chunks_mut::<2>().0.split_at_mut(count);
        let regeneration = self.regeneration.load(simd);
        let mut x = zero;
        let mut y = zero;
        for (index, [_, im]) in modes.iter().enumerate() {
            if index < self.x_modes {
                x += im.load(simd);
            } else {
                y += im.load(simd);
            }
        }
        for &NodeVisit { node, gap } in &self.nodes.visits {
            let [last_x, last_y] = &mut surface[node];
            let dx = (x - last_x.load(simd)) * regeneration;
            let dy = (y - last_y.load(simd)) * regeneration;
            last_x.store(x);
            last_y.store(y);

            let factors = self.nodes.factors[node];
            let mut pushes = [dx * factors.xx + dy * factors.xy, dx * factors.yx + dy * factors.yy];
            if let Some(&damping) = self.nodes.damping.get(node) {
                pushes = self.damped(simd, damping, modes, pushes);
            }
            let mut each = modes.iter_mut().zip(&self.gains).zip(&self.flights[gap * count..]);
            x = zero;
            for ((mode, gain), flight) in each.by_ref().take(self.x_modes) {
                x += advance(simd, mode, pushes[0] * gain.load(simd), flight);
            }
            y = zero;
            for ((mode, gain), flight) in each {
                y += advance(simd, mode, pushes[1] * gain.load(simd), flight);
            }
        }
    }
}

/// Pushes a mode, lets it fly to the next node, and gives its displacement there.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    [re, im]: &mut [Lanes; 2],
    push: f32x16<S>,
    flight: &Rotor,
) -> f32x16<S> {
    let (new_re, new_im) = times(flight.load(simd), (re.load(simd) + push, im.load(simd)));
    re.store(new_re);
    im.store(new_im);
    new_im
}
