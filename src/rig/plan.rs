//! What the loop is told before it starts.

use super::Guard;
use crate::Result;
use crate::policy::Policy;
use crate::predict::{roughness, shape};

/// Makes the policy of one offset number, given the tightest tolerance among its cuts.
pub type PolicyMaker<'a> = &'a (dyn Fn(f64) -> Result<Box<dyn Policy>> + Sync);

/// What an operator would know of one cut.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CutPlan {
    /// What reports call it.
    pub name: String,
    /// The register that it uses.
    pub offset_number: u32,
    /// Its tolerance, plus or minus.
    pub tolerance_um: f64,
    /// Whether it only gives signals for the cuts that follow.
    pub roughing: bool,
    /// Its values of [`roughness::PARAMETERS`].
    pub parameters: [f64; 5],
}

/// The job, as the loop sees it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The cuts of one part.
    pub cuts: Vec<CutPlan>,
    /// Probe points on each wall.
    pub points: usize,
    /// The limits on offsets.
    pub guard: Guard,
    /// The channels whose means over a pass are its features, for a policy that takes them.
    pub features: Vec<String>,
    /// The shape-error estimator, for a policy that takes its estimate.
    pub estimator: shape::Settings,
    /// Runs the estimator on this many segments even if the policy has no use for it.
    pub estimate: Option<usize>,
    /// The prediction of roughness, if it is wanted.
    pub roughness: Option<roughness::Settings>,
    /// The seed of the estimator's own randomness.
    pub seed: u64,
}
