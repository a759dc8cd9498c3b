//! The profile that the teeth leave along the wall, and its roughness.

use super::{Direction, Grid};
use crate::numeric::stats;
use std::f64::consts::TAU;

/// The radius of curvature of an edge's trochoid where it meets the wall.
fn curvature_mm(grid: &Grid) -> f64 {
    let radius = grid.setup.tool.radius_mm();
    let side = if grid.setup.cut.direction == Direction::Up { 1.0 } else { -1.0 };
    let stretch = (1.0 + side * grid.advance_mm() / (TAU * radius)).max(0.05);
    radius * stretch * stretch
}

/// The height in µm of the wall at `count` places `spacing_mm` apart. `left_mm` is what each tooth
/// of each revolution left where it met the wall, and repeats for as long as it is needed.
fn profile_um(grid: &Grid, left_mm: &[f64], spacing_mm: f64, count: usize) -> Vec<f64> {
    let (curvature, teeth) = (curvature_mm(grid), grid.delays.len() as i64);
    let (lowest, highest) = stats::range(left_mm.iter().copied());
    // A mark shows only where its arc lies below the deepest one could be.
    let width = (2.0 * curvature * (highest - lowest)).sqrt().min(20.0 * grid.advance_mm())
        + grid.advance_mm();
    let mut profile = vec![f64::INFINITY; count];
    let beyond = (width / grid.advance_mm()).ceil() as i64;
    let revolutions = (spacing_mm * count as f64 / grid.advance_mm()).ceil() as i64;
    for mark in -beyond * teeth..(revolutions + beyond) * teeth {
        let delay = grid.delays[mark.rem_euclid(teeth) as usize] as f64 / grid.steps as f64;
        let at = (mark.div_euclid(teeth) as f64 + delay) * grid.advance_mm();
        let left = left_mm[mark.rem_euclid(left_mm.len() as i64) as usize];
        let index = |x: f64| ((x / spacing_mm).ceil().max(0.0) as usize).min(count);
        let near = index(at - width)..index(at + width);
        for (place, height) in near.clone().zip(&mut profile[near]) {
            let off = place as f64 * spacing_mm - at;
            *height = height.min((left + off * off / (2.0 * curvature)) * 1e3);
        }
    }
    profile
}

fn mean_deviation(profile: &[f64]) -> f64 {
    let mean = stats::mean(profile);
    profile.iter().map(|height| (height - mean).abs()).sum::<f64>() / profile.len() as f64
}

/// The unfiltered Ra of a wall on which each tooth always leaves the same.
pub(super) fn kinematic_ra_um(grid: &Grid, left_mm: &[f64]) -> f64 {
    let count = 256 * left_mm.len();
    mean_deviation(&profile_um(grid, left_mm, grid.advance_mm() / count as f64, count))
}
