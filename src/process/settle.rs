//! Turns the tool in one engagement until its motion repeats, or plainly will not.

use super::vibration::pole;
use super::{Engagement, Grid, Place, Solver, Tooth};
use std::sync::Arc;

// A change is the difference between one revolution and the last, as a share of the peak.
/// A cut that changes by less than this has settled.
pub(super) const SETTLED: f32 = 0.002;
/// An edge that barely touches the wall can flicker for ever. Below this change, that is settled too.
const FLICKER: f32 = 0.01;
/// A flicker has stopped dying away if its largest change in this many revolutions...
const FLICKER_REVOLUTIONS: usize = 6;
/// ...is within this factor of that in as many before.
const FLICKER_GROWTH: f32 = 1.02;
/// A cut whose motion goes on changing by this much chatters.
pub(super) const CHATTER: f32 = 0.15;
pub(super) const SUDDEN_REVOLUTIONS_MAX: usize = 40;
/// A lightly damped tool rings for longer than that. It is watched on in halves of a spell, up to so many,
/// while each leaves less than this share of the unrest.
const RINGING_WATCHES_MAX: usize = 24;
const RINGING_SHARE_MAX: f32 = 0.9;
/// At most this many of them forget the surface.
const FORGETFUL_MAX: usize = 6;

/// A gentle start goes on until the change is this small, and has settled within ten times that.
const STEADY: f32 = 2e-5;
/// It is watched in spells of this many time constants of its slowest mode, and of at least so many
/// revolutions.
const SPELL_TIME_CONSTANTS: f64 = 4.0;
const SPELL_REVOLUTIONS_MIN: usize = 25;
const SPELLS: (usize, usize) = (4, 60);
/// Bounds the time spent on a cut that neither settles nor grows.
const STEPS_MAX: usize = 30_000_000;
/// A change above this that has grown for four spells will not settle.
const GROWING: f32 = 0.05;
/// One below this that has halved in the last half of the time will.
const DYING: f32 = 0.02;

/// How the tool comes into an engagement.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// At once, as it does in a pass.
    Sudden {
        /// The engagement that it comes from. Left out, it was at rest.
        after: Option<&'a Settled>,
        /// Whether the last revolution's trace is wanted. That changes no result.
        traced: bool,
    },
    /// Little by little, and then for as long as exact figures need. A blow could throw a stable cut
    /// into chatter for good.
    Gentle {
        /// Whether an edge rubs even where it is clear of the work, as linear theory has it.
        clinging: bool,
    },
}

/// A tool that has been left to turn in one engagement.
#[derive(Clone)]
pub struct Settled {
    /// Its state after the last revolution.
    pub solver: Solver,
    /// How many revolutions that took.
    pub revolutions: usize,
    /// The change that is left, if the motion does not repeat.
    pub unrest: Option<f32>,
}

impl Settled {
    /// Whether the motion is so far from repeating that it marks the wall.
    pub fn chatters(&self) -> bool {
        self.unrest.is_some_and(|change| change > CHATTER)
    }
}

/// The steady state of some teeth in an engagement. It depends on its arguments alone.
pub fn settle(grid: &Arc<Grid>, engagement: &Engagement, teeth: &[Tooth], start: Start) -> Settled {
    let mut settled = match start {
        Start::Sudden { after, traced } => {
            let mut solver =
                after.map_or_else(|| Solver::new(grid.clone()), |after| after.solver.clone());
            // A limit from test cuts already holds what their entries did, so it gets no blow on top.
            if after.is_none() && grid.setup.modes.are_corrected() {
                ease_in(&mut solver, engagement, teeth);
            }
            solver.set(engagement, teeth);
            suddenly(solver, Place::inside(engagement.along), traced)
        }
        Start::Gentle { clinging } => {
            let mut solver = Solver::new(grid.clone());
            solver.clinging = clinging;
            gently(solver, engagement, teeth)
        }
    };
    let looks_calm = !settled.chatters() || matches!(start, Start::Gentle { .. });
    if looks_calm && settled.solver.is_clear() {
        settled.unrest = Some(1.0);
    }
    settled
}

fn largest(changes: &[f32]) -> f32 {
    changes.iter().copied().fold(0.0, f32::max)
}

fn only_flickers(changes: &[f32]) -> bool {
    let mut stretches = changes.rchunks_exact(FLICKER_REVOLUTIONS).map(largest);
    match (stretches.next(), stretches.next()) {
        (Some(last), Some(before)) => last < FLICKER.min(FLICKER_GROWTH * before),
        _ => false,
    }
}

fn suddenly(mut solver: Solver, place: Place, traced: bool) -> Settled {
    // The first revolutions after a change are never the settled one, so they are not traced.
    let mut changes = Vec::with_capacity(SUDDEN_REVOLUTIONS_MAX);
    solver.forgetful = true;
    while changes.len() < FORGETFUL_MAX && changes.last().is_none_or(|&change| change > FLICKER) {
        changes.push(solver.revolve(place, false));
    }
    solver.forgetful = false;

    let mut unrests = Vec::new();
    while changes.len() < SUDDEN_REVOLUTIONS_MAX {
        let change = solver.revolve(place, traced);
        changes.push(change);
        unrests.push(solver.unrest);
        if change < SETTLED || only_flickers(&changes) {
            return Settled { solver, revolutions: changes.len(), unrest: None };
        }
    }
    let before_unrests = changes.len() - unrests.len();
    let watch = spell(solver.grid()) / 2;
    let latest = |unrests: &[f32]| largest(&unrests[unrests.len() - FLICKER_REVOLUTIONS..]);
    for _ in 0..RINGING_WATCHES_MAX {
        let mut watches = unrests.rchunks_exact(watch).map(largest);
        let has_stopped_dying = watches
            .next()
            .zip(watches.next())
            .is_some_and(|(last, before)| last > RINGING_SHARE_MAX * before);
        if latest(&unrests) <= CHATTER || has_stopped_dying {
            break;
        }
        for _ in 0..watch {
            solver.revolve(place, traced);
            unrests.push(solver.unrest);
        }
    }
    Settled { solver, revolutions: before_unrests + unrests.len(), unrest: Some(latest(&unrests)) }
}

/// The revolutions of one spell.
fn spell(grid: &Grid) -> usize {
    let modes = &grid.setup.modes;
    let time_constants_s = modes.x.iter().chain(&modes.y).map(|mode| 1.0 / pole(mode).0);
    let slowest_s = time_constants_s.fold(0.0, f64::max);
    let revolutions = SPELL_TIME_CONSTANTS * (slowest_s * grid.setup.cut.spindle_rpm / 60.0);
    let affordable = (STEPS_MAX / 8 / grid.steps).max(SPELL_REVOLUTIONS_MIN);
    (revolutions as usize).clamp(SPELL_REVOLUTIONS_MIN, affordable)
}

/// Brings the load on over one spell.
fn ease_in(solver: &mut Solver, engagement: &Engagement, teeth: &[Tooth]) {
    let place = Place::inside(engagement.along);
    let spell = spell(solver.grid());
    let mut softened = engagement.clone();
    for revolution in 1..=spell {
        // The load rises as 3s² - 2s³, which has no kink at either end.
        let share = revolution as f64 / spell as f64;
        softened.hardness = engagement.hardness * share * share * (3.0 - 2.0 * share);
        solver.set(&softened, teeth);
        solver.revolve(place, false);
    }
}

fn gently(mut solver: Solver, engagement: &Engagement, teeth: &[Tooth]) -> Settled {
    let place = Place::inside(engagement.along);
    let spell = spell(solver.grid());
    ease_in(&mut solver, engagement, teeth);
    let spells_max = (STEPS_MAX / solver.grid().steps / spell).clamp(SPELLS.0, SPELLS.1);
    let mut changes: Vec<f32> = Vec::new();
    while changes.len() < spells_max && changes.last().is_none_or(|&change| change > STEADY) {
        changes.push((0..spell).map(|_| solver.revolve(place, false)).fold(0.0, f32::max));
        if let [.., earlier, _, _, _, last] = changes[..]
            && last > earlier.max(GROWING)
        {
            break;
        }
    }
    let middle = changes[changes.len() / 2];
    let last = changes[changes.len() - 1];
    let has_settled = last <= 10.0 * STEADY || (last < 0.5 * middle && last < DYING);
    let revolutions = spell * (1 + changes.len());
    Settled { solver, revolutions, unrest: (!has_settled).then_some(last) }
}
