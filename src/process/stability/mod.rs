//! The stability limit by semi-discretisation.
//!
//! The motion of one tooth earlier is kept at nodes along the cut, and the modes are advanced
//! exactly between nodes. A cut is stable if the map over one period shrinks every disturbance.
//! Sixteen speeds are solved at once, on the same ladder of depths.

mod monodromy;
mod nodes;

use super::Setup;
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
/// The finest and the coarsest step of the ladder, as a share of the depth.
const STEP: (f64, f64) = (0.03, 0.3);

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
    let nodes = Nodes::new(setup, depth_mm, stats::range(speeds_rpm.iter().copied()).0);
    let map = Monodromy::new(setup, &nodes, speeds_rpm);
    widest!(simd => *spectral_radius(simd, &map))
}

/// A depth that is stable at any speed, by the small-gain theorem.
fn safe_mm(Setup { tool, material, modes, .. }: &Setup) -> f64 {
    let peak = |modes: &[super::Mode]| -> f64 {
        let softest = |mode: &super::Mode| mode.stiffness_n_um * 1e3 * mode.softest();
        modes.iter().map(|mode| 1.0 / (softest(mode) * (2.0 * mode.damping_ratio).min(1.0))).sum()
    };
    let stiffness =
        libm::hypot(material.ktc_n_mm2, material.krc_n_mm2) * tool.flutes.div_ceil(2) as f64;
    0.5 / (stiffness * peak(&modes.x).max(peak(&modes.y)))
}

fn climb(setup: &Setup, speeds_rpm: &[f64]) -> Vec<Lobe> {
    let mut lobes: Vec<Lobe> = speeds_rpm
        .iter()
        .map(|&spindle_rpm| Lobe { spindle_rpm, critical_depth_mm: None })
        .collect();
    let (mut depth_mm, deepest_mm) = (safe_mm(setup), deepest_mm(setup));
    if setup.modes.rigid() || depth_mm >= deepest_mm {
        return lobes;
    }
    let at_first = growth(setup, speeds_rpm, depth_mm);
    let (mut below, mut step, mut unstable_mm) = (at_first, STEP.1, 0.0);
    loop {
        let open: Vec<usize> =
            (0..lobes.len()).filter(|&lane| lobes[lane].critical_depth_mm.is_none()).collect();
        if open.is_empty() || depth_mm >= deepest_mm {
            return lobes;
        }
        let next_mm = (depth_mm * (1.0 + step)).min(deepest_mm);
        let above = growth(setup, speeds_rpm, next_mm);
        if step > STEP.0 && open.iter().any(|&lane| above[lane] >= 1.0) {
            (step, unstable_mm) = (STEP.0, next_mm);
            continue;
        }
        for &lane in open.iter().filter(|&&lane| above[lane] >= 1.0) {
            let share = ((1.0 - below[lane]) / (above[lane] - below[lane])).clamp(0.0, 1.0);
            lobes[lane].critical_depth_mm = Some(stats::lerp(depth_mm, next_mm, share.into()));
        }
        // Islands of instability are narrow, so the steps shorten as any speed nears its limit.
        let margins =
            open.iter().map(|&lane| f64::from((1.0 - above[lane]) / (1.0 - at_first[lane])));
        let margin = stats::range(margins.filter(|margin| *margin > 0.0)).0;
        step = if next_mm < unstable_mm {
            STEP.0
        } else {
            // Where a disturbance barely decays, an island gives no warning.
            let decay = stats::range(open.iter().map(|&lane| f64::from(1.0 - at_first[lane]))).0;
            (STEP.1 * margin * margin).min(2.0 * decay).max(STEP.0).min(STEP.1)
        };
        (depth_mm, below) = (next_mm, above);
    }
}

/// The stability limit at each speed. A thin wall counts at its most flexible place.
///
/// # Errors
/// If a speed is so low that the period would need too many nodes.
pub fn lobes(setup: &Setup, speeds_rpm: &[f64]) -> Result<Vec<Lobe>> {
    let slowest_rpm = stats::range(speeds_rpm.iter().copied()).0;
    let problem = format_args!(
        "{slowest_rpm} rpm is too slow for these modes; start higher, or leave out the highest modes"
    );
    Invalid::unless(
        nodes::count(setup, deepest_mm(setup), slowest_rpm) <= nodes::COUNT_MAX,
        "--rpm",
        problem,
    )?;
    Ok(speeds_rpm.par_chunks(LANES).flat_map_iter(|speeds_rpm| climb(setup, speeds_rpm)).collect())
}
