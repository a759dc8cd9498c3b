//! Arguments, progress and exit codes.

mod calibrate;
mod common;
mod cut;
mod features;
mod fit;
mod inspect;
mod lobes;
mod log;
mod out;
mod predict;
mod replay;
mod run;
mod scenario;
mod simulate;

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

macro_rules! commands {
    ($($name:ident $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($name($module::Arguments),)*
        }

        fn run(Arguments { command, common }: Arguments) -> Result<Outcome> {
            common.start_threads()?;
            match command {
                $(Command::$name(arguments) => arguments.run(&common),)*
            }
        }
    };
}

commands! {
    Run run,
    Simulate simulate,
    Cut cut,
    Lobes lobes,
    Calibrate calibrate,
    Inspect inspect,
    Features features,
    Fit fit,
    Predict predict,
    Replay replay,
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
