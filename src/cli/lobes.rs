//! `millrig lobes`

use super::common::{Common, Outcome};
use super::out::{Out, Results};
use super::scenario::OneCut;
use crate::numeric::stats;
use crate::process::stability::lobes;
use crate::report::tables::numbers;
use crate::{Result, report};

const SPEEDS_MAX: usize = 20_000;

/// Find the depth at which the cut starts to chatter, at each speed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig lobes shape-c45 --rpm 3000:12000:200 --out lobes.svg")]
pub(super) struct Arguments {
    #[command(flatten)]
    cut: OneCut,
    /// The speeds, both ends included [default: 200 from half to twice the cut's own]
    #[arg(long, value_name = "FROM:TO:COUNT", value_parser = speeds)]
    rpm: Option<(f64, f64, usize)>,
    #[command(flatten)]
    out: Out,
}

fn speeds(text: &str) -> Result<(f64, f64, usize), String> {
    let parts: Vec<&str> = text.split(':').map(str::trim).collect();
    let parsed = match parts[..] {
        [from, to, count] => from.parse().ok().zip(to.parse().ok()).zip(count.parse().ok()),
        _ => None,
    };
    match parsed {
        Some(((from, to), count))
            if 20.0 <= from
                && from <= to
                && to <= 300_000.0
                && (1..=SPEEDS_MAX).contains(&count) =>
        {
            Ok((from, to, count))
        }
        _ => Err(format!(
            "give rising speeds from 20 to 300000 and a count of 1 to {SPEEDS_MAX}, such as 3000:12000:200"
        )),
    }
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let setup = self.cut.setup()?;
        let (from, to, count) =
            self.rpm.unwrap_or((setup.cut.spindle_rpm / 2.0, setup.cut.spindle_rpm * 2.0, 200));
        let speeds: Vec<f64> = (0..count)
            .map(|index| stats::lerp(from, to, index as f64 / (count - 1).max(1) as f64))
            .collect();
        let (limits, own) = (lobes(&setup, &speeds)?, lobes(&setup, &[setup.cut.spindle_rpm])?[0]);
        let table = vec![
            numbers("spindle_rpm", &limits, |lobe| lobe.spindle_rpm),
            numbers("critical_depth_mm", &limits, |lobe| {
                lobe.critical_depth_mm.unwrap_or(f64::NAN)
            }),
        ];
        let document = report::physics::lobes(&self.cut.named.scenario, &setup, &limits, own);
        let json = serde_json::json!({ "lobes": limits, "own": own });
        self.out.deliver(common, Results { document, json, table: Some(("lobes", table)) })?;
        Ok(Outcome::Passed)
    }
}
