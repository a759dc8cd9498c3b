//! Arguments, progress and exit codes.

mod common;
mod data;
mod hil;
mod models;
mod physics;
mod studies;

use crate::{Error, Result};
use clap::Parser;
use common::{Common, Outcome};
use std::process::ExitCode;

/// A simulation and hardware-in-the-loop test rig for milling.
#[derive(Parser)]
#[command(name = "millrig", version, after_help = "Example:\n  millrig run shape-c45")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Physics(physics::Command),
    #[command(flatten)]
    Studies(studies::Command),
    #[command(flatten)]
    Data(data::Command),
    #[command(flatten)]
    Models(models::Command),
    #[command(flatten)]
    Hil(hil::Command),
}

fn run(Arguments { command, common }: Arguments) -> Result<Outcome> {
    common.start_threads()?;
    match command {
        Command::Physics(command) => command.run(&common),
        Command::Studies(command) => command.run(&common),
        Command::Data(command) => command.run(&common),
        Command::Models(command) => command.run(&common),
        Command::Hil(command) => command.run(&common),
    }
}

/// Runs the command line, and gives the exit code.
pub fn main() -> ExitCode {
    let (code, error) = match run(Arguments::parse()) {
        Ok(Outcome::Passed) => return ExitCode::SUCCESS,
        Ok(Outcome::Failed) => return ExitCode::from(1),
        Err(error @ Error::Input(_)) => (2, error),
        Err(error @ Error::Fault(_)) => (3, error),
    };
    common::note(format_args!("error: {error}"));
    ExitCode::from(code)
}
