//! `millrig compare`

use super::common::{Common, Outcome};
use super::log::LogOptions;
use super::out::Out;
use super::study::{Study, Typed};
use super::values::{seed, seed_count};
use crate::Result;
use crate::api::{CompareRequest, StudyRequest};

/// Set policies side by side on paired seeds, or on a log
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        millrig compare production --policy ewma,fusion --seeds 50\n  \
        millrig compare shape-c45-published --policy window:weight=0.5,window:weight=0.7")]
pub(super) struct Arguments {
    /// A scenario, or a log
    subject: String,
    /// Further files of the same log
    #[arg(value_name = "MORE")]
    more_logs: Vec<String>,
    /// The policies, each with any `:key=value` of its own; the first is the yardstick
    #[arg(
        long,
        alias = "policies",
        value_name = "NAME,..",
        value_delimiter = ',',
        default_value = CompareRequest::POLICIES
    )]
    policy: Vec<String>,
    /// Change one key of the scenario; may be repeated
    #[arg(long, value_name = "KEY.PATH=VALUE")]
    set: Vec<String>,
    /// The first seed [default: the scenario's]
    #[arg(long, value_name = "N", value_parser = seed())]
    seed: Option<u64>,
    /// How many seeds
    #[arg(long, value_name = "COUNT", default_value_t = CompareRequest::SEEDS)]
    #[arg(value_parser = seed_count())]
    seeds: u64,
    #[command(flatten)]
    out: Out,
    #[command(flatten)]
    study: Study,
    #[command(flatten)]
    options: LogOptions,
}

impl Arguments {
    pub fn typed(self) -> Typed {
        let request = CompareRequest {
            policies: self.policy,
            more_logs: self.more_logs,
            set: self.set,
            seed: self.seed,
            seeds: self.seeds,
            log: self.options.into(),
            ..CompareRequest::new(self.subject)
        };
        Typed { request: StudyRequest::Compare(request), out: self.out, options: self.study }
    }

    pub fn run(self, common: &Common) -> Result<Outcome> {
        self.typed().run(common)
    }
}
