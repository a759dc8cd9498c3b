//! `millrig hil restore`

use super::Link;
use crate::cli::common::{Common, Outcome};
use crate::link::{Control, Journal, Writer};
use crate::{Error, Result};

/// Put back the offsets that the last armed run began with
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig hil restore --link mill.yaml --arm")]
pub(super) struct Arguments {
    #[command(flatten)]
    link: Link,
    /// Allow the write
    #[arg(long, required = true)]
    arm: bool,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let link = self.link.settings()?;
        let (mut control, journal) = (Control::connect(&link, None)?, Journal::open(&link)?);
        if journal.registers.is_empty() {
            return Err(Error::file(&journal.path, "it tells of no armed run"));
        }
        let mut writer = Writer::of_last_run(journal);
        let done = writer.restore(&mut control)?;
        writer.disarm(&mut control)?;
        let (restored, lines) = (
            done.iter().all(|(restored, _)| *restored),
            done.into_iter().map(|(_, line)| line).collect::<Vec<_>>(),
        );
        common
            .show(&serde_json::json!({ "restored": restored, "registers": lines }), || {
                lines.join("\n")
            })
            .map(|()| Outcome::of(restored))
    }
}
