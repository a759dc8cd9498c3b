//! What `compare` and `tune` work on: scenarios, or a log.

use super::log::LogOptions;
use crate::formats::{MeasuredLog, Series, ends_in};
use crate::scenario::Source;
use crate::study::Variant;
use crate::{Error, Result};
use std::ops::Range;
use std::path::Path;

pub(super) struct Subject<'a> {
    /// For a log, one scenario that holds the policy, the guard and the checks.
    pub sources: Vec<Source>,
    pub log: Option<(MeasuredLog, &'a LogOptions)>,
}

impl<'a> Subject<'a> {
    /// A file is a log unless its name ends in .yaml or .yml.
    pub fn open(names: &[String], settings: &[String], options: &'a LogOptions) -> Result<Self> {
        let is_log = |name: &String| {
            Path::new(name).is_file()
                && !["yaml", "yml"].iter().any(|ending| ends_in(Path::new(name), ending))
        };
        match names {
            [name] if is_log(name) => Ok(Self { sources: vec![options.source(settings)?], log: Some((MeasuredLog::read(Path::new(name), &options.columns)?, options)) }),
            _ if names.iter().any(is_log) => Err(Error::Input("give one log, or only scenarios".into())),
            _ if options.tolerance_um.is_some() || options.delay > 0 || options.columns != Default::default() => {
                Err(Error::Input("the log options do not apply to a scenario; use --set, such as --set tolerance_um=15".into()))
            }
            _ => Ok(Self { sources: names.iter().map(|name| Source::open_with(name, settings)?.closed_loop()).collect::<Result<_>>()?, log: None }),
        }
    }

    /// These series under a source's policy, or the source simulated.
    pub fn variant<'b>(&self, source: Source, series: &'b [Series]) -> Variant<'b> {
        self.log.as_ref().map_or_else(
            || Variant::Simulated(source.clone()),
            |(_, options)| Variant::Replayed(options.replay(&source), series),
        )
    }

    pub fn series(&self) -> &[Series] {
        self.log.as_ref().map_or(&[], |(log, _)| &log.series)
    }

    /// The seeds to run: a log's series stand in for them.
    pub fn seeds(&self, count: u64) -> Range<u64> {
        let first = self.sources[0].nominal().seed;
        if self.log.is_some() { 0..self.series().len() as u64 } else { first..first + count }
    }

    /// What figures on these seeds rest on.
    pub fn basis(&self, seeds: &Range<u64>) -> String {
        match self.log {
            Some(_) => format!("Arithmetic replay of {} series.", seeds.end),
            None => format!("Simulated on the paired seeds {} to {}.", seeds.start, seeds.end - 1),
        }
    }
}
