//! How a change of chip thickness pushes the tool, at each angle of a tooth.
//!
//! A tooth at the angle φ that is displaced by Δx and Δy cuts a chip thicker by Δx sin φ + Δy cos
//! φ. With s = sin φ, c = cos φ and the tangential and radial coefficients Kt and Kr, the force on
//! each unit of depth changes by
//!
//! ```text
//! ΔFx = -(Kt s c + Kr s²) Δx - (Kt c² + Kr s c) Δy
//! ΔFy =  (Kt s² - Kr s c) Δx + (Kt s c - Kr c²) Δy
//! ```
//!
//! These are the directional factors of Altintas and Budak, "Analytical prediction of
//! stability lobes in milling" (1995). Here they are integrated over each step of angle, and
//! summed over thin slices. With a size effect, Kt and Kr are the slopes of the force at that angle's
//! chip. Process damping has factors of the same form, which act on the tool's speed.

use crate::process::material::DAMPING_FRICTION;
use crate::process::{Cut, Setup, Tool};

/// A helix or a corner radius is cut into this many slices at least.
const SLICES_MIN: usize = 24;
/// A long helix gets this many for each radian by which it lags.
const SLICES_PER_RAD: f64 = 24.0;

/// The impulse in N rad for each millimetre of regenerative displacement.
/// `xy` is that in x, from a displacement in y.
#[derive(Clone, Copy, Default)]
pub(super) struct DirectionalFactors<T> {
    pub xx: T,
    pub xy: T,
    pub yx: T,
    pub yy: T,
}

/// The steps of angle over which a tooth is in the cut, from where its tip enters.
#[derive(Clone, Copy)]
pub(super) struct AngleSteps {
    pub step_rad: f64,
    /// How many the whole cut takes.
    pub steps: usize,
    /// How many nodes there are. Later steps wrap round, as they belong to the next teeth.
    pub nodes: usize,
}

/// The sine and the cosine of twice an angle.
#[derive(Clone, Copy)]
struct DoubleAngle {
    sin: f64,
    cos: f64,
}

impl DoubleAngle {
    fn of(angle_rad: f64) -> Self {
        let (sin, cos) = libm::sincos(2.0 * angle_rad);
        Self { sin, cos }
    }

    /// Those of the sum of two angles, which is quicker than taking them afresh.
    fn plus(self, other: Self) -> Self {
        Self {
            sin: self.sin * other.cos + self.cos * other.sin,
            cos: self.cos * other.cos - self.sin * other.sin,
        }
    }
}

/// The integrals of s², c² and s c.
#[derive(Clone, Copy)]
struct TrigIntegrals {
    ss: f64,
    cc: f64,
    sc: f64,
}

impl TrigIntegrals {
    fn up_to(angle_rad: f64, DoubleAngle { sin, cos }: DoubleAngle) -> Self {
        Self { ss: angle_rad / 2.0 - sin / 4.0, cc: angle_rad / 2.0 + sin / 4.0, sc: -cos / 4.0 }
    }

    fn since(self, before: Self) -> Self {
        Self { ss: self.ss - before.ss, cc: self.cc - before.cc, sc: self.sc - before.sc }
    }
}

/// A thin disc of the tool.
struct AxialSlice {
    entry_rad: f64,
    exit_rad: f64,
    /// How far the helix has put it behind the tip.
    lag_rad: f64,
    thickness_mm: f64,
    sin_lead: f64,
    cos_lead: f64,
}

impl AxialSlice {
    fn at(Setup { tool, cut, .. }: &Setup, height_mm: f64, thickness_mm: f64) -> Self {
        let corner_mm = tool.corner_radius_mm;
        let cos_lead = if height_mm < corner_mm { 1.0 - height_mm / corner_mm } else { 0.0 };
        let sin_lead = (1.0 - cos_lead * cos_lead).sqrt();
        let inset_mm = corner_mm * (1.0 - sin_lead);
        let local_tool = Tool {
            diameter_mm: tool.diameter_mm - 2.0 * inset_mm,
            corner_radius_mm: 0.0,
            pitch_deg: Vec::new(),
            wear: None,
            ..*tool
        };
        let local_cut = Cut {
            radial_depth_mm: cut.radial_depth_mm - inset_mm,
            direction: cut.direction,
            ..Cut::default()
        };
        let (entry_rad, exit_rad) = local_cut.window_rad(&local_tool);
        Self {
            entry_rad,
            exit_rad,
            lag_rad: height_mm * tool.lag_rad_mm(),
            thickness_mm,
            sin_lead,
            cos_lead,
        }
    }

    /// Adds its share over one step, by the equations above, from the tangential, radial and axial slopes.
    fn add_to(
        &self,
        factors: &mut DirectionalFactors<f64>,
        over_step: TrigIntegrals,
        [tangential, radial, axial]: [f64; 3],
    ) {
        let TrigIntegrals { ss, cc, sc } = over_step;
        let kt = tangential * self.thickness_mm;
        // On the corner radius, the axial force has a share in Kr.
        let kr = (radial * self.sin_lead + axial * self.cos_lead) * self.thickness_mm;
        factors.xx -= kt * sc + kr * ss;
        factors.xy -= kt * cc + kr * sc;
        factors.yx += kt * ss - kr * sc;
        factors.yy += kt * sc - kr * cc;
    }
}

fn slice_count(tool: &Tool, depth_mm: f64) -> usize {
    let lag_rad = depth_mm * tool.lag_rad_mm();
    if lag_rad > 0.0 || tool.corner_radius_mm > 0.0 {
        SLICES_MIN.max((lag_rad * SLICES_PER_RAD) as usize)
    } else {
        1
    }
}

/// The factors of each node on a regenerative displacement, for a cut of this depth.
pub(super) fn chip_factors(
    setup: &Setup,
    depth_mm: f64,
    steps: AngleSteps,
) -> Vec<DirectionalFactors<f32>> {
    let slopes = |chip_mm: f64| setup.material.slopes_n_mm2(chip_mm);
    if setup.material.size_effect_um == 0.0 {
        let constant = slopes(0.0);
        return summed(setup, depth_mm, steps, |_, _| constant);
    }
    summed(setup, depth_mm, steps, |slice, over_step| {
        // The chip is the feed times sin φ, which is taken as its root mean square over the step.
        let sin = (over_step.ss / (over_step.ss + over_step.cc)).max(0.0).sqrt();
        slopes(setup.cut.feed_per_tooth_mm * sin * slice.sin_lead)
    })
}

/// Those of process damping, on the tool's motion in one radian. There are none unless it is given.
pub(super) fn damping_factors(
    setup: &Setup,
    depth_mm: f64,
    steps: AngleSteps,
) -> Vec<DirectionalFactors<f32>> {
    let radial = setup.material.process_damping_n_mm / setup.tool.radius_mm();
    if radial == 0.0 {
        return Vec::new();
    }
    summed(setup, depth_mm, steps, |_, _| [DAMPING_FRICTION * radial, radial, 0.0])
}

fn summed(
    setup: &Setup,
    depth_mm: f64,
    AngleSteps { step_rad, steps, nodes }: AngleSteps,
    slopes: impl Fn(&AxialSlice, TrigIntegrals) -> [f64; 3],
) -> Vec<DirectionalFactors<f32>> {
    let (first_rad, _) = setup.cut.window_rad(&setup.tool);
    let one_step = DoubleAngle::of(step_rad);
    let mut tip_angles = vec![DoubleAngle::of(first_rad)];
    for step in 0..steps {
        tip_angles.push(tip_angles[step].plus(one_step));
    }

    let slices = slice_count(&setup.tool, depth_mm);
    let thickness_mm = depth_mm / slices as f64;
    let mut sums = vec![DirectionalFactors::default(); nodes];
    for index in 0..slices {
        let slice = AxialSlice::at(setup, (index as f64 + 0.5) * thickness_mm, thickness_mm);
        let AxialSlice { entry_rad, exit_rad, lag_rad, .. } = slice;
        let behind_tip = DoubleAngle::of(-lag_rad);
        let at_exit = TrigIntegrals::up_to(exit_rad, DoubleAngle::of(exit_rad));
        let mut before = TrigIntegrals::up_to(entry_rad, DoubleAngle::of(entry_rad));
        let step_of = |angle_rad: f64| {
            (((angle_rad + lag_rad - first_rad) / step_rad) as usize).min(steps - 1)
        };
        for step in step_of(entry_rad)..=step_of(exit_rad) {
            let end_rad = first_rad + (step + 1) as f64 * step_rad - lag_rad;
            let after = if end_rad < exit_rad {
                TrigIntegrals::up_to(end_rad, tip_angles[step + 1].plus(behind_tip))
            } else {
                at_exit
            };
            // Most steps need no division.
            let node = if step < nodes { step } else { step % nodes };
            let over_step = after.since(before);
            slice.add_to(&mut sums[node], over_step, slopes(&slice, over_step));
            before = after;
        }
    }
    let single = |sum: DirectionalFactors<f64>| DirectionalFactors {
        xx: sum.xx as f32,
        xy: sum.xy as f32,
        yx: sum.yx as f32,
        yy: sum.yy as f32,
    };
    sums.into_iter().map(single).collect()
}
