//! The stability limit by semi-discretisation.
//!
//! The motion of one tooth earlier is kept at nodes along the cut, and the modes are advanced
//! exactly between nodes. A cut is stable if the map over one period shrinks every disturbance.
//! Sixteen speeds are solved at once, on the same ladder of depths.
//!
//! With the modes' state q, the tool's displacement r and the tooth period τ, that is the equation
//!
//! ```text
//! q̇(t) = A q(t) + B D(t) (r(t) - r(t - τ))
//! ```
//!
//! where D holds the directional factors of the teeth in the cut. See Insperger and Stépán,
//! "Updated semi-discretization method for periodic delay-differential equations with
//! discrete delay" (2004).

mod directional;
mod monodromy;
mod nodes;

use super::{Mode, Setup};
use crate::numeric::krylov::spectral_radius;
use crate::numeric::simd::{LANES, widest};
use crate::numeric::stats;
use crate::{Invalid, Result};
use monodromy::Monodromy;
use nodes::Nodes;
use rayon::prelude::*;
use serde::Serialize;

/// The search goes this deep at least, whatever the flute length.
const DEPTH_MM_MIN: f64 = 10.0;
// The finest and the coarsest step of the ladder, as a share of the depth.
const FINE_STEP: f64 = 0.03;
const COARSE_STEP: f64 = 0.3;
/// Where a disturbance barely decays, an island gives no warning. So a step is at most this many
/// times the share that a disturbance loses in one period.
const STEP_DECAYS_MAX: f64 = 2.0;

/// The stability limit at one speed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lobe {
    /// The speed.
    pub spindle_rpm: f64,
    /// The smallest axial depth that chatters, if any in the search does.
    pub critical_depth_mm: Option<f64>,
}

/// How deep the search goes.
pub fn deepest_mm(setup: &Setup) -> f64 {
    setup.tool.flute_length_mm.unwrap_or(2.0 * setup.cut.axial_depth_mm).max(DEPTH_MM_MIN)
}

/// The factor by which the worst disturbance grows in one period, at up to sixteen speeds.
pub fn growth(setup: &Setup, speeds_rpm: &[f64], depth_mm: f64) -> [f32; LANES] {
    let nodes = Nodes::new(setup, depth_mm, stats::least(speeds_rpm.iter().copied()));
    let map = Monodromy::new(setup, &nodes, speeds_rpm);
    widest!(simd => *spectral_radius(simd, &map))
}

/// A bound on the receptance of one axis: the sum of the peaks 1 / (2 ζ k) of its modes.
fn peak_receptance_mm_n(modes: &[Mode]) -> f64 {
    let peak_mm_n = |mode: &Mode| {
        let stiffness_n_mm = mode.stiffness_n_um * 1e3 * mode.softest();
        1.0 / (stiffness_n_mm * (2.0 * mode.damping_ratio).min(1.0))
    };
    modes.iter().map(peak_mm_n).sum()
}

/// A depth that is stable at all these speeds, by the small-gain theorem. At most half the teeth cut at
/// once, and regeneration at most doubles a displacement.
fn safe_mm(Setup { tool, material, modes, .. }: &Setup, speeds_rpm: &[f64]) -> f64 {
    let regeneration = stats::greatest(speeds_rpm.iter().map(|&rpm| modes.regeneration(rpm)));
    let teeth = tool.flutes.div_ceil(2) as f64;
    let steepness = |chip_mm: f64| {
        let [tangential, radial, _] = material.slopes_n_mm2(chip_mm);
        libm::hypot(tangential, radial)
    };
    let cutting_n_mm2 = steepness(0.0).max(steepness(f64::INFINITY)) * teeth * regeneration;
    let receptance_mm_n = peak_receptance_mm_n(&modes.x).max(peak_receptance_mm_n(&modes.y));
    0.5 / (cutting_n_mm2 * receptance_mm_n)
}

/// One depth of the ladder.
#[derive(Clone, Copy)]
struct Rung {
    depth_mm: f64,
    /// The growth at each speed.
    growths: [f32; LANES],
}

impl Rung {
    fn at(setup: &Setup, speeds_rpm: &[f64], depth_mm: f64) -> Self {
        Self { depth_mm, growths: growth(setup, speeds_rpm, depth_mm) }
    }

    fn chatters(&self, lane: usize) -> bool {
        self.growths[lane] >= 1.0
    }

    /// The share that a disturbance loses in one period.
    fn decay(&self, lane: usize) -> f32 {
        1.0 - self.growths[lane]
    }

    /// The depth at which the growth passes one, on the way from this rung to one that chatters.
    fn crossing_mm(&self, above: &Self, lane: usize) -> f64 {
        let share = self.decay(lane) / (above.growths[lane] - self.growths[lane]);
        stats::lerp(self.depth_mm, above.depth_mm, share.clamp(0.0, 1.0).into())
    }

    /// The step to take from this rung. Islands of instability are narrow, so the steps shorten as
    /// any of the open speeds nears its limit.
    fn next_step(&self, first: &Self, open: &[usize]) -> f64 {
        let margins = open.iter().map(|&lane| f64::from(self.decay(lane) / first.decay(lane)));
        let margin = stats::least(margins.filter(|margin| *margin > 0.0));
        let decay = stats::least(open.iter().map(|&lane| f64::from(first.decay(lane))));
        let step = (COARSE_STEP * margin * margin).min(STEP_DECAYS_MAX * decay);
        if step > FINE_STEP { step.min(COARSE_STEP) } else { FINE_STEP }
    }
}

/// Climbs from a safe depth until each of up to sixteen speeds has chattered, or a rung beyond
/// `enough_mm` is stable.
fn climb(setup: &Setup, speeds_rpm: &[f64], enough_mm: f64) -> Vec<Lobe> {
    let mut lobes: Vec<Lobe> = speeds_rpm
        .iter()
        .map(|&spindle_rpm| Lobe { spindle_rpm, critical_depth_mm: None })
        .collect();
    let safe_mm = safe_mm(setup, speeds_rpm);
    let deepest_mm = deepest_mm(setup);
    if setup.modes.rigid() || safe_mm >= deepest_mm {
        return lobes;
    }
    let first = Rung::at(setup, speeds_rpm, safe_mm);
    let mut open: Vec<usize> = (0..lobes.len()).collect();
    let mut below = first;
    let mut step = COARSE_STEP;
    let mut fine_until_mm = 0.0;
    while !open.is_empty() && below.depth_mm < deepest_mm && below.depth_mm <= enough_mm {
        let next_mm = (below.depth_mm * (1.0 + step)).min(deepest_mm);
        let above = Rung::at(setup, speeds_rpm, next_mm);
        if step > FINE_STEP && open.iter().any(|&lane| above.chatters(lane)) {
            // A long step has passed a limit, so it is taken again in fine ones.
            step = FINE_STEP;
            fine_until_mm = next_mm;
            continue;
        }
        for &lane in &open {
            if above.chatters(lane) {
                lobes[lane].critical_depth_mm = Some(below.crossing_mm(&above, lane));
            }
        }
        step = if next_mm < fine_until_mm { FINE_STEP } else { above.next_step(&first, &open) };
        open.retain(|&lane| !above.chatters(lane));
        below = above;
    }
    lobes
}

/// The stability limit at each speed. A thin wall counts at its most flexible place.
///
/// # Errors
/// If a speed is so low that the period would need too many nodes.
pub fn lobes(setup: &Setup, speeds_rpm: &[f64]) -> Result<Vec<Lobe>> {
    lobes_up_to(setup, speeds_rpm, f64::INFINITY)
}

/// The same limits, except that those well beyond `enough_mm` are not sought.
pub(super) fn lobes_up_to(setup: &Setup, speeds_rpm: &[f64], enough_mm: f64) -> Result<Vec<Lobe>> {
    let slowest_rpm = stats::least(speeds_rpm.iter().copied());
    let problem = format_args!(
        "{slowest_rpm} rpm is too slow for these modes; start higher, \
        or leave out the highest modes"
    );
    Invalid::unless(
        nodes::count(setup, deepest_mm(setup), slowest_rpm) <= nodes::COUNT_MAX,
        "--rpm",
        problem,
    )?;
    Ok(speeds_rpm
        .par_chunks(LANES)
        .flat_map_iter(|speeds_rpm| climb(setup, speeds_rpm, enough_mm))
        .collect())
}
