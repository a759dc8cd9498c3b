//! Readings from a table that a gauge or a CMM appends to.

use crate::formats::{LogColumns, MeasuredLog};
use std::path::PathBuf;

/// Watches one file, in the form that `replay` reads.
pub struct Gauge {
    path: PathBuf,
    length: u64,
    /// Rows of this pass and earlier ones are from before the run.
    before: u64,
    /// Why the file as a whole could not be read, until it can.
    unreadable: Option<String>,
    /// Why each bad row was passed over, and how many of them have been told of.
    skipped: (Vec<String>, usize),
}

impl Gauge {
    /// For a run that starts after this pass.
    pub fn new(path: PathBuf, before: u64) -> Self {
        Self { path, length: 0, before, unreadable: None, skipped: Default::default() }
    }

    /// If the file has grown by whole lines: each reading of the last `passes`, as pass, point and error.
    pub fn readings(&mut self, latest: u64, passes: u64) -> Vec<(u64, usize, f64)> {
        let length = self.path.metadata().map_or(0, |file| file.len());
        let bytes = if length == self.length {
            Vec::new()
        } else {
            std::fs::read(&self.path).unwrap_or_default()
        };
        if !bytes.ends_with(b"\n") || bytes.iter().filter(|&&byte| byte == b'\n').count() < 2 {
            return Vec::new();
        }
        self.length = length;
        self.skipped.0.clear();
        let skip = &mut |error: crate::Error| {
            self.skipped.0.push(error.to_string());
            Ok(())
        };
        let log = MeasuredLog::read_with(&self.path, &LogColumns::default(), skip);
        self.unreadable = log.as_ref().err().map(ToString::to_string);
        let all = log.iter().flat_map(|log| &log.series).flat_map(|series| &series.passes);
        let recent = all.filter(|pass| pass.pass > self.before.max(latest.saturating_sub(passes)));
        recent
            .flat_map(|pass| {
                (0..).zip(&pass.errors_um).map(|(point, error_um)| (pass.pass, point, *error_um))
            })
            .collect()
    }

    /// Why the offset should be held: once for a bad row, and for as long as the file is unreadable.
    pub fn trouble(&mut self) -> Option<String> {
        let (skipped, told) = &mut self.skipped;
        let fresh = skipped.get(std::mem::replace(told, skipped.len()));
        self.unreadable
            .as_ref()
            .or(fresh)
            .map(|why| format!("the gauge wrote what cannot be read: {why}"))
    }
}
