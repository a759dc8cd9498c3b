//! `millrig replay`

use super::common::{Common, Outcome};
use super::log::LogOptions;
use super::out::{Out, Results};
use super::scenario::Changes;
use crate::formats::MeasuredLog;
use crate::study::{Judged, Replay};
use crate::{Result, report};
use rayon::prelude::*;
use std::path::PathBuf;

/// Show what a policy would have done on a logged history
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig replay probe.csv --policy fusion --tolerance-um 20")]
pub(super) struct Arguments {
    /// A table with one row for each probe point, or the results of a CMM
    log: PathBuf,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    out: Out,
    #[command(flatten)]
    options: LogOptions,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let replay = self.options.replay(&self.options.source(&self.changes.settings())?);
        let log = MeasuredLog::read(&self.log, &self.options.columns)?;
        self.out.check(common)?;
        let all = |replay: &Replay| {
            log.series.par_iter().map(|series| replay.run(series)).collect::<Result<Vec<Judged>>>()
        };
        let (series, without) = (
            all(&replay)?,
            all(&Replay { policy: replay.policy.named("none"), ..replay.clone() })?,
        );
        let document = report::replay::document(
            &self.log.display().to_string(),
            &replay,
            (&series, &without),
            &log.notes,
            &common.command(),
        );
        let json = report::replay::json(&replay, &series, &log.notes);
        self.out.deliver(
            common,
            Results { document, json, table: Some(("passes", report::replay::table(&series))) },
        )?;
        Ok(Outcome::Passed)
    }
}
