//! `millrig hil serve`

use super::Build;
use crate::cli::common::{Common, Outcome, note, positive};
use crate::cli::scenario::Named;
use crate::link::Settings;
use crate::study::hil::virtual_control;
use crate::virtual_control::{Server, Troubles};
use crate::{Error, Invalid, Result};
use std::time::Duration;

/// Serve the simulator as a FANUC control on 127.0.0.1, until stopped
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig hil serve shape-c45 --port 8193 --daq-port 8194")]
pub(super) struct Arguments {
    #[command(flatten)]
    named: Named,
    /// The port for FOCAS; 0 takes a free one
    #[arg(long, value_name = "P", default_value_t = 8193)]
    port: u16,
    /// Serve the DAQ's samples as a plain stream on this port
    #[arg(long, value_name = "P")]
    daq_port: Option<u16>,
    /// Run this many times faster than real time; give the link the same `speed`
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    speed: f64,
    /// Start the program only once a rig has armed
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    build: Build,
    #[command(flatten)]
    troubles: Troubles,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        Invalid::outside("--speed", self.speed, 0.01..=1e6)?;
        let source = self.named.open()?.closed_loop()?;
        let mut control = virtual_control(
            &source.resolve(source.nominal().seed)?,
            &Settings::default(),
            self.build.spelling(),
        )?;
        (control.troubles, control.memory_a, control.awaits_owner) =
            (self.troubles, self.build.memory == "A", self.wait);
        // The first cut is under way before the first client can ask.
        (0..5).for_each(|_| control.step());
        let server = Server::start(control, self.port, Some(self.speed))?;
        let daq_port = self.daq_port.map(|port| server.stream(port)).transpose()?;
        let samples =
            daq_port.map_or(String::new(), |port| format!(", with samples on port {port}"));
        common.show(&serde_json::json!({ "port": server.port, "daq_port": daq_port }), || {
            format!("A virtual control listens on 127.0.0.1:{}{samples}", server.port)
        })?;
        while server.control().running {
            std::thread::sleep(Duration::from_millis(200));
        }
        server
            .control()
            .alarm
            .clone()
            .map_or(Ok(()), |alarm| Err(Error::Fault(alarm)))
            .unwrap_or_else(note);
        note("The program has ended. The control answers until it is stopped.");
        loop {
            std::thread::park();
        }
    }
}
