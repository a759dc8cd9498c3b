//! Confidence intervals at 95%.

use serde::{Deserialize, Serialize};

/// Nine tenths of normal values lie within this many deviations.
pub const NINETY: f64 = 1.645;

/// The mean and variance of values taken in one at a time. NaN is passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// How many there were.
    pub count: u64,
    mean: f64,
    squares: f64,
}

/// A mean, and the range in which the true mean lies with 95% confidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// The mean.
    pub mean: f64,
    /// The lower end; NaN with fewer than two values.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

/// The two-sided 95% point of Student's t, exact for one and two degrees of freedom and by the
/// Cornish-Fisher series above.
fn student(freedom: u64) -> f64 {
    match (freedom, freedom as f64) {
        (0, _) => f64::NAN,
        (1, _) => 12.706,
        (2, _) => 4.303,
        (_, n) => 1.959_964 + (2.372_27 + (2.822_5 + (2.555_85 + 1.589_5 / n) / n) / n) / n,
    }
}

impl Tally {
    /// Takes in a value.
    pub fn add(&mut self, value: f64) {
        if value.is_finite() {
            let off = value - self.mean;
            self.count += 1;
            self.mean += off / self.count as f64;
            self.squares += off * (value - self.mean);
        }
    }

    /// The mean; NaN if there were no values.
    pub fn mean(&self) -> f64 {
        if self.count == 0 { f64::NAN } else { self.mean }
    }

    /// The sample standard deviation.
    pub fn deviation(&self) -> f64 {
        (self.squares / self.count.saturating_sub(1) as f64).sqrt()
    }

    /// The interval of the mean.
    pub fn interval(&self) -> Interval {
        let reach =
            student(self.count.saturating_sub(1)) * self.deviation() / (self.count as f64).sqrt();
        Interval { mean: self.mean(), lower: self.mean() - reach, upper: self.mean() + reach }
    }
}

impl FromIterator<f64> for Tally {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut tally = Self::default();
        values.into_iter().for_each(|value| tally.add(value));
        tally
    }
}

/// Clopper and Pearson's one-sided 95% upper bound on a chance, after `hits` in `tries`.
pub fn upper_bound(hits: u64, tries: u64) -> f64 {
    let (hits, tries) = (hits as f64, tries as f64);
    let at_most = |chance: f64| {
        let term = |k: f64| {
            let ways =
                libm::lgamma(tries + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(tries - k + 1.0);
            libm::exp(ways + k * libm::log(chance) + (tries - k) * libm::log1p(-chance))
        };
        (0..=hits as u64)
            .rev()
            .map(|k| term(k as f64))
            .take_while(|&term| term > 1e-14)
            .sum::<f64>()
    };
    let (mut low, mut high) = (hits / tries.max(1.0), 1.0);
    for _ in (0..50).filter(|_| hits < tries) {
        let middle = low.midpoint(high);
        *(if at_most(middle) > 0.05 { &mut low } else { &mut high }) = middle;
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_tables() {
        for (freedom, point) in [(3, 3.182), (9, 2.262), (99, 1.984)] {
            assert!((student(freedom) - point).abs() < 0.004);
        }
        assert!((upper_bound(0, 100) - 0.029_513).abs() < 1e-5);
        assert!((upper_bound(5, 50) - 0.198_833).abs() < 1e-5);
        assert_eq!(upper_bound(4, 4), 1.0);
    }
}
