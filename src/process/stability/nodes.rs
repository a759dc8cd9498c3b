//! The nodes of one period, and the order in which the teeth come to them.

use super::directional::{AngleSteps, DirectionalFactors, chip_factors, damping_factors};
use crate::process::{Setup, Tool};
use std::f64::consts::TAU;

/// The nodes in one period of the fastest mode.
const NODES_PER_WAVE: f64 = 14.0;
/// Even slow modes need this many, to follow the force as the tooth turns.
const COUNT_MIN: f64 = 24.0;
/// Process damping may take this share of the tool's speed at one node.
const DAMPING_PER_NODE_MAX: f64 = 0.5;
/// More than this would take too long.
pub(super) const COUNT_MAX: usize = 6000;
/// Angles, and counts of steps, that differ by less than this differ only by rounding.
const ROUNDING_SLACK: f64 = 1e-9;

/// A tooth at a node.
pub(super) struct NodeVisit {
    pub node: usize,
    /// Which of the gaps leads to the next visit.
    pub gap: usize,
}

/// The same for every speed, since it is all in angles.
pub(super) struct Nodes {
    /// One for each node, which is an angle of a tooth.
    pub factors: Vec<DirectionalFactors<f32>>,
    /// The same for process damping, or none.
    pub damping: Vec<DirectionalFactors<f32>>,
    /// Those of one period, in the order of time.
    pub visits: Vec<NodeVisit>,
    /// The distinct angles through which the tool turns between visits.
    pub gaps_rad: Vec<f64>,
    /// How many periods of the fastest mode a tooth's cut lasts.
    pub waves: f64,
}

/// The angle through which the tool turns while any part of one tooth cuts.
fn span_rad(setup: &Setup, depth_mm: f64) -> f64 {
    let (entry_rad, exit_rad) = setup.cut.window_rad(&setup.tool);
    exit_rad - entry_rad + depth_mm * setup.tool.lag_rad_mm()
}

/// The periods of the fastest mode that pass while the tool turns through an angle.
fn waves(setup: &Setup, angle_rad: f64, slowest_rpm: f64) -> f64 {
    let modes = setup.modes.x.iter().chain(&setup.modes.y);
    let fastest_hz = modes.map(|mode| mode.frequency_hz).fold(0.0, f64::max);
    angle_rad / TAU * fastest_hz * 60.0 / slowest_rpm
}

/// The angle that the nodes cover. With equal pitch, all teeth in the cut share those of one pitch.
fn covered_rad(setup: &Setup, depth_mm: f64) -> f64 {
    let span_rad = span_rad(setup, depth_mm);
    let has_equal_pitch = setup.tool.repeats() == setup.tool.flutes;
    if has_equal_pitch { span_rad.min(TAU / setup.tool.flutes as f64) } else { span_rad }
}

/// How many nodes a cut of this depth needs.
pub(super) fn count(setup: &Setup, depth_mm: f64, slowest_rpm: f64) -> usize {
    let waves = waves(setup, covered_rad(setup, depth_mm), slowest_rpm);
    let for_damping = covered_rad(setup, depth_mm) * setup.damping_per_rad(depth_mm, slowest_rpm)
        / DAMPING_PER_NODE_MAX;
    (NODES_PER_WAVE * waves).max(COUNT_MIN).max(for_damping.min(COUNT_MAX as f64)).ceil() as usize
}

/// When a tooth comes to a node.
struct NodeArrival {
    /// How far the tool has turned in its period.
    turned_rad: f64,
    node: usize,
}

/// Those of every tooth of one period at every node, in the order of time.
fn arrivals(tool: &Tool, steps: AngleSteps, period_rad: f64) -> Vec<NodeArrival> {
    let mut arrivals = Vec::new();
    let mut tooth_rad = 0.0;
    for pitch_rad in &tool.pitches_rad()[..tool.flutes / tool.repeats()] {
        for node in 0..steps.nodes {
            let mut turned_rad = tooth_rad + node as f64 * steps.step_rad;
            if turned_rad >= period_rad {
                turned_rad %= period_rad;
            }
            arrivals.push(NodeArrival { turned_rad, node });
        }
        tooth_rad += pitch_rad;
    }
    arrivals.sort_by(|one, other| one.turned_rad.total_cmp(&other.turned_rad));
    arrivals
}

impl Nodes {
    pub fn new(setup: &Setup, depth_mm: f64, slowest_rpm: f64) -> Self {
        let nodes = count(setup, depth_mm, slowest_rpm);
        let covered_rad = covered_rad(setup, depth_mm);
        let step_rad = covered_rad / nodes as f64;
        let in_cut = (span_rad(setup, depth_mm) / step_rad - ROUNDING_SLACK).ceil() as usize;
        let steps = AngleSteps { step_rad, steps: in_cut.max(1), nodes };

        let period_rad = TAU / setup.tool.repeats() as f64;
        let arrivals = arrivals(&setup.tool, steps, period_rad);
        let mut gaps_rad: Vec<f64> = Vec::new();
        let mut visits = Vec::with_capacity(arrivals.len());
        for (index, arrival) in arrivals.iter().enumerate() {
            let next_rad = arrivals.get(index + 1).map_or(period_rad, |next| next.turned_rad);
            let gap_rad = next_rad - arrival.turned_rad;
            let known = gaps_rad.iter().position(|known| (known - gap_rad).abs() < ROUNDING_SLACK);
            visits.push(NodeVisit { node: arrival.node, gap: known.unwrap_or(gaps_rad.len()) });
            if known.is_none() {
                gaps_rad.push(gap_rad);
            }
        }
        Self {
            factors: chip_factors(setup, depth_mm, steps),
            damping: damping_factors(setup, depth_mm, steps),
            visits,
            gaps_rad,
            waves: waves(setup, covered_rad, slowest_rpm),
        }
    }
}
