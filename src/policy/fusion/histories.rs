//! Tries each reading as sound, as a stray and as a jump of the wall, and lets later ones decide.
//!
//! A filter keeps three histories, one for each kind that the last reading may have been. Each history h
//! takes the next reading as each kind k, which makes nine branches. With the miss v, the history's
//! chance pₕ, its own rate rₕₖ of that kind, and its noise σ², a branch has
//!
//! ```text
//! F = Z P Zᵀ + 1 + (the variance of a stray or a jump) / σ²          chance ∝ pₕ rₕₖ t(v; σ² F)
//! x ← x + P Zᵀ v / F          P ← P - P Zᵀ Z P / F
//! ```
//!
//! where t is Student's density, and a jump's variance is first added to the machine's level in P. The
//! three branches of one kind are then merged into one history with their mean and their covariance.
//! That is the multi-process model of Harrison and Stevens, "Bayesian forecasting" (1976). Each history
//! also learns how common and how large each kind is.

use super::model::{StateCovariance, TrendState, innovation};
use super::priors::Priors;
use crate::numeric::wide::Wide;
use std::array::from_fn;

pub(super) const SOUND: usize = 0;
pub(super) const STRAY: usize = 1;
const JUMP: usize = 2;
pub(super) const KINDS: usize = 3;

/// Student's degrees of freedom ν for each kind. A stray has the heaviest tails, so that a reading which
/// is far beyond anything is not believed until it comes again.
const FREEDOMS: [f64; KINDS] = [7.0, 3.0, 5.0];
/// Γ((ν + 1) / 2) / (Γ(ν / 2) √(ν π)), the height of each density.
const PEAK_DENSITIES: [f64; KINDS] = [0.38499, 0.36755, 0.37961];
/// The rates that a filter starts with count as this many readings...
const PRIOR_RATE_READINGS: f64 = 6.6;
/// ...and its first size of each kind as this many of that kind.
const PRIOR_SIZE_READINGS: [f64; KINDS] = [0.65, 2.9, 3.0];
/// A jump grows likelier with the passes between two readings, up to this many.
const JUMP_PASSES_MAX: f64 = 10.0;
/// The share of its counts that a history keeps at each reading.
const COUNT_FORGETTING: f64 = 0.986;
/// Keeps readings that never change from giving an endless likelihood.
const VARIANCE_MIN_UM2: f64 = 1e-4;
/// No branch is less likely than this, which keeps all numbers in range.
const CHANCE_MIN: f64 = 1e-100;

/// The estimate of one series under each history.
pub(super) type SeriesStates = [TrendState; KINDS];

#[derive(Clone, Copy, Default)]
struct History {
    chance: Wide,
    covariance: StateCovariance,
    /// How many of the recent readings were of each kind.
    counts: [Wide; KINDS],
    /// The variance of each kind. That of a sound reading is σ².
    variances_um2: [Wide; KINDS],
}

/// One history, with the newest reading taken as one kind.
#[derive(Clone, Copy, Default)]
struct Branch {
    /// Its chance; once all are known, its share among the branches of its kind.
    share: Wide,
    /// P Zᵀ.
    with_level: TrendState,
    /// 1 / F.
    precision: Wide,
    /// What a jump adds to P.
    jump_variance: Wide,
    /// What the variance of its kind becomes.
    variance_um2: Wide,
}

/// Student's density with one of [`FREEDOMS`], which are odd so that it needs no power.
#[inline(always)]
fn density(kind: usize, square: Wide, precision_um2: Wide) -> Wide {
    let base = (square * (1.0 / FREEDOMS[kind]) + 1.0).recip();
    let mut density = precision_um2.sqrt() * PEAK_DENSITIES[kind];
    for _ in 0..(FREEDOMS[kind] as usize).div_ceil(2) {
        density = density * base;
    }
    density
}

/// How much a miss of `square` variances counts: (ν + 1) / (ν + z²), as in Lange, Little and Taylor,
/// "Robust statistical modeling using the t distribution" (1989).
#[inline(always)]
pub(super) fn robust_weight(kind: usize, square: Wide) -> Wide {
    Wide::from(FREEDOMS[kind] + 1.0) / (square + FREEDOMS[kind])
}

impl History {
    /// The three branches for a reading with this miss, which comes so many passes after the last.
    #[inline(always)]
    fn branches(
        &self,
        priors: &Priors,
        miss_um: Wide,
        passes: f64,
        is_first: bool,
    ) -> [Branch; KINDS] {
        let with_level = self.covariance.with_level();
        let sound_variance = with_level.level() + 1.0;
        let per_noise = self.variances_um2[SOUND].recip();
        let readings =
            self.counts[SOUND] + self.counts[STRAY] + self.counts[JUMP] + PRIOR_RATE_READINGS;
        let chance_per_reading = self.chance / readings;
        let mut branches = [Branch::default(); KINDS];
        for (kind, branch) in branches.iter_mut().enumerate() {
            let mut extra =
                if kind == SOUND { Wide::ZERO } else { self.variances_um2[kind] * per_noise };
            let precision_um2 = per_noise / (sound_variance + extra);
            let square = miss_um.squared() * precision_um2;
            // A stray comes with a reading, but a jump may come with any pass.
            let chances = if kind == JUMP { passes.min(JUMP_PASSES_MAX) } else { 1.0 };
            let count = self.counts[kind] + priors.rates[kind] * (PRIOR_RATE_READINGS * chances);
            let weight = robust_weight(kind, square);
            // Student's tails are those of a variance that is itself in doubt, and a far miss shows it large.
            extra = extra / weight.min(1.0);
            let growth =
                (weight * square - 1.0) / (self.counts[kind] + (PRIOR_SIZE_READINGS[kind] + 1.0));
            let jump_variance = if kind == JUMP { extra } else { Wide::ZERO };
            *branch = Branch {
                share: (chance_per_reading * count * density(kind, square, precision_um2))
                    .max(CHANCE_MIN),
                with_level: with_level.after_jump(jump_variance),
                precision: (sound_variance + extra).recip(),
                jump_variance,
                variance_um2: self.variances_um2[kind]
                    * if is_first { Wide::ONE } else { growth + 1.0 },
            };
        }
        branches
    }
}

/// The histories of a group of filters.
#[derive(Clone)]
pub(super) struct Histories {
    each: [History; KINDS],
    /// Those of the newest reading, by the history that they came from and then by their kind.
    branches: [[Branch; KINDS]; KINDS],
    /// The passes since the last reading.
    unread: f64,
    pub has_read: bool,
}

impl Histories {
    pub fn new(priors: &Priors) -> Self {
        let history = |kind: usize| History {
            chance: priors.rates[kind],
            covariance: StateCovariance::new(priors),
            counts: [Wide::ZERO; KINDS],
            variances_um2: priors.deviations_um.map(Wide::squared),
        };
        Self { each: from_fn(history), branches: Default::default(), unread: 0.0, has_read: false }
    }

    /// The chance that the last reading was of this kind.
    #[inline(always)]
    pub fn chance(&self, kind: usize) -> Wide {
        self.each[kind].chance
    }

    /// The mean of a series' states over the histories.
    #[inline(always)]
    pub fn mean(&self, states: &SeriesStates) -> TrendState {
        let mut mean = TrendState::default();
        for (history, state) in self.each.iter().zip(states) {
            mean.add(state, history.chance);
        }
        mean
    }

    /// σ², and F for a sound reading, as means over the histories.
    #[inline(always)]
    pub fn variances(&self) -> (Wide, Wide) {
        let mut noise_um2 = Wide::ZERO;
        let mut variance = Wide::ONE;
        for history in &self.each {
            noise_um2 += history.chance * history.variances_um2[SOUND];
            variance += history.chance * history.covariance.with_level().level();
        }
        (noise_um2, variance)
    }

    /// Moves on by one pass.
    #[inline(always)]
    pub fn predict(&mut self, priors: &Priors, new_tool: bool) {
        self.unread += 1.0;
        for history in &mut self.each {
            history.covariance.predict(priors, new_tool);
        }
    }

    /// Takes in a reading and gives its likelihood. It is given by the states of what the covariates leave of
    /// the error, and by its miss of those. Every series must then be passed to [`Self::update`].
    #[inline(always)]
    pub fn read(
        &mut self,
        priors: &Priors,
        unexplained: &SeriesStates,
        misses_um: [Wide; KINDS],
    ) -> Wide {
        for (from, miss_um) in misses_um.into_iter().enumerate() {
            self.branches[from] =
                self.each[from].branches(priors, miss_um, self.unread, !self.has_read);
        }
        let mut chances = [Wide::ZERO; KINDS];
        for (kind, chance) in chances.iter_mut().enumerate() {
            for branches in &self.branches {
                *chance += branches[kind].share;
            }
            let per_chance = chance.recip();
            for branches in &mut self.branches {
                branches[kind].share = branches[kind].share * per_chance;
            }
        }
        let likelihood = chances[SOUND] + chances[STRAY] + chances[JUMP];

        let before = self.each;
        for (kind, chance) in chances.into_iter().enumerate() {
            self.each[kind] = self.merged(kind, &before, unexplained, misses_um);
            self.each[kind].chance = chance / likelihood;
        }
        self.unread = 0.0;
        self.has_read = true;
        likelihood
    }

    /// The history that the three branches of one kind make.
    #[inline(always)]
    fn merged(
        &self,
        kind: usize,
        before: &[History; KINDS],
        unexplained: &SeriesStates,
        misses_um: [Wide; KINDS],
    ) -> History {
        let mut states = *unexplained;
        let mut mean = TrendState::default();
        for (from, state) in states.iter_mut().enumerate() {
            let branch = &self.branches[from][kind];
            state.add(&branch.with_level, misses_um[from] * branch.precision);
            mean.add(state, branch.share);
        }
        let mut merged = History::default();
        for (from, history) in before.iter().enumerate() {
            let branch = &self.branches[from][kind];
            for other in 0..KINDS {
                let variance_um2 =
                    if other == kind { branch.variance_um2 } else { history.variances_um2[other] };
                merged.variances_um2[other] += branch.share * variance_um2.max(VARIANCE_MIN_UM2);
                merged.counts[other] += branch.share * history.counts[other] * COUNT_FORGETTING;
            }
            merged.covariance.add(&history.covariance, branch.share);
            merged.covariance.allow_jump(branch.share * branch.jump_variance);
            merged
                .covariance
                .add_square(&branch.with_level, Wide::ZERO - branch.share * branch.precision);

            let mut apart = states[from];
            apart.add(&mean, Wide::from(-1.0));
            merged.covariance.add_square(&apart, branch.share / history.variances_um2[SOUND]);
        }
        merged.covariance.symmetrise();
        if self.has_read {
            merged.counts[kind] += 1.0;
        }
        merged
    }

    /// Takes in the value that a series had in the pass of the newest reading.
    #[inline(always)]
    pub fn update(&self, states: &mut SeriesStates, value: f64) {
        let before = *states;
        *states = SeriesStates::default();
        for (state, branches) in before.iter().zip(&self.branches) {
            let innovation = innovation(value, state.level());
            for (merged, branch) in states.iter_mut().zip(branches) {
                merged.add(state, branch.share);
                merged.add(&branch.with_level, branch.share * branch.precision * innovation);
            }
        }
    }
}
