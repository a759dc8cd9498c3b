//! `millrig hil`

mod check;
mod programs;
mod replay;
mod restore;
mod run;
mod serve;

use super::common::{Common, Outcome};
use crate::Result;
use crate::link::{Settings, Spelling};
use std::path::PathBuf;

/// Run against a FANUC control, real or virtual
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig hil run --virtual")]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Run(run::Arguments),
    Serve(serve::Arguments),
    Check(check::Arguments),
    Programs(programs::Arguments),
    Replay(replay::Arguments),
    Restore(restore::Arguments),
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        match self.command {
            Command::Run(arguments) => arguments.run(common),
            Command::Serve(arguments) => arguments.run(common),
            Command::Check(arguments) => arguments.run(common),
            Command::Programs(arguments) => arguments.run(common),
            Command::Replay(arguments) => arguments.run(common),
            Command::Restore(arguments) => arguments.run(common),
        }
    }
}

#[derive(clap::Args)]
struct Link {
    /// A link configuration, such as hil/paper.yaml
    #[arg(long, value_name = "FILE")]
    link: Option<PathBuf>,
    /// The control's address; there is no default
    #[arg(long, value_name = "H")]
    host: Option<String>,
    /// Its port [default: 8193]
    #[arg(long, value_name = "P")]
    port: Option<u16>,
}

impl Link {
    fn settings(&self) -> Result<Settings> {
        let read = self.link.as_deref().map_or(Ok(Settings::default()), Settings::read)?;
        Ok(Settings {
            host: self.host.clone().unwrap_or(read.host.clone()),
            port: self.port.unwrap_or(read.port),
            ..read
        })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Virtual control")]
struct Build {
    /// Work in inches
    #[arg(long)]
    inch: bool,
    /// Hold diameters in the radius registers
    #[arg(long)]
    diameter: bool,
    /// The decimals of an offset in millimetres; inches have one more
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(i16).range(2..=6))]
    decimals: i16,
    /// The offset memory
    #[arg(long, default_value = "C", value_parser = ["A", "B", "C"])]
    memory: String,
}

impl Build {
    fn spelling(&self) -> Spelling {
        Spelling {
            inch: self.inch,
            diameter: self.diameter,
            decimals: self.decimals + i16::from(self.inch),
            memory_c: self.memory == "C",
        }
    }
}
