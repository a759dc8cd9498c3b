//! Readings from a table that a gauge or a CMM appends to.

use crate::formats::{LogColumns, MeasuredLog};
use std::path::PathBuf;

/// Watches one file, in the form that `replay` reads.
pub struct Gauge {
    path: PathBuf,
    length: u64,
    /// Rows of this pass and earlier ones are from before the run.
    before: u64,
}

impl Gauge {
    /// For a run that starts after this pass.
    pub fn new(path: PathBuf, before: u64) -> Self {
        Self { path, length: 0, before }
    }

    /// If the file has grown by whole lines: each reading of the last `passes`, as pass, point and error.
    pub fn readings(&mut self, latest: u64, passes: u64) -> crate::Result<Vec<(u64, usize, f64)>> {
        let length = self.path.metadata().map_or(0, |file| file.len());
        let bytes = if length == self.length {
            Vec::new()
        } else {
            std::fs::read(&self.path).unwrap_or_default()
        };
        if !bytes.ends_with(b"\n") || bytes.iter().filter(|&&byte| byte == b'\n').count() < 2 {
            return Ok(Vec::new());
        }
        self.length = length;
        let log = MeasuredLog::read(&self.path, &LogColumns::default())?;
        let recent = log
            .series
            .iter()
            .flat_map(|series| &series.passes)
            .filter(|pass| pass.pass > self.before.max(latest.saturating_sub(passes)));
        Ok(recent
            .flat_map(|pass| {
                pass.errors_um
                    .iter()
                    .enumerate()
                    .map(|(point, error_um)| (pass.pass, point, *error_um))
            })
            .collect())
    }
}
