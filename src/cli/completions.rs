//! `millrig completions`

use super::common::{Common, Outcome, print};
use crate::Result;
use clap::CommandFactory;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(millrig completions bash)")]
pub(super) struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

impl Arguments {
    pub fn run(self, _common: &Common) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut super::Arguments::command(),
            "millrig",
            &mut script,
        );
        print(String::from_utf8_lossy(&script)).map(|()| Outcome::Passed)
    }
}
