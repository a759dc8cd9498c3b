//! The scenario's `policy` key, and the list of policies.

use super::Policy;
use super::ewma::Ewma;
use super::external::External;
use super::fusion::Fusion;
use super::knobs::{Knobs, WithKnobs};
use super::none::Uncompensated;
use super::window::WindowPolicy;
use crate::error::nearest;
use crate::predict::shape::Choices;
use crate::{Checked, Invalid, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The policies on offer.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum PolicyKind {
    /// No compensation.
    None,
    /// The shape-error paper's.
    Window,
    /// Smoothing of the readings.
    Ewma,
    /// The same with a trend.
    DoubleEwma,
    /// One Kalman filter.
    Kalman,
    /// A bank of them, which takes signals too.
    Fusion,
    /// A program of the user's.
    External,
}

impl PolicyKind {
    /// The weight when none is given. A filter has its own gain, and so gets all that it asks for.
    fn default_weight(self) -> f64 {
        match self {
            Self::Window | Self::Ewma | Self::DoubleEwma => 0.5,
            Self::None | Self::Kalman | Self::Fusion | Self::External => 1.0,
        }
    }

    /// The action band when none is given.
    fn default_band_um(self, tolerance_um: f64) -> f64 {
        if self == Self::Window { tolerance_um } else { 0.0 }
    }

    /// Whether the policy applies the weight itself, as its smoothing constant.
    fn smooths(self) -> bool {
        matches!(self, Self::Ewma | Self::DoubleEwma)
    }

    fn build(self, settings: &PolicySettings, tolerance_um: f64) -> Result<Box<dyn Policy>> {
        Ok(match self {
            Self::None => Box::new(Uncompensated),
            Self::Window => Box::new(WindowPolicy::new(settings)),
            Self::Ewma => Box::new(Ewma::single(settings, tolerance_um)),
            Self::DoubleEwma => Box::new(Ewma::double(settings, tolerance_um)),
            Self::Kalman => Box::new(Fusion::single(settings.wander_ratio, tolerance_um)),
            Self::Fusion => Box::new(Fusion::bank(tolerance_um)),
            Self::External => Box::new(External::start(settings, tolerance_um)?),
        })
    }
}

/// The names of all policies.
pub fn names() -> Vec<&'static str> {
    <PolicyKind as strum::VariantNames>::VARIANTS.to_vec()
}

/// How `window` makes one margin of error from the estimates along the wall.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Margin {
    /// The estimate farthest from zero.
    Peak,
    /// The mean estimate.
    Mean,
}

/// Where `window` gets its estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Source")]
pub enum EstimateSource {
    /// From the network that is trained on the signals, as published.
    Signals,
    /// From the readings in the window, as on a log without signals.
    Probe,
}

/// Which policy decides the offset, and how boldly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Policy")]
pub struct PolicySettings {
    /// The policy. `fusion` is the recommended one, and `window` the published one.
    #[schemars(extend("enum" = names()))]
    pub name: String,
    /// The feedback share: the fraction of an error that one correction removes.
    /// Left out, 0.5 for `window`, `ewma` and `double-ewma`, and 1 for the others.
    pub weight: Option<f64>,
    /// An expected error within plus or minus this is left alone.
    /// Left out, the tolerance for `window`, and 0 for the others.
    pub action_band_um: Option<f64>,
    /// The largest correction that the policy asks for at once.
    pub step_limit_um: Option<f64>,
    /// Calls for a new tool once the uncompensated error has grown by this much since it was new.
    pub wear_limit_um: Option<f64>,
    /// `window`: how many half-pass segments the estimate is trained on.
    pub window: usize,
    /// `window`: how the estimates along the wall become one margin of error.
    pub margin: Margin,
    /// `window`: where the estimate comes from. `external`: whether it is given signal features.
    pub source: EstimateSource,
    /// `ewma`, `double-ewma`: a reading counts as at most this far from what was expected.
    /// Left out, twice the tolerance.
    pub clip_um: Option<f64>,
    /// `double-ewma`: the smoothing constant of the trend.
    pub trend_weight: f64,
    /// `kalman`: how far the error wanders in one pass, over the noise of one reading.
    pub wander_ratio: f64,
    /// `external`: the program and its arguments, as a list or as one line. No shell reads it.
    pub command: Option<Choices<String>>,
    /// `external`: how long it may take over one decision.
    pub timeout_s: f64,
}

impl Default for PolicySettings {
    fn default() -> Self {
        Self {
            name: "fusion".into(),
            weight: None,
            action_band_um: None,
            step_limit_um: None,
            wear_limit_um: None,
            window: 4,
            margin: Margin::Peak,
            source: EstimateSource::Signals,
            clip_um: None,
            trend_weight: 0.15,
            wander_ratio: 0.5,
            command: None,
            timeout_s: 5.0,
        }
    }
}

impl PolicySettings {
    /// The keys that were tuned for one policy and mean something else to another.
    pub const TUNED_KEYS: [&str; 2] = ["weight", "action_band_um"];

    /// These settings for the policy `name`. Another policy gets its own weight and action band.
    pub fn named(&self, name: &str) -> Self {
        if name == self.name {
            return self.clone();
        }
        Self { name: name.into(), weight: None, action_band_um: None, ..self.clone() }
    }

    /// The weight as given, or else the policy's own.
    pub fn weight(&self) -> f64 {
        self.weight.unwrap_or_else(|| self.kind().map_or(1.0, PolicyKind::default_weight))
    }

    pub(super) fn command_words(&self) -> Vec<String> {
        match &self.command {
            Some(Choices::One(line)) => shlex::split(line).unwrap_or_default(),
            Some(Choices::Several(words)) => words.clone(),
            None => Vec::new(),
        }
    }

    /// Whether it names this policy.
    pub fn is(&self, kind: PolicyKind) -> bool {
        self.name.parse() == Ok(kind)
    }

    fn kind(&self) -> Result<PolicyKind, Invalid> {
        self.name.parse().map_err(|_| {
            let way_out = match nearest(&self.name, names()) {
                Some(name) => format!("did you mean `{name}`?"),
                None => format!("use one of {}", names().join(", ")),
            };
            let problem = format!("there is no policy `{}`; {way_out}", self.name);
            Invalid { key: "name".into(), problem }
        })
    }

    /// Refuses settings that make no sense.
    pub fn check(&self) -> Checked {
        let kind = self.kind()?;
        let weight = self.weight();
        let problem = format_args!("{weight} is out of range; use 0 to 2, such as 0.5 for 50%");
        Invalid::unless((0.0..=2.0).contains(&weight), "weight", problem)?;
        Invalid::outside("action_band_um", self.action_band_um.unwrap_or(0.0), 0.0..=1e5)?;
        Invalid::outside("step_limit_um", self.step_limit_um.unwrap_or(1.0), 0.001..=1e5)?;
        Invalid::outside("wear_limit_um", self.wear_limit_um.unwrap_or(1.0), 0.001..=1e5)?;
        Invalid::outside("wander_ratio", self.wander_ratio, 0.001..=1000.0)?;
        Invalid::outside("timeout_s", self.timeout_s, 0.01..=3600.0)?;
        let runnable = kind != PolicyKind::External || !self.command_words().is_empty();
        Invalid::unless(
            runnable,
            "command",
            "`external` needs a command, such as `python3 policy.py`",
        )?;
        Invalid::outside("window", self.window, 1..=200)?;
        Invalid::outside("clip_um", self.clip_um.unwrap_or(1.0), 0.001..=1e9)?;
        Invalid::outside("trend_weight", self.trend_weight, 0.0..=1.0)
    }

    /// The policy for one offset number whose walls must lie within plus or minus `tolerance_um`.
    pub fn build(&self, tolerance_um: f64) -> Result<Box<dyn Policy>> {
        Invalid::under("policy", self.check())?;
        let kind = self.kind()?;
        let policy = kind.build(self, tolerance_um)?;
        let weight = if kind.smooths() { 1.0 } else { self.weight() };
        let band_um = self.action_band_um.unwrap_or(kind.default_band_um(tolerance_um));
        let knobs = Self { weight: Some(weight), action_band_um: Some(band_um), ..self.clone() };
        Ok(knobs.with_knobs(policy))
    }

    /// Puts the action band, feedback share, step limit and wear limit around any policy.
    pub fn with_knobs(&self, policy: Box<dyn Policy>) -> Box<dyn Policy> {
        let knobs = Knobs {
            action_band_um: self.action_band_um.unwrap_or(0.0),
            share: self.weight.unwrap_or(1.0),
            step_limit_um: self.step_limit_um.map_or(f64::INFINITY, f64::abs),
            wear_limit_um: self.wear_limit_um,
        };
        Box::new(WithKnobs::new(policy, knobs))
    }
}
