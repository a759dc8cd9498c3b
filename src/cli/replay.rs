//! `millrig replay`

use super::common::{Common, Outcome};
use super::log::LogOptions;
use super::out::Out;
use super::scenario::Changes;
use super::terminal::Terminal;
use crate::Result;
use crate::api::{self, ReplayRequest};
use std::path::PathBuf;

/// Show what a policy would have done on a logged history
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig replay probe.csv --policy fusion --tolerance-um 20")]
pub(super) struct Arguments {
    /// A table with one row for each probe point, the results of a CMM, or a folder of such files
    log: PathBuf,
    /// Further files of the same log
    #[arg(value_name = "MORE")]
    more_logs: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    out: Out,
    #[command(flatten)]
    options: LogOptions,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let request = ReplayRequest {
            log: self.log,
            more_logs: self.more_logs,
            changes: self.changes.into(),
            options: self.options.into(),
            own_policy: None,
        };
        let result = api::replay(&request, &Terminal::checking(|| self.out.check(common)))?;
        self.out.deliver(common, &result)
    }
}
