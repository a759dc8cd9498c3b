//! Makes one reading of the points of a wall.

use crate::numeric::stats;

/// A point this many deviations from the middle of its wall has a chip under it.
const STRAY_POINT_DEVIATIONS: f64 = 4.0;
/// The deviation of normal values is about this many times their median distance from the middle.
const DEVIATIONS_PER_MEDIAN: f64 = 1.5;
/// Before any wall, the points are taken to scatter by this share of the tolerance.
const SCATTER_TOLERANCES: f64 = 0.2;
/// The weight of the last wall in the usual scatter of points.
const SCATTER_SMOOTHING: f64 = 0.2;

pub(super) struct PointScreen {
    /// The usual deviation of the points of one wall.
    scatter_um: f64,
    /// Room for the points, and for their distances from the middle.
    points_um: Vec<f64>,
    distances_um: Vec<f64>,
}

impl PointScreen {
    pub fn new(tolerance_um: f64) -> Self {
        Self {
            scatter_um: SCATTER_TOLERANCES * tolerance_um,
            points_um: Vec::new(),
            distances_um: Vec::new(),
        }
    }

    /// The mean of a wall's points, less those that stray from the rest; `None` if none was read.
    pub fn typical_um(&mut self, errors_um: &[f64]) -> Option<f64> {
        let points_um = &mut self.points_um;
        points_um.clear();
        points_um.extend(errors_um.iter().filter(|error_um| error_um.is_finite()));
        if points_um.is_empty() {
            return None;
        }
        let middle_um = stats::quantile_in_place(points_um, 0.5);
        let distance_um = |point_um: &f64| (point_um - middle_um).abs();
        self.distances_um.clear();
        self.distances_um.extend(points_um.iter().map(distance_um));
        let own_scatter_um =
            DEVIATIONS_PER_MEDIAN * stats::quantile_in_place(&mut self.distances_um, 0.5);
        let limit_um = STRAY_POINT_DEVIATIONS * self.scatter_um.max(own_scatter_um);
        points_um.retain(|point_um| distance_um(point_um) <= limit_um);
        if points_um.len() > 2 {
            self.scatter_um =
                stats::lerp(self.scatter_um, stats::deviation(points_um), SCATTER_SMOOTHING);
        }
        Some(stats::mean(points_um))
    }
}
