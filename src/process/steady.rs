//! One steady, noise-free cut with a sharp tool.

use super::grid::Refinement;
use super::{
    Engagement, Grid, Margin, Material, Mode, Modes, Place, Row, Settled, Setup, Solver, Start,
    Tool, Tooth, column, settle,
};
use crate::numeric::{spectrum, stats};
use serde::Serialize;
use std::f64::consts::TAU;
use std::sync::Arc;

/// A straight flute's force peaks as it leaves the work, and catching that takes this many steps.
const PEAK_STEPS: usize = 3000;
const FLUTE_POINTS: usize = 21;
/// A cut that is stable in theory and goes on changing by this share has lost contact.
const RESTLESS: f32 = 0.05;
/// A cut is stable if the motion that the teeth do not force is within this share of all its motion.
const UNFORCED_SHARE: f32 = 0.02;
/// The steps that are recorded to find the frequency of chatter, and to average a cut that chatters.
const SPECTRUM_STEPS: usize = 1 << 17;
const AVERAGE_STEPS: usize = 1 << 19;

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
    /// Whether it is stable, and by how much. The figures of a fragile cut are those of the calm one.
    #[serde(flatten)]
    pub margin: Margin,
    /// The strongest vibration that the teeth do not force, if a small disturbance grows.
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

fn settle_sharp(setup: &Setup, finer: Refinement, start: Start) -> Settled {
    let grid = Arc::new(Grid::refined(setup, setup.cut.radial_depth_mm, finer));
    let teeth = vec![Tooth::default(); setup.tool.flutes];
    settle(&grid, &Engagement::nominal(&grid), &teeth, start)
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

fn amplitude(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// What is left of a motion once the part that repeats in every `period` steps is taken out.
fn unforced(motion: &[f32], period: usize) -> Vec<f32> {
    let share = period as f32 / motion.len() as f32;
    let mut forced = vec![0.0; period];
    for (step, moved) in motion.iter().enumerate() {
        forced[step % period] += moved * share;
    }
    motion.iter().enumerate().map(|(step, moved)| moved - forced[step % period]).collect()
}

/// The cut of linear theory. Runout is left out, since it would hide period doubling, and so are the
/// edge forces unless they have a size effect, since they do not depend on a small disturbance.
fn idealised(setup: &Setup) -> Setup {
    let mut material = Material { min_chip_um: 0.0, ..setup.material };
    if material.size_effect_um == 0.0 {
        material = Material { kte_n_mm: 0.0, kre_n_mm: 0.0, kae_n_mm: 0.0, ..material };
    }
    let tool = Tool { runout_um: 0.0, ..setup.tool.clone() };
    Setup { tool, material, ..setup.clone() }
}

/// The frequency of chatter, if there is any.
fn chatter_hz(setup: &Setup, fineness: usize) -> Option<f64> {
    let finer = Refinement { steps: fineness, slices: fineness };
    let mut settled = settle_sharp(&idealised(setup), finer, Start::Gentle { clinging: false });
    let grid = settled.solver.grid().clone();
    let trace = record(&mut settled.solver, (SPECTRUM_STEPS / grid.steps).clamp(2, 128));
    let motions = [column::DISPLACEMENT, column::DISPLACEMENT + 1]
        .map(|axis| Vec::from_iter(trace.iter().map(|row| row[axis])));
    let moved_mm = amplitude(&motions[0]).max(amplitude(&motions[1]));
    let [along_x, along_y] =
        motions.map(|motion| unforced(&motion, grid.steps / setup.tool.repeats()));
    let strongest = if amplitude(&along_x) > amplitude(&along_y) { along_x } else { along_y };
    if settled.unrest.is_none() && amplitude(&strongest) <= UNFORCED_SHARE * moved_mm + 1e-9 {
        return None;
    }
    // A tool that has been thrown clear shows no vibration, and was thrown by its liveliest mode.
    let damping = |mode: &&Mode| mode.stiffness_n_um * mode.damping_ratio;
    let modes = setup.modes.x.iter().chain(&setup.modes.y);
    match modes.min_by(|one, other| damping(one).total_cmp(&damping(other))) {
        Some(liveliest) if moved_mm < 1e-6 => Some(liveliest.frequency_hz),
        _ => Some(spectrum::of(&strongest, grid.rate_hz()).peak_hz()),
    }
}

/// The material left at a height, at the instant at which an edge there points at the wall.
fn flute_point(grid: &Grid, revolution: &[Row], height_mm: f64) -> FlutePoint {
    let lag_rad = height_mm * grid.lag_rad_mm;
    let y_mm = |step: usize| f64::from(revolution[step % grid.steps][column::DISPLACEMENT + 1]);
    let mut least_mm = f64::INFINITY;
    for (tooth, delay) in grid.delays.iter().enumerate() {
        let step = (delay + grid.wall_step - 1) as f64 + lag_rad / grid.step_rad();
        let moved_mm = stats::lerp(y_mm(step as usize), y_mm(step as usize + 1), step.fract());
        least_mm = least_mm
            .min(grid.setup.cut.direction.side() * moved_mm - grid.runout_mm(tooth, lag_rad));
    }
    // Adding zero turns a negative zero into a plain one.
    FlutePoint { height_mm, error_um: least_mm * 1e3 + 0.0 }
}

impl Setup {
    /// One revolution of the forces on a rigid tool.
    pub fn rigid_revolution(&self) -> Vec<Row> {
        let rigid = Self { modes: Modes::default(), ..self.clone() };
        let finer = Refinement { steps: PEAK_STEPS.div_ceil(rigid.steps()), slices: 1 };
        record(
            &mut settle_sharp(&rigid, finer, Start::Sudden { after: None, traced: false }).solver,
            1,
        )
    }
}

impl SteadyCut {
    /// Solves the cut. A `fineness` of 2 halves the step and the slices.
    pub fn solve(setup: &Setup, fineness: usize) -> Self {
        let margin = Margin::of(setup);
        let chatter_hz = chatter_hz(setup, fineness);
        let finer =
            Refinement { steps: fineness * PEAK_STEPS.div_ceil(setup.steps()), slices: fineness };
        let mut settled = settle_sharp(setup, finer, Start::Gentle { clinging: false });
        let loses_contact = chatter_hz.is_none() && settled.unrest > Some(RESTLESS);
        if loses_contact {
            settled = settle_sharp(setup, finer, Start::Gentle { clinging: true });
        }
        let grid = settled.solver.grid().clone();
        let revolutions =
            if settled.unrest.is_none() { 1 } else { (AVERAGE_STEPS / grid.steps).clamp(2, 200) };
        let trace = record(&mut settled.solver, revolutions);
        let values = |column: usize| trace.iter().map(move |row| f64::from(row[column]));
        let mean = |column| values(column).sum::<f64>() / trace.len() as f64;
        let last = &trace[trace.len() - grid.steps..];
        let height_mm =
            |index: usize| setup.cut.axial_depth_mm * index as f64 / (FLUTE_POINTS - 1) as f64;
        let along_flute = Vec::from_iter(
            (0..FLUTE_POINTS).map(|index| flute_point(&grid, last, height_mm(index))),
        );
        let marks_mm =
            Vec::from_iter((0..setup.tool.flutes).map(|tooth| -grid.runout_mm(tooth, 0.0)));
        Self {
            mean_force_n: [0, 1, 2].map(mean),
            peak_force_n: [0, 1, 2].map(|axis| stats::farthest(values(axis))),
            torque_nm: mean(column::TORQUE),
            power_w: mean(column::TORQUE) * TAU * setup.cut.spindle_rpm / 60.0,
            margin,
            chatter_hz,
            surface_location_error_um: along_flute[0].error_um,
            along_flute,
            kinematic_ra_um: super::surface::kinematic_ra_um(&grid, &marks_mm),
            start_rad: grid.start_rad(),
            trace: last.to_vec(),
        }
    }
}

impl std::ops::Deref for SteadyCut {
    type Target = Margin;

    fn deref(&self) -> &Margin {
        &self.margin
    }
}
