//! The mean of four Gaussian processes, each with its own assumptions.
//!
//! Each predicts y(x) = k(x, X) K⁻¹ y, and gets its share by its error on groups that it has not seen.
//! No one set of assumptions suits every table, and their mean is seldom far from the best of them.

mod kernel;
mod likelihood;

use super::search::{TrainingSet, inner_folds, shares};
use super::split::pick;
use super::{Rows, Scale, ShapeError};
use crate::numeric::matrix::Matrix;
use crate::numeric::stats;
use kernel::{Curve, Kernel};
use likelihood::{Assumptions, Covariance};
use serde::{Deserialize, Serialize};

// The time grows with the cube of the rows. So many of them fit a kernel, check it, and make the process.
const LIKELIHOOD_ROWS_MAX: usize = 128;
const CHECKED_ROWS_MAX: usize = 320;
const ROWS_MAX: usize = 1000;

/// The textbook process, in which all inputs count alike.
const PLAIN: Assumptions = Assumptions {
    curve: Curve::Gauss,
    has_linear_part: false,
    has_group_levels: false,
    relevance_deviation: 0.0,
    is_logarithmic: false,
};
const ALL_ASSUMED: [Assumptions; 4] = [
    PLAIN,
    Assumptions { has_linear_part: true, relevance_deviation: 0.35, ..PLAIN },
    Assumptions {
        has_linear_part: true,
        has_group_levels: true,
        relevance_deviation: 0.5,
        ..PLAIN
    },
    Assumptions { curve: Curve::Matern, relevance_deviation: 0.6, is_logarithmic: true, ..PLAIN },
];
/// This share of the mean is added to a target before its logarithm is taken, so that values near zero
/// do not dominate.
const LOGARITHM_SHIFT: f64 = 0.3;
/// The linear part of every process in a model of version 1.
const VERSION_1_LINEAR: f64 = 0.5;

/// Turns z-scores of a positive target into z-scores of its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Logarithm {
    origin: f64,
    scale: Scale,
}

impl Logarithm {
    /// `zero` is the z-score that a target of 0 has.
    fn of(targets: &[f64], zero: f64) -> Option<Self> {
        let origin = (1.0 + LOGARITHM_SHIFT) * zero;
        let logarithms = Vec::from_iter(targets.iter().map(|target| libm::log(target - origin)));
        let is_positive = zero < 0.0 && logarithms.iter().all(|value| value.is_finite());
        is_positive.then(|| Self { origin, scale: Scale::of(&logarithms) })
    }

    fn apply(self, target: f64) -> f64 {
        self.scale.score(libm::log(target - self.origin))
    }

    fn undo(self, score: f64) -> f64 {
        libm::exp(self.scale.value(score)) + self.origin
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Process {
    share: f64,
    kernel: Kernel,
    logarithm: Option<Logarithm>,
    /// K⁻¹ y.
    weights: Vec<f64>,
}

impl Process {
    fn new(covariance: &Covariance, logarithm: Option<Logarithm>, set: &TrainingSet) -> Self {
        let mut matrix = covariance.kernel.between(&set.rows, &set.rows);
        covariance.add_noises(&mut matrix, &set.groups);
        let weights = matrix.solve_damped(&transformed(&set.targets, logarithm), 0.0);
        Self { share: 1.0, kernel: covariance.kernel.clone(), logarithm, weights }
    }

    fn predict(&self, trained: &Rows, rows: &Rows) -> Vec<f64> {
        let across: Matrix = self.kernel.between(rows, trained);
        let scores = (0..rows.len()).map(|row| stats::dot(across.row(row), &self.weights));
        scores
            .map(|score| self.logarithm.map_or(score, |logarithm| logarithm.undo(score)))
            .collect()
    }
}

fn transformed(targets: &[f64], logarithm: Option<Logarithm>) -> Vec<f64> {
    targets.iter().map(|&target| logarithm.map_or(target, |its| its.apply(target))).collect()
}

/// The fitted processes. They expect z-scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredGp")]
pub struct Gp {
    rows: Rows,
    processes: Vec<Process>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredGp {
    Several { rows: Rows, processes: Vec<Process> },
    Version1 { scales: Vec<f64>, rows: Rows, weights: Vec<f64> },
}

impl From<StoredGp> for Gp {
    fn from(stored: StoredGp) -> Self {
        match stored {
            StoredGp::Several { rows, processes } => Self { rows, processes },
            StoredGp::Version1 { scales, rows, weights } => {
                let kernel =
                    Kernel { curve: Curve::Matern, scales, curved: 1.0, linear: VERSION_1_LINEAR };
                Self {
                    rows,
                    processes: vec![Process { share: 1.0, kernel, logarithm: None, weights }],
                }
            }
        }
    }
}

/// The sum of some lists, each times its share.
fn mixed(each: impl Iterator<Item = (f64, Vec<f64>)>, count: usize) -> Vec<f64> {
    let mut sums = vec![0.0; count];
    for (share, values) in each {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += share * value;
        }
    }
    sums
}

impl Gp {
    /// Fits the processes, and gives their mean squared error on unseen groups. `zero` is the z-score
    /// that a target of 0 has.
    pub(super) fn fit(set: &TrainingSet, zero: f64, seed: u64) -> (Self, f64) {
        let [few, checked, kept] =
            [LIKELIHOOD_ROWS_MAX, CHECKED_ROWS_MAX, ROWS_MAX].map(|most| set.thinned(most));
        let folds = inner_folds(&checked, seed);
        let mut processes = Vec::new();
        let mut all_misses = Vec::new();
        for assumed in ALL_ASSUMED {
            let logarithm = Logarithm::of(&set.targets, zero).filter(|_| assumed.is_logarithmic);
            let targets = transformed(&few.targets, logarithm);
            let covariance = Covariance::fit(assumed, &TrainingSet { targets, ..few.clone() });
            let mut misses = Vec::new();
            for fold in &folds {
                let train = checked.take(&fold.train);
                let predicted = Process::new(&covariance, logarithm, &train)
                    .predict(&train.rows, &checked.rows.take(fold.test.iter().copied()));
                misses.extend(
                    predicted
                        .iter()
                        .zip(pick(&checked.targets, &fold.test))
                        .map(|(value, target)| value - target),
                );
            }
            all_misses.push(misses);
            processes.push(Process::new(&covariance, logarithm, &kept));
        }
        let mean_square = |misses: &[f64]| {
            if misses.is_empty() { 1.0 } else { stats::dot(misses, misses) / misses.len() as f64 }
        };
        let rated = Vec::from_iter(all_misses.iter().map(|misses| (1.0, mean_square(misses))));
        let shares = shares(&rated, set);
        for (process, &share) in processes.iter_mut().zip(&shares) {
            process.share = share;
        }
        let count = all_misses[0].len();
        let error = mean_square(&mixed(shares.into_iter().zip(all_misses), count));
        (Self { rows: kept.rows, processes }, error)
    }

    /// Refuses stored processes that could not predict rows of this width.
    pub fn check_shape(&self, width: usize) -> Result<(), ShapeError> {
        ShapeError::unless(!self.processes.is_empty(), "it has no Gaussian process")?;
        for process in &self.processes {
            ShapeError::count(
                "scales in its Gaussian process",
                process.kernel.scales.len(),
                width,
            )?;
            self.rows.check_shape(process.weights.len(), width)?;
        }
        Ok(())
    }

    /// The mean for each row.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        mixed(
            self.processes.iter().map(|its| (its.share, its.predict(&self.rows, rows))),
            rows.len(),
        )
    }
}
