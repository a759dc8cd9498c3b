//! `millrig merge`

use super::common::{Common, Outcome};
use crate::study::Journal;
use crate::{Error, Result};
use clap::Parser;
use std::path::PathBuf;

/// Join the shards of a study, and give what one machine would have
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  parallel millrig tune job.yaml --shard {}/4 --out shard-{}.jsonl ::: 1 2 3 4\n  millrig merge shard-*.jsonl --out tuned.yaml"
)]
pub(super) struct Arguments {
    /// Every shard. The study's own files must be where they were
    #[arg(required = true)]
    shards: Vec<PathBuf>,
    /// As for the study's own command
    #[arg(long, value_name = "PATH")]
    out: Option<String>,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let (journal, words) = Journal::merge(&self.shards)?;
        let out = self.out.into_iter().flat_map(|path| ["--out".into(), path]);
        let parsed = super::Arguments::try_parse_from(
            ["millrig".into()].into_iter().chain(words.clone()).chain(out),
        )
        .ok();
        let is_study = |command: &super::Command| {
            matches!(
                command,
                super::Command::Run(_)
                    | super::Command::Compare(_)
                    | super::Command::Tune(_)
                    | super::Command::GoLive(_)
            )
        };
        let command = parsed
            .map(|parsed| parsed.command)
            .filter(is_study)
            .ok_or(Error::Input("the shards do not name a study".into()))?;
        command.run(&Common {
            words,
            merged: Some(journal).into(),
            json: common.json,
            threads: common.threads,
            force: common.force,
        })
    }
}
