//! `millrig run`

use super::common::{Common, Outcome, progress};
use super::out::{Out, Results};
use super::scenario::{Named, SEEDS_MAX};
use super::study::Study;
use crate::Result;
use crate::report::{self, run::Context};
use crate::rig::Verdict;
use crate::scenario::Source;
use crate::study::{Capture, Comparison, Run, Runner, Seeds, Variant};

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
    #[command(flatten)]
    study: Study,
}

impl Arguments {
    fn one(&self, common: &Common, source: &Source) -> Result<Outcome> {
        let scenario = source.resolve(source.nominal().seed)?;
        let passes = scenario.passes * scenario.jobs().len() as u64;
        let capture =
            self.out.out.as_ref().map(|_| Capture::new(scenario.sensors.layout(), passes));
        let mut observer = (progress(passes, "passes"), capture);
        let run = Run::simulate(scenario, &mut observer)?;
        let compared =
            run.scenario.policy.name != "none" && (!common.json || self.out.out.is_some());
        let uncompensated = compared.then(|| run.uncompensated()).transpose()?;
        let (basis, command) = (
            report::run::simulated_basis(&run.scenario),
            self.named.changes.run_command(source.name(), run.scenario.seed),
        );
        let (bar, capture) = observer;
        drop(bar);
        let results = run_results(
            &run,
            Context {
                name: source.name(),
                basis,
                hypothetical: false,
                command: &command,
                uncompensated: uncompensated.as_ref(),
                capture: capture.as_ref(),
            },
        );
        self.out.deliver(common, results)?;
        Ok(Outcome::of(run.judged.verdict == Verdict::Pass))
    }

    fn factorial(&self, common: &Common, source: &Source) -> Result<Outcome> {
        let (first, bar) = (source.nominal().seed, progress(self.seeds, "studies"));
        let study = |seed| {
            Comparison::run(&source.resolve(seed)?, &|| bar.elapsed()).inspect(|_| bar.inc(1))
        };
        let studies =
            (first..first + self.seeds.min(1000)).map(study).collect::<Result<Vec<_>>>()?;
        let (mut document, json, table) = report::roughness::results(source.name(), &studies);
        report::seeds::finish(&mut document, source, &common.command());
        drop(bar);
        self.out.deliver(common, Results { document, json, table: Some(("runs", table)) })?;
        Ok(Outcome::of(studies.iter().all(Comparison::passed)))
    }

    pub fn run(self, common: &Common) -> Result<Outcome> {
        let source = self.named.open()?;
        let scenario = source.nominal();
        if self.study.shard.is_some() || (self.seeds > 1 && scenario.factorial.is_none()) {
            let (source, first) = (source.clone().closed_loop()?, scenario.seed);
            let study = |runner: &mut Runner| {
                runner.gather(&[Variant::Simulated(source.clone())], first..first + self.seeds)
            };
            return self.study.conduct(
                common,
                (&self.out, scenario.policy.name == "external"),
                study,
                |all, _| {
                    let (mut results, outcome) =
                        seeds_results(&source, &all[0], &self.named, &self.out)?;
                    report::seeds::finish(&mut results.document, &source, &common.command());
                    self.out.deliver(common, results).map(|()| outcome)
                },
            );
        }
        self.out.check(common)?;
        if scenario.factorial.is_some() {
            self.factorial(common, &source)
        } else {
            self.one(common, &source)
        }
    }
}

/// The figures of many seeds, with the worst run drawn if there is a page to draw it on.
pub(super) fn seeds_results(
    source: &Source,
    seeds: &Seeds,
    named: &Named,
    out: &Out,
) -> Result<(Results, Outcome)> {
    let worst_seed = seeds.worst.map_or(source.nominal().seed, |worst| worst.0);
    let worst = out
        .out
        .as_ref()
        .map(|_| Run::simulate(source.resolve(worst_seed)?, &mut ()))
        .transpose()?;
    let document = report::seeds::document(
        source,
        seeds,
        worst.as_ref(),
        &named.changes.run_command(source.name(), worst_seed),
    );
    let passed = seeds.verdict(source.nominal().checks.passing_runs) == Verdict::Pass;
    Ok((
        Results { document, json: report::seeds::json(source, seeds), table: None },
        Outcome::of(passed),
    ))
}

/// One run in every form.
pub(super) fn run_results<'a>(run: &'a Run, context: Context) -> Results<report::run::Json<'a>> {
    let mut json = report::run::json(context.name, run);
    json.head["basis"] = context.basis.clone().into();
    let document = report::run::document(run, &context);
    Results { document, json, table: Some(("passes", report::tables::passes(&run.judged))) }
}
