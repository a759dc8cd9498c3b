//! A stored model with its whole pipeline, and its predictions with their intervals.
//!
//! An interval grows with what is strange in a row. Let h be its half width for familiar inputs, s
//! the deviation of the targets, e the root mean square of how far each input lies outside its
//! trained range (weighed by importance, if that is more), m the share of importance that is missing, and u how much farther the row is from
//! training than a new group usually is, as a share of that. Then the half width is
//!
//! ```text
//! √(h² + s² ((k e)² + 1.645² (m + u²)))
//! ```
//!
//! A model does not follow a trend far beyond its training. Where it holds a value back, that side is open.

use super::InputColumns;
use crate::formats::{Stored, Table};
use crate::learn::{Blend, Familiar, Kind, Rows, ShapeError};
use crate::numeric::{confidence::NINETY, stats};
use crate::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// An input this share of its range beyond it is flagged.
const OUTSIDE_RANGES: f64 = 0.1;
/// A prediction names at most this many such inputs.
const OUTSIDE_NAMED_MAX: usize = 5;
/// k in the equation above: a whole range away, the target may be anywhere that was ever seen.
const DEVIATIONS_PER_RANGE: f64 = 3.0;
/// u counts as at most this, and from this much on the row is flagged as a new mix.
const STRANGENESS_MAX: f64 = 2.0;
const NEW_MIX_STRANGENESS: f64 = 0.5;
/// A value is held if its trend leads this many half widths beyond it...
const HELD_HALF_WIDTHS: f64 = 0.25;
/// ...or if it lies this many deviations of the targets beyond them all.
const HELD_DEVIATIONS: f64 = 0.1;

/// What a model file holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedModel")]
pub struct Model {
    /// The kind that was asked for.
    pub kind: Kind,
    /// What it predicts.
    pub target: String,
    /// How a table's cells become its inputs.
    pub inputs: InputColumns,
    /// Whether it beat the mean on unseen groups.
    pub useful: bool,
    /// Half the width of a 90% interval, for inputs like those of training.
    pub(super) half_width: f64,
    /// The deviation of the targets, which is all that is known far from training.
    pub(super) spread: f64,
    /// Each input's share of what is explained, which is lost where it is missing.
    pub(super) importances: Vec<f64>,
    /// The columns that never changed in training, and their value.
    pub(super) constants: Vec<(String, String)>,
    /// What its rows were like as a whole, which version 1 did not keep.
    pub(super) familiar: Option<Familiar>,
    pub(super) blend: Blend,
}

impl Stored for Model {
    const KIND: &'static str = "model";
    const VERSION: u32 = 2;
}

/// A [`Model`] as it was read, before its parts are known to fit together.
#[derive(Deserialize)]
struct UncheckedModel {
    kind: Kind,
    target: String,
    inputs: InputColumns,
    useful: bool,
    half_width: f64,
    spread: f64,
    #[serde(default)]
    importances: Vec<f64>,
    #[serde(default)]
    constants: Vec<(String, String)>,
    familiar: Option<Familiar>,
    blend: Blend,
}

impl TryFrom<UncheckedModel> for Model {
    type Error = ShapeError;

    fn try_from(stored: UncheckedModel) -> Result<Self, ShapeError> {
        stored.inputs.check_shape()?;
        let width = stored.inputs.names().len();
        stored.blend.check_shape(width)?;
        if let Some(familiar) = &stored.familiar {
            familiar.check_shape(width)?;
        }
        // Early models were stored without importances.
        if !stored.importances.is_empty() {
            ShapeError::count("importances", stored.importances.len(), width)?;
        }
        Ok(Self {
            kind: stored.kind,
            target: stored.target,
            inputs: stored.inputs,
            useful: stored.useful,
            half_width: stored.half_width,
            spread: stored.spread,
            importances: stored.importances,
            constants: stored.constants,
            familiar: stored.familiar,
            blend: stored.blend,
        })
    }
}

/// One prediction.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Prediction {
    /// The value.
    pub value: f64,
    /// The lower end of its 90% interval. It is minus infinity, and null in JSON, if that side is open.
    pub lower: f64,
    /// The upper end, which may be open too.
    pub upper: f64,
    /// Whether its inputs are unlike those of training. The interval is then wider, but no longer a 90% one.
    pub outside: bool,
    /// Those inputs, the first few.
    pub outside_inputs: Vec<String>,
    /// How many inputs were missing, and stood in for by their median.
    pub missing: usize,
    /// Whether its inputs are a mix that training never had, though each is within its range.
    pub new_mix: bool,
    /// Whether the model holds the value back from where its trend leads. That side is then open.
    pub held: bool,
}

impl Prediction {
    /// Marks an input as unlike anything in training, and widens the interval to this at least.
    fn mark_outside(&mut self, input: &str, half_width: f64) {
        self.lower = self.lower.min(self.value - half_width);
        self.upper = self.upper.max(self.value + half_width);
        self.outside = true;
        self.outside_inputs.push(input.into());
    }
}

impl Model {
    /// Predicts rows of inputs, in the order of [`InputColumns::names`].
    pub fn predict(&self, rows: &Rows) -> Result<Vec<Prediction>> {
        let names = self.inputs.names();
        let width = self.blend.width();
        if rows.width() != width || names.len() != width {
            let problem = format!("the model takes {width} inputs, and was given {}", rows.width());
            return Err(Error::Input(problem));
        }
        let values = self.blend.predict(rows);
        let shortfalls = self.blend.shortfalls(rows, &values);
        let scores = self.blend.scores(rows);
        let predict = |row: usize| {
            let strangeness = self.strangeness(rows.row(row), scores.row(row));
            let mut prediction =
                self.with_interval(values[row], rows.row(row), &names, strangeness);
            self.open_if_held(&mut prediction, shortfalls[row]);
            prediction
        };
        Ok((0..rows.len()).into_par_iter().map(predict).collect())
    }

    /// u above. The stand-in for a missing input would make any row strange.
    fn strangeness(&self, row: &[f64], scores: &[f64]) -> f64 {
        let Some(familiar) = &self.familiar else { return 0.0 };
        if (0..row.len()).any(|input| row[input].is_nan() && familiar.compares(input)) {
            return 0.0;
        }
        (familiar.strangeness(scores) - 1.0).clamp(0.0, STRANGENESS_MAX)
    }

    fn open_if_held(&self, prediction: &mut Prediction, shortfall: f64) {
        let beyond = self.blend.beyond_targets(prediction.value);
        let lead = if shortfall.abs() > HELD_HALF_WIDTHS * self.half_width.min(self.spread) {
            shortfall
        } else if beyond.abs() > HELD_DEVIATIONS * self.spread && prediction.outside {
            beyond
        } else {
            return;
        };
        prediction.held = true;
        if lead > 0.0 {
            prediction.upper = f64::INFINITY;
        } else {
            prediction.lower = f64::NEG_INFINITY;
        }
    }

    fn with_interval(
        &self,
        value: f64,
        row: &[f64],
        names: &[String],
        strangeness: f64,
    ) -> Prediction {
        let excesses: Vec<f64> = self.blend.excess(row).collect();
        let outside_inputs: Vec<String> = (0..row.len())
            .filter(|&input| excesses[input] > OUTSIDE_RANGES)
            .map(|input| names[input].clone())
            .take(OUTSIDE_NAMED_MAX)
            .collect();
        let missing: Vec<usize> = (0..row.len()).filter(|&input| row[input].is_nan()).collect();
        let missing_share: f64 =
            missing.iter().filter_map(|&input| self.importances.get(input)).sum();

        let weighted =
            excesses.iter().zip(&self.importances).map(|(excess, share)| share * excess * excess);
        let for_distance =
            DEVIATIONS_PER_RANGE * stats::rms(&excesses).max(weighted.sum::<f64>().sqrt());
        let for_unknown = NINETY * (missing_share + strangeness * strangeness).sqrt();
        let doubt = libm::hypot(for_distance, for_unknown) * self.spread;
        let new_mix = strangeness > NEW_MIX_STRANGENESS && outside_inputs.is_empty();
        let half_width = libm::hypot(self.half_width, doubt);
        Prediction {
            value,
            lower: value - half_width,
            upper: value + half_width,
            outside: new_mix || !outside_inputs.is_empty(),
            new_mix,
            held: false,
            outside_inputs,
            missing: missing.len(),
        }
    }

    /// Predicts every row of a table.
    pub fn predict_table(&self, table: &Table) -> Result<Vec<Prediction>> {
        let every_row: Vec<usize> = (0..table.len()).collect();
        let mut predictions = self.predict(&self.inputs.rows(table, &every_row)?)?;
        // Training says nothing of what a change in one of its constants does.
        let blind_half_width = libm::hypot(self.half_width, NINETY * self.spread);
        for (name, trained) in &self.constants {
            let Some(column) = table.find(name)? else { continue };
            for (row, prediction) in predictions.iter_mut().enumerate() {
                let label = table.label(row, column).to_lowercase();
                if !label.is_empty() && label != *trained {
                    prediction.mark_outside(name, blind_half_width);
                }
            }
        }
        Ok(predictions)
    }
}
