//! Hands the parsed stretches of a recording in text to a sink, with the gaps in their times.

use super::plan::{Plan, Role};
use super::rows::Parsed;
use super::segments::Keys;
use crate::formats::recordings::clock::{Clock, Jumps, STAMPS_JUDGED};
use crate::formats::recordings::track::Sink;
use crate::{Error, Result};
use std::path::Path;

/// LabVIEW rounds a step to six decimals, so a segment may begin this far from its time for each sample.
const STEP_ROUNDING_S: f64 = 1e-6;

pub(super) struct Feed<'a> {
    path: &'a Path,
    plan: &'a Plan,
    clocks: Vec<Clock>,
    /// What the headers of the segments have said so far.
    keys: Keys,
    /// When the present segment of each track began, and the rows since then.
    starts_s: Vec<f64>,
    rows: usize,
}

impl<'a> Feed<'a> {
    /// Judges the clocks by the first stretches, and tells the sink of the tracks.
    pub fn start(
        path: &'a Path,
        plan: &'a Plan,
        stretches: &[Parsed],
        sink: &mut dyn Sink,
    ) -> Result<Self> {
        let mut clocks = Vec::new();
        for (clock, &declared_s) in plan.clocks.iter().enumerate() {
            let times_s = stretches.iter().flat_map(|stretch| &stretch.times[clock]).copied();
            clocks.push(Clock::new(&Vec::from_iter(times_s.take(STAMPS_JUDGED)), declared_s));
        }
        let mut tracks = Vec::new();
        for (mut track, clock) in plan.tracks.iter().cloned() {
            if let Some(clock) = clock {
                track.timing = clocks[clock].timing;
                track.start_s = clocks[clock].start_s;
            }
            tracks.push(track);
        }
        let starts_s = tracks.iter().map(|track| track.start_s).collect();
        sink.start(tracks)?;
        Ok(Self {
            path,
            plan,
            clocks,
            keys: plan.first_header.clone().unwrap_or_default(),
            starts_s,
            rows: 0,
        })
    }

    /// Begins a segment at this row of a stretch, and adds the gap before it to the jumps of each track.
    fn begin_segment(&mut self, first: &Keys, row: usize, jumps: &mut [Jumps]) -> Result<()> {
        self.keys.check_against(first).map_err(|problem| Error::file(self.path, problem))?;
        for (column, role) in self.plan.roles.iter().enumerate() {
            let (&Role::Samples(track), Some(step_s)) = (role, first.step_s(column)) else {
                continue;
            };
            let due_s = self.starts_s[track] + self.rows as f64 * step_s;
            let start_s = self.keys.start_s(first, column).unwrap_or(due_s);
            let rounding_s = if (step_s / STEP_ROUNDING_S).fract() < 1e-6 {
                self.rows as f64 * STEP_ROUNDING_S / 2.0
            } else {
                0.0
            };
            if (start_s - due_s).abs() > step_s / 2.0 + rounding_s {
                jumps[track].add(row, start_s);
            }
            self.starts_s[track] = start_s;
        }
        self.rows = 0;
        Ok(())
    }

    /// The gaps before the segments in a stretch, for each track.
    fn between_segments(&mut self, stretch: &Parsed) -> Result<Vec<Jumps>> {
        let mut jumps = vec![Jumps::default(); self.plan.tracks.len()];
        let Some(first) = &self.plan.first_header else { return Ok(jumps) };
        let mut counted = 0;
        for (row, line) in &stretch.headers {
            self.rows += row - counted;
            counted = *row;
            if self.keys.add(line, self.plan.separator) {
                self.begin_segment(first, *row, &mut jumps)?;
            }
        }
        self.rows += stretch.rows - counted;
        Ok(jumps)
    }

    pub fn stretch(&mut self, stretch: &Parsed, sink: &mut dyn Sink) -> Result<()> {
        let by_segments = self.between_segments(stretch)?;
        let stamped = self.clocks.iter_mut().zip(&stretch.times);
        let by_clocks: Vec<_> = stamped.map(|(clock, times_s)| clock.check(times_s)).collect();
        for (track, samples) in stretch.samples.iter().enumerate() {
            let jumps =
                self.plan.tracks[track].1.map_or(&by_segments[track], |clock| &by_clocks[clock]);
            jumps.feed(sink, track, samples)?;
        }
        Ok(())
    }
}
