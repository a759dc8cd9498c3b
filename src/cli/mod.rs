//! Arguments, progress and exit codes.

mod calibrate;
mod common;
mod compare;
mod completions;
mod cut;
mod falsify;
mod features;
mod fit;
mod golive;
mod hil;
mod init;
mod inspect;
mod lobes;
mod log;
mod merge;
mod out;
mod predict;
mod replay;
mod run;
mod scenario;
mod schema;
mod simulate;
mod study;
mod subject;
mod test;
mod tune;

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

        impl Command {
            fn run(self, common: &Common) -> Result<Outcome> {
                match self {
                    $(Self::$name(arguments) => arguments.run(common),)*
                }
            }
        }
    };
}

commands! {
    Run run,
    Simulate simulate,
    Cut cut,
    Lobes lobes,
    Compare compare,
    Tune tune,
    Falsify falsify,
    GoLive golive,
    Replay replay,
    Test test,
    Merge merge,
    Hil hil,
    Calibrate calibrate,
    Inspect inspect,
    Features features,
    Fit fit,
    Predict predict,
    Init init,
    Schema schema,
    Completions completions,
}

/// Runs the command line, and gives the exit code.
pub fn main() -> ExitCode {
    let Arguments { command, common } = Arguments::parse();
    let (code, error) = match common.start_threads().and_then(|()| command.run(&common)) {
        Ok(Outcome::Passed) => return ExitCode::SUCCESS,
        Ok(Outcome::Failed) => return ExitCode::from(1),
        Err(error @ Error::Input(_)) => (2, error),
        Err(error @ Error::Fault(_)) => (3, error),
    };
    common::note(format_args!("error: {error}"));
    ExitCode::from(code)
}
