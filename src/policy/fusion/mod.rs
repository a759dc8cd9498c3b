//! `fusion`, a bank of Kalman filters mixed by how well each has foreseen the readings, and
//! `kalman`, which has one drift and takes the readings alone.
//!
//! | File | Its equations |
//! |---|---|
//! | `model` | The level and the slope of machine and tool |
//! | `priors` | What each filter assumes of them |
//! | `histories` | How a filter tells a sound reading from a stray and a jump |
//! | `filter`, `regression` | What the signals add, and a filter's score |
//! | `rivals` | How plain EWMAs compete with the bank |
//! | `leaps` | When a reading must come twice before it is followed |
//!
//! The bank expects the mean of its filters' forecasts, with the weights odds · exp(score). That is the
//! multiple-model estimator of Magill (1965). Eight filters go through each formula side by side, and
//! after the first passes nothing is allocated.

mod covariates;
mod filter;
mod histories;
mod leaps;
mod model;
mod points;
mod priors;
mod regression;
mod rivals;

use super::tool_life::UNREAD_MAX;
use super::{Decision, Needs, Observation, Policy};
use crate::Result;
use crate::numeric::simd::widest;
use crate::numeric::stats;
use crate::numeric::wide::Wide;
use covariates::{CovariateTracker, Covariates};
use filter::{FilterGroup, Forecast, Step};
use histories::SOUND;
use leaps::Leaps;
use model::Horizon;
use points::PointScreen;
use priors::{DRIFTS_PER_GROUP, Drift, Priors};
use rivals::{Forecasts, Rivals};
use std::collections::VecDeque;

/// Before any reading, a forecast is taken to miss by this share of the tolerance.
const FIRST_MISS_TOLERANCES: f64 = 0.13;
/// The weight of the last miss in the usual one, where it counts as at most this many of those squared.
const MISS_SMOOTHING: f64 = 0.15;
const MISS_SQUARES_MAX: f64 = 9.0;
const MISS_MIN_UM2: f64 = 1e-4;
/// A greater reading is no size of a part, and its powers would leave the range of numbers.
const READING_MAX_UM: f64 = 1e8;
/// Another reading is asked for if the chance that the last one was sound is less than this.
const SOUND_CHANCE_MIN: f64 = 0.5;

/// The coming pass, or one that is newer than the newest reading.
#[derive(Default)]
struct UnreadPass {
    pass: u64,
    new_tool: bool,
    covariates: Covariates,
    /// What the bank and its rivals expected. While the offset is held, nothing is forecast.
    forecasts_um: Option<Forecasts>,
    /// What each group of filters did, in that case.
    of_groups: Vec<Forecast>,
}

pub(super) struct Fusion {
    groups: Vec<FilterGroup>,
    /// Whether it has signals and rivals, which `kalman` has not.
    is_whole: bool,
    tracker: CovariateTracker,
    /// How many late and early covariates the filters have room for.
    covariate_counts: (usize, usize),
    rivals: Rivals,
    leaps: Leaps,
    points: PointScreen,
    usual_miss_um2: f64,
    coming: UnreadPass,
    unread: VecDeque<UnreadPass>,
    /// Passes that have been read, whose memory is used again.
    spare: Vec<UnreadPass>,
}

impl Fusion {
    pub fn bank(tolerance_um: f64) -> Self {
        Self::new(Drift::all().as_chunks().0, true, tolerance_um)
    }

    /// The level wanders by `wander_ratio` times the noise in each pass.
    pub fn single(wander_ratio: f64, tolerance_um: f64) -> Self {
        Self::new(
            &[[Drift::single(wander_ratio * wander_ratio); DRIFTS_PER_GROUP]],
            false,
            tolerance_um,
        )
    }

    fn new(drifts: &[[Drift; DRIFTS_PER_GROUP]], is_whole: bool, tolerance_um: f64) -> Self {
        let first_miss_um = FIRST_MISS_TOLERANCES * tolerance_um;
        Self {
            groups: drifts
                .iter()
                .map(|&drifts| FilterGroup::new(Priors::new(drifts, tolerance_um)))
                .collect(),
            is_whole,
            tracker: CovariateTracker::default(),
            covariate_counts: (0, 0),
            rivals: Rivals::new(tolerance_um),
            leaps: Leaps::new(tolerance_um),
            points: PointScreen::new(tolerance_um),
            usual_miss_um2: first_miss_um * first_miss_um,
            coming: UnreadPass::default(),
            unread: VecDeque::new(),
            spare: Vec::new(),
        }
    }

    /// Forgets what was learnt of the covariates, if the coming pass has another number of them.
    fn make_room(&mut self) {
        let (late, early) = self.coming.covariates.counts();
        if (late, early) == self.covariate_counts {
            return;
        }
        self.covariate_counts = (late, early);
        for group in &mut self.groups {
            group.make_room(late, early);
        }
        for pass in self.unread.iter_mut().chain([&mut self.coming]) {
            pass.forecasts_um = None;
            pass.covariates.late.resize(late, f64::NAN);
            pass.covariates.early.resize(early, f64::NAN);
        }
    }

    /// Moves the filters on to the oldest unread pass.
    fn advance(&mut self, reading_um: Option<f64>) {
        let Some(oldest) = self.unread.pop_front() else { return };
        let step = Step {
            new_tool: oldest.new_tool,
            covariates: &oldest.covariates,
            reading_um,
            usual_miss_um2: self.usual_miss_um2,
        };
        for (place, group) in self.groups.iter_mut().enumerate() {
            let forecast = oldest.forecasts_um.and(oldest.of_groups.get(place));
            widest!(_simd => group.advance(&step, forecast));
        }
        if oldest.new_tool {
            self.rivals.change_tool();
        }
        if let Some(reading_um) = reading_um {
            self.rivals.read(reading_um, oldest.forecasts_um.as_ref(), self.usual_miss_um2);
            if let Some([bank_um, ..]) = oldest.forecasts_um {
                self.leaps.read(reading_um, bank_um, self.usual_miss_um2);
                let square_um2 = ((reading_um - bank_um) * (reading_um - bank_um))
                    .min(MISS_SQUARES_MAX * self.usual_miss_um2);
                self.usual_miss_um2 =
                    stats::lerp(self.usual_miss_um2, square_um2, MISS_SMOOTHING).max(MISS_MIN_UM2);
            }
        }
        self.spare.push(oldest);
    }

    fn take_cut(&mut self, pass: u64, features: &[f64]) {
        if self.is_whole {
            self.tracker.cut(features, &mut self.coming.covariates);
            self.make_room();
        }
        if self.coming.forecasts_um.is_some() {
            for (group, forecast) in self.groups.iter_mut().zip(&self.coming.of_groups) {
                widest!(_simd => group.cut(forecast, &self.coming.covariates.late));
            }
        }
        let next = UnreadPass {
            new_tool: false,
            forecasts_um: None,
            ..self.spare.pop().unwrap_or_default()
        };
        self.unread.push_back(UnreadPass { pass, ..std::mem::replace(&mut self.coming, next) });
        if self.unread.len() > UNREAD_MAX {
            self.advance(None);
        }
    }

    fn take_reading(&mut self, pass: u64, offset_um: f64, errors_um: &[f64]) {
        let Some(skipped) = self.unread.iter().position(|unread| unread.pass == pass) else {
            return;
        };
        let reading_um = self.points.typical_um(errors_um).map(|error_um| error_um - offset_um);
        let Some(reading_um) = reading_um.filter(|reading_um| reading_um.abs() < READING_MAX_UM)
        else {
            return;
        };
        for _ in 0..skipped {
            self.advance(None);
        }
        self.advance(Some(reading_um));
    }

    /// The error that the bank expects of the coming pass, and its chance that the last reading was sound.
    fn forecast(&mut self) -> (f64, f64) {
        let unread =
            self.unread.iter().fold(Horizon::default(), |horizon, pass| horizon.and(pass.new_tool));
        let UnreadPass { new_tool, covariates, of_groups, .. } = &mut self.coming;
        of_groups.resize_with(self.groups.len(), Forecast::default);
        let best = stats::greatest(self.groups.iter().flat_map(|group| group.log_weight().0));
        let mut weights = Wide::ZERO;
        let mut errors_um = Wide::ZERO;
        let mut sound_chances = Wide::ZERO;
        for (group, forecast) in self.groups.iter_mut().zip(of_groups) {
            widest!(_simd => group.forecast(unread, *new_tool, covariates, forecast));
            let weight = (group.log_weight() - best).map(libm::exp);
            weights += weight;
            errors_um += weight * forecast.error_um;
            sound_chances += weight * group.histories.chance(SOUND);
        }
        (errors_um.total() / weights.total(), sound_chances.total() / weights.total())
    }
}

impl Policy for Fusion {
    fn needs(&self) -> Needs {
        Needs { features: self.is_whole, estimate: None }
    }

    fn observe(&mut self, observation: &Observation) -> Result<()> {
        match observation {
            Observation::Early { features } => self.tracker.take_early(features),
            Observation::ToolChange => {
                self.coming.new_tool = true;
                self.coming.forecasts_um = None;
                self.tracker.change_tool();
            }
            Observation::Cut { pass, features, .. } => self.take_cut(*pass, features),
            Observation::Measured { pass, offset_um, errors_um } => {
                self.take_reading(*pass, *offset_um, errors_um)
            }
        }
        Ok(())
    }

    fn decide(&mut self, in_force_um: f64) -> Result<Decision> {
        if !self.groups[0].histories.has_read {
            return Ok(Decision { probe: self.unread.is_empty(), ..Decision::offset(in_force_um) });
        }
        if self.is_whole {
            self.tracker.coming(&mut self.coming.covariates);
            self.make_room();
        }
        let (bank_um, sound_chance) = self.forecast();
        let tool_is_unread = self.coming.new_tool || self.unread.iter().any(|pass| pass.new_tool);
        let forecasts_um = self.rivals.forecasts(bank_um, tool_is_unread, self.usual_miss_um2);
        self.coming.forecasts_um = Some(forecasts_um);
        let error_um = if self.is_whole {
            self.rivals.mixed_um(&forecasts_um, self.usual_miss_um2)
        } else {
            bank_um
        };
        let last_was_sound = sound_chance >= SOUND_CHANCE_MIN;
        let error_um = self.leaps.screened_um(error_um, last_was_sound, tool_is_unread);
        // One more reading tells a jump from a stray.
        let probe = !last_was_sound && self.unread.is_empty();
        // Taking it from zero never gives a negative zero.
        Ok(Decision { probe, ..Decision::offset(0.0 - error_um) })
    }
}
