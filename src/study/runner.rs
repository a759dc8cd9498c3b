//! Runs many seeds in parallel, and hands over their outcomes in order.

use super::{Journal, Outcome, Replay, Run, floor};
use crate::formats::Series;
use crate::numeric::random::fnv1a;
use crate::scenario::Source;
use crate::{Error, Result};
use rayon::prelude::*;
use std::ops::Range;

/// About this many runs are in hand at once.
const BATCH: usize = 1024;

/// Something that gives one outcome for each seed.
#[derive(Clone, Debug)]
pub enum Variant<'a> {
    /// A scenario under its own policy.
    Simulated(Source),
    /// A scenario as it would be with perfect knowledge of the past.
    Floor(Source),
    /// A log, whose series stand in for seeds.
    Replayed(Replay, &'a [Series]),
}

impl Variant<'_> {
    /// Differs whenever anything that decides its outcomes does.
    fn digest(&self) -> u64 {
        let described = match self {
            Self::Simulated(source) => {
                format!("run {:?} {:?}", source.tree(), source.nominal().roughness)
            }
            Self::Floor(source) => format!("floor {:?}", source.tree()),
            Self::Replayed(replay, series) => format!("{replay:?} {series:?}"),
        };
        fnv1a(described.as_bytes())
    }

    fn outcome(&self, seed: u64) -> Result<Outcome> {
        Ok(Outcome::of(&match self {
            Self::Simulated(source) => Run::simulate(source.resolve(seed)?, &mut ())?.judged,
            Self::Floor(source) => floor::judged(&source.resolve(seed)?)?,
            Self::Replayed(replay, series) => replay.run(&series[seed as usize])?,
        }))
    }
}

/// Runs the seeds of a study.
#[derive(Default)]
pub struct Runner<'a> {
    /// Told of runs that are planned, and then of each that is done.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// Remembers outcomes across a kill, and carries those of shards.
    pub journal: Option<Journal>,
    /// Runs only one seed in this many, and which of them from 0.
    pub shard: Option<(u64, u64)>,
    /// Whether the next runs must all be in the journal already, as when shards are merged.
    pub merging: bool,
}

impl Runner<'_> {
    /// Runs every variant on every seed, and visits each seed with one outcome for each variant.
    pub fn each(
        &mut self,
        variants: &[&Variant],
        seeds: Range<u64>,
        mut visit: impl FnMut(u64, &[Outcome]),
    ) -> Result<()> {
        let digests: Vec<u64> = variants
            .iter()
            .map(|variant| self.journal.as_ref().map_or(0, |_| variant.digest()))
            .collect();
        let ((count, index), merging) =
            (self.shard.unwrap_or((1, 0)), std::mem::take(&mut self.merging));
        let tell =
            |planned, done| self.progress.iter().for_each(|progress| progress(planned, done));
        tell((seeds.end - seeds.start).div_ceil(count) * variants.len() as u64, 0);
        let mut seeds = seeds.filter(|seed| seed % count == index).peekable();
        while seeds.peek().is_some() {
            let batch: Vec<u64> = seeds.by_ref().take(BATCH.div_ceil(variants.len())).collect();
            let run = |at: usize| {
                let (seed, variant) = (batch[at / variants.len()], at % variants.len());
                let outcome = match self
                    .journal
                    .as_ref()
                    .and_then(|journal| journal.find(digests[variant], seed))
                {
                    Some(known) => known.clone(),
                    None if merging => {
                        return Err(Error::Input(
                            "the shards were made from other files than these, or lack runs".into(),
                        ));
                    }
                    None => {
                        let outcome = variants[variant].outcome(seed)?;
                        self.journal.iter().try_for_each(|journal| {
                            journal.add(digests[variant], seed, &outcome)
                        })?;
                        outcome
                    }
                };
                tell(0, 1);
                Ok(outcome)
            };
            let outcomes: Vec<Outcome> = (0..batch.len() * variants.len())
                .into_par_iter()
                .with_max_len(1)
                .map(run)
                .collect::<Result<_>>()?;
            batch
                .into_iter()
                .zip(outcomes.chunks(variants.len()))
                .for_each(|(seed, outcomes)| visit(seed, outcomes));
        }
        Ok(())
    }

    /// The figures of each variant over some seeds.
    pub fn gather(&mut self, variants: &[Variant], seeds: Range<u64>) -> Result<Vec<super::Seeds>> {
        let mut all = vec![super::Seeds::default(); variants.len()];
        self.each(&variants.iter().collect::<Vec<_>>(), seeds, |seed, outcomes| {
            all.iter_mut().zip(outcomes).for_each(|(seeds, outcome)| seeds.add(seed, outcome))
        })?;
        Ok(all)
    }
}
