//! `millrig fit`

use super::common::{Common, Outcome, note};
use super::out::{Out, Results};
use crate::formats::{Output, Stored, Table};
use crate::predict::tabular::{Asked, Model};
use crate::{Result, report};
use std::path::PathBuf;

/// Train a model on a table, and score it on groups that it has not seen
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  millrig fit runs.csv --target Ra --group tool --features feed,depth,file --out ra.json --report ra.html"
)]
pub(super) struct Arguments {
    /// A table of features, or of runs whose rows name recordings
    table: PathBuf,
    #[command(flatten)]
    asked: Asked,
    /// Write the model here
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// Write the report here, as .html or .svg
    #[arg(long, value_name = "PATH")]
    report: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        let (table, page) = (Table::read(&self.table)?, Out { out: self.report });
        let output =
            self.out.as_deref().map(|path| Output::create(path, common.force)).transpose()?;
        page.check(common)?;
        let fitted = Model::fit(&table, &self.asked)?;
        output.map(|output| output.finish(fitted.model.to_stored())).transpose()?;
        let (mut document, json) =
            report::model::fitted(&self.table.display().to_string(), &fitted);
        document.details("To repeat this").code(common.command());
        page.deliver(common, Results { document, json, table: None })?;
        self.out.iter().for_each(|path| note(format_args!("Wrote {}", path.display())));
        Ok(Outcome::Passed)
    }
}
