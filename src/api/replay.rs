//! `replay`: what a policy would have done on a logged history.

use super::{Changes, LogOptions, NamedTable, Report};
use crate::Result;
use crate::formats::{MeasuredLog, Series};
use crate::report::{self, Document};
use crate::study::{Judged, OwnPolicy, Progress, Replay, Work, replay_policy, stop_if_cancelled};
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// What to replay.
#[derive(Clone, Debug)]
pub struct ReplayRequest {
    /// A table with one row for each probe point, the results of a CMM, or a folder of such files.
    pub log: PathBuf,
    /// Further files of the same log.
    pub more_logs: Vec<PathBuf>,
    /// The policy, and settings of `policy`, `guard` and `checks`.
    pub changes: Changes,
    /// How the log is read, with its tolerance.
    pub options: LogOptions,
    /// A policy to use instead of a built-in one.
    pub own_policy: Option<OwnPolicy>,
}

impl ReplayRequest {
    /// The recommended policy on a log with the usual columns.
    pub fn new(log: impl Into<PathBuf>, tolerance_um: f64) -> Self {
        Self {
            log: log.into(),
            more_logs: Vec::new(),
            changes: Changes::default(),
            options: LogOptions::within(tolerance_um),
            own_policy: None,
        }
    }
}

/// Shows what a policy would have done on a logged history, beside what no compensation would have.
pub fn replay(request: &ReplayRequest, progress: &dyn Progress) -> Result<ReplayResult> {
    let ReplayRequest { changes, options, own_policy, .. } = request;
    let mut replay = options.replay(&options.source(&changes.settings())?);
    let log = MeasuredLog::read_all(
        &[std::slice::from_ref(&request.log), &request.more_logs].concat(),
        &options.columns,
    )?;
    let mut notes = log.notes;
    notes.extend(replay.check(&log.series)?);
    progress.starting()?;

    progress.planned(2 * log.series.len() as u64, Work::Series);
    let series = replay_all(&log.series, &replay, own_policy.as_ref(), progress)?;
    let no_compensation = Replay { policy: replay.policy.named("none"), ..replay.clone() };
    let uncompensated = replay_all(&log.series, &no_compensation, None, progress)?;
    if let Some(own) = own_policy {
        replay.policy.name = own.name().into();
    }
    for notice in series.iter().flat_map(|judged| &judged.log.notices) {
        if !notes.contains(&notice.text) {
            notes.push(notice.text.clone());
        }
    }
    let mut name = request.log.display().to_string();
    if !request.more_logs.is_empty() {
        name += &format!(" and {} more", request.more_logs.len());
    }
    Ok(ReplayResult { series, uncompensated, notes, name, replay })
}

fn replay_all(
    all: &[Series],
    replay: &Replay,
    own: Option<&OwnPolicy>,
    progress: &dyn Progress,
) -> Result<Vec<Judged>> {
    let leads = |&place: &usize| replay.offsets.sharing(all, place)[0] == place;
    let replay_sharing = |place| {
        stop_if_cancelled(progress)?;
        let sharing = replay
            .run_sharing(all, place, &|tolerance_um| replay_policy(own, replay, tolerance_um))?;
        progress.advanced(sharing.len() as u64);
        Ok(sharing)
    };
    let groups: Vec<_> =
        (0..all.len()).into_par_iter().filter(leads).map(replay_sharing).collect::<Result<_>>()?;
    Ok(BTreeMap::from_iter(groups.into_iter().flatten()).into_values().collect())
}

/// What [`replay`] found.
#[derive(Clone, Debug)]
pub struct ReplayResult {
    /// Each series under the policy.
    pub series: Vec<Judged>,
    /// Each with no compensation.
    pub uncompensated: Vec<Judged>,
    /// What the user should know of how the log was read.
    pub notes: Vec<String>,
    name: String,
    replay: Replay,
}

impl Serialize for ReplayResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        report::replay::json(&self.replay, &self.series, &self.notes).serialize(serializer)
    }
}

impl Report for ReplayResult {
    fn document(&self, command: &str) -> Document {
        let Self { series, uncompensated, notes, name, replay } = self;
        report::replay::document(name, replay, (series, uncompensated), notes, command)
    }

    fn table(&self) -> Option<NamedTable> {
        Some(NamedTable { name: "passes", columns: report::replay::table(&self.series) })
    }
}
