//! The modal model of a receptance.
//!
//! A mode with the natural frequency fₙ, the damping ratio ζ and the stiffness k adds
//!
//! ```text
//! 1 / (k (1 - (f / fₙ)² + 2 i ζ f / fₙ))
//! ```
//!
//! to the receptance at f. All that lies above the band adds a spring and one mode of
//! fixed frequency, like the residual terms of Ewins, "Modal Testing" (2000). The sum is
//! turned by the sensor's lag.

use crate::formats::ResponseLine;
use nalgebra::Complex;

/// The frequency of the mode that stands for those above the band, over that of the top line.
pub(super) const ABOVE_FREQUENCY_RATIO: f64 = 1.5;
/// Its damping while it is fitted, which is usual for a tool.
const ABOVE_DAMPING: f64 = 0.025;

// A list of parameters starts with these three.
/// The sensor's phase lag at the top line, in radians.
pub(super) const LAG: usize = 0;
/// The flexibility of the spring.
pub(super) const SPRING: usize = 1;
/// The flexibility of the mode above the band.
pub(super) const ABOVE: usize = 2;
/// The modes follow from here, each as the logarithms of its frequency, damping and stiffness.
/// Logarithms keep them positive and of one size.
pub(super) const FIRST_MODE: usize = 3;
pub(super) const PER_MODE: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct ModalTerm {
    pub frequency_hz: f64,
    pub damping_ratio: f64,
    pub stiffness_n_um: f64,
}

impl ModalTerm {
    /// Each mode of a list of parameters.
    pub fn all(parameters: &[f64]) -> impl Iterator<Item = Self> {
        parameters[FIRST_MODE..].as_chunks::<PER_MODE>().0.iter().map(|logarithms| {
            let [frequency_hz, damping_ratio, stiffness_n_um] = logarithms.map(libm::exp);
            Self { frequency_hz, damping_ratio, stiffness_n_um }
        })
    }

    pub fn parameters(self) -> [f64; PER_MODE] {
        [self.frequency_hz, self.damping_ratio, self.stiffness_n_um].map(libm::log)
    }

    pub fn receptance(&self, hz: f64) -> Complex<f64> {
        let real = 1.0 - hz * hz / (self.frequency_hz * self.frequency_hz);
        let imaginary = 2.0 * self.damping_ratio * hz / self.frequency_hz;
        Complex::new(real, imaginary).inv() / self.stiffness_n_um
    }
}

/// The model's receptance at each of these lines, whose frequencies rise.
pub(super) fn receptances(parameters: &[f64], lines: &[ResponseLine]) -> Vec<Complex<f64>> {
    let top_hz = lines[lines.len() - 1].hz;
    let modes: Vec<ModalTerm> = ModalTerm::all(parameters).collect();
    let above = ModalTerm {
        frequency_hz: ABOVE_FREQUENCY_RATIO * top_hz,
        damping_ratio: ABOVE_DAMPING,
        stiffness_n_um: 1.0,
    };
    let at = |&ResponseLine { hz, .. }: &ResponseLine| {
        let beyond = above.receptance(hz) * parameters[ABOVE] + parameters[SPRING];
        let within: Complex<f64> = modes.iter().map(|mode| mode.receptance(hz)).sum();
        let (sin, cos) = libm::sincos(-parameters[LAG] * hz / top_hz);
        (beyond + within) * Complex::new(cos, sin)
    };
    lines.iter().map(at).collect()
}
