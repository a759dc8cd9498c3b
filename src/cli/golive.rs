//! `millrig go-live`

use super::common::{Common, Outcome};
use super::out::Out;
use super::run::seeds_results;
use super::scenario::{Named, SEEDS_MAX};
use super::study::Study;
use crate::study::{Variant, stress};
use crate::{Result, report};

/// Give the evidence for switching a policy on: bad-part rate, faults, margins and blind spots
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig go-live job.yaml --seeds 300 --out go-live.html")]
pub(super) struct Arguments {
    #[command(flatten)]
    named: Named,
    /// The seeds behind the bad-part rate
    #[arg(long, value_name = "COUNT", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=SEEDS_MAX))]
    seeds: u64,
    /// The seeds for each fault, and at each step of a margin
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u64).range(1..=10_000))]
    stress_seeds: u64,
    #[command(flatten)]
    out: Out,
    #[command(flatten)]
    study: Study,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let source = self.named.open()?.closed_loop()?;
        let (first, external) = (source.nominal().seed, source.nominal().policy.name == "external");
        let study = |runner: &mut crate::study::Runner| {
            runner.gather(&[Variant::Simulated(source.clone())], first..first + self.seeds)
        };
        self.study.conduct(common, (&self.out, external), study, |all, runner| {
            let (mut results, outcome) = seeds_results(&source, &all[0], &self.named, &self.out)?;
            let margins = stress::margins(runner, &source, first..first + self.stress_seeds)?;
            report::stress::margins(&mut results.document, &margins, self.stress_seeds);
            let endings = stress::fault_endings(runner, &source, first..first + self.stress_seeds)?;
            (results.json["faults"], results.json["not_modelled"]) =
                report::stress::endings(&mut results.document, &endings);
            results.json["margins"] = serde_json::json!(margins);
            report::seeds::finish(&mut results.document, &source, &common.command());
            self.out.deliver(common, results).map(|()| outcome)
        })
    }
}
