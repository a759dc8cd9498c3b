//! `millrig run`

use super::common::{Common, Outcome, progress};
use super::out::{Out, Results};
use super::scenario::{Named, SEEDS_MAX};
use crate::Result;
use crate::report::{self, run::Context};
use crate::rig::Verdict;
use crate::scenario::Source;
use crate::study::{Capture, Comparison, Run, Runner, Seeds};

/// Run the closed loop in simulation, and judge it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  millrig run shape-c45 --out report.html\n  millrig run shape-c45 --policy ewma --seeds 100"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    named: Named,
    /// Run this many seeds, and give each figure with its confidence interval
    #[arg(long, value_name = "COUNT", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=SEEDS_MAX))]
    seeds: u64,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    fn one(&self, common: &Common, source: &Source) -> Result<(Results, Verdict)> {
        let scenario = source.resolve(source.nominal().seed)?;
        let passes = scenario.passes * scenario.jobs().len() as u64;
        let capture =
            self.out.out.as_ref().map(|_| Capture::new(scenario.sensors.layout(), passes));
        let mut observer = (progress(passes, "passes"), capture);
        let run = Run::simulate(scenario, &mut observer)?;
        let compared =
            run.scenario.policy.name != "none" && (!common.json || self.out.out.is_some());
        let uncompensated = compared.then(|| run.uncompensated()).transpose()?;
        let context = Context {
            name: source.name(),
            basis: report::run::simulated_basis(&run.scenario),
            command: &self.named.changes.run_command(source.name(), run.scenario.seed),
            uncompensated: uncompensated.as_ref(),
            capture: observer.1.as_ref(),
        };
        let (document, json) =
            (report::run::document(&run, &context), report::run::json(source.name(), &run));
        Ok((
            Results {
                document,
                json,
                table: Some(("passes", report::tables::passes(&run.judged))),
            },
            run.judged.verdict,
        ))
    }

    fn many(&self, common: &Common, source: &Source) -> Result<(Results, Verdict)> {
        let (first, bar, mut seeds) =
            (source.nominal().seed, progress(self.seeds, "runs"), Seeds::default());
        Runner { tick: &|| bar.inc(1) }.each(
            &[source],
            first..first + self.seeds,
            |seed, outcomes| seeds.add(seed, &outcomes[0]),
        )?;
        let worst_seed = seeds.worst.map_or(first, |worst| worst.0);
        let worst = self
            .out
            .out
            .as_ref()
            .map(|_| Run::simulate(source.resolve(worst_seed)?, &mut ()))
            .transpose()?;
        let command = self.named.changes.run_command(source.name(), worst_seed);
        let mut document = report::seeds::document(source, &seeds, worst.as_ref(), &command);
        report::seeds::finish(&mut document, source, &common.command());
        let results = Results { document, json: report::seeds::json(source, &seeds), table: None };
        Ok((results, seeds.verdict(source.nominal().checks.passing_runs)))
    }

    fn factorial(&self, common: &Common, source: &Source) -> Result<(Results, Verdict)> {
        let (first, bar) = (source.nominal().seed, progress(self.seeds, "studies"));
        let study = |seed| Comparison::run(&source.resolve(seed)?).inspect(|_| bar.inc(1));
        let studies =
            (first..first + self.seeds.min(1000)).map(study).collect::<Result<Vec<_>>>()?;
        let (mut document, json, table) = report::roughness::results(source.name(), &studies);
        report::seeds::finish(&mut document, source, &common.command());
        Ok((
            Results { document, json, table: Some(("runs", table)) },
            Verdict::of(studies.iter().all(Comparison::passed)),
        ))
    }

    pub fn run(self, common: &Common) -> Result<Outcome> {
        let source = self.named.open()?;
        self.out.check(common)?;
        let (results, verdict) = match self.seeds {
            _ if source.nominal().factorial.is_some() => self.factorial(common, &source),
            1 => self.one(common, &source),
            _ => self.many(common, &source),
        }?;
        self.out.deliver(common, results)?;
        Ok(Outcome::of(verdict == Verdict::Pass))
    }
}
