//! A running least-squares fit through the origin that gives no weight to a useless input.
//!
//! After each row, coordinate descent sets one coefficient after another. Let s be an input's sum
//! of squares, and r its sum of products with what the other inputs leave of the target. Then
//!
//! ```text
//! β = max(0, 1 - c s σ² / r²) r / (s (1 + k / n))
//! ```
//!
//! where σ² is the variance of the residual and n the number of rows. The first factor is that of
//! Breiman's nonnegative garrote (1995), and k / n is a ridge term that fades as rows come in.

use crate::numeric::wide::Wide;

/// The share of what was learnt that is kept at each row.
pub(super) const FORGETTING: f64 = 0.985;
/// k in the equation above: an input must outweigh this many rows that say it is useless.
const PRIOR_ROWS: f64 = 0.7;
/// c in the equation above: what chance alone explains, in variances of the residual.
const CHANCE: f64 = 1.0;
/// An input beyond this many of its usual sizes is wild, and counts as this large.
const INPUT_MAX_SIZES: f64 = 8.0;
/// Inputs that are mostly noise can get large coefficients that cancel, until one day they do not. So
/// a prediction is held to this many of the target's usual sizes.
const PREDICTION_MAX_SIZES: f64 = 5.0;
/// A fit to few rows looks perfect, so the residual is taken to be this share
/// of the target at least.
const RESIDUAL_SHARE_MIN: f64 = 0.05;
/// The coefficients change little from row to row, so these few sweeps keep up with them.
const SWEEPS: usize = 2;

/// Keeps an input that has always been zero from being divided by.
const SQUARES_MIN: f64 = 1e-100;

/// One regression in each lane. All its sums are weighted, and fade by [`FORGETTING`].
#[derive(Clone, Default)]
pub(super) struct Regression {
    /// The sums of products of the inputs with each other, row after row.
    gram: Vec<Wide>,
    /// The sums of products of each input with the target.
    with_target: Vec<Wide>,
    target_squares: Wide,
    rows: f64,
    total_weight: Wide,
    coefficients: Vec<Wide>,
    /// How large each input may count as, and the prediction.
    input_limits: Vec<Wide>,
    limit: Wide,
}

#[inline(always)]
fn dot(one: &[Wide], other: &[Wide]) -> Wide {
    let mut sum = Wide::ZERO;
    for (&one, &other) in one.iter().zip(other) {
        sum += one * other;
    }
    sum
}

impl Regression {
    pub fn new(inputs: usize) -> Self {
        let zeros = vec![Wide::ZERO; inputs];
        Self {
            gram: vec![Wide::ZERO; inputs * inputs],
            with_target: zeros.clone(),
            coefficients: zeros.clone(),
            input_limits: zeros,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn coefficient(&self, input: usize) -> Wide {
        self.coefficients[input]
    }

    /// The prediction from the first inputs, with any others taken as zero.
    #[inline(always)]
    pub fn predict(&self, inputs: &[Wide]) -> Wide {
        let mut sum = Wide::ZERO;
        for (index, input) in inputs.iter().enumerate() {
            sum += self.coefficients[index] * input.within(self.input_limits[index]);
        }
        sum.within(self.limit)
    }

    #[inline(always)]
    pub fn add(&mut self, inputs: &[Wide], target: Wide, weight: Wide) {
        self.rows = FORGETTING * self.rows + 1.0;
        self.total_weight = self.total_weight * FORGETTING + weight;
        self.target_squares = self.target_squares * FORGETTING + weight * target.squared();
        let per_weight = self.total_weight.max(SQUARES_MIN).recip();
        self.limit = (self.target_squares * per_weight).sqrt() * PREDICTION_MAX_SIZES;
        for (index, &input) in inputs.iter().enumerate() {
            let sums = &mut self.gram[index * inputs.len()..][..inputs.len()];
            for (sum, &other) in sums.iter_mut().zip(inputs) {
                *sum = *sum * FORGETTING + weight * input * other;
            }
            // A sum that only fades would become subnormal, which is a hundred times slower.
            sums[index] = sums[index].max(SQUARES_MIN);
            self.input_limits[index] = (sums[index] * per_weight).sqrt() * INPUT_MAX_SIZES;
            self.with_target[index] =
                self.with_target[index] * FORGETTING + weight * input * target;
        }
        if self.rows > 1.0 {
            self.refit();
        }
    }

    #[inline(always)]
    fn refit(&mut self) {
        let explained = dot(&self.with_target, &self.coefficients);
        let least = self.target_squares * RESIDUAL_SHARE_MIN;
        let residual_variance = (self.target_squares - explained).max(least) * (1.0 / self.rows);
        for _ in 0..SWEEPS {
            for index in 0..self.coefficients.len() {
                self.coefficients[index] = self.shrunk_coefficient(index, residual_variance);
            }
        }
    }

    /// β in the equation above.
    #[inline(always)]
    fn shrunk_coefficient(&self, index: usize, residual_variance: Wide) -> Wide {
        let sums = &self.gram[index * self.coefficients.len()..];
        let squares = sums[index];
        let partial = self.with_target[index] - dot(sums, &self.coefficients)
            + squares * self.coefficients[index];
        let garrote = Wide::ONE - squares * residual_variance * CHANCE / partial.squared();
        garrote.max(0.0) * partial / (squares * (1.0 + PRIOR_ROWS / self.rows))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prediction_stays_near_the_sizes_that_it_has_learnt_from() {
        let mut regression = Regression::new(1);
        for row in 0..40 {
            let sign = Wide::from(if row % 2 == 0 { 1.0 } else { -1.0 });
            regression.add(&[sign], sign * 2.0, Wide::ONE);
        }
        let predicted = |input: f64| regression.predict(&[input.into()]).0[0];
        assert!((predicted(1.0) - 2.0).abs() < 0.1);
        assert!((predicted(-100.0) + 2.0 * PREDICTION_MAX_SIZES.min(INPUT_MAX_SIZES)).abs() < 0.5);
    }
}
