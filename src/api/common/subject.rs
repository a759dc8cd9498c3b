//! What `compare` and `tune` work on: scenarios, or a log.

use super::{LogOptions, check_seed_count};
use crate::formats::{MeasuredLog, Series, ends_in};
use crate::scenario::{Source, builtin_names};
use crate::study::{Variant, seed_range};
use crate::{Error, Result};
use std::ops::Range;
use std::path::Path;

pub struct Subject {
    /// There is at least one. For a log it holds the policy, the guard and the checks.
    pub sources: Vec<Source>,
    /// The seeds to run. A log's series stand in for them.
    pub seeds: Range<u64>,
    log: Option<MeasuredLog>,
    options: LogOptions,
}

/// A file is a log unless its name ends in .yaml or .yml. So is a folder, unless a scenario has its name.
fn is_log(name: &str) -> bool {
    let path = Path::new(name);
    if path.is_dir() {
        return !builtin_names().any(|builtin| builtin == name);
    }
    path.is_file() && !ends_in(path, "yaml") && !ends_in(path, "yml")
}

impl Subject {
    pub fn open(
        names: &[String],
        settings: &[String],
        seed_count: u64,
        options: &LogOptions,
    ) -> Result<Self> {
        check_seed_count(seed_count)?;
        let options = options.clone();
        if !names.is_empty() && names.iter().all(|name| is_log(name)) {
            let sources = vec![options.source(settings)?];
            let mut log = MeasuredLog::read_all(
                &Vec::from_iter(names.iter().map(Into::into)),
                &options.columns,
            )?;
            log.notes.extend(options.replay(&sources[0]).check(&log.series)?);
            let seeds = 0..log.series.len() as u64;
            return Ok(Self { sources, seeds, log: Some(log), options });
        }
        if names.is_empty() || names.iter().any(|name| is_log(name)) {
            return Err(Error::Input("give only the files of one log, or only scenarios".into()));
        }
        if options != LogOptions::default() {
            let problem = "the log options do not apply to a scenario; use --set, such as \
                --set tolerance_um=15";
            return Err(Error::Input(problem.into()));
        }
        let open = |name: &String| Source::open_with(name, settings)?.closed_loop();
        let sources: Vec<Source> = names.iter().map(open).collect::<Result<_>>()?;
        let seeds = seed_range(sources[0].nominal().seed, seed_count)?;
        Ok(Self { sources, seeds, log: None, options })
    }

    pub fn is_log(&self) -> bool {
        self.log.is_some()
    }

    /// The series of a log; scenarios have none.
    pub fn series(&self) -> &[Series] {
        self.log.as_ref().map_or(&[], |log| &log.series)
    }

    /// These series under a source's policy, or the source simulated.
    pub fn variant<'a>(&self, source: Source, series: &'a [Series]) -> Variant<'a> {
        if self.is_log() {
            Variant::Replayed(self.options.replay(&source), series)
        } else {
            Variant::Simulated(source)
        }
    }

    /// What its figures rest on.
    pub fn basis(&self) -> String {
        let Range { start, end } = self.seeds;
        if let Some(log) = &self.log {
            let notes = log.notes.iter().map(|note| format!(" Note that {note}."));
            return format!("Arithmetic replay of {end} series.{}", String::from_iter(notes));
        }
        let mut basis = format!("Simulated on the paired seeds {start} to {}.", end - 1);
        for caveat in self.sources[0].nominal().caveats() {
            basis += &format!(" Note that {caveat}.");
        }
        basis
    }
}
