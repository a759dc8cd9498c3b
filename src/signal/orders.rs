//! How a signal's power lies against the orders of the spindle.

use crate::numeric::spectrum::Spectrum;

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
        // A Hann window spreads a tone over two lines each way, and one and a half lines of power.
        let (reach_hz, scale) =
            ((2.0 * line_hz).max(0.05 * self.spindle_hz), spectrum.step_hz / line_hz / 3.0);
        if reach_hz >= 0.45 * self.spindle_hz {
            return [f64::NAN; 7];
        }
        let power = |lines: &[f64]| lines.iter().map(|size| size * size).sum::<f64>() * scale;
        let about = |order: usize| {
            let [from, to] = [-reach_hz, reach_hz]
                .map(|off_hz| (order as f64 * self.spindle_hz + off_hz) / spectrum.step_hz);
            let lines = spectrum.amplitudes.get(from.ceil() as usize..).unwrap_or_default();
            power(&lines[..lines.len().min(to as usize + 1 - from.ceil() as usize)])
        };
        let band = |order: usize| {
            if order as f64 * self.spindle_hz < rate_hz / 2.0 { about(order) } else { f64::NAN }
        };
        let forced: f64 = (0..=(rate_hz / 2.0 / self.spindle_hz) as usize + 1).map(about).sum();
        let between = (1.0 - forced / power(&spectrum.amplitudes)).clamp(0.0, 1.0);
        [
            band(1),
            band(2),
            band(self.flutes),
            band(2 * self.flutes),
            band(3 * self.flutes),
            band(4 * self.flutes),
            between,
        ]
    }
}
