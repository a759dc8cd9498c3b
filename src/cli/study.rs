//! What the commands that run many seeds share: resuming and shards.

use super::common::{Common, Outcome};
use super::out::{Out, discard};
use super::terminal::Terminal;
use crate::Result;
use crate::api::{self, Destination, Journaling, ShardRequest, Share, StudyRequest};
use crate::numeric::random::fnv1a;
use etcetera::BaseStrategy;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Study options")]
pub(super) struct Study {
    /// Run only shard I of N, and write it to --out for `merge`
    #[arg(long, value_name = "I/N", value_parser = share, requires = "out")]
    shard: Option<Share>,
    /// Keep progress here, so that the same command resumes after a kill [default: in your cache folder]
    #[arg(long, value_name = "PATH")]
    journal: Option<PathBuf>,
}

fn share(text: &str) -> Result<Share, String> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    let (index, count) = numbers.ok_or("write it as 3/8, counting from 1")?;
    Share::new(index, count).map_err(|error| error.to_string())
}

impl Study {
    /// The journal that was named, or else one in the cache for this command in this folder.
    fn journaling(&self, common: &Common) -> Journaling {
        if let Some(path) = &self.journal {
            return Journaling::File(path.clone());
        }
        let Ok(folders) = etcetera::choose_base_strategy() else { return Journaling::Off };
        let folder = std::env::current_dir().ok();
        let shard = self.shard.map(|share| (share.index(), share.count()));
        let study =
            format!("{folder:?} {:?} {shard:?} {}", common.words, env!("CARGO_PKG_VERSION"));
        let name = format!("{:016x}.journal", fnv1a(study.as_bytes()));
        Journaling::Cache(folders.cache_dir().join("millrig").join(name))
    }
}

/// A study as it was typed.
pub(super) struct Typed {
    pub request: StudyRequest,
    pub out: Out,
    pub options: Study,
}

impl Typed {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let Self { mut request, out, options } = self;
        request.set_journal(options.journaling(common));
        request.set_detail(out.detail(common));
        if let Some((share, file)) = options.shard.zip(out.destination(common)) {
            let words = common.words.clone();
            return run_shard(common, &ShardRequest { study: request, share, file, words });
        }
        let terminal = || Terminal::checking(|| out.check(common));
        match request {
            StudyRequest::Run(request) => {
                let result = api::run(&request, &terminal())?;
                out.deliver(common, &result)
            }
            StudyRequest::Compare(request) => {
                let result = api::compare(&request, &terminal())?;
                out.deliver(common, &result)
            }
            StudyRequest::GoLive(request) => {
                let result = api::go_live(&request, &terminal())?;
                out.deliver(common, &result)
            }
            StudyRequest::Tune(request) => {
                let check = || out.check_by(common, Destination::check_with_scenario);
                let result = api::tune(&request, &Terminal::checking(check))?;
                out.deliver(common, &result)
            }
        }
    }
}

fn run_shard(common: &Common, request: &ShardRequest) -> Result<Outcome> {
    let done = api::shard(request, &Terminal::new())?;
    common.show(&done, || &done)?;
    discard(done.journal.as_deref());
    Ok(Outcome::Passed)
}
