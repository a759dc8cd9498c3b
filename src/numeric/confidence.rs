//! Confidence intervals, at 95% unless they say otherwise.

use serde::{Deserialize, Serialize};

/// Nine tenths of normal values lie within this many deviations.
pub const NINETY: f64 = 1.645;

/// The chance that a one-sided bound is wrong.
const RISK: f64 = 0.05;
/// Halving an interval this often leaves no more than the rounding of a chance.
const BISECTIONS: usize = 50;
/// The terms of a binomial sum fall fast, and it ends at the first that is this small.
const TERM_MIN: f64 = 1e-14;

/// The mean and variance of values taken in one at a time, by Welford's method. NaN is passed over.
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
/// Cornish-Fisher series above (Abramowitz and Stegun, 26.7.5).
fn student(freedom: u64) -> f64 {
    let n = freedom as f64;
    match freedom {
        0 => f64::NAN,
        1 => 12.706,
        2 => 4.303,
        _ => 1.959_964 + (2.372_27 + (2.822_5 + (2.555_85 + 1.589_5 / n) / n) / n) / n,
    }
}

/// The two-sided 90% point, in the same way.
pub fn student_ninety(freedom: u64) -> f64 {
    let n = freedom as f64;
    match freedom {
        0 => f64::NAN,
        1 => 6.314,
        2 => 2.920,
        _ => 1.644_854 + (1.523_77 + (1.420_2 + (0.983 + 0.433_9 / n) / n) / n) / n,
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
        for value in values {
            tally.add(value);
        }
        tally
    }
}

/// The chance of exactly so many hits: C(n, k) pᵏ (1 - p)ⁿ⁻ᵏ.
fn binomial(hits: u64, tries: u64, chance: f64) -> f64 {
    let k = hits as f64;
    let n = tries as f64;
    let log_ways = libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
    libm::exp(log_ways + k * libm::log(chance) + (n - k) * libm::log1p(-chance))
}

/// Clopper and Pearson's one-sided 95% upper bound on a chance, after `hits` in `tries`.
/// It is the chance under which so few hits would come one time in twenty.
pub fn upper_bound(hits: u64, tries: u64) -> f64 {
    if hits >= tries {
        return 1.0;
    }
    let mut low = hits as f64 / tries as f64;
    let mut high = 1.0;
    for _ in 0..BISECTIONS {
        let chance = low.midpoint(high);
        let terms = (0..=hits).rev().map(|fewer| binomial(fewer, tries, chance));
        let so_few: f64 = terms.take_while(|&term| term > TERM_MIN).sum();
        if so_few > RISK {
            low = chance;
        } else {
            high = chance;
        }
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
        assert!((student_ninety(3) - 2.353).abs() < 0.002);
        assert!((upper_bound(0, 100) - 0.029_513).abs() < 1e-5);
        assert!((upper_bound(5, 50) - 0.198_833).abs() < 1e-5);
        assert_eq!(upper_bound(4, 4), 1.0);
    }
}
