//! A group of Kalman filters of the uncompensated error, which also learn what the signals foretell.
//!
//! Each covariate (a signal feature, or how far the tool has run in) is filtered with the same gains as
//! the error. The error's innovation is regressed on the covariates' innovations v, so those need no
//! unit, sign or level. What the weights β leave of it is the miss by which a reading is judged. The
//! forecast of the coming pass is
//!
//! ```text
//! late = Σ βⱼ ρⱼ uⱼ          forecast = Z x + late + Σ γₖ vₖ + γ late
//! ```
//!
//! A late covariate j is known only once its pass is cut. So uⱼ is its innovation in the passes before,
//! and ρⱼ is the share of that which has been seen to last. The early covariates k have a second
//! regression, with weights γ, which may also correct what the first one foretold.
//!
//! With the likelihood L of a reading, and the miss m of its forecast where s² is usual, the score is
//!
//! ```text
//! score ← φ score + a ln L - b ln(1 + m² / (ν s²))
//! ```

use super::covariates::Covariates;
use super::histories::{Histories, KINDS, SOUND, STRAY, SeriesStates, robust_weight};
use super::model::{Horizon, innovation};
use super::priors::Priors;
use super::regression::{FORGETTING, Regression};
use crate::numeric::wide::Wide;

// φ, a, b and ν above. Forgetting lets the bank follow a process that changes.
const SCORE_FORGETTING: f64 = 0.99;
const LIKELIHOOD_POWER: f64 = 1.1;
const FORECAST_POWER: f64 = 0.36;
const FORECAST_FREEDOM: f64 = 4.9;
/// The largest ρ.
const PERSISTENCE_MAX: f64 = 1.0;

/// A group's forecast of one pass, kept until that is read.
#[derive(Clone, Default)]
pub(super) struct Forecast {
    /// The whole of it.
    pub error_um: Wide,
    /// Z x + late, which the second regression corrects.
    uncorrected_um: Wide,
    /// The inputs of that regression: each vₖ, and last `late`.
    early_inputs: Vec<Wide>,
    /// What was expected of each late covariate, and its uⱼ.
    late: Vec<(Wide, Wide)>,
}

/// One pass as the filters take it in.
pub(super) struct Step<'a> {
    pub new_tool: bool,
    pub covariates: &'a Covariates,
    pub reading_um: Option<f64>,
    /// s² above.
    pub usual_miss_um2: f64,
}

/// The slope ρ of a covariate's innovation in a pass on its innovation before that pass.
#[derive(Clone, Copy, Default)]
struct Persistence {
    products: Wide,
    squares: Wide,
}

impl Persistence {
    #[inline(always)]
    fn add(&mut self, before: Wide, during: Wide) {
        self.products = self.products * FORGETTING + before * during;
        self.squares = self.squares * FORGETTING + before.squared();
    }

    #[inline(always)]
    fn share(&self) -> Wide {
        (self.products / self.squares).max(0.0).min(PERSISTENCE_MAX)
    }
}

/// Their states stand at the pass of the last reading.
#[derive(Clone)]
pub(super) struct FilterGroup {
    priors: Priors,
    pub histories: Histories,
    error: SeriesStates,
    /// The late covariates, and then the early ones.
    covariates: Vec<SeriesStates>,
    /// One for each late covariate.
    persistences: Vec<Persistence>,
    explaining: Regression,
    foretelling: Regression,
    score: Wide,
    /// Room for the inputs of a regression.
    inputs: Vec<Wide>,
}

impl FilterGroup {
    pub fn new(priors: Priors) -> Self {
        Self {
            priors,
            histories: Histories::new(&priors),
            error: SeriesStates::default(),
            covariates: Vec::new(),
            persistences: Vec::new(),
            explaining: Regression::new(0),
            foretelling: Regression::new(1),
            score: Wide::ZERO,
            inputs: Vec::new(),
        }
    }

    /// The logarithm of each filter's weight.
    #[inline(always)]
    pub fn log_weight(&self) -> Wide {
        self.priors.log_odds + self.score
    }

    /// Starts to learn afresh, with this many covariates.
    pub fn make_room(&mut self, late: usize, early: usize) {
        self.covariates = vec![SeriesStates::default(); late + early];
        self.persistences = vec![Persistence::default(); late];
        self.explaining = Regression::new(late + early);
        self.foretelling = Regression::new(early + 1);
    }

    /// Forecasts the pass that follows the `unread` ones.
    #[inline(always)]
    pub fn forecast(
        &mut self,
        unread: Horizon,
        new_tool: bool,
        known: &Covariates,
        forecast: &mut Forecast,
    ) {
        let coming = unread.and(new_tool);
        let (late_states, early_states) = self.covariates.split_at(known.late.len());
        self.inputs.clear();
        forecast.late.clear();
        for (index, states) in late_states.iter().enumerate() {
            let state = self.histories.mean(states);
            let before = innovation(known.late[index], state.level_after(unread));
            self.inputs.push(before * self.persistences[index].share());
            forecast.late.push((state.level_after(coming), before));
        }
        let late_um = self.explaining.predict(&self.inputs);

        forecast.early_inputs.clear();
        for (states, &value) in early_states.iter().zip(&known.early) {
            forecast
                .early_inputs
                .push(innovation(value, self.histories.mean(states).level_after(coming)));
        }
        forecast.early_inputs.push(late_um);
        forecast.uncorrected_um = self.histories.mean(&self.error).level_after(coming) + late_um;
        forecast.error_um =
            forecast.uncorrected_um + self.foretelling.predict(&forecast.early_inputs);
    }

    /// Takes the late covariates of the pass that was forecast last, now that it is cut.
    #[inline(always)]
    pub fn cut(&mut self, forecast: &Forecast, late: &[f64]) {
        for (index, &(expected, before)) in forecast.late.iter().enumerate() {
            self.persistences[index].add(before, innovation(late[index], expected));
        }
    }

    /// The states of what the covariates leave of the error, and a reading's miss of them.
    #[inline(always)]
    fn unexplained(
        &mut self,
        reading_um: f64,
        covariates: &Covariates,
    ) -> (SeriesStates, [Wide; KINDS]) {
        let mut unexplained = self.error;
        let mut misses_um = [Wide::ZERO; KINDS];
        for history in 0..KINDS {
            self.inputs.clear();
            for (index, value) in covariates.all().enumerate() {
                let state = &self.covariates[index][history];
                unexplained[history].add(state, Wide::ZERO - self.explaining.coefficient(index));
                self.inputs.push(innovation(value, state.level()));
            }
            misses_um[history] = innovation(reading_um, self.error[history].level())
                - self.explaining.predict(&self.inputs);
        }
        (unexplained, misses_um)
    }

    /// Moves on to the oldest unread pass, and takes its reading if it has one.
    #[inline(always)]
    pub fn advance(&mut self, step: &Step, forecast: Option<&Forecast>) {
        self.histories.predict(&self.priors, step.new_tool);
        for state in self.error.iter_mut().chain(self.covariates.as_flattened_mut()) {
            state.predict(step.new_tool);
        }
        let Some(reading_um) = step.reading_um else { return };
        let is_first = !self.histories.has_read;
        let (unexplained, misses_um) = self.unexplained(reading_um, step.covariates);
        let (noise_um2, variance) = self.histories.variances();
        let innovation_um = innovation(reading_um, self.histories.mean(&self.error).level());
        self.inputs.clear();
        for (states, value) in self.covariates.iter().zip(step.covariates.all()) {
            self.inputs.push(innovation(value, self.histories.mean(states).level()));
        }

        let likelihood = self.histories.read(&self.priors, &unexplained, misses_um);
        self.histories.update(&mut self.error, reading_um);
        for (states, value) in self.covariates.iter_mut().zip(step.covariates.all()) {
            self.histories.update(states, value);
        }
        if is_first {
            return;
        }

        // A stray teaches the regressions nothing.
        let belief = Wide::ONE - self.histories.chance(STRAY);
        let square = (innovation_um - self.explaining.predict(&self.inputs)).squared()
            / (noise_um2 * variance);
        self.explaining.add(
            &self.inputs,
            innovation_um,
            belief * robust_weight(SOUND, square) / variance,
        );
        self.score = self.score * SCORE_FORGETTING + likelihood.map(libm::log) * LIKELIHOOD_POWER;
        if let Some(forecast) = forecast {
            let square =
                innovation(reading_um, forecast.error_um).squared() * (1.0 / step.usual_miss_um2);
            let weight = belief * robust_weight(SOUND, square) / variance;
            self.foretelling.add(
                &forecast.early_inputs,
                innovation(reading_um, forecast.uncorrected_um),
                weight,
            );
            self.score = self.score
                - (square * (1.0 / FORECAST_FREEDOM) + 1.0).map(libm::log) * FORECAST_POWER;
        }
    }
}
