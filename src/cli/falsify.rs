//! `millrig falsify`

use super::common::{Common, Outcome, progress};
use super::out::{Out, Results};
use super::scenario::{Named, SEEDS_MAX};
use crate::study::falsify::Search;
use crate::study::{Runner, stress};
use crate::{Result, report};

/// Search for a run that breaks a check, shrink it, and give the policy's margins
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  millrig falsify job.yaml --set 'probe.delay={uniform: [0, 5]}' --out failure.yaml"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    named: Named,
    /// The most runs to try, each on its own seed
    #[arg(long, alias = "tries", value_name = "COUNT", default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..=SEEDS_MAX))]
    seeds: u64,
    /// The seeds at each step of a margin; 0 leaves the margins out
    #[arg(long, value_name = "COUNT", default_value_t = 6)]
    margin_seeds: u16,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let source = self.named.open()?.closed_loop()?;
        self.out.check_with_scenario(common, true)?;
        let (bar, first) = (progress(self.seeds, "runs"), source.nominal().seed);
        let found = Search { source: &source, policy: None }.falsify(self.seeds, &|| bar.inc(1))?;
        let (mut document, mut json) =
            report::stress::falsified(&source, found.as_ref(), self.seeds);
        if self.margin_seeds > 0 {
            let margins = stress::margins(
                &mut Runner::default(),
                &source.centred()?,
                first..first + u64::from(self.margin_seeds),
            )?;
            report::stress::margins(&mut document, &margins, self.margin_seeds.into());
            json["margins"] = serde_json::json!(margins);
        }
        drop(bar);
        report::seeds::finish(&mut document, &source, &common.command());
        let yaml = found.as_ref().map(|found| ("failure", found.run.scenario.yaml()));
        self.out.deliver_with_scenario(common, Results { document, json, table: None }, yaml)?;
        Ok(Outcome::of(found.is_none()))
    }
}
