//! `millrig simulate`

use super::common::{Common, Outcome, progress};
use super::out::{Out, Results, is_folder};
use super::scenario::Named;
use crate::Result;
use crate::formats::{Output, TableWriter, ends_in};
use crate::machine::simulated::Truth;
use crate::report::{signals, tables};
use crate::study::{Capture, Level, Recorder, Run};
use std::path::PathBuf;

/// Make raw signals, probe results and truth, with no compensation unless --policy is given
#[derive(clap::Args)]
#[command(after_help = "Example:\n  millrig simulate shape-c45 --set passes=2 --out signals")]
pub(super) struct Arguments {
    #[command(flatten)]
    named: Named,
    /// Write the tables daq, controller, probe and truth, and plots, into this folder. A .csv or
    /// .parquet name takes the DAQ's table, with the others beside it
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// The format of the tables in a folder
    #[arg(long, default_value = "csv", value_parser = ["csv", "parquet"])]
    format: String,
}

#[derive(serde::Serialize)]
struct Json<'a> {
    simulated_s: f64,
    channels: &'a [Level],
    seed: u64,
    truth: &'a [Truth],
}

impl Arguments {
    /// Where a table goes, if tables are written at all.
    fn table_path(&self, table: &str) -> Option<PathBuf> {
        let out = self.out.as_ref()?;
        if is_folder(out) {
            return Some(out.join(format!("{table}.{}", self.format)));
        }
        let format = ["csv", "parquet"].into_iter().find(|format| ends_in(out, format))?;
        Some(if table == "daq" {
            out.clone()
        } else {
            out.with_extension(format!("{table}.{format}"))
        })
    }

    pub fn run(self, common: &Common) -> Result<Outcome> {
        let source = self.named.open()?;
        let scenario = source.resolve(source.nominal().seed)?;
        let scenario = scenario
            .factorial
            .as_ref()
            .map_or(scenario.clone(), |factorial| factorial.as_one_part(&scenario));
        let scenario =
            if self.named.changes.policy.is_some() { scenario } else { scenario.uncompensated() };
        let out = Out {
            out: self.out.clone().filter(|out| self.table_path("daq").as_ref() != Some(out)),
        };
        out.check(common)?;
        let create = |table| {
            self.table_path(table).map(|path| Output::create(&path, common.force)).transpose()
        };
        let (streams, records) =
            (create("daq")?.zip(create("controller")?), create("probe")?.zip(create("truth")?));
        let (layout, passes) =
            (scenario.sensors.layout(), scenario.passes * scenario.jobs().len() as u64);
        let capture = out.out.as_ref().map(|_| Capture::new(layout.clone(), passes));
        let mut observer = (
            Recorder::new(layout, streams.map(Into::into))?,
            (capture, progress(passes, "passes")),
        );
        let run = Run::simulate(scenario, &mut observer)?;
        let (recorder, (capture, bar)) = observer;
        drop(bar);
        let levels = recorder.finish()?;
        if let Some((probe, truth)) = records {
            TableWriter::write_to(probe, tables::readings(&run.judged))?;
            TableWriter::write_to(truth, tables::truth(&run))?;
        }
        let document =
            signals::document(source.name(), &run, &levels, capture.as_ref(), &common.command());
        let json = Json {
            simulated_s: signals::simulated_s(&levels),
            channels: &levels,
            seed: run.scenario.seed,
            truth: &run.truth,
        };
        out.deliver(common, Results { document, json, table: None })?;
        Ok(Outcome::Passed)
    }
}
