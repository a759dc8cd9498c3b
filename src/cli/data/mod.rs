//! The commands for users' recordings.

use super::{Common, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub fn run(self, _common: &Common) -> Result<Outcome> {
        match self {}
    }
}
