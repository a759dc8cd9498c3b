//! What a machine can measure, and the blocks in which the samples arrive.

use serde::{Deserialize, Serialize};

/// One measured quantity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// Its name, ending in its unit where that is known: `spindle_current_a`.
    pub name: String,
    /// Its unit as people write it, or empty.
    pub unit: String,
}

/// Every channel of a machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The channels that share the DAQ's clock.
    pub daq: Vec<Channel>,
    /// The DAQ's sample rate.
    pub daq_rate_hz: f64,
    /// The channels polled from the control.
    pub controller: Vec<Channel>,
    /// The rate at which the control is meant to be polled.
    pub controller_rate_hz: f64,
}

impl Layout {
    /// The names of the DAQ's channels, then the control's.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.daq.iter().chain(&self.controller).map(|channel| channel.name.as_str())
    }
}

/// Samples from one source, in the order of its channels in the [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Block<'a> {
    /// Evenly spaced samples, one list for each channel. An unsubscribed channel may be empty.
    Daq(&'a [Vec<f32>]),
    /// One poll of the control, one value for each channel.
    Controller(&'a [f32]),
}
