//! How a signal's power lies against the orders of the spindle.

use crate::numeric::spectrum::Spectrum;
use crate::numeric::stats;

/// What [`Orders::shares`] gives, in order.
pub const ORDER_FEATURES: [&str; 7] = [
    "spindle_1_energy",
    "spindle_2_energy",
    "tooth_1_energy",
    "tooth_2_energy",
    "tooth_3_energy",
    "tooth_4_energy",
    "chatter_index",
];

/// A Hann window spreads a tone over this many lines each way.
const HANN_REACH_LINES: f64 = 2.0;
/// It counts the tone's power this many times over, which is its noise bandwidth.
const HANN_BANDWIDTH_LINES: f64 = 1.5;
/// The spindle's speed wavers, so a band reaches this share of an order each way at least.
const REACH_ORDERS_MIN: f64 = 0.05;
/// Bands that reach this far would leave next to nothing between the orders.
const REACH_ORDERS_MAX: f64 = 0.45;

/// A spectrum whose highest line is under this many times its median one is only noise.
const PROMINENCE_MIN: f64 = 6.0;

/// How far each way the band of an order reaches, in a spectrum with lines this far apart.
pub(super) fn reach_hz(line_hz: f64, spindle_hz: f64) -> f64 {
    (HANN_REACH_LINES * line_hz).max(REACH_ORDERS_MIN * spindle_hz)
}

/// The spindle's speed and the tool's teeth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orders {
    /// Revolutions in a second.
    pub spindle_hz: f64,
    /// Teeth.
    pub flutes: usize,
}

impl Orders {
    /// The mean square in a band about each order, and last the share of all that is at no order of
    /// the spindle. They are NaN where the spectrum of `samples` samples cannot tell.
    pub fn shares(&self, spectrum: &Spectrum, samples: usize) -> [f64; 7] {
        let rate_hz = spectrum.step_hz * 2.0 * (spectrum.amplitudes.len() - 1) as f64;
        let line_hz = rate_hz / samples as f64;
        let reach_hz = reach_hz(line_hz, self.spindle_hz);
        if reach_hz >= REACH_ORDERS_MAX * self.spindle_hz {
            return [f64::NAN; ORDER_FEATURES.len()];
        }
        // A sine's mean square is half its squared amplitude, and padding has
        // made the lines denser.
        let scale = spectrum.step_hz / line_hz / (2.0 * HANN_BANDWIDTH_LINES);
        let power = |amplitudes: &[f64]| stats::dot(amplitudes, amplitudes) * scale;
        let order_hz = |order: usize| order as f64 * self.spindle_hz;
        let power_about = |order: usize| {
            let lines = spectrum.amplitudes.len();
            let first = ((order_hz(order) - reach_hz) / spectrum.step_hz).ceil() as usize;
            let last = ((order_hz(order) + reach_hz) / spectrum.step_hz) as usize;
            power(&spectrum.amplitudes[first.min(lines)..(last + 1).min(lines)])
        };
        let nyquist_hz = rate_hz / 2.0;
        let band =
            |order: usize| if order_hz(order) < nyquist_hz { power_about(order) } else { f64::NAN };
        let last_order = (nyquist_hz / self.spindle_hz) as usize + 1;
        let forced: f64 = (0..=last_order).map(power_about).sum();
        // Teeth that strike faster than half the rate would show between the orders, as chatter does.
        let shows_teeth = order_hz(self.flutes) < nyquist_hz;
        let highest = stats::greatest(spectrum.amplitudes.iter().copied());
        let is_noise =
            2 * spectrum.amplitudes.iter().filter(|&&line| PROMINENCE_MIN * line > highest).count()
                > spectrum.amplitudes.len();
        let share_between = (1.0 - forced / power(&spectrum.amplitudes)).clamp(0.0, 1.0);
        let chatter_index = if shows_teeth && !is_noise { share_between } else { f64::NAN };
        [
            band(1),
            band(2),
            band(self.flutes),
            band(2 * self.flutes),
            band(3 * self.flutes),
            band(4 * self.flutes),
            chatter_index,
        ]
    }
}
