//! One Kalman filter of the uncompensated error, which also learns what the signals foretell.
//!
//! The state is the machine's level and slope, and the tool's. Variances are in units of the
//! reading's own, which is learnt. Each hint (a signal feature, or how far the tool has run in) goes
//! through the same gains. What the filter failed to foresee in the reading is regressed on what it
//! failed to foresee in the hints, so they need no unit, sign or level. A late hint is known only
//! once its pass is cut, so how much of its surprise lasts to the next pass is learnt too.

use super::regression::{MEMORY, Regression};
use std::collections::VecDeque;

/// Machine level, machine slope, tool level, tool slope.
type State = [f64; 4];

/// A reading farther out than this many deviations is a jump or a stray.
const GATE: f64 = 2.0;
/// A jump is never believed at once if it passes all levels so far by this many times the noise
/// that was assumed at first.
const JUMP_MAX: f64 = 15.0;
/// Degrees of freedom of the Student distribution by which forecasts are scored.
const TAILS: f64 = 5.0;
/// The share of its score that is kept at each reading, so that it follows a changing process.
const SCORE_MEMORY: f64 = 0.96;

/// What one filter assumes of the process.
#[derive(Clone, Copy, Debug)]
pub(super) struct Belief {
    /// The variance that each pass adds to the level.
    pub wander: f64,
    /// The variance of the slope at first, and what each pass adds to it.
    pub slope: (f64, f64),
    /// Whether a far reading is a jump at once, or only when the next one agrees.
    pub trusts_jumps: bool,
}

/// The hints of one pass; NaN where there is none.
#[derive(Clone, Debug, Default)]
pub(super) struct Hints {
    /// Those known once it is cut. Before that, the ones of the passes before stand in.
    pub late: Vec<f64>,
    /// Those known before it.
    pub early: Vec<f64>,
}

/// A forecast, kept until its pass is read.
#[derive(Clone, Debug)]
struct Forecast {
    plain_um: f64,
    hinted_um: f64,
    variance: f64,
    /// What was expected of each late hint.
    expected: Vec<f64>,
    /// Its surprise: before the pass, and then in it.
    late: Vec<f64>,
    /// The surprise of each early hint, and last what the late ones foretold.
    early: Vec<f64>,
}

#[derive(Clone, Debug)]
pub(super) struct Filter {
    belief: Belief,
    covariance: [State; 4],
    error: State,
    late: Vec<State>,
    early: Vec<State>,
    /// For each late hint, the sums of its surprise before a pass times that in it, and times itself.
    lasting: Vec<[f64; 2]>,
    of_late: Regression,
    of_early: Regression,
    /// One for each pass since the last reading.
    forecasts: VecDeque<Option<Forecast>>,
    /// The variance of a reading in µm², and how many readings that rests on.
    noise: (f64, f64),
    has_read: bool,
    /// The least and the greatest level so far, and how far beyond them a jump may lead.
    levels_um: (f64, f64),
    jump_max_um: f64,
    /// How far the last reading strayed, or 0, and whether the one before did to the same side.
    pub strayed: (f64, bool),
    /// The log likelihood of its recent forecasts.
    pub score: f64,
}

fn level(state: &State) -> f64 {
    state[0] + state[2]
}

/// Moves a state on by one pass, which may be a new tool's first.
fn step(state: &mut State, new_tool: bool) {
    state[0] += state[1];
    state[2] = if new_tool { 0.0 } else { state[2] + state[3] };
}

fn reach(mut state: State, passes: &[bool]) -> f64 {
    passes.iter().for_each(|&new_tool| step(&mut state, new_tool));
    level(&state)
}

fn surprise(value: f64, expected: f64) -> f64 {
    if value.is_finite() { value - expected } else { 0.0 }
}

/// The variance of a reading about what is expected.
fn variance(covariance: &[State; 4]) -> f64 {
    level(&covariance[0]) + level(&covariance[2]) + 1.0
}

impl Belief {
    fn spread(&self, covariance: &mut [State; 4], new_tool: bool) {
        for _ in 0..2 {
            covariance.iter_mut().for_each(|row| step(row, new_tool));
            *covariance =
                std::array::from_fn(|row| std::array::from_fn(|column| covariance[column][row]));
        }
        let setting = if new_tool { self.setting() } else { 0.0 };
        let added =
            [0.4 * self.wander, 0.3 * self.slope.1, 0.6 * self.wander + setting, self.slope.1];
        (0..4).for_each(|index| covariance[index][index] += added[index]);
    }

    /// The variance of a new tool's setting.
    fn setting(&self) -> f64 {
        2.0 + 3.0 * self.wander + self.slope.0
    }
}

impl Filter {
    pub fn new(belief: Belief, noise_um: f64) -> Self {
        let start = [1e6, 0.3 * belief.slope.0, belief.setting(), belief.slope.0];
        Self {
            belief,
            covariance: std::array::from_fn(|row| {
                std::array::from_fn(|column| f64::from(row == column) * start[row])
            }),
            error: State::default(),
            late: Vec::new(),
            early: Vec::new(),
            lasting: Vec::new(),
            of_late: Regression::default(),
            of_early: Regression::new(1),
            forecasts: VecDeque::new(),
            noise: (noise_um * noise_um, 1.0),
            has_read: false,
            jump_max_um: JUMP_MAX * noise_um,
            levels_um: (f64::MAX, f64::MIN),
            strayed: (0.0, false),
            // Until the readings say otherwise, a trend is unlikely and a far reading is a stray.
            score: -0.8 * libm::log1p(50.0 * belief.slope.0) - 1.5 * f64::from(belief.trusts_jumps),
        }
    }

    fn fit_to(&mut self, Hints { late, early }: &Hints) {
        if (self.late.len(), self.early.len()) != (late.len(), early.len()) {
            (self.late, self.early) =
                (vec![State::default(); late.len()], vec![State::default(); early.len()]);
            (self.of_late, self.of_early) =
                (Regression::new(late.len()), Regression::new(early.len() + 1));
            self.lasting = vec![[0.0; 2]; late.len()];
            self.forecasts.iter_mut().for_each(|forecast| *forecast = None);
        }
    }

    /// The error that it expects of the coming pass, once it has had a reading. `ahead` says of each
    /// pass since the last reading, and of the coming one, whether its tool is new.
    pub fn expect(&mut self, ahead: &[bool], hints: &Hints) -> Option<f64> {
        self.has_read.then_some(())?;
        self.fit_to(hints);
        let (mut covariance, before) = (self.covariance, &ahead[..ahead.len() - 1]);
        ahead.iter().for_each(|&new_tool| self.belief.spread(&mut covariance, new_tool));
        let late: Vec<f64> = hints
            .late
            .iter()
            .zip(&self.late)
            .map(|(&value, &state)| surprise(value, reach(state, before)))
            .collect();
        let lasted = late
            .iter()
            .zip(&self.lasting)
            .map(|(seen, [both, own])| seen * (both / own.max(f64::MIN_POSITIVE)).clamp(0.0, 1.2));
        let foretold_um = self.of_late.predict(lasted);
        let early = hints
            .early
            .iter()
            .zip(&self.early)
            .map(|(&value, &state)| surprise(value, reach(state, ahead)));
        let (early, plain_um): (Vec<f64>, _) =
            (early.chain([foretold_um]).collect(), reach(self.error, ahead));
        let hinted_um = plain_um + foretold_um + self.of_early.predict(early.iter().copied());
        let expected = self.late.iter().map(|&state| reach(state, ahead)).collect();
        self.forecasts.resize(before.len(), None);
        self.forecasts.push_back(Some(Forecast {
            plain_um,
            hinted_um,
            variance: variance(&covariance),
            expected,
            late,
            early,
        }));
        Some(hinted_um)
    }

    /// Takes the hints of a pass that was just cut, after `unread` others since the last reading.
    pub fn cut(&mut self, unread: usize, hints: &Hints) {
        // While the offset is held, nothing is foreseen.
        self.forecasts.resize(unread + 1, None);
        self.fit_to(hints);
        let Some(Forecast { expected, late, .. }) = &mut self.forecasts[unread] else { return };
        for (((seen, expected), value), [both, own]) in
            late.iter_mut().zip(expected).zip(&hints.late).zip(&mut self.lasting)
        {
            let came = surprise(*value, *expected);
            (*both, *own, *seen) =
                (MEMORY * *both + *seen * came, MEMORY * *own + *seen * *seen, came);
        }
    }

    /// Judges a forecast, and gives its miss in deviations.
    fn judge(&mut self, forecast: &Forecast, error_um: f64) -> f64 {
        let (miss_um, spread) = (error_um - forecast.hinted_um, self.noise.0 * forecast.variance);
        let squared = miss_um * miss_um / spread;
        self.score = SCORE_MEMORY * self.score
            - libm::log(spread) / 2.0
            - (TAILS + 1.0) / 2.0 * libm::log(1.0 + squared / TAILS);
        let trust = (TAILS + 1.0) / (TAILS + squared);
        self.noise.1 = MEMORY * self.noise.1 + 1.0;
        self.noise.0 = (self.noise.0 * (1.0 + (trust * squared - 1.0) / self.noise.1)).max(1e-4);
        let (unforeseen_um, weight) = (error_um - forecast.plain_um, trust / forecast.variance);
        self.of_late.add(&forecast.late, unforeseen_um, weight);
        self.of_early.add(
            &forecast.early,
            unforeseen_um - forecast.early[self.early.len()],
            weight,
        );
        miss_um / spread.sqrt()
    }

    /// Moves on to the oldest unread pass, and takes its reading if it has one.
    pub fn advance(&mut self, new_tool: bool, reading_um: Option<f64>, hints: &Hints) {
        self.late
            .iter_mut()
            .chain(&mut self.early)
            .chain([&mut self.error])
            .for_each(|state| step(state, new_tool));
        self.belief.spread(&mut self.covariance, new_tool);
        let (forecast, Some(error_um)) = (self.forecasts.pop_front().flatten(), reading_um) else {
            return;
        };
        let missed = forecast.map_or(f64::INFINITY, |forecast| self.judge(&forecast, error_um));
        // With late readings the forecast is old, and the state may have caught up since.
        let own =
            (error_um - level(&self.error)) / (self.noise.0 * variance(&self.covariance)).sqrt();
        let far = if self.has_read { missed.abs().min(own.abs()) } else { 0.0 };
        let (mut reading, excess) =
            (1.0, (far * far / (GATE * GATE) - 1.0) * variance(&self.covariance));
        let strayed = std::mem::take(&mut self.strayed);
        let (miss_um, (low_um, high_um)) = (error_um - level(&self.error), self.levels_um);
        let credible = (error_um - high_um).max(low_um - error_um) <= self.jump_max_um;
        // Two far readings are a jump if they agree, and three on one side in any case.
        let alike = (0.5..=2.0).contains(&(miss_um / strayed.0));
        let same_side = miss_um * strayed.0 > 0.0;
        if excess > 0.0
            && ((self.belief.trusts_jumps && credible) || alike || (same_side && strayed.1))
        {
            self.covariance[0][0] += excess;
        } else if excess > 0.0 {
            (reading, self.strayed) = (1.0 + 30.0 * excess, (miss_um, same_side));
        }
        let (shared, total) =
            (self.covariance.map(|row| level(&row)), variance(&self.covariance) - 1.0 + reading);
        let measured =
            self.late.iter_mut().zip(&hints.late).chain(self.early.iter_mut().zip(&hints.early));
        for (state, &value) in measured.chain([(&mut self.error, &error_um)]) {
            let gain = surprise(value, level(state)) / total;
            (0..4).for_each(|index| state[index] += shared[index] * gain);
        }
        for (row, own) in self.covariance.iter_mut().zip(shared) {
            (0..4).for_each(|column| row[column] -= own * shared[column] / total);
        }
        self.has_read = true;
        self.levels_um = (low_um.min(level(&self.error)), high_um.max(level(&self.error)));
    }
}
