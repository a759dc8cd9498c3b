//! A tap test's frequency response, as receptance.

use nalgebra::Complex;

/// What a response gives for each newton.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ResponseKind {
    /// Metres.
    Receptance,
    /// Metres a second.
    Mobility,
    /// Metres a second squared.
    Accelerance,
}

impl ResponseKind {
    /// How often displacement is differentiated to give it.
    pub(super) fn derivatives(self) -> usize {
        match self {
            Self::Receptance => 0,
            Self::Mobility => 1,
            Self::Accelerance => 2,
        }
    }
}

/// A response at one frequency.
#[derive(Clone, Copy, Debug)]
pub struct ResponseLine {
    /// The frequency.
    pub hz: f64,
    /// The response.
    pub value: Complex<f64>,
}

/// Displacement over force at the tool's tip.
#[derive(Clone, Debug)]
pub struct Response {
    /// The receptance in µm/N.
    pub lines: Vec<ResponseLine>,
    /// The axis that the file names, 0 for x and 1 for y.
    pub axis: Option<usize>,
}
