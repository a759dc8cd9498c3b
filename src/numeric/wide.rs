//! Several doubles that go through one formula side by side.
//!
//! Each operation is a plain loop over the lanes, which the compiler turns into the CPU's vectors. The
//! lanes never meet, so every CPU gives the same bits.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const WIDTH: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Wide(pub [f64; WIDTH]);

impl From<f64> for Wide {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; WIDTH])
    }
}

impl Wide {
    pub const ZERO: Self = Self([0.0; WIDTH]);
    pub const ONE: Self = Self([1.0; WIDTH]);

    #[inline(always)]
    fn with(mut self, other: impl Into<Self>, combine: impl Fn(f64, f64) -> f64) -> Self {
        let other = other.into();
        for lane in 0..WIDTH {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        self.with(self, |value, _| function(value))
    }

    /// The greater of two values. If this one is NaN, it is the other.
    #[inline(always)]
    pub fn max(self, least: impl Into<Self>) -> Self {
        self.with(least, |value, least| if value > least { value } else { least })
    }

    /// The smaller of two values. If this one is NaN, it is the other.
    #[inline(always)]
    pub fn min(self, most: impl Into<Self>) -> Self {
        self.with(most, |value, most| if value < most { value } else { most })
    }

    /// Held within plus or minus a limit.
    #[inline(always)]
    pub fn within(self, limit: Self) -> Self {
        self.min(limit).max(Self::ZERO - limit)
    }

    #[inline(always)]
    pub fn squared(self) -> Self {
        self * self
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.map(f64::sqrt)
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        Self::ONE / self
    }

    /// The sum of the lanes, from the first on.
    pub fn total(self) -> f64 {
        self.0.iter().sum()
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Into<Wide>> $operator<T> for Wide {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.with(other, f64::$method)
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl<T: Into<Wide>> AddAssign<T> for Wide {
    #[inline(always)]
    fn add_assign(&mut self, other: T) {
        *self = *self + other;
    }
}
