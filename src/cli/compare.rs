//! `millrig compare`

use super::common::{Common, Outcome};
use super::log::LogOptions;
use super::out::{Out, Results};
use super::scenario::{Changes, SEEDS_MAX};
use super::study::Study;
use super::subject::Subject;
use crate::report::compare::FLOOR;
use crate::study::compare::compare;
use crate::study::{Run, Variant};
use crate::{Result, report};

/// Set policies side by side on paired seeds, or on a log
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  millrig compare production --policy ewma,fusion --seeds 50\n  millrig compare shape-c45-published --policy window:weight=0.5,window:weight=0.7"
)]
pub(super) struct Arguments {
    /// A scenario, or a log
    subject: String,
    /// The policies, each with any `:key=value` of its own; the first is the yardstick
    #[arg(
        long,
        alias = "policies",
        value_name = "NAME,..",
        value_delimiter = ',',
        default_value = "ewma,double-ewma,kalman,fusion,window,none"
    )]
    policy: Vec<String>,
    /// Change one key of the scenario; may be repeated
    #[arg(long, value_name = "KEY.PATH=VALUE")]
    set: Vec<String>,
    /// The first seed [default: the scenario's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=u64::MAX / 2))]
    seed: Option<u64>,
    /// How many seeds
    #[arg(long, value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=SEEDS_MAX))]
    seeds: u64,
    #[command(flatten)]
    out: Out,
    #[command(flatten)]
    study: Study,
    #[command(flatten)]
    options: LogOptions,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let settings = Changes { set: self.set.clone(), policy: None, seed: self.seed }.settings();
        let subject = Subject::open(std::slice::from_ref(&self.subject), &settings, &self.options)?;
        let (source, seeds) = (&subject.sources[0], subject.seeds(self.seeds));
        let variant = |policy: &String| {
            let settings = format!("name={policy}")
                .split(':')
                .map(|setting| format!("policy.{setting}"))
                .collect::<Vec<_>>();
            Ok((policy.clone(), subject.variant(source.set(&settings)?, subject.series())))
        };
        let mut variants = self.policy.iter().map(variant).collect::<Result<Vec<_>>>()?;
        variants
            .extend(subject.log.is_none().then(|| (FLOOR.into(), Variant::Floor(source.clone()))));
        let external = self.policy.iter().any(|policy| policy.starts_with("external"));
        self.study.conduct(
            common,
            (&self.out, external),
            |runner| compare(runner, &variants, seeds.clone()),
            |entries, _| {
                let example = |(_, variant): &(String, Variant)| match variant {
                    Variant::Replayed(replay, series) => replay.run(&series[0]),
                    Variant::Simulated(source) | Variant::Floor(source) => {
                        Ok(Run::simulate(source.resolve(seeds.start)?, &mut ())?.judged)
                    }
                };
                let examples = variants
                    .iter()
                    .take(self.out.out.as_ref().map_or(0, |_| self.policy.len()))
                    .map(example)
                    .collect::<Result<Vec<_>>>()?;
                let (mut document, json, table) = report::compare::results(
                    &self.subject,
                    &entries,
                    &examples,
                    &subject.basis(&seeds),
                );
                document.details("To repeat this").code(common.command());
                self.out
                    .deliver(common, Results { document, json, table: Some(("policies", table)) })
                    .map(|()| Outcome::Passed)
            },
        )
    }
}
