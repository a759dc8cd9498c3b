//! One steady, noise-free cut with a sharp tool.

use super::vibration::pole;
use super::{Conditions, Direction, Grid, Material, Mode, Place, Row, Setup, Solver, Tool, column};
use crate::numeric::{spectrum, stats};
use serde::Serialize;
use std::f64::consts::TAU;
use std::sync::Arc;

/// The change between revolutions, as a share of the peak, at which the cut is steady.
const STEADY: f32 = 2e-5;
/// Bounds the time spent on a cut that neither settles nor grows.
const STEPS_MAX: usize = 30_000_000;
/// A straight flute's force peaks as it leaves the work, and catching that takes this many steps.
const PEAK_STEPS: usize = 3000;
const HEIGHTS: usize = 21;
/// A stable cut that goes on changing by this share is fragile.
const FRAGILE: f32 = 0.05;

/// The figures of one steady cut.
#[derive(Clone, Debug, Serialize)]
pub struct SteadyCut {
    /// The mean force on the tool in x, y and z.
    pub mean_force_n: [f64; 3],
    /// The force farthest from zero in x, y and z.
    pub peak_force_n: [f64; 3],
    /// The mean torque on the spindle.
    pub torque_nm: f64,
    /// The mean cutting power.
    pub power_w: f64,
    /// Whether a disturbance dies away.
    pub stable: bool,
    /// Whether a stable cut chatters all the same once its edges lose contact. The figures are then
    /// those of the calm cut.
    pub fragile: bool,
    /// The strongest vibration that the teeth do not force, if the cut is unstable.
    pub chatter_hz: Option<f64>,
    /// The material left as the tool's tip passes the wall.
    pub surface_location_error_um: f64,
    /// The same from the tip up to the depth of cut.
    pub along_flute: Vec<FlutePoint>,
    /// The roughness of the feed marks that a rigid tool leaves.
    pub kinematic_ra_um: f64,
    /// The last revolution.
    #[serde(skip)]
    pub trace: Vec<Row>,
    /// The angle of the first tooth's tip at the trace's first row.
    #[serde(skip)]
    pub start_rad: f64,
}

/// The surface location error at one height.
#[derive(Clone, Debug, Serialize)]
pub struct FlutePoint {
    /// The height above the tool's tip.
    pub height_mm: f64,
    /// The material left there.
    pub error_um: f64,
}

/// Runs a cut until it is steady or plainly will not be, and gives the change that is left if not.
fn run_in(setup: &Setup, finer: (usize, usize), clinging: bool) -> (Solver, Option<f32>) {
    let grid = Arc::new(Grid::refined(setup, setup.cut.radial_depth_mm, finer));
    let (mut solver, mut conditions) = (Solver::new(grid.clone()), Conditions::nominal(setup));
    solver.clinging = clinging;
    let slowest = setup.modes.x.iter().chain(&setup.modes.y).map(|mode| 1.0 / pole(mode).0);
    let memory = slowest.fold(0.0, f64::max) * setup.cut.spindle_rpm / 60.0;
    let spell = ((4.0 * memory) as usize).clamp(25, (STEPS_MAX / 8 / grid.steps).max(25));
    // A real tool comes in gradually. A blow could throw a stable cut into chatter for good.
    for turn in 1..=spell {
        let share = turn as f64 / spell as f64;
        conditions.hardness = share * share * (3.0 - 2.0 * share);
        solver.set(&conditions);
        solver.revolve(Place::inside(0.5), false);
    }
    let mut turn =
        || (0..spell).map(|_| solver.revolve(Place::inside(0.5), false)).fold(0.0, f32::max);
    let (mut changes, spells) = (vec![turn()], (STEPS_MAX / grid.steps / spell).clamp(4, 60));
    while changes.len() < spells && changes[changes.len() - 1] > STEADY {
        changes.push(turn());
        if let [.., earlier, _, _, _, last] = changes[..]
            && last > earlier.max(0.05)
        {
            break;
        }
    }
    let (middle, last) = (changes[changes.len() / 2], changes[changes.len() - 1]);
    let settled = last <= 10.0 * STEADY || (last < 0.5 * middle && last < 0.02);
    let left = if solver.is_clear() { Some(1.0) } else { (!settled).then_some(last) };
    (solver, left)
}

fn record(solver: &mut Solver, revolutions: usize) -> Vec<Row> {
    let steps = solver.grid().steps;
    let mut trace = vec![Row::default(); revolutions * steps];
    for rows in trace.chunks_mut(steps) {
        solver.revolve(Place::inside(0.5), true);
        rows.copy_from_slice(solver.trace());
    }
    trace
}

/// The frequency of chatter, if there is any. Runout is left out, since it would hide period
/// doubling, and so are the edge forces, which do not depend on a small disturbance.
fn chatter_hz(setup: &Setup, fineness: usize) -> Option<f64> {
    let material = Material {
        kte_n_mm: 0.0,
        kre_n_mm: 0.0,
        kae_n_mm: 0.0,
        min_chip_um: 0.0,
        ..setup.material
    };
    let ideal =
        Setup { tool: Tool { runout_um: 0.0, ..setup.tool.clone() }, material, ..setup.clone() };
    let (mut solver, left) = run_in(&ideal, (fineness, fineness), false);
    let (steps, rate_hz) = (solver.grid().steps, solver.grid().rate_hz());
    let period = steps / setup.tool.repeats();
    let trace = record(&mut solver, (131_072 / steps).clamp(2, 128));
    let axes = [column::DISPLACEMENT, column::DISPLACEMENT + 1];
    let size = |values: &[f32]| values.iter().fold(0.0_f32, |size, value| size.max(value.abs()));
    let moved = axes.map(|axis| size(&trace.iter().map(|row| row[axis]).collect::<Vec<_>>()));
    // What is left once the motion that repeats with every tooth is taken out.
    let unforced = axes.map(|axis| {
        let mut forced = vec![0.0; period];
        let share = period as f32 / trace.len() as f32;
        trace.iter().enumerate().for_each(|(step, row)| forced[step % period] += row[axis] * share);
        trace
            .iter()
            .enumerate()
            .map(|(step, row)| row[axis] - forced[step % period])
            .collect::<Vec<_>>()
    });
    let unforced = unforced.iter().max_by(|a, b| size(a).total_cmp(&size(b)))?;
    let stable = left.is_none() && size(unforced) <= 0.02 * size(&moved) + 1e-9;
    // A tool that has been thrown clear shows no vibration, and was thrown by its liveliest mode.
    let damping = |mode: &&Mode| mode.stiffness_n_um * mode.damping_ratio;
    let liveliest =
        setup.modes.x.iter().chain(&setup.modes.y).min_by(|a, b| damping(a).total_cmp(&damping(b)));
    let thrown_hz = liveliest.filter(|_| size(&moved) < 1e-6).map(|mode| mode.frequency_hz);
    (!stable).then(|| thrown_hz.unwrap_or_else(|| spectrum::of(unforced, rate_hz).peak_hz()))
}

impl SteadyCut {
    /// Solves the cut. A `fineness` of 2 halves the step and the slices.
    pub fn solve(setup: &Setup, fineness: usize) -> Self {
        let chatter_hz = chatter_hz(setup, fineness);
        let finer = (fineness * PEAK_STEPS.div_ceil(setup.steps()), fineness);
        let (mut solver, mut left) = run_in(setup, finer, false);
        let fragile = chatter_hz.is_none() && left > Some(FRAGILE);
        if fragile {
            (solver, left) = run_in(setup, finer, true);
        }
        let (grid, settled) = (solver.grid().clone(), left.is_none());
        let trace =
            record(&mut solver, if settled { 1 } else { (524_288 / grid.steps).clamp(2, 200) });
        let values = |column: usize| trace.iter().map(move |row| f64::from(row[column]));
        let mean = |column| values(column).sum::<f64>() / trace.len() as f64;
        let last = &trace[trace.len() - grid.steps..];
        let up = setup.cut.direction == Direction::Up;
        let point = |index: usize| {
            let height_mm = setup.cut.axial_depth_mm * index as f64 / (HEIGHTS - 1) as f64;
            let lag = height_mm * setup.tool.lag_rad_mm();
            let left = grid.delays.iter().enumerate().map(|(tooth, delay)| {
                let at = (delay + grid.wall_step - 1) as f64 + lag / grid.step_rad();
                let y = |step: usize| f64::from(last[step % grid.steps][column::DISPLACEMENT + 1]);
                let y = stats::lerp(y(at as usize), y(at as usize + 1), at.fract());
                (if up { -y } else { y }) - grid.runout_mm(tooth, lag)
            });
            FlutePoint { height_mm, error_um: stats::range(left).0 * 1e3 + 0.0 }
        };
        let along_flute: Vec<FlutePoint> = (0..HEIGHTS).map(point).collect();
        let reach_mm: Vec<f64> =
            (0..setup.tool.flutes).map(|tooth| -grid.runout_mm(tooth, 0.0)).collect();
        Self {
            mean_force_n: [0, 1, 2].map(mean),
            peak_force_n: [0, 1, 2].map(|axis| stats::farthest(values(axis))),
            torque_nm: mean(column::TORQUE),
            power_w: mean(column::TORQUE) * TAU * setup.cut.spindle_rpm / 60.0,
            stable: chatter_hz.is_none(),
            fragile,
            chatter_hz,
            surface_location_error_um: along_flute[0].error_um,
            along_flute,
            kinematic_ra_um: super::surface::kinematic_ra_um(&grid, &reach_mm),
            start_rad: grid.start_rad(),
            trace: last.to_vec(),
        }
    }
}
