//! What the control reports when it is polled.

use super::channels::{Motion, axis_current_a, spindle_current_a};
use crate::numeric::noise::{DEVIATION, Noise, normals};
use crate::numeric::simd::widest;
use crate::process::column::TORQUE;

pub(super) const COUNT: usize = 12;
const SPINDLE_RATED_A: f64 = 55.0;
const AXIS_RATED_A: f64 = 12.0;

/// Each channel's name, unit, noise and resolution.
pub(super) const CHANNELS: [(&str, &str, f64, f64); COUNT] = [
    ("cnc_spindle_rpm", "rpm", 0.7, 1.0),
    ("cnc_spindle_load_percent", "%", 0.03, 0.01),
    ("cnc_feed_mm_min", "mm/min", 0.5, 1.0),
    ("cnc_x_position_mm", "mm", 0.0, 0.001),
    ("cnc_y_position_mm", "mm", 0.0, 0.001),
    ("cnc_z_position_mm", "mm", 0.0, 0.001),
    ("cnc_x_load_percent", "%", 0.05, 0.1),
    ("cnc_y_load_percent", "%", 0.05, 0.1),
    ("cnc_z_load_percent", "%", 0.05, 0.1),
    ("cnc_x_current_a", "A", 0.005, 0.01),
    ("cnc_y_current_a", "A", 0.005, 0.01),
    ("cnc_z_current_a", "A", 0.005, 0.01),
];

/// One poll, from the mean forces and torque of the revolution that it falls in.
pub(super) fn poll(
    motion: Motion,
    position_mm: [f64; 3],
    mean: [f32; 4],
    (noise, factor): (&Noise, f64),
    index: usize,
) -> [f32; COUNT] {
    let normals = widest!(simd => normals(simd, &noise.bits(simd, [index as u32, 0, 0]), 0).map(|lanes| lanes[0]));
    let load = spindle_current_a(mean[TORQUE].into()) / SPINDLE_RATED_A * 100.0;
    let current = |axis: usize| axis_current_a(axis, mean[axis].into());
    std::array::from_fn(|channel| {
        let value = match channel {
            0 => motion.spindle_rpm,
            1 => load,
            2 => motion.feed_mm_s * 60.0,
            3..6 => position_mm[channel - 3],
            6..9 => current(channel - 6).abs() / AXIS_RATED_A * 100.0,
            _ => current(channel - 9),
        };
        let (.., deviation, resolution) = CHANNELS[channel];
        let value = value + factor * deviation * f64::from(normals[channel]) / DEVIATION;
        // A load meter has no sign.
        let value = if (6..9).contains(&channel) { value.abs() } else { value };
        ((value / resolution).round() * resolution) as f32
    })
}
