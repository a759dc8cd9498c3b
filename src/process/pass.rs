//! One pass along the wall, solved in full only where it has to be.
//!
//! The conditions are given at a few evenly spaced knots. Where the cut settles at every knot,
//! the revolutions between two knots are blends of theirs, and only entry and exit are integrated.
//! Chatter, thin walls, short walls and abrupt changes are integrated from end to end.

use super::{Conditions, Grid, Place, Row, Solver};
use crate::numeric::stats;
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

/// The change between revolutions, as a share of the peak, at which a cut has settled.
const SETTLED: f32 = 0.002;
/// An edge that barely touches the wall can flicker for ever. Below this change, that is settled too.
const FLICKER: f32 = 0.01;
/// A cut whose motion goes on changing by this much chatters.
const CHATTER: f32 = 0.15;
const SETTLING_REVOLUTIONS_MAX: usize = 40;
/// At most this many of them forget the surface.
const FORGETFUL_MAX: usize = 6;
/// Knots that differ by more than this share in width or hardness are not blended.
const BLEND_MAX: f64 = 0.1;
/// The marks of at most this many teeth are kept.
const MARKS_MAX: usize = 2048;
/// A wall point is the mean over this length on either side.
const POINT_MM: f64 = 1.0;

/// What the cutting itself left at one place, before offset, setting, wear and heat.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wall {
    /// From the tool's bending and vibration.
    pub deflection_um: f64,
    /// From the tooth that stands out farthest.
    pub runout_um: f64,
}

/// The truth about a finished pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Finished {
    /// The wall at each point that was asked for.
    pub walls: Vec<Wall>,
    /// Whether the vibration failed to repeat from one revolution to the next.
    pub chatter: bool,
    /// What each tooth left, revolution after revolution, from the middle of the wall on.
    pub marks_mm: Vec<f64>,
}

/// The motion of one revolution.
pub enum Revolution<'a> {
    /// Integrated step by step.
    Solved(&'a [Row]),
    /// A blend of the settled revolutions at two knots.
    Steady {
        /// The first of the two knots.
        knot: usize,
        /// Their traces.
        traces: [&'a [Row]; 2],
        /// How far it is from the first to the second.
        share: f32,
    },
}

/// The settled cut at each knot.
struct Keyframes {
    walls: Vec<Wall>,
    traces: Vec<Vec<Row>>,
    /// The state at the last knot, from which the exit is integrated.
    last: Solver,
    /// How many revolutions the cut took to settle from rest.
    settling: usize,
    marks_mm: Vec<f64>,
}

/// A pass being cut.
pub struct Pass {
    solver: Solver,
    knots: Vec<Conditions>,
    points_mm: Vec<f64>,
    /// How far ahead of its axis the tool reaches into the work.
    reach_mm: f64,
    keyframes: Option<Keyframes>,
    chatter: bool,
    /// Whether the cut has settled since the tool came fully into the work.
    entered: bool,
    revolution: usize,
    /// The sum of the walls near each point, and their number.
    gathered: Vec<(Wall, f64)>,
    marks_mm: Vec<f64>,
}

fn wall(solver: &Solver) -> Wall {
    let least = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.min(b.1));
    let (left, rigid) = solver.walls().fold((f64::INFINITY, f64::INFINITY), least);
    Wall { deflection_um: (left - rigid) * 1e3, runout_um: rigid * 1e3 }
}

/// Turns until the cut repeats and gives the revolutions that it took, or else the change that is left.
fn run_in(solver: &mut Solver, place: Place, traced: bool) -> Result<usize, f32> {
    // The first revolutions after a change are never the settled one, so they are not traced.
    solver.forgetful = true;
    let mut changes = vec![solver.revolve(place, false)];
    while changes.len() < FORGETFUL_MAX && changes[changes.len() - 1] > FLICKER {
        changes.push(solver.revolve(place, false));
    }
    solver.forgetful = false;
    let most = |changes: &[f32]| changes.iter().copied().fold(0.0, f32::max);
    let mut unrests = Vec::new();
    while changes.len() < SETTLING_REVOLUTIONS_MAX {
        changes.push(solver.revolve(place, traced));
        unrests.push(solver.unrest);
        let flickers = matches!(changes.rchunks_exact(6).take(2).collect::<Vec<_>>()[..], [last, before] if most(last) < FLICKER.min(1.02 * most(before)));
        if changes[changes.len() - 1] < SETTLED || flickers {
            return if solver.is_clear() { Err(1.0) } else { Ok(changes.len()) };
        }
    }
    Err(most(&unrests[unrests.len() - 6..]))
}

/// Settles the cut at each knot in turn, or gives the change that is left at the first where it will not.
fn settle(mut solver: Solver, knots: &[Conditions], traced: bool) -> Result<Keyframes, f32> {
    let (mut walls, mut traces, mut settling, mut marks_mm) =
        (Vec::new(), Vec::new(), 0, Vec::new());
    for (index, knot) in knots.iter().enumerate() {
        let place = Place::inside(index as f64 / (knots.len() - 1) as f64);
        solver.set(knot);

        settling = settling.max(run_in(&mut solver, place, traced)?);
        walls.push(wall(&solver));
        marks_mm
            .extend(solver.walls().take_while(|_| index == knots.len() / 2).map(|(left, _)| left));
        traces.push(if traced { solver.trace().to_vec() } else { Vec::new() });
    }
    Ok(Keyframes { walls, traces, last: solver, settling, marks_mm })
}

impl Pass {
    /// Starts a pass whose wall is wanted at `points` evenly spread places.
    ///
    /// There must be two knots or more. Revolutions can be drawn only if it is `traced`.
    pub fn new(grid: Arc<Grid>, knots: Vec<Conditions>, points: usize, traced: bool) -> Self {
        let mut pass = Self::integrated(grid.clone(), knots, points);
        let close = |a: f64, b: f64| (a - b).abs() <= BLEND_MAX * a.abs().max(b.abs());
        let smooth = pass.knots.windows(2).all(|pair| {
            // Near a full slot the arc changes much faster than the width.
            let arc = |knot: &Conditions| {
                libm::acos((1.0 - knot.radial_depth_mm / grid.setup.tool.radius_mm()).max(-1.0))
            };
            (arc(&pair[0]) - arc(&pair[1])).abs() <= BLEND_MAX / 2.0
                && close(pair[0].radial_depth_mm, pair[1].radial_depth_mm)
                && close(pair[0].hardness, pair[1].hardness)
        });
        let keyframes = settle(pass.solver.clone(), &pass.knots, traced);
        pass.chatter = keyframes.as_ref().is_err_and(|&change| change > CHATTER);
        pass.keyframes = keyframes.ok().filter(|keyframes| {
            let settled_mm = keyframes.settling as f64 * grid.advance_mm();
            let steady = |at: &f64| *at < pass.steady_mm() && settled_mm < pass.steady_mm() / 2.0;
            smooth && !grid.setup.modes.vary_along() && pass.points_mm.iter().all(steady)
        });
        pass
    }

    /// The same pass with every revolution integrated.
    pub fn integrated(grid: Arc<Grid>, knots: Vec<Conditions>, points: usize) -> Self {
        let (entry, exit) = grid.setup.cut.window_rad(&grid.setup.tool);
        let length_mm = grid.setup.cut.length_mm;
        Self {
            knots,
            points_mm: (0..points).map(|i| (i as f64 + 0.5) / points as f64 * length_mm).collect(),
            reach_mm: grid.setup.tool.radius_mm() * libm::sin((exit - entry).min(FRAC_PI_2)),
            keyframes: None,
            chatter: false,
            entered: false,
            revolution: 0,
            marks_mm: Vec::new(),
            gathered: vec![Default::default(); points],

            solver: Solver::new(grid),
        }
    }

    /// The grid that it is solved on.
    pub fn grid(&self) -> &Grid {
        self.solver.grid()
    }

    /// The travel through air at each end.
    fn air_mm(&self) -> f64 {
        let setup = &self.grid().setup;
        setup.cut.air_s * setup.cut.feed_mm_s(&setup.tool)
    }

    /// The travel of the tool's axis: from first touch to the end of the wall, and through air.
    pub fn travel_mm(&self) -> f64 {
        self.grid().setup.cut.length_mm + self.reach_mm + 2.0 * self.air_mm()
    }

    /// The revolutions that the travel takes.
    pub fn revolutions(&self) -> usize {
        (self.travel_mm() / self.grid().advance_mm()).ceil() as usize
    }

    /// The length over which the tool is fully engaged, and the knots are spread.
    fn steady_mm(&self) -> f64 {
        let length_mm = self.grid().setup.cut.length_mm;
        (length_mm - self.reach_mm - 2.0 * self.grid().advance_mm()).max(length_mm / 4.0)
    }

    /// The knot before a place, and the share of the way to the next.
    fn span(&self, at_mm: f64) -> (usize, f64) {
        let spans = self.knots.len() - 1;
        let index = (at_mm / self.steady_mm()).clamp(0.0, 1.0) * spans as f64;
        let knot = (index as usize).min(spans - 1);
        (knot, index - knot as f64)
    }

    /// Where the tool's axis is as a revolution begins, from the start of the work.
    pub fn position_mm(&self, revolution: usize) -> f64 {
        revolution as f64 * self.grid().advance_mm() - self.reach_mm - self.air_mm()
    }

    /// The conditions at a distance from the start of the work.
    pub fn conditions(&self, at_mm: f64) -> Conditions {
        let (knot, share) = self.span(at_mm);
        self.knots[knot].towards(&self.knots[knot + 1], share)
    }

    fn integrate(&mut self, traced: bool) {
        let at_mm = self.position_mm(self.revolution);
        let (length_mm, advance_mm) = (self.grid().setup.cut.length_mm, self.grid().advance_mm());
        let place =
            Place { entered_mm: at_mm, left_mm: length_mm - at_mm, share: at_mm / length_mm };
        self.solver.set(&self.conditions(at_mm));
        let change = self.solver.revolve(place, traced);
        self.entered |= at_mm > advance_mm && change < SETTLED;
        let marked = self.marks_mm.is_empty()
            || (self.marks_mm.len() < MARKS_MAX && at_mm < self.steady_mm());
        if self.keyframes.is_none() && marked && at_mm + advance_mm >= length_mm / 2.0 {
            self.marks_mm.extend(self.solver.walls().map(|(left, _)| left));
        }
        self.revolution += 1;
        for (point_mm, (sum, count)) in self.points_mm.iter().zip(&mut self.gathered) {
            if (point_mm - at_mm).abs() <= POINT_MM.min(length_mm / 20.0).max(advance_mm) {
                let wall = wall(&self.solver);
                sum.deflection_um += wall.deflection_um;
                sum.runout_um += wall.runout_um;
                *count += 1.0;
            }
        }
    }

    /// The next revolution, until the pass is over.
    pub fn next_revolution(&mut self) -> Option<Revolution<'_>> {
        if self.revolution >= self.revolutions() {
            return None;
        }
        let (at_mm, advance_mm) = (self.position_mm(self.revolution), self.grid().advance_mm());
        let (steady_mm, (knot, share)) = (self.steady_mm(), self.span(at_mm));
        let blended = self.keyframes.as_ref().is_some_and(|keyframes| {
            (self.entered || at_mm >= keyframes.settling as f64 * advance_mm) && at_mm < steady_mm
        });
        if !blended {
            self.integrate(true);
            return Some(Revolution::Solved(self.solver.trace()));
        }
        self.revolution += 1;
        let leaving = self.position_mm(self.revolution) >= steady_mm;
        let keyframes = self.keyframes.as_ref()?;
        if leaving {
            self.solver = keyframes.last.clone();
        }
        let traces = [&keyframes.traces[knot][..], &keyframes.traces[knot + 1][..]];
        Some(Revolution::Steady { knot, traces, share: share as f32 })
    }

    /// Cuts what is left, and gives the wall. It is the same whether or not revolutions were drawn.
    pub fn finish(&mut self) -> Finished {
        while self.keyframes.is_none() && self.revolution < self.revolutions() {
            self.integrate(false);
        }
        let wall = |(at_mm, (sum, count)): (&f64, &(Wall, f64))| match &self.keyframes {
            None => {
                Wall { deflection_um: sum.deflection_um / count, runout_um: sum.runout_um / count }
            }
            Some(Keyframes { walls, .. }) => {
                let (knot, share) = self.span(*at_mm);
                let (from, to) = (walls[knot], walls[knot + 1]);
                Wall {
                    deflection_um: stats::lerp(from.deflection_um, to.deflection_um, share),
                    runout_um: stats::lerp(from.runout_um, to.runout_um, share),
                }
            }
        };
        let walls = self.points_mm.iter().zip(&self.gathered).map(wall).collect();
        let marks_mm =
            self.keyframes.as_ref().map_or(&self.marks_mm, |keyframes| &keyframes.marks_mm).clone();
        Finished { walls, chatter: self.chatter, marks_mm }
    }
}
