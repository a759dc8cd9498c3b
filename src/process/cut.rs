//! The conditions of one straight cut.

use super::Tool;
use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// Which way the teeth meet the work.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Conventional milling: the chip grows from the wall, which lies at +y.
    Up,
    /// Climb milling: the chip thins towards the wall, which lies at -y.
    Down,
}

impl Direction {
    /// 1 if the tool runs on the wall's plus side, and else -1.
    pub fn side(self) -> f64 {
        match self {
            Self::Up => -1.0,
            Self::Down => 1.0,
        }
    }

    /// The angle at which an edge points at the wall.
    pub fn wall_rad(self) -> f64 {
        match self {
            Self::Up => 0.0,
            Self::Down => PI,
        }
    }
}

/// One straight cut of a part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cut {
    /// What reports call it.
    pub name: Option<String>,
    /// Up or down milling.
    pub direction: Direction,
    /// Spindle speed.
    pub spindle_rpm: f64,
    /// Feed for each tooth.
    pub feed_per_tooth_mm: f64,
    /// Depth along the tool's axis.
    pub axial_depth_mm: f64,
    /// Width of the cut; the tool's diameter for a slot.
    pub radial_depth_mm: f64,
    /// Length of the wall.
    pub length_mm: f64,
    /// How long the signals show air before the cut, and again after it.
    pub air_s: f64,
    /// The entry of `tools` that cuts it. Left out, `tool` does.
    pub tool: Option<String>,
    /// The D of the radius that moves its wall. Left out, each tool has its own.
    pub offset_number: Option<u32>,
    /// The H of the length that moves its floor. Left out, each tool has its own.
    pub length_offset_number: Option<u32>,
    /// The D of each sister tool, which a control may call up in place of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sister_offset_numbers: Vec<u32>,
    /// The H of each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sister_length_offset_numbers: Vec<u32>,
    /// Its wall's own tolerance, plus or minus, where `characteristics` gives that wall none.
    pub tolerance_um: Option<f64>,
    /// A roughing or clean-up cut is not probed, compensated or judged. Its signals are known
    /// before the cuts that follow.
    pub roughing: bool,
}

impl Default for Cut {
    fn default() -> Self {
        Self {
            name: None,
            direction: Direction::Down,
            spindle_rpm: 4100.0,
            feed_per_tooth_mm: 0.1,
            axial_depth_mm: 2.0,
            radial_depth_mm: 2.0,
            length_mm: 120.0,
            air_s: 0.0,
            tool: None,
            offset_number: None,
            length_offset_number: None,
            sister_offset_numbers: Vec::new(),
            sister_length_offset_numbers: Vec::new(),
            tolerance_um: None,
            roughing: false,
        }
    }
}

impl Cut {
    /// The angles at which an edge of `tool` enters and leaves the work, at the height where they lie
    /// farthest apart. In a cut that is wider than the radius, that is the tip of a rounded end.
    pub fn window_rad(&self, tool: &Tool) -> (f64, f64) {
        let mut cosine = 1.0 - self.radial_depth_mm / tool.radius_mm();
        if cosine < 0.0 {
            cosine /= 1.0 - tool.corner_radius_mm / tool.radius_mm();
        }
        let arc = libm::acos(cosine.clamp(-1.0, 1.0));
        match self.direction {
            Direction::Up => (0.0, arc),
            Direction::Down => (PI - arc, PI),
        }
    }

    /// The table's speed.
    pub fn feed_mm_s(&self, tool: &Tool) -> f64 {
        self.feed_per_tooth_mm * tool.flutes as f64 * self.spindle_rpm / 60.0
    }

    /// Refuses a cut that `tool` cannot make.
    pub fn check(&self, tool: &Tool) -> Checked {
        Invalid::outside("spindle_rpm", self.spindle_rpm, 20.0..=300_000.0)?;
        let diameter = tool.diameter_mm;
        Invalid::outside("feed_per_tooth_mm", self.feed_per_tooth_mm, 0.0001..=diameter / 4.0)?;
        let wide = format_args!(
            "the cut is wider than the tool, whose diameter is {diameter} mm; \
             use {diameter} or less, or split it into two cuts"
        );
        Invalid::unless(
            self.radial_depth_mm.is_nan() || self.radial_depth_mm <= diameter,
            "radial_depth_mm",
            wide,
        )?;
        Invalid::outside("radial_depth_mm", self.radial_depth_mm, diameter / 5000.0..=diameter)?;
        let deepest = tool.flute_length_mm.unwrap_or((20.0 * diameter).max(10.0));
        Invalid::outside("axial_depth_mm", self.axial_depth_mm, 0.001..=deepest)?;
        // A rounded end is narrower than the tool, by this much on each side at the top of the cut.
        let below_mm = (tool.corner_radius_mm - self.axial_depth_mm).max(0.0);
        let inset_mm = tool.corner_radius_mm
            - (tool.corner_radius_mm * tool.corner_radius_mm - below_mm * below_mm).sqrt();
        let clear = format_args!(
            "the tool does not reach the work: the width counts from its full diameter, and at this depth its rounded end is {inset_mm:.3} mm short of that"
        );
        Invalid::unless(self.radial_depth_mm > inset_mm, "radial_depth_mm", clear)?;
        Invalid::outside("length_mm", self.length_mm, 0.1..=20_000.0)?;
        Invalid::outside("air_s", self.air_s, 0.0..=60.0)?;
        Invalid::outside("offset_number", self.offset_number.unwrap_or(1), 1..=999)?;
        Invalid::outside("length_offset_number", self.length_offset_number.unwrap_or(1), 1..=999)?;
        for &number in &self.sister_offset_numbers {
            Invalid::outside("sister_offset_numbers", number, 1..=999)?;
        }
        for &number in &self.sister_length_offset_numbers {
            Invalid::outside("sister_length_offset_numbers", number, 1..=999)?;
        }
        Invalid::outside("tolerance_um", self.tolerance_um.unwrap_or(1.0), 0.01..=10_000.0)
    }
}
