//! A link configuration: where the control, the DAQ and the gauge are.

use super::Mailbox;
use crate::formats::read_text;
use crate::{Checked, Error, Invalid, Result};
use serde::Deserialize;
use std::path::Path;

/// How to reach one machine.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The control's address. There is no default.
    pub host: String,
    /// Its port.
    pub port: u16,
    /// FANUC's own library, to use instead of the native client.
    pub library: Option<String>,
    /// How long one reply may take.
    pub timeout_s: f64,
    /// How long the link may stay down before the run ends.
    pub give_up_s: f64,
    /// The most commands in one frame.
    pub blocks_max: usize,
    /// The macro variables that the program and the rig share.
    pub mailbox: Mailbox,
    /// How long the program waits for an answer before it keeps its offset.
    pub wait_s: f64,
    /// How many times faster than real time a virtual control runs.
    pub speed: f64,
    /// The DAQ.
    pub daq: Option<DaqSettings>,
    /// An MTConnect agent as `host:port`, whose items join the control's channels.
    pub agent: Option<String>,
    /// Those items.
    pub agent_items: Vec<String>,
    /// A table to which a gauge appends readings.
    pub gauge: Option<String>,
    /// The journal of writes. Left out, it is in the user's state folder.
    pub journal: Option<String>,
}

/// Where samples come from.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "give `stream`, or `rate_hz` and `channels` with a `name` and an `input` each"
)]
pub enum DaqSettings {
    /// A plain sample stream.
    Stream {
        /// Its `host:port`.
        stream: String,
    },
    /// NI-DAQmx.
    Daqmx {
        /// The driver, if it is not where the system keeps it.
        library: Option<String>,
        /// The rate asked for. The one granted is used.
        rate_hz: f64,
        /// The channels, all on one clock.
        channels: Vec<super::daqmx::Input>,
    },
}

impl Default for Settings {
    fn default() -> Self {
        let (host, library, daq, agent, agent_items, gauge, journal) = Default::default();
        let mailbox = Mailbox(900);
        Self {
            host,
            port: 8193,
            library,
            timeout_s: 2.0,
            give_up_s: 30.0,
            blocks_max: 10,
            mailbox,
            wait_s: 5.0,
            speed: 1.0,
            daq,
            agent,
            agent_items,
            gauge,
            journal,
        }
    }
}

impl Settings {
    /// Reads a YAML file.
    pub fn read(path: &Path) -> Result<Self> {
        serde_yaml::from_str(&read_text(path, 1 << 20)?).map_err(|error| Error::file(path, error))
    }

    /// Refuses settings that make no sense, or that would write where probing cycles keep their data.
    pub fn check(&self) -> Checked {
        Invalid::unless(
            !self.host.is_empty(),
            "host",
            "there is no default; give --host, or `host` in the file of --link",
        )?;
        Invalid::outside("mailbox", self.mailbox.0, 600..=1000 - super::VARIABLES)?;
        Invalid::outside("timeout_s", self.timeout_s, 0.01..=60.0)?;
        Invalid::outside("give_up_s", self.give_up_s, 0.0..=1e6)?;
        Invalid::outside("wait_s", self.wait_s, 0.1..=3600.0)?;
        Invalid::outside("speed", self.speed, 0.01..=1e6)?;
        Invalid::outside("blocks_max", self.blocks_max, 1..=20)
    }
}
