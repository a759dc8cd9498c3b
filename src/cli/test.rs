//! `millrig test`

use super::common::{Common, Outcome, progress};
use super::out::{Out, Results};
use super::scenario::Changes;
use crate::formats::{Output, ends_in};
use crate::study::regression::{Tested, scenarios_in, test};
use crate::{Error, Result, report};
use rayon::prelude::*;
use std::path::PathBuf;

/// Hold scenarios to their checks and their stored baselines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig test scenarios --junit results.xml")]
pub(super) struct Arguments {
    /// Folders of scenarios, or single ones
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Store today's figures as the baselines, in `baselines` beside the scenarios
    #[arg(long, conflicts_with_all = ["set", "seed", "policy"])]
    bless: bool,
    /// Write JUnit XML here, as --out does for a name that ends in .xml
    #[arg(long, value_name = "PATH")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(mut self, common: &Common) -> Result<Outcome> {
        let junit = self
            .junit
            .or(self.out.out.take_if(|path| ends_in(path, "xml")))
            .map(|path| Output::create(&path, common.force))
            .transpose()?;
        self.out.check(common)?;
        let files =
            self.paths.iter().map(|path| scenarios_in(path)).collect::<Result<Vec<_>>>()?.concat();
        let (bar, settings) = (progress(files.len() as u64, "scenarios"), self.changes.settings());
        let tests: Vec<Tested> = files
            .par_iter()
            .with_max_len(1)
            .map(|file| test(file, &settings, self.bless))
            .inspect(|_| bar.inc(1))
            .collect();
        drop(bar);
        junit.map(|output| output.finish(report::regression::junit(&tests))).transpose()?;
        let passed = tests.iter().all(|test| test.problems.is_empty());
        let json =
            serde_json::json!({ "verdict": crate::rig::Verdict::of(passed), "tests": tests });
        self.out.deliver(
            common,
            Results { document: report::regression::document(&tests), json, table: None },
        )?;
        let broken = tests.iter().find(|test| test.broken);
        broken.map_or(Ok(Outcome::of(passed)), |test| {
            Err(Error::Input(format!("{} could not be run", test.scenario)))
        })
    }
}
