//! What a study runs on each seed.

use super::progress::Cancellation;
use super::{Judged, OwnPolicy, Progress, Replay, floor, replay_policy, simulate_under};
use crate::formats::Series;
use crate::numeric::random::fnv1a;
use crate::scenario::Source;
use crate::{Error, Result};

/// Raise this whenever a scenario's results change, so that no journal's old outcomes join a new study.
const RESULTS_EDITION: u32 = 3;

/// Something that gives one outcome for each seed.
#[derive(Clone, Debug)]
pub enum Variant<'a> {
    /// A scenario under its own policy.
    Simulated(Source),
    /// A scenario as it would be with perfect knowledge of the past.
    Floor(Source),
    /// A log, whose series stand in for seeds.
    Replayed(Replay, &'a [Series]),
    /// Another variant, with the user's policy in place of the one that it names.
    Under(OwnPolicy, Box<Variant<'a>>),
}

impl Variant<'_> {
    /// This variant under the user's policy, if there is one.
    pub fn under(self, own: Option<&OwnPolicy>) -> Self {
        match own {
            Some(own) => Self::Under(own.clone(), Box::new(self)),
            None => self,
        }
    }

    /// Differs whenever anything that decides its outcomes does.
    pub(super) fn digest(&self) -> u64 {
        let described = match self {
            Self::Simulated(source) => {
                format!("run {:?} {:?}", source.tree(), source.nominal().roughness)
            }
            Self::Floor(source) => format!("floor {:?}", source.tree()),
            Self::Replayed(replay, series) => format!("{replay:?} {series:?}"),
            Self::Under(own, variant) => format!("{} under {}", variant.digest(), own.name()),
        };
        fnv1a(format!("{RESULTS_EDITION} {described}").as_bytes())
    }

    /// Runs one seed, or replays the series in that place.
    pub fn judge(&self, seed: u64, progress: &dyn Progress) -> Result<Judged> {
        self.judge_under(None, seed, progress)
    }

    fn judge_under(
        &self,
        own: Option<&OwnPolicy>,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Judged> {
        match self {
            Self::Simulated(source) => {
                let scenario = source.resolve(seed)?;
                Ok(simulate_under(own, scenario, &mut Cancellation(progress))?.judged)
            }
            Self::Floor(source) => floor::judged(&source.resolve(seed)?),
            Self::Replayed(replay, all) => {
                let place = seed as usize;
                if place >= all.len() {
                    return Err(Error::Input(format!("the log has only {} series", all.len())));
                }
                replay
                    .run_with(all, place, &|tolerance_um| replay_policy(own, replay, tolerance_um))
            }
            Self::Under(own, variant) => variant.judge_under(Some(own), seed, progress),
        }
    }
}
