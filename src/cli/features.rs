//! `millrig features`

use super::common::{Common, Outcome, note, positive};
use super::out::{Out, Results, is_folder};
use crate::formats::{Output, TableWriter, ends_in};
use crate::signal::Orders;
use crate::study::{Asked, Survey};
use crate::{Error, Result, report};
use std::path::PathBuf;

/// Take both papers' features of a recording, window by window
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  millrig features cut.tdms --window-s 0.1 --rpm 4100 --flutes 2 --out features.csv"
)]
pub(super) struct Arguments {
    /// A recording, of any length
    file: PathBuf,
    /// The length of a window; an incomplete last one is left out [default: the whole recording]
    #[arg(long, value_name = "S", value_parser = positive)]
    window_s: Option<f64>,
    /// The sample rate, for a file that gives none or has uneven time stamps
    #[arg(long, value_name = "R", value_parser = positive)]
    rate_hz: Option<f64>,
    /// The spindle's speed, to add band energies at its orders and a chatter index
    #[arg(long, value_parser = positive, requires = "flutes")]
    rpm: Option<f64>,
    /// The tool's teeth
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..), requires = "rpm")]
    flutes: Option<u8>,
    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(self, common: &Common) -> Result<Outcome> {
        self.out.check(common)?;
        let orders = self
            .rpm
            .zip(self.flutes)
            .map(|(rpm, flutes)| Orders { spindle_hz: rpm / 60.0, flutes: flutes.into() });
        let survey = Survey::of(
            &self.file,
            Asked { rate_hz: self.rate_hz, window_s: self.window_s, orders, outline: false },
        )?;
        let document = || report::survey::features(&self.file.display().to_string(), &survey);
        let json = report::survey::features_json(&survey);
        let is_table = |path: &PathBuf| ends_in(path, "csv") || ends_in(path, "parquet");
        let table = self
            .out
            .out
            .clone()
            .map(|path| if is_folder(&path) { path.join("features.csv") } else { path })
            .filter(is_table);
        if let Some(path) = &table {
            let mut pieces = report::survey::features_table(&survey, orders.is_some()).peekable();
            let first = pieces
                .peek()
                .ok_or_else(|| Error::file(&self.file, "it is shorter than one window"))?;
            let mut writer = TableWriter::new(
                Output::create(path, common.force)?,
                first.iter().map(|column| column.0.clone()).collect(),
            )?;
            pieces.try_for_each(|piece| {
                writer.write(&piece.into_iter().map(|column| column.1).collect::<Vec<_>>())
            })?;
            writer.finish()?;
            note(format_args!("Wrote {}", path.display()));
        }
        match self.out.out == table {
            true => common.show(&json, || document().terminal()),
            false => self.out.deliver(common, Results { document: document(), json, table: None }),
        }?;
        Ok(Outcome::Passed)
    }
}
