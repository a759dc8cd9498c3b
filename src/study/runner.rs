//! Runs many seeds in parallel, and hands over their outcomes in order.

use super::{Outcome, Run};
use crate::Result;
use crate::scenario::Source;
use rayon::prelude::*;
use std::ops::Range;

/// About this many runs are in hand at once.
const BATCH: usize = 512;

/// Runs the seeds of a study.
pub struct Runner<'a> {
    /// Called after each run.
    pub tick: &'a (dyn Fn() + Sync),
}

impl Runner<'_> {
    /// Runs every source on every seed, and visits each seed with one outcome for each source.
    pub fn each(
        &mut self,
        sources: &[&Source],
        seeds: Range<u64>,
        mut visit: impl FnMut(u64, &[Outcome]),
    ) -> Result<()> {
        let stride = BATCH.div_ceil(sources.len());
        for first in seeds.clone().step_by(stride) {
            let batch = first..seeds.end.min(first.saturating_add(stride as u64));
            let runs: Vec<(u64, &Source)> = batch
                .clone()
                .flat_map(|seed| sources.iter().map(move |source| (seed, *source)))
                .collect();
            let run = |&(seed, source): &(u64, &Source)| {
                let outcome = Outcome::of(&Run::simulate(source.resolve(seed)?, &mut ())?.judged);
                (self.tick)();
                Ok(outcome)
            };
            let outcomes: Vec<Outcome> =
                runs.par_iter().with_max_len(1).map(run).collect::<Result<_>>()?;
            batch
                .zip(outcomes.chunks(sources.len()))
                .for_each(|(seed, outcomes)| visit(seed, outcomes));
        }
        Ok(())
    }
}
