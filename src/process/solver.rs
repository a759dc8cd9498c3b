//! Turns the tool through one revolution: chip thickness, force and vibration, step by step.

use super::conditions::{FLANK_FRICTION, SPRING_BACK};
use super::vibration::{Complex, Rotor, TINY, times};
use super::{Conditions, Direction, Grid};
use crate::numeric::simd::{Lanes, halved, totals, widest};
use fearless_simd::{f32x4, f32x8, f32x16, prelude::*};
use std::f32::consts::PI;
use std::sync::Arc;

/// One step of a trace, indexed by the constants of [`column`].
pub type Row = [f32; 8];

/// The columns of a [`Row`].
pub mod column {
    /// The first of the three forces on the tool, in N.
    pub const FORCE: usize = 0;
    /// The torque on the spindle, in N m.
    pub const TORQUE: usize = 3;
    /// The first of the tool's two accelerations, in m/s².
    pub const ACCELERATION: usize = 4;
    /// The first of the tool's two displacements as the step ends, in mm.
    pub const DISPLACEMENT: usize = 6;
}

/// One band of one tooth. Each force is `chip * thickness + edge`.
#[derive(Clone, Default)]
struct Edge {
    runout: Lanes,
    reach: Lanes,
    feed: f32,
    tangential: [Lanes; 2],
    radial: [Lanes; 2],
    axial: [Lanes; 2],
}

/// A cut in progress.
#[derive(Clone)]
pub struct Solver {
    grid: Arc<Grid>,
    modes: Rotor,
    /// How far the surface in each cell has been cut beyond the nominal path of the last tooth.
    surface: Vec<Lanes>,
    trace: Vec<Row>,
    edges: Vec<Edge>,
    /// The angles at which each band enters and leaves the work.
    windows: Vec<[Lanes; 2]>,
    behind_mm: Vec<f64>,
    /// Whether each tooth leaves its own path as the surface, even where it is clear of the work.
    /// A sudden start then cuts no hollow, which would take many revolutions to feed past.
    pub(super) forgetful: bool,
    /// Whether an edge rubs even where it is clear of the work, as linear theory has it.
    pub(super) clinging: bool,
    /// The last revolution's change in motion alone. An edge's force can flicker with no chatter.
    pub(super) unrest: f32,
}

/// Where the tool stands as a revolution begins.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// How far its axis is past the start of the work.
    pub entered_mm: f64,
    /// How far it is short of the end.
    pub left_mm: f64,
    /// Its place along the wall, from 0 to 1.
    pub share: f64,
}

impl Place {
    /// Far from both ends of the work.
    pub fn inside(share: f64) -> Self {
        Self { entered_mm: 1e6, left_mm: 1e6, share }
    }
}

#[inline(always)]
fn axes<S: Simd>(modes: f32x16<S>) -> (f32, f32) {
    let (x, y) = modes.split();
    (x.reduce_sum(), y.reduce_sum())
}

fn lanes(value: impl FnMut(usize) -> f32) -> Lanes {
    Lanes(std::array::from_fn(value))
}

impl Solver {
    /// A tool at rest, facing the surface that a rigid tool would have left.
    pub fn new(grid: Arc<Grid>) -> Self {
        let edge = |index: usize| {
            let (tooth, band) = (index / grid.bands.len(), &grid.bands[index % grid.bands.len()]);
            let runout = Lanes::from_fn(|lane| grid.runout_mm(tooth, band.lag.0[lane].into()));
            Edge { runout, feed: grid.feed_mm(tooth) as f32, ..Edge::default() }
        };
        Self {
            modes: Rotor::default(),
            surface: vec![Lanes::default(); grid.cells.len()],
            trace: vec![Row::default(); grid.steps],
            edges: (0..grid.bands.len() * grid.delays.len()).map(edge).collect(),
            windows: vec![Default::default(); grid.bands.len()],
            behind_mm: Vec::new(),
            forgetful: false,
            clinging: false,
            unrest: 0.0,
            grid,
        }
    }

    /// The grid that it works on.
    pub fn grid(&self) -> &Arc<Grid> {
        &self.grid
    }

    /// Sets the conditions of the coming revolutions.
    pub fn set(&mut self, conditions: &Conditions) {
        let (grid, material) = (&*self.grid, &self.grid.setup.material);
        let (hardness, slice) = (conditions.hardness as f32, grid.slice_mm as f32);
        let chip = [material.ktc_n_mm2, material.krc_n_mm2, material.kac_n_mm2];
        let [ktc, krc, kac] = chip.map(|k| k as f32 * hardness * slice);
        let edges = self.edges.chunks_mut(grid.bands.len());
        for (tooth, edges) in conditions.teeth.iter().zip(edges) {
            let rubbing = tooth.rubbing_n_mm;
            let edge = [
                material.kte_n_mm + FLANK_FRICTION * rubbing,
                material.kre_n_mm + rubbing,
                material.kae_n_mm,
            ];
            let [kte, kre, kae] = edge.map(|k| k as f32 * hardness * slice);
            for (edge, band) in edges.iter_mut().zip(&grid.bands) {
                let (sin, cos) = (&band.lead.0.0, &band.lead.1.0);

                edge.reach = Lanes(edge.runout.0.map(|runout| runout - tooth.behind_mm as f32));
                edge.tangential = [lanes(|_| ktc), lanes(|i| kte / sin[i])];
                edge.radial = [
                    lanes(|i| krc * sin[i] - kac * cos[i]),
                    lanes(|i| kre - kae * cos[i] / sin[i]),
                ];
                edge.axial = [
                    lanes(|i| kac * sin[i] + krc * cos[i]),
                    lanes(|i| kae + kre * cos[i] / sin[i]),
                ];
            }
        }
        let wall_mm = grid.setup.tool.radius_mm() - conditions.radial_depth_mm.min(grid.widest_mm);
        for (window, band) in self.windows.iter_mut().zip(&grid.bands) {
            let arc = |radius: f32| libm::acosf((wall_mm as f32 / radius).clamp(-1.0, 1.0));
            let arcs = match band.radius.0 {
                [low, .., high] if low == high => [arc(low); 16],
                radii => radii.map(arc),
            };
            *window = match grid.setup.cut.direction {
                Direction::Up => [Lanes::default(), Lanes(arcs)],
                Direction::Down => [Lanes(arcs.map(|arc| PI - arc)), Lanes([PI; 16])],
            };
        }
        self.behind_mm.clear();
        self.behind_mm.extend(conditions.teeth.iter().map(|tooth| tooth.behind_mm));
    }

    /// Turns once, and gives the change from the revolution before as a share of the peak.
    /// Whether it is `traced` changes no result.
    pub fn revolve(&mut self, place: Place, traced: bool) -> f32 {
        let radius = self.grid.setup.tool.radius_mm() + 2.0 * self.grid.advance_mm();
        let ends = place.entered_mm < self.grid.advance_mm() || place.left_mm < radius;
        match (traced, ends) {
            (false, false) => widest!(simd => self.march::<_, false, false>(simd, place)),
            (false, true) => widest!(simd => self.march::<_, false, true>(simd, place)),
            (true, false) => widest!(simd => self.march::<_, true, false>(simd, place)),
            (true, true) => widest!(simd => self.march::<_, true, true>(simd, place)),
        }
    }

    /// Whether chatter has cut so deep a hollow that the teeth mostly find nothing. The tool then
    /// looks as calm as one that has settled.
    pub(super) fn is_clear(&self) -> bool {
        let cutting =
            self.grid.stretches.iter().flat_map(|stretch| &self.trace[stretch.cutting.clone()]);
        let moves = cutting.flat_map(|row| &row[column::DISPLACEMENT..]);
        let slack_mm = self.grid.advance_mm() + self.grid.setup.tool.runout_um * 1e-3;
        let reach_mm = 2.0 * moves.fold(0.0, |most, mm| mm.abs().max(most)) + slack_mm as f32;
        let hollow =
            self.surface.iter().filter(|cell| cell.0.iter().any(|&depth_mm| depth_mm > reach_mm));
        2 * hollow.count() > self.surface.len()
    }

    /// One row for each step of the last revolution, if that was traced.
    pub fn trace(&self) -> &[Row] {
        &self.trace
    }

    #[inline(always)]
    fn march<S: Simd, const TRACE: bool, const ENDS: bool>(
        &mut self,
        simd: S,
        place: Place,
    ) -> f32 {
        let grid = &*self.grid;
        let (surface, edges, windows) = (&mut self.surface[..], &self.edges[..], &self.windows[..]);
        let (cells, bands, contacts) = (&grid.cells[..], &grid.bands[..], &grid.contacts[..]);
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        let turn = grid.vibration.step.load(simd);
        let impulse = grid.vibration.impulse(place.share).load(simd);
        let of_state = grid.vibration.acceleration.0.load(simd);
        // What a step's own force adds to the acceleration and the displacement in its row.
        let (ax_gain, ay_gain) = axes(impulse * grid.vibration.acceleration.1.load(simd));
        let (x_gain, y_gain) = axes(impulse * turn.1);
        let gains =
            f32x8::from_slice(simd, &[0.0, 0.0, 0.0, 0.0, ax_gain, ay_gain, x_gain, y_gain]);
        // The same for the displacement one step later.
        let twice = times(turn, turn);
        let (x_later, y_later) = axes(impulse * twice.1);
        let displacement = |x: f32, y: f32| [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, x, y];
        let later = f32x8::from_slice(simd, &displacement(x_later, y_later));
        let is_displacement = f32x8::from_slice(simd, &displacement(1.0, 1.0)).simd_gt(0.0);
        let (half_cell, per_cell) = (grid.cell_rad as f32 / 2.0, 1.0 / grid.cell_rad as f32);
        let feed_mm = grid.setup.cut.feed_per_tooth_mm;
        let per_spring_back =
            if self.clinging { 0.0 } else { (1.0 / (SPRING_BACK * feed_mm)) as f32 };
        let thinnest =
            if self.forgetful { f32::MIN } else { grid.setup.material.min_chip_um as f32 * 1e-3 };
        // Distances from the ends of the work are counted in feeds.
        let (per_feed, travel) =
            (1.0 / feed_mm as f32, grid.delays.len() as f32 / grid.steps as f32);
        let (entered, left) =
            ((place.entered_mm / feed_mm + 0.5) as f32, (place.left_mm / feed_mm + 0.5) as f32);
        let mut modes: Complex<S> = self.modes.load(simd);
        let (mut change, mut peak) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));

        for stretch in &grid.stretches {
            let (x, y) = axes(modes.1);
            let (mut x, mut y) = (f32x16::splat(simd, x), f32x16::splat(simd, y));
            let (free_x, free_y) = axes(times(turn, modes).1);
            let [last_fx, last_fy, ..] =
                self.trace[(stretch.cutting.start + grid.steps - 1) % grid.steps];
            let mut free = f32x8::from_slice(simd, &displacement(free_x, free_y));
            let mut coming = (
                f32x16::splat(simd, free_x + x_gain * last_fx),
                f32x16::splat(simd, free_y + y_gain * last_fy),
            );
            let (cutting, idle) =
                self.trace[stretch.cutting.start..].split_at_mut(stretch.cutting.len());
            let mut moved = f32x16::splat(simd, travel * stretch.cutting.start as f32);
            for (row, starts) in
                cutting.iter_mut().zip(grid.starts[stretch.cutting.start..].windows(2))
            {
                let (mut fx, mut fy, mut fz, mut torque) = (zero, zero, zero, zero);
                for contact in &contacts[starts[0] as usize..starts[1] as usize] {
                    let (cell, edge) =
                        (&cells[contact.cell as usize], &edges[contact.edge as usize]);
                    let (sin, cos, angle) =
                        (cell.sin.load(simd), cell.cos.load(simd), cell.angle.load(simd));
                    let [entry, exit] = &windows[contact.band as usize];
                    let radius = bands[contact.band as usize].radius.load(simd);
                    let overlap = (angle + half_cell).min(exit.load(simd))
                        - (angle - half_cell).max(entry.load(simd));
                    let mut cover = overlap.max(zero) * per_cell;
                    if ENDS {
                        let ahead = radius * per_feed * sin + moved;
                        cover *= (ahead + entered)
                            .min(f32x16::splat(simd, left) - ahead)
                            .min(one)
                            .max(zero);
                    }

                    let cut_to = &mut surface[contact.cell as usize];
                    let uncut = cut_to.load(simd) - sin * edge.feed;
                    let chip = (sin * x + (edge.reach.load(simd) - uncut)) + cos * y;
                    cut_to.store(uncut + chip.simd_gt(thinnest).select(chip, zero));
                    // A tool that digs in without bound would leave the range of numbers.
                    let thickness = chip.max(zero).min(radius);
                    let touch = (chip * per_spring_back + 1.0).min(one).max(zero);
                    let force = |[of_chip, of_edge]: &[Lanes; 2]| {
                        of_chip.load(simd) * thickness + of_edge.load(simd) * touch
                    };
                    let (tangential, radial) = (force(&edge.tangential), force(&edge.radial));
                    let (sin, cos) = (sin * cover, cos * cover);
                    fx -= tangential * cos + radial * sin;
                    fy += tangential * sin - radial * cos;
                    if TRACE {
                        fz += force(&edge.axial) * cover;
                        torque += tangential * (cover * radius * 1e-3);
                    }
                }
                // One tree of sums gives the whole row. For the next chip, the force of the step
                // before stands in for this one's small share of the position. That moves the chip
                // by the third order of the step, and lets the CPU work on two steps at once.
                let acceleration =
                    if TRACE { of_state.0 * modes.0 + of_state.1 * modes.1 } else { zero };
                let ((ax, ay), (far_x, far_y)) =
                    (acceleration.split(), times(twice, modes).1.split());
                let sums = totals(
                    simd,
                    [halved(fx), halved(fy), halved(fz), halved(torque), ax, ay, far_x, far_y],
                );
                let (fx, fy) = (f32x16::splat(simd, sums[0]), f32x16::splat(simd, sums[1]));
                ((x, y), coming) = (
                    coming,
                    (fx * (x_gain + x_later) + sums[6], fy * (y_gain + y_later) + sums[7]),
                );
                let push = fx.split().0.combine(fy.split().0) * impulse + TINY;
                modes = times(turn, (modes.0 + push, modes.1));
                moved += travel;

                let forces = f32x8::block_splat(f32x4::load_array(
                    simd,
                    [sums[0], sums[1], sums[0], sums[1]],
                ));
                let now = is_displacement.select(free, sums) + forces * gains;
                free = sums + forces * later;
                (change, peak) =
                    (change.max((now - f32x8::from_slice(simd, row)).abs()), peak.max(now.abs()));
                now.store_slice(row);
            }
            if TRACE {
                grid.vibration.trace_flight(simd, modes, &mut idle[..stretch.idle]);
            }
            modes = times(stretch.flight.load(simd), modes);
        }
        self.modes.re.store(modes.0);
        self.modes.im.store(modes.1);
        let share =
            |at: usize| change[at].max(change[at + 1]) / peak[at].max(peak[at + 1]).max(1e-6);
        self.unrest = share(column::DISPLACEMENT);
        share(column::FORCE).max(self.unrest)
    }

    /// How much material each tooth left on the wall in the last revolution, in mm, and how much
    /// it would have left on a rigid machine. Both are taken at the foot of the wall.
    pub fn walls(&self) -> impl Iterator<Item = (f64, f64)> {
        let (grid, tool) = (&*self.grid, &self.grid.setup.tool);
        let side = if grid.setup.cut.direction == Direction::Up { -1.0 } else { 1.0 };
        let lag = tool.corner_radius_mm * tool.lag_rad_mm();
        let (reach, foot) = (grid.envelope_steps, (lag / grid.step_rad()).round());
        self.behind_mm.iter().enumerate().map(move |(tooth, behind_mm)| {
            let first = grid.delays[tooth] + grid.wall_step + foot as usize - reach;
            let left = |index: usize| {
                let off = (index as f64 - reach as f64 + foot) * grid.step_rad() - lag;
                let y = f64::from(
                    self.trace[(first + index + grid.steps - 1) % grid.steps]
                        [column::DISPLACEMENT + 1],
                );
                tool.radius_mm() * off * off / 2.0 + side * y
            };
            let lowest =
                (1..2 * reach).min_by(|&a, &b| left(a).total_cmp(&left(b))).unwrap_or(reach);
            let (before, at, after) = (left(lowest - 1), left(lowest), left(lowest + 1));
            let envelope = if before > at && after > at {
                at - (after - before) * (after - before) / (8.0 * (before - 2.0 * at + after))
            } else {
                before.min(after)
            };
            let rigid = behind_mm - grid.runout_mm(tooth, lag);
            (envelope + rigid, rigid)
        })
    }
}
