//! `millrig hil check`

use super::Link;
use crate::cli::common::{Common, Outcome};
use crate::cli::out::{Out, Results};
use crate::formats::Output;
use crate::study::Contact;
use crate::{Result, report};
use std::path::PathBuf;

/// Make first contact with a control, read only, and say what to fix
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig hil check --host 192.0.2.10 --port 8193")]
pub(super) struct Arguments {
    #[command(flatten)]
    link: Link,
    /// Save every frame as hexadecimal, for a bug report
    #[arg(long, value_name = "PATH")]
    frames: Option<PathBuf>,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let (link, (tap, frames)) = (self.link.settings()?, std::sync::mpsc::channel());
        let output =
            self.frames.as_deref().map(|path| Output::create(path, common.force)).transpose()?;
        let contact = Contact::make(&link, Some(tap));
        output.map(|output| output.finish(frames.try_iter().collect::<String>())).transpose()?;
        let contact = contact?;
        let document = report::contact::document(&format!("{}:{}", link.host, link.port), &contact);
        self.out
            .deliver(common, Results { document, json: contact, table: None })
            .map(|()| Outcome::Passed)
    }
}
