//! The units in which a frequency response is written.

use super::response::{ResponseKind, ResponseLine};
use crate::formats::common::unit::{Dimension, Unit};
use nalgebra::Complex;
use std::f64::consts::TAU;

const MICRONS_PER_METRE: f64 = 1e6;

#[derive(Clone, Copy)]
pub struct ResponseUnit {
    pub kind: ResponseKind,
    /// Its size in SI units.
    size: f64,
    /// Whether it is force over motion, as a dynamic stiffness is.
    is_inverse: bool,
}

impl ResponseKind {
    /// The kind that has this motion for each newton.
    pub(crate) fn of_motion(motion: Dimension) -> Option<Self> {
        [Self::Receptance, Self::Mobility, Self::Accelerance]
            .into_iter()
            .find(|kind| kind.motion() == motion)
    }

    pub(crate) fn motion(self) -> Dimension {
        match self {
            Self::Receptance => Dimension::LENGTH,
            Self::Mobility => Dimension::SPEED,
            Self::Accelerance => Dimension::ACCELERATION,
        }
    }
}

impl ResponseUnit {
    pub fn si(kind: ResponseKind) -> Self {
        Self { kind, size: 1.0, is_inverse: false }
    }

    /// What a unit such as `g/lbf` or `N/µm` means, if it is a motion for each force or the inverse.
    pub fn of(unit: Unit) -> Option<Self> {
        let newton = Unit::si(Dimension::FORCE);
        let direct = ResponseKind::of_motion((unit * newton).dimension).map(|kind| (kind, false));
        let inverse =
            || ResponseKind::of_motion((newton / unit).dimension).map(|kind| (kind, true));
        direct.or_else(inverse).map(|(kind, is_inverse)| Self { kind, size: unit.size, is_inverse })
    }

    /// The receptance in µm/N of a line in this unit. Each integration divides by iω.
    pub fn receptance(self, line: ResponseLine) -> ResponseLine {
        let si = line.value * self.size;
        let mut value = if self.is_inverse { si.inv() } else { si } * MICRONS_PER_METRE;
        for _ in 0..self.kind.derivatives() {
            value /= Complex::new(0.0, TAU * line.hz);
        }
        ResponseLine { hz: line.hz, value }
    }
}
