//! One cut's physics, and how finely it must be solved.

use super::{Cut, Material, Modes, Tool};
use crate::numeric::simd::LANES;
use crate::{Checked, Invalid};
use std::f64::consts::TAU;

const STEPS_PER_MODE_PERIOD: f64 = 20.0;
const STEPS_PER_ARC: f64 = 40.0;
/// Process damping may take this share of the tool's speed in one step.
const DAMPING_PER_STEP_MAX: f64 = 0.2;
const STEPS_MIN: f64 = 240.0;
const STEPS_MAX: usize = 120_000;
/// One slice of a helical edge may span this angle at most, and this share of the arc of the cut.
const SLICE_RAD_MAX: f64 = 0.04;
const SLICES_PER_ARC: f64 = 12.0;
/// A corner radius takes this many slices, as long as the whole edge then has no more than so many.
const SLICES_PER_CORNER: f64 = 12.0;
const CORNER_SLICES_MAX: f64 = 64.0;
const BANDS_MAX: usize = 16;
/// Bounds the memory and the work of one revolution.
const CONTACTS_MAX: f64 = 1e6;
/// The share of a revolution that the grid covers beyond the arc of the cut.
const MARGIN_SHARE: f64 = 0.03;

/// One tool in one material on one structure.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    /// The end mill.
    pub tool: Tool,
    /// The work.
    pub material: Material,
    /// The flexibility between them.
    pub modes: Modes,
    /// The conditions.
    pub cut: Cut,
}

impl Setup {
    /// The angle through which an edge cuts.
    pub(super) fn arc_rad(&self) -> f64 {
        let (entry, exit) = self.cut.window_rad(&self.tool);
        exit - entry
    }

    /// The share of the tool's speed that process damping takes while it turns through one radian, at most.
    pub(super) fn damping_per_rad(&self, depth_mm: f64, spindle_rpm: f64) -> f64 {
        let turning_rad_s = TAU * spindle_rpm / 60.0;
        let span_rad = self.arc_rad() + depth_mm * self.tool.lag_rad_mm();
        // A helix that wraps far round has only a part of each edge in the work.
        let edge_mm = (span_rad / TAU * self.tool.flutes as f64).ceil() * depth_mm * self.arc_rad()
            / span_rad;
        let viscous_n_s_mm =
            self.material.process_damping_n_mm * edge_mm / (turning_rad_s * self.tool.radius_mm());
        viscous_n_s_mm * self.modes.inverse_mass() / turning_rad_s
    }

    /// The steps of one revolution.
    pub(super) fn steps(&self) -> usize {
        let frequencies_hz = self.modes.x.iter().chain(&self.modes.y).map(|mode| mode.frequency_hz);
        let periods = frequencies_hz.fold(0.0, f64::max) * 60.0 / self.cut.spindle_rpm;
        let for_modes = STEPS_PER_MODE_PERIOD * periods;
        let for_arc = STEPS_PER_ARC * TAU / self.arc_rad();
        let for_damping = TAU * self.damping_per_rad(self.cut.axial_depth_mm, self.cut.spindle_rpm)
            / DAMPING_PER_STEP_MAX;
        // Every tooth must fall on a step: unequal pitches do if they are whole degrees.
        let unit = if self.tool.pitch_deg.is_empty() { self.tool.flutes } else { 360 };
        (for_modes.max(for_arc).max(for_damping).max(STEPS_MIN) / unit as f64).ceil() as usize
            * unit
    }

    /// The bands, of one vector of slices each, into which the depth of cut is divided.
    pub(super) fn bands(&self) -> usize {
        let depth_mm = self.cut.axial_depth_mm;
        let slice_rad = SLICE_RAD_MAX.min(self.arc_rad() / SLICES_PER_ARC);
        let for_helix = self.tool.lag_rad_mm() * depth_mm / slice_rad;
        let corner_mm = self.tool.corner_radius_mm;
        let for_corner =
            if corner_mm > 0.0 { SLICES_PER_CORNER * depth_mm / corner_mm } else { 0.0 };
        let slices = for_helix.max(for_corner.min(CORNER_SLICES_MAX));
        ((slices / LANES as f64).ceil() as usize).clamp(1, BANDS_MAX)
    }

    /// Refuses a cut that would take the solver too long for each revolution.
    pub fn check_size(&self) -> Checked {
        let steps = self.steps();
        let teeth_in_cut = (self.arc_rad() / TAU + MARGIN_SHARE) * self.tool.flutes as f64;
        let contacts = (steps * self.bands()) as f64 * teeth_in_cut;
        let problem = format_args!(
            "the spindle is too slow for these modes: one revolution would take {steps} steps; \
             raise the speed, or leave out the highest modes, which barely move at this speed"
        );
        Invalid::unless(steps <= STEPS_MAX && contacts <= CONTACTS_MAX, "spindle_rpm", problem)
    }
}
