//! The scenario's `sensors` key.

use crate::{Checked, Invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The DAQ and the polling of the control.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Sensors")]
pub struct Settings {
    /// Sample rate of currents, voltages, sound, acceleration and force.
    pub daq_rate_hz: f64,
    /// The rate at which the control is polled.
    pub controller_rate_hz: f64,
    /// Resolution of the DAQ.
    pub bits: u32,
    /// A factor on the noise of every channel.
    pub noise: f64,
    /// A factor on the slow wander of every channel's zero.
    pub drift: f64,
    /// A three-axis dynamometer. Left out, there is none.
    pub dynamometer: Option<Dynamometer>,
}

/// A piezoelectric dynamometer with its charge amplifier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Dynamometer {
    /// Its natural frequency with the work mounted.
    pub resonance_hz: f64,
    /// The damping of that resonance.
    pub damping_ratio: f64,
    /// It clips at plus and minus this.
    pub range_n: f64,
    /// Standard deviation of its noise.
    pub noise_n: f64,
    /// Standard deviation of the rate at which its zero drifts.
    pub drift_n_s: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            daq_rate_hz: 12_800.0,
            controller_rate_hz: 20.0,
            bits: 16,
            noise: 1.0,
            drift: 1.0,
            dynamometer: None,
        }
    }
}

impl Default for Dynamometer {
    fn default() -> Self {
        Self {
            resonance_hz: 3500.0,
            damping_ratio: 0.08,
            range_n: 5000.0,
            noise_n: 0.5,
            drift_n_s: 0.03,
        }
    }
}

impl Settings {
    /// Refuses instruments that cannot be simulated.
    pub fn check(&self) -> Checked {
        Invalid::outside("daq_rate_hz", self.daq_rate_hz, 200.0..=500_000.0)?;
        Invalid::outside("controller_rate_hz", self.controller_rate_hz, 1.0..=1000.0)?;
        Invalid::outside("bits", self.bits, 4..=24)?;
        Invalid::outside("noise", self.noise, 0.0..=1000.0)?;
        Invalid::outside("drift", self.drift, 0.0..=1000.0)?;
        Invalid::under("dynamometer", self.dynamometer.as_ref().map_or(Ok(()), Dynamometer::check))
    }
}

impl Dynamometer {
    fn check(&self) -> Checked {
        Invalid::outside("resonance_hz", self.resonance_hz, 50.0..=1e6)?;
        Invalid::outside("damping_ratio", self.damping_ratio, 0.005..=0.99)?;
        Invalid::outside("range_n", self.range_n, 0.1..=1e6)?;
        Invalid::outside("noise_n", self.noise_n, 0.0..=1e4)?;
        Invalid::outside("drift_n_s", self.drift_n_s, 0.0..=1e3)
    }
}
