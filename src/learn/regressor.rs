//! Each kind of model behind one face: the settings that it can have, and a fit with one of them.

use super::forest::FEATURE_SHARE;
use super::gp::Gp;
use super::linear::{ridges, weighted};
use super::neural::{Architecture, Sequence};
use super::split::{pick, thinned};
use super::{Elm, Forest, Growth, Mlp, Rows, ShapeError, Training};
use crate::numeric::matrix::Matrix;
use crate::numeric::random::Random;
use serde::{Deserialize, Serialize};

/// No model learns from more rows than this. The slower kinds have their own limits.
const ROWS_MAX: usize = 20_000;

/// The ridge terms that are tried, for each row.
const RIDGES: [f64; 7] = [1e-4, 0.003, 0.03, 0.1, 0.3, 1.0, 4.0];

/// An ELM is tried with every hidden size up to this, at each ridge term.
const ELM_UNITS_MAX: usize = 200;
const ELM_RIDGES: [f64; 5] = [1e-4, 3e-3, 0.05, 0.5, 5.0];
/// Large enough to bend the sigmoids over the range of z-scores.
const ELM_WEIGHT_SCALE: f64 = 2.0;

const FOREST_TREES: usize = 100;
/// A trial only has to show about how good a forest is.
const FOREST_TRIAL_TREES: usize = 16;
const FOREST_DRAWN_MAX: usize = 1500;
/// With no more inputs than this, a third of them would often hold nothing
/// useful, so all are tried.
const FOREST_FEW_INPUTS: usize = 6;

const MLP_HIDDEN: [usize; 2] = [32, 16];
const MLP_TRAINING: Training = Training { learning_rate: 0.005, dropout: 0.05, epochs: 1500 };
const MLP_ROWS_MAX: usize = 4000;

const SEQUENCE_UPDATES_PER_ROW: usize = 10;
const SEQUENCE_UPDATES_MIN: usize = 600;
const SEQUENCE_UPDATES_MAX: usize = 6000;

/// The kinds of model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// A blend of ELM, Gaussian process, forest and ridge, weighted by grouped validation.
    #[default]
    Auto,
    /// The extreme learning machine, with its hidden size and ridge term searched.
    Elm,
    /// A backpropagation network.
    Mlp,
    /// A random forest.
    Forest,
    /// Ridge regression.
    Ridge,
    /// Gaussian processes, fitted by marginal likelihood.
    Gp,
    /// An LSTM over the inputs in order.
    Lstm,
    /// A one-dimensional convolutional network.
    Cnn,
    /// Convolutions feeding an LSTM.
    CnnLstm,
}

impl Kind {
    /// Whether it has several settings to search among.
    pub(super) fn has_settings(self) -> bool {
        matches!(self, Self::Elm | Self::Ridge)
    }

    fn rows_max(self) -> usize {
        match self {
            Self::Mlp => MLP_ROWS_MAX,
            _ => ROWS_MAX,
        }
    }
}

/// How to make one model.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// Its kind.
    pub kind: Kind,
    /// For a network over a sequence, the values in each step.
    pub channels: usize,
    /// The seed of its randomness.
    pub seed: u64,
}

/// A fitted model of z-scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Regressor {
    Ridge(Vec<f64>),
    Elm(Elm),
    Gp(Gp),
    Forest(Forest),
    Mlp(Mlp),
    Sequence(Sequence),
}

/// For each ridge term, the weights of the inputs and last the constant.
fn ridge_weights(rows: &Rows, targets: &[f64], terms_per_row: &[f64]) -> Vec<Vec<f64>> {
    let design = Matrix::from_fn(rows.len(), rows.width() + 1, |row, column| {
        if column < rows.width() { rows.row(row)[column] } else { targets[row] }
    });
    let terms: Vec<f64> = terms_per_row.iter().map(|term| term * rows.len() as f64).collect();
    ridges(design, &terms)
}

impl Recipe {
    fn elm(&self, inputs: usize) -> Elm {
        Elm::new(inputs, ELM_UNITS_MAX, ELM_WEIGHT_SCALE, self.seed)
    }

    fn forest(&self, rows: &Rows, targets: &[f64], trees: usize) -> Forest {
        let feature_share = if rows.width() > FOREST_FEW_INPUTS { FEATURE_SHARE } else { 1.0 };
        let growth = Growth { trees, feature_share, rows_max: FOREST_DRAWN_MAX };
        Forest::fit(rows, targets, growth, self.seed)
    }

    fn mlp(&self, rows: &Rows, targets: &[f64]) -> Regressor {
        let mut random = Random::new(self.seed, "network", 0);
        let mut network = Mlp::new(rows.width(), &MLP_HIDDEN, &mut random);
        network.train(rows, targets, MLP_TRAINING, &mut random);
        Regressor::Mlp(network)
    }

    fn sequence(&self, architecture: Architecture, rows: &Rows, targets: &[f64]) -> Regressor {
        let mut random = Random::new(self.seed, "network", 0);
        let mut network = Sequence::new(rows.width(), self.channels, architecture, &mut random);
        let updates = SEQUENCE_UPDATES_PER_ROW * rows.len();
        let updates = updates.clamp(SEQUENCE_UPDATES_MIN, SEQUENCE_UPDATES_MAX);
        network.train(rows, targets, updates, &mut random);
        Regressor::Sequence(network)
    }

    /// The predictions for `others` under each setting that this kind can have.
    pub(super) fn trials(&self, rows: &Rows, targets: &[f64], others: &Rows) -> Vec<Vec<f64>> {
        match self.kind {
            Kind::Elm => self.elm(rows.width()).search(rows, targets, others, &ELM_RIDGES),
            Kind::Ridge => ridge_weights(rows, targets, &RIDGES)
                .into_iter()
                .map(|weights| Regressor::Ridge(weights).predict(others))
                .collect(),
            Kind::Forest => vec![self.forest(rows, targets, FOREST_TRIAL_TREES).predict(others)],
            _ => vec![self.fit(0, rows, targets).predict(others)],
        }
    }

    /// Fits with one of the settings of [`Self::trials`]. Gaussian processes are fitted by [`Gp::fit`].
    pub(super) fn fit(&self, setting: usize, rows: &Rows, targets: &[f64]) -> Regressor {
        let kept = thinned(rows.len(), self.kind.rows_max());
        let targets = pick(targets, &kept);
        let rows = rows.take(kept);
        match self.kind {
            Kind::Elm => {
                let ridge = ELM_RIDGES[setting / ELM_UNITS_MAX];
                let units = setting % ELM_UNITS_MAX + 1;
                Regressor::Elm(self.elm(rows.width()).fit(&rows, &targets, units, ridge))
            }
            Kind::Ridge | Kind::Auto | Kind::Gp => {
                Regressor::Ridge(ridge_weights(&rows, &targets, &[RIDGES[setting]]).remove(0))
            }
            Kind::Forest => Regressor::Forest(self.forest(&rows, &targets, FOREST_TREES)),
            Kind::Mlp => self.mlp(&rows, &targets),
            Kind::Lstm => self.sequence(Architecture::Lstm, &rows, &targets),
            Kind::Cnn => self.sequence(Architecture::Cnn, &rows, &targets),
            Kind::CnnLstm => self.sequence(Architecture::CnnLstm, &rows, &targets),
        }
    }
}

impl Regressor {
    /// Refuses a stored model that could not predict rows of this width.
    pub fn check_shape(&self, width: usize) -> Result<(), ShapeError> {
        match self {
            Self::Ridge(weights) => ShapeError::count("ridge weights", weights.len(), width + 1),
            Self::Elm(model) => model.check_shape(width),
            Self::Gp(model) => model.check_shape(width),
            Self::Forest(model) => model.check_shape(width),
            Self::Mlp(model) => model.check_shape(width),
            Self::Sequence(model) => model.check_shape(width),
        }
    }

    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        match self {
            Self::Ridge(weights) => rows.iter().map(|row| weighted(weights, row)).collect(),
            Self::Elm(model) => model.predict(rows),
            Self::Gp(model) => model.predict(rows),
            Self::Forest(model) => model.predict(rows),
            Self::Mlp(model) => model.predict(rows),
            Self::Sequence(model) => model.predict(rows),
        }
    }
}
