//! A link configuration: where the control, the DAQ, the agent and the gauge are.

use super::fanuc::Mailbox;
use super::{DaqSettings, Tooling};
use crate::formats::{GaugeSettings, YamlFile, read_text};
use crate::{Checked, Invalid, Result};
use serde::Deserialize;
use std::path::{Path, PathBuf};

const BYTES_MAX: u64 = 1 << 20;

/// How to reach one machine.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinkSettings {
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
    /// The numbers of the tools, for the programs of a test cut.
    pub tooling: Tooling,
    /// The DAQ.
    pub daq: Option<DaqSettings>,
    /// An MTConnect agent as `host:port` or `host:port/device`, whose items join the control's channels.
    pub agent: Option<String>,
    /// The names or ids of those items.
    pub agent_items: Vec<String>,
    /// A table to which a gauge appends readings.
    #[serde(deserialize_with = "GaugeSettings::path_or_keys")]
    pub gauge: Option<GaugeSettings>,
    /// The journal. Left out, it is in the user's state folder.
    pub journal: Option<PathBuf>,
}

impl Default for LinkSettings {
    fn default() -> Self {
        Self {
            host: String::new(),
            port: 8193,
            library: None,
            timeout_s: 2.0,
            give_up_s: 30.0,
            blocks_max: 10,
            mailbox: Mailbox::default(),
            wait_s: 5.0,
            speed: 1.0,
            tooling: Tooling::default(),
            daq: None,
            agent: None,
            agent_items: Vec::new(),
            gauge: None,
            journal: None,
        }
    }
}

impl LinkSettings {
    /// Reads a YAML file.
    pub fn read(path: &Path) -> Result<Self> {
        YamlFile::parse(
            &path.display().to_string(),
            read_text(path, BYTES_MAX)?,
            "the file of a link",
        )?
        .settings()
    }

    /// Refuses settings that make no sense.
    pub fn check(&self) -> Checked {
        let way_out = "there is no default; give --host, or `host` in the file of --link";
        Invalid::unless(!self.host.is_empty(), "host", way_out)?;
        self.mailbox.check()?;
        Invalid::outside("timeout_s", self.timeout_s, 0.01..=60.0)?;
        Invalid::outside("give_up_s", self.give_up_s, 0.0..=1e6)?;
        Invalid::outside("wait_s", self.wait_s, 0.1..=3600.0)?;
        Invalid::outside("speed", self.speed, 0.01..=1e6)?;
        Invalid::outside("blocks_max", self.blocks_max, 1..=20)?;
        let has_agent = self.agent.is_some() || self.agent_items.is_empty();
        Invalid::unless(has_agent, "agent_items", "give the `agent` that has them")?;
        Invalid::under("gauge", self.gauge.as_ref().map_or(Ok(()), GaugeSettings::check))?;
        Invalid::under("daq", self.daq.as_ref().map_or(Ok(()), DaqSettings::check))
    }
}
