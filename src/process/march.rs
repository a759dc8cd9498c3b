//! Turns the tool through one revolution: chip thickness, force and vibration, step by step.
//!
//! An edge at the angle φ, on a tool that has moved by (x, y), cuts a chip of
//!
//! ```text
//! h = x sin φ + y cos φ + reach - (surface - feed sin φ)
//! ```
//!
//! where `surface` is how far the earlier teeth have cut at that angle. Keeping it for each cell gives
//! regeneration and loss of contact, as in Smith and Tlusty, "An Overview of Modeling and Simulation
//! of the Milling Process" (1991). Each step's force then strikes the modes as one impulse, and they
//! move exactly until the next.

use super::engagement::Arcs;
use super::grid::{Cell, Stretch};
use super::solver::{Edge, Load};
use super::vibration::{Complex, TINY, times};
use super::{Grid, Place, Solver, column};
use crate::numeric::simd::{Lanes, halved, totals};
use fearless_simd::{f32x4, f32x8, f32x16, prelude::*};

/// An edge that has left the chip still rubs until it is this share of the feed clear of the
/// surface, which springs back. Without it, forces would jump as contact is lost.
const SPRING_BACK: f64 = 0.02;
/// A change is taken as a share of at least this peak.
const PEAK_MIN: f32 = 1e-6;

/// The sums over the x modes and over the y modes.
#[inline(always)]
fn axes<S: Simd>(modes: f32x16<S>) -> [f32; 2] {
    let (x, y) = modes.split();
    [x.reduce_sum(), y.reduce_sum()]
}

/// A row with nothing but a displacement.
#[inline(always)]
fn displacement<S: Simd>(simd: S, [x, y]: [f32; 2]) -> f32x8<S> {
    f32x8::from_slice(simd, &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, x, y])
}

/// How the modes answer a force, at one place along the cut.
struct Response<S: Simd> {
    /// What one step does to the modes, and what two do.
    turn: Complex<S>,
    turn_twice: Complex<S>,
    /// What one newton adds to them.
    impulse: f32x16<S>,
    /// The acceleration for each unit of their state.
    acceleration: Complex<S>,
    /// What a newton adds to the displacement in its own step, and to that one step later.
    moves_now: [f32; 2],
    moves_later: [f32; 2],
    /// The same as rows. That of its own step has the acceleration too.
    row_now: f32x8<S>,
    row_later: f32x8<S>,
}

impl<S: Simd> Response<S> {
    #[inline(always)]
    fn new(simd: S, grid: &Grid, along: f64) -> Self {
        let vibration = &grid.vibration;
        let turn = vibration.step.load(simd);
        let turn_twice = times(turn, turn);
        let impulse = vibration.impulse(along).load(simd);
        let [ax, ay] = axes(impulse * vibration.acceleration_of_impulse.load(simd));
        let [x, y] = axes(impulse * turn.1);
        let moves_later = axes(impulse * turn_twice.1);
        Self {
            turn,
            turn_twice,
            impulse,
            acceleration: vibration.acceleration_of_state.load(simd),
            moves_now: [x, y],
            moves_later,
            row_now: f32x8::from_slice(simd, &[0.0, 0.0, 0.0, 0.0, ax, ay, x, y]),
            row_later: displacement(simd, moves_later),
        }
    }
}

/// What decides how much of a cell is cut, in one revolution.
#[derive(Clone, Copy)]
struct Cutting {
    half_cell_rad: f32,
    per_cell_rad: f32,
    per_spring_back_mm: f32,
    /// A thinner chip is left for a later tooth.
    thinnest_mm: f32,
    regeneration: f32,
    per_feed_mm: f32,
    /// In feeds: the travel of one step, and the distances from both ends of the work.
    travel: f32,
    entered: f32,
    left: f32,
}

impl Cutting {
    #[inline(always)]
    fn new(solver: &Solver, place: Place) -> Self {
        let grid = &*solver.grid;
        let feed_mm = grid.setup.cut.feed_per_tooth_mm;
        let min_chip_mm = grid.setup.material.min_chip_um as f32 * 1e-3;
        Self {
            half_cell_rad: grid.cell_rad as f32 / 2.0,
            per_cell_rad: 1.0 / grid.cell_rad as f32,
            per_spring_back_mm: if solver.clinging {
                0.0
            } else {
                (1.0 / (SPRING_BACK * feed_mm)) as f32
            },
            thinnest_mm: if solver.forgetful { f32::MIN } else { min_chip_mm },
            regeneration: grid.setup.modes.regeneration(grid.setup.cut.spindle_rpm) as f32,
            per_feed_mm: 1.0 / feed_mm as f32,
            travel: grid.delays.len() as f32 / grid.steps as f32,
            entered: (place.entered_mm / feed_mm + 0.5) as f32,
            left: (place.left_mm / feed_mm + 0.5) as f32,
        }
    }

    /// The share of a cell that lies within its slice's arc.
    #[inline(always)]
    fn cover<S: Simd>(self, simd: S, cell: &Cell, arcs: &Arcs) -> f32x16<S> {
        let angle = cell.angle.load(simd);
        let from = (angle - self.half_cell_rad).max(arcs.entry.load(simd));
        let to = (angle + self.half_cell_rad).min(arcs.exit.load(simd));
        (to - from).max(f32x16::splat(simd, 0.0)) * self.per_cell_rad
    }

    /// How far an edge is within both ends of the work, up to one feed. It is `ahead` feeds in front
    /// of where the tool's axis was as the revolution began.
    #[inline(always)]
    fn within_ends<S: Simd>(self, simd: S, ahead: f32x16<S>) -> f32x16<S> {
        let inside = (ahead + self.entered).min(f32x16::splat(simd, self.left) - ahead);
        inside.min(f32x16::splat(simd, 1.0)).max(f32x16::splat(simd, 0.0))
    }
}

/// One band of one tooth in one cell.
struct Contact<'a, S: Simd> {
    cell: &'a Cell,
    edge: &'a Edge,
    radius_mm: f32x16<S>,
    /// The share of the cell in which there is work.
    cover: f32x16<S>,
}

/// The loads of one step on each slice.
struct Loads<S: Simd> {
    x_n: f32x16<S>,
    y_n: f32x16<S>,
    z_n: f32x16<S>,
    torque_nm: f32x16<S>,
}

impl<S: Simd> Loads<S> {
    /// Cuts the chip of a contact from the surface, with the tool at (x, y), and adds its forces.
    /// The tool moves by `plunge` in this step.
    #[inline(always)]
    fn add<const TRACE: bool, const FURTHER: bool>(
        &mut self,
        simd: S,
        cutting: Cutting,
        contact: &Contact<S>,
        surface_mm: &mut Lanes,
        [mut x, mut y]: [f32x16<S>; 2],
        plunge: [f32x16<S>; 2],
    ) {
        if FURTHER {
            x *= cutting.regeneration;
            y *= cutting.regeneration;
        }
        let Contact { cell, edge, radius_mm, cover } = *contact;
        let zero = f32x16::splat(simd, 0.0);
        let sin = cell.sin.load(simd);
        let cos = cell.cos.load(simd);
        let uncut_mm = surface_mm.load(simd) - sin * edge.feed_mm;
        let chip_mm = (sin * x + (edge.reach_mm.load(simd) - uncut_mm)) + cos * y;
        surface_mm.store(uncut_mm + chip_mm.simd_gt(cutting.thinnest_mm).select(chip_mm, zero));

        // A tool that digs in without bound would leave the range of numbers.
        let thickness_mm = chip_mm.max(zero).min(radius_mm);
        let touch =
            (chip_mm * cutting.per_spring_back_mm + 1.0).min(f32x16::splat(simd, 1.0)).max(zero);
        let mut chip = Chip { thickness_mm, touch, built_up: zero, plunge_mm: zero };
        if FURTHER {
            chip.built_up = built_up(simd, thickness_mm * edge.per_size_mm.load(simd));
            chip.plunge_mm = (sin * plunge[0] + cos * plunge[1]) * touch;
        }
        let tangential = chip.force::<FURTHER>(simd, &edge.tangential);
        let inwards = chip.force::<FURTHER>(simd, &edge.inwards);
        let covered_sin = sin * cover;
        let covered_cos = cos * cover;
        self.x_n -= tangential * covered_cos + inwards * covered_sin;
        self.y_n += tangential * covered_sin - inwards * covered_cos;
        if TRACE {
            self.z_n += chip.force::<FURTHER>(simd, &edge.along_z) * cover;
            self.torque_nm += tangential * (cover * radius_mm * 1e-3);
        }
    }
}

/// What each slice of an edge meets.
#[derive(Clone, Copy)]
struct Chip<S: Simd> {
    thickness_mm: f32x16<S>,
    /// How fully the edge rubs, and how far the size effect has built up, from 0 to 1.
    touch: f32x16<S>,
    built_up: f32x16<S>,
    plunge_mm: f32x16<S>,
}

impl<S: Simd> Chip<S> {
    #[inline(always)]
    fn force<const FURTHER: bool>(self, simd: S, load: &Load) -> f32x16<S> {
        let force =
            load.per_chip.load(simd) * self.thickness_mm + load.rubbing.load(simd) * self.touch;
        if FURTHER {
            force
                + load.building.load(simd) * self.built_up
                + load.per_plunge.load(simd) * self.plunge_mm
        } else {
            force
        }
    }
}

/// 1 - exp(-x) for x from 0 up, to four places. It takes the Taylor series of exp(x / 8), squared three times.
#[inline(always)]
fn built_up<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    let one = f32x16::splat(simd, 1.0);
    let part = (x * 0.125).min(one * 4.0);
    let mut power = (((part * (1.0 / 24.0) + 1.0 / 6.0) * part + 0.5) * part + 1.0) * part + 1.0;
    for _ in 0..3 {
        power = power * power;
    }
    one - one / power
}

/// The modes as the revolution goes on, and how its rows differ from the last revolution's.
struct Motion<S: Simd> {
    modes: Complex<S>,
    change: f32x8<S>,
    peak: f32x8<S>,
}

impl Solver {
    /// Gives the change from the revolution before. Unless it is to `TRACE`, only what the motion
    /// needs is worked out. `ENDS` is whether an end of the work is within the tool's reach, and
    /// `FURTHER` whether there is a size effect, process damping or a factor on regeneration.
    #[inline(always)]
    pub(super) fn march<S: Simd, const TRACE: bool, const ENDS: bool, const FURTHER: bool>(
        &mut self,
        simd: S,
        place: Place,
    ) -> f32 {
        let grid = self.grid.clone();
        let response = Response::new(simd, &grid, place.along);
        let cutting = Cutting::new(self, place);
        let nothing = f32x8::splat(simd, 0.0);
        let mut motion = Motion { modes: self.modes.load(simd), change: nothing, peak: nothing };
        for stretch in &grid.stretches {
            self.cut_stretch::<S, TRACE, ENDS, FURTHER>(
                simd,
                stretch,
                &response,
                cutting,
                &mut motion,
            );
            if TRACE {
                let idle = &mut self.trace[stretch.cutting.end..][..stretch.idle];
                grid.vibration.trace_flight(simd, motion.modes, idle);
            }
            motion.modes = times(stretch.flight.load(simd), motion.modes);
        }
        self.modes.re.store(motion.modes.0);
        self.modes.im.store(motion.modes.1);

        let Motion { change, peak, .. } = motion;
        let share =
            |x: usize| change[x].max(change[x + 1]) / peak[x].max(peak[x + 1]).max(PEAK_MIN);
        self.unrest = share(column::DISPLACEMENT);
        share(column::FORCE).max(self.unrest)
    }

    /// Takes the steps of one stretch in which some edge may touch the work.
    ///
    /// For the next chip, the force of the step before stands in for this one's small share of the
    /// position. That moves the chip by the third order of the step, and lets the CPU work on two steps
    /// at once.
    #[inline(always)]
    fn cut_stretch<S: Simd, const TRACE: bool, const ENDS: bool, const FURTHER: bool>(
        &mut self,
        simd: S,
        stretch: &Stretch,
        response: &Response<S>,
        cutting: Cutting,
        motion: &mut Motion<S>,
    ) {
        let grid = &*self.grid;
        let surface_mm = &mut self.surface_mm[..];
        let zero = f32x16::splat(simd, 0.0);
        let is_displacement = displacement(simd, [1.0, 1.0]).simd_gt(0.0);
        let [x_now, y_now] = response.moves_now;
        let [x_later, y_later] = response.moves_later;
        let first = stretch.cutting.start;
        let [last_x_n, last_y_n, ..] = self.trace[(first + grid.steps - 1) % grid.steps];
        let [x, y] = axes(motion.modes.1);
        let [free_x, free_y] = axes(times(response.turn, motion.modes).1);
        // Where the tool is in this step and in the next, and where this step would leave it with no force.
        let mut position = [f32x16::splat(simd, x), f32x16::splat(simd, y)];
        let mut coming = [
            f32x16::splat(simd, free_x + x_now * last_x_n),
            f32x16::splat(simd, free_y + y_now * last_y_n),
        ];
        let mut plunge = [coming[0] - position[0], coming[1] - position[1]];
        let mut unforced = displacement(simd, [free_x, free_y]);
        let mut moved = f32x16::splat(simd, cutting.travel * first as f32);

        let rows = &mut self.trace[stretch.cutting.clone()];
        for (row, starts) in rows.iter_mut().zip(grid.starts[first..].windows(2)) {
            let mut loads = Loads { x_n: zero, y_n: zero, z_n: zero, torque_nm: zero };
            for placed in &grid.contacts[starts[0] as usize..starts[1] as usize] {
                let cell = &grid.cells[placed.cell as usize];
                let radius_mm = grid.bands[placed.band as usize].radius.load(simd);
                let mut cover = cutting.cover(simd, cell, &self.arcs[placed.band as usize]);
                if ENDS {
                    let ahead = radius_mm * cutting.per_feed_mm * cell.sin.load(simd) + moved;
                    cover *= cutting.within_ends(simd, ahead);
                }
                let contact =
                    Contact { cell, edge: &self.edges[placed.edge as usize], radius_mm, cover };
                loads.add::<TRACE, FURTHER>(
                    simd,
                    cutting,
                    &contact,
                    &mut surface_mm[placed.cell as usize],
                    position,
                    plunge,
                );
            }

            // One tree of sums gives the loads, the acceleration, and the position two steps on.
            let modes = motion.modes;
            let of_state = response.acceleration;
            let (ax, ay) =
                if TRACE { of_state.0 * modes.0 + of_state.1 * modes.1 } else { zero }.split();
            let (far_x, far_y) = times(response.turn_twice, modes).1.split();
            let Loads { x_n, y_n, z_n, torque_nm } = loads;
            let sums = totals(
                simd,
                [halved(x_n), halved(y_n), halved(z_n), halved(torque_nm), ax, ay, far_x, far_y],
            );
            let x_n = f32x16::splat(simd, sums[0]);
            let y_n = f32x16::splat(simd, sums[1]);
            let before = position;
            position = coming;
            coming = [x_n * (x_now + x_later) + sums[6], y_n * (y_now + y_later) + sums[7]];
            plunge = [(coming[0] - before[0]) * 0.5, (coming[1] - before[1]) * 0.5];
            let push = x_n.split().0.combine(y_n.split().0) * response.impulse + TINY;
            motion.modes = times(response.turn, (modes.0 + push, modes.1));
            moved += cutting.travel;

            let forces =
                f32x8::block_splat(f32x4::load_array(simd, [sums[0], sums[1], sums[0], sums[1]]));
            let now = is_displacement.select(unforced, sums) + forces * response.row_now;
            unforced = sums + forces * response.row_later;
            motion.change = motion.change.max((now - f32x8::from_slice(simd, row)).abs());
            motion.peak = motion.peak.max(now.abs());
            now.store_slice(row);
        }
    }
}
