//! Fits a kernel by its marginal likelihood.
//!
//! The targets y have the covariance K = k + σ² I + g S, where S is 1 between rows of one group. With
//! α = K⁻¹ y, the slope of their log likelihood along any parameter θ is
//!
//! ```text
//! ½ Σᵢⱼ Wᵢⱼ ∂Kᵢⱼ / ∂θ          W = α αᵀ - K⁻¹
//! ```
//!
//! as in Rasmussen and Williams, "Gaussian Processes for Machine Learning" (2006), section 5.4. Each
//! parameter is a logarithm with a normal prior, which keeps a few rows from driving it to an extreme.
//! They are climbed by the signs of their slopes alone, which is Riedmiller and Braun's Rprop (1993).

use super::kernel::{Curve, Geometry, Kernel};
use crate::learn::search::TrainingSet;
use crate::numeric::matrix::Matrix;
use crate::numeric::stats;

// The parameters, in their order. The relevance of each input follows them.
const CURVED: usize = 0;
const LINEAR: usize = 1;
const GROUP: usize = 2;
const NOISE: usize = 3;
const SCALE: usize = 4;
const FIRST_RELEVANCE: usize = 5;
/// The middle of each one's prior, for z-scores, and the deviation of its logarithm.
const PRIOR_MIDDLES: [f64; FIRST_RELEVANCE] = [1.0, 0.3, 0.1, 0.1, 0.6];
const PRIOR_DEVIATIONS: [f64; FIRST_RELEVANCE] = [2.0, 2.0, 2.0, 3.0, 1.0];
/// Keeps K clear of the rounding in the kernel.
const NOISE_MIN: f64 = 1e-5;

const STEPS: usize = 16;
const FIRST_STEP: f64 = 0.4;
const STEP_MAX: f64 = 1.0;
/// A step grows by the first while its slope keeps its sign, and shrinks by the second when that turns.
const STEP_GROWTH: f64 = 1.2;
const STEP_SHRINKAGE: f64 = 0.5;

/// What one process assumes.
#[derive(Clone, Copy)]
pub(super) struct Assumptions {
    pub curve: Curve,
    pub has_linear_part: bool,
    /// Whether each group, such as a tool, has a level of its own.
    pub has_group_levels: bool,
    /// The deviation of the logarithm of each input's relevance. With 0, all inputs count alike.
    pub relevance_deviation: f64,
    /// Whether the inputs multiply the target, and do not add to it.
    pub is_logarithmic: bool,
}

/// A kernel with its noises.
pub(super) struct Covariance {
    pub kernel: Kernel,
    noise: f64,
    group: f64,
}

impl Covariance {
    fn at(assumed: Assumptions, logarithms: &[f64]) -> Self {
        let value = |place: usize| libm::exp(logarithms[place]);
        let relevances = FIRST_RELEVANCE..logarithms.len();
        let scale = value(SCALE);
        let per_input = scale / (relevances.len() as f64).sqrt();
        let kernel = Kernel {
            curve: assumed.curve,
            scales: relevances.map(|place| per_input * value(place)).collect(),
            curved: value(CURVED),
            linear: if assumed.has_linear_part { value(LINEAR) / (scale * scale) } else { 0.0 },
        };
        Self {
            kernel,
            noise: value(NOISE),
            group: if assumed.has_group_levels { value(GROUP) } else { 0.0 },
        }
    }

    /// Turns k between the rows of some groups into K.
    pub fn add_noises(&self, kernel: &mut Matrix, groups: &[usize]) {
        for (row, own) in groups.iter().enumerate() {
            let entries = kernel.row_mut(row);
            for (entry, other) in entries.iter_mut().zip(groups) {
                *entry += if own == other { self.group } else { 0.0 };
            }
            entries[row] += self.noise + NOISE_MIN;
        }
    }

    /// The slope of the log likelihood along each parameter.
    fn slopes(&self, set: &TrainingSet) -> Vec<f64> {
        let kernel = &self.kernel;
        let count = set.targets.len();
        let Geometry { products, squares } = kernel.geometry(&set.rows, &set.rows);
        let bends = kernel.curve.slopes(&squares);
        let curves = kernel.curve.values(squares);
        let mut covariance = kernel.combined(curves.clone(), &products);
        self.add_noises(&mut covariance, &set.groups);
        let mut weights = covariance.inverse();
        let alphas =
            Vec::from_iter((0..count).map(|row| stats::dot(weights.row(row), &set.targets)));

        // With M = a W ∘ (-2 dc / dr²), an input x with its scale has the slope xᵀ (M + b W) x - Σᵢⱼ Mᵢⱼ xᵢ².
        let mut slopes = vec![0.0; FIRST_RELEVANCE + kernel.scales.len()];
        let mut bend_sums = vec![0.0; count];
        for row in 0..count {
            let bends = bends.as_ref().unwrap_or(&curves).row(row);
            let (curves, products) = (curves.row(row), products.row(row));
            for (column, entry) in weights.row_mut(row).iter_mut().enumerate() {
                let weight = alphas[row] * alphas[column] - *entry;
                slopes[CURVED] += weight * curves[column];
                slopes[LINEAR] += weight * products[column];
                slopes[GROUP] += if set.groups[row] == set.groups[column] { weight } else { 0.0 };
                slopes[NOISE] += if row == column { weight } else { 0.0 };
                let bend = kernel.curved * weight * bends[column];
                bend_sums[row] += bend;
                *entry = bend + kernel.linear * weight;
            }
        }
        for (slope, variance) in
            slopes.iter_mut().zip([kernel.curved, kernel.linear, self.group, self.noise])
        {
            *slope *= variance / 2.0;
        }
        let scaled = kernel.scaled(&set.rows);
        let mixed = weights.times(&scaled);
        for (row, bend_sum) in bend_sums.into_iter().enumerate() {
            for (input, value) in scaled.row(row).iter().enumerate() {
                slopes[FIRST_RELEVANCE + input] +=
                    value * (mixed.row(row)[input] - bend_sum * value);
            }
        }
        // The common scale does not change the linear part.
        slopes[SCALE] = slopes[FIRST_RELEVANCE..].iter().sum::<f64>() - 2.0 * slopes[LINEAR];
        slopes
    }

    /// The likeliest one for these rows.
    pub fn fit(assumed: Assumptions, set: &TrainingSet) -> Self {
        let inputs = set.rows.width();
        let middles = [&PRIOR_MIDDLES.map(libm::log)[..], &vec![0.0; inputs]].concat();
        let deviations =
            [&PRIOR_DEVIATIONS[..], &vec![assumed.relevance_deviation; inputs]].concat();
        let mut logarithms = middles.clone();
        let mut steps = vec![FIRST_STEP; middles.len()];
        let mut last_slopes = vec![0.0; middles.len()];
        for _ in 0..STEPS {
            let slopes = Self::at(assumed, &logarithms).slopes(set);
            for place in (0..middles.len()).filter(|&place| deviations[place] > 0.0) {
                let pull =
                    (logarithms[place] - middles[place]) / (deviations[place] * deviations[place]);
                let slope = slopes[place] - pull;
                let agreement = slope * last_slopes[place];
                last_slopes[place] = 0.0;
                if agreement < 0.0 {
                    steps[place] *= STEP_SHRINKAGE;
                } else if slope.is_normal() {
                    if agreement > 0.0 {
                        steps[place] = (STEP_GROWTH * steps[place]).min(STEP_MAX);
                    }
                    logarithms[place] += steps[place].copysign(slope);
                    last_slopes[place] = slope;
                }
            }
        }
        Self::at(assumed, &logarithms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::Rows;
    use crate::numeric::random::Random;

    #[test]
    fn the_slopes_are_those_of_the_likelihood() {
        let mut random = Random::new(1, "rows", 0);
        let rows = Rows::of(2, (0..24).map(|_| random.normal()));
        let targets = Vec::from_iter((0..12).map(|_| random.normal()));
        let set = TrainingSet { rows, targets, groups: (0..12).map(|row| row / 4).collect() };
        for curve in [Curve::Gauss, Curve::Matern] {
            let assumed = Assumptions {
                curve,
                has_linear_part: true,
                has_group_levels: true,
                relevance_deviation: 1.0,
                is_logarithmic: false,
            };
            let likelihood = |logarithms: &[f64]| {
                let covariance = Covariance::at(assumed, logarithms);
                let mut matrix = covariance.kernel.between(&set.rows, &set.rows);
                covariance.add_noises(&mut matrix, &set.groups);
                let misfit = stats::dot(&matrix.solve_damped(&set.targets, 0.0), &set.targets);
                matrix.factor();
                -misfit / 2.0 - (0..12).map(|row| libm::log(matrix.row(row)[row])).sum::<f64>()
            };
            let here = [0.2, -0.5, -1.0, -1.5, -0.3, 0.4, -0.2];
            for (place, slope) in
                Covariance::at(assumed, &here).slopes(&set).into_iter().enumerate()
            {
                let mut there = here;
                there[place] += 1e-6;
                let measured = (likelihood(&there) - likelihood(&here)) / 1e-6;
                assert!((slope - measured).abs() < 0.005, "{place}: {slope} {measured}");
            }
        }
    }
}
