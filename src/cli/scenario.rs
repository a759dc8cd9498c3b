//! The arguments that name a scenario and change it.

use super::common::shell_line;
use crate::process::Setup;
use crate::scenario::Source;
use crate::{Error, Result};

/// The most seeds in one study.
pub(super) const SEEDS_MAX: u64 = 10_000_000;

#[derive(clap::Args)]
pub(super) struct Changes {
    /// Change one key of the scenario; may be repeated
    #[arg(long, value_name = "KEY.PATH=VALUE")]
    pub set: Vec<String>,
    /// Use this policy instead of the scenario's
    #[arg(long, value_name = "NAME")]
    pub policy: Option<String>,
    /// The seed, or the first of several [default: the scenario's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=u64::MAX / 2))]
    pub seed: Option<u64>,
}

impl Changes {
    pub fn settings(&self) -> Vec<String> {
        let policy = self.policy.iter().map(|name| format!("policy.name={}", name.to_lowercase()));
        policy
            .chain(self.set.iter().cloned())
            .chain(self.seed.map(|seed| format!("seed={seed}")))
            .collect()
    }

    pub fn open(&self, name: &str) -> Result<Source> {
        Source::open_with(name, &self.settings())
    }

    /// The command that runs one seed of a scenario with these changes.
    pub fn run_command(&self, name: &str, seed: u64) -> String {
        let mut words = vec!["run".to_string(), name.into()];
        words.extend(self.policy.iter().flat_map(|name| ["--policy".into(), name.clone()]));
        words.extend(self.set.iter().flat_map(|setting| ["--set".into(), setting.clone()]));
        words.extend(["--seed".into(), seed.to_string()]);
        shell_line(&words)
    }
}

#[derive(clap::Args)]
pub(super) struct Named {
    /// A YAML file, or a built-in name such as shape-c45
    pub scenario: String,
    #[command(flatten)]
    pub changes: Changes,
}

impl Named {
    pub fn open(&self) -> Result<Source> {
        self.changes.open(&self.scenario)
    }
}

#[derive(clap::Args)]
pub(super) struct OneCut {
    #[command(flatten)]
    pub named: Named,
    /// Which cut of the part, by name or number [default: the first finishing cut]
    #[arg(long, value_name = "CUT")]
    cut: Option<String>,
}

impl OneCut {
    /// The cut, with every range at its centre.
    pub fn setup(&self) -> Result<Setup> {
        let jobs = self.named.open()?.nominal().jobs();
        let chosen = |(job, number): &(crate::machine::simulated::Job, usize)| match &self.cut {
            Some(name) => job.setup.cut.name.as_ref() == Some(name) || *name == number.to_string(),
            None => !job.setup.cut.roughing,
        };
        let missing = format!("--cut: there is no such cut; use its name, or 1 to {}", jobs.len());
        jobs.into_iter()
            .zip(1..)
            .find(chosen)
            .map(|(job, _)| job.setup)
            .ok_or(Error::Input(missing))
    }
}
