//! One pass through a list of segments, solved in full only where it has to be.
//!
//! Where the cut settles at the start of every segment, the revolutions between are blends of those,
//! and only entry and exit are integrated. Chatter, thin walls, short walls and abrupt changes are
//! integrated from end to end.

use super::settle::{CHATTER, SETTLED, SUDDEN_REVOLUTIONS_MAX};
use super::{Grid, Place, Row, Section, Segment, Settled, Solver, Start, Wall, settle};
use std::sync::Arc;

/// Segments that differ by more than this share in width or hardness are not blended.
const BLEND_MAX: f64 = 0.1;
/// Nor are those whose arcs differ by this. Near a full slot the arc changes much faster than the width.
const BLEND_MAX_RAD: f64 = 0.05;
/// The marks of at most this many teeth are kept.
const MARKS_MAX: usize = 2048;
/// A probe's point is the mean over this length on either side, or this share of a short wall.
const POINT_MM: f64 = 1.0;
const POINT_SHARE: f64 = 0.05;
/// A pass that is integrated gives its whole height at this many places.
const SECTIONS: usize = 21;

/// Where a gauge touches a wall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GaugeLine {
    /// The points, which are spread evenly along it.
    pub points: usize,
    /// Their height above the tool's tip. One below the wall's foot means the foot.
    pub height_mm: f64,
}

/// The truth about a finished pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Finished {
    /// The wall at each of the gauge's points.
    pub walls: Vec<Wall>,
    /// The whole wall, wherever the tool was fully engaged. It does not depend on the gauge's points.
    pub sections: Vec<Section>,
    /// Whether the vibration failed to repeat from one revolution to the next.
    pub chatter: bool,
    /// What each tooth left, revolution after revolution, from the middle of the wall on.
    pub marks_mm: Vec<f64>,
}

/// The motion of one revolution.
pub enum Revolution<'a> {
    /// Integrated step by step.
    Solved(&'a [Row]),
    /// A blend of the settled revolutions at both ends of a segment.
    Steady {
        /// The segment's place in the list.
        segment: usize,
        /// Those revolutions.
        traces: [&'a [Row]; 2],
        /// How far it is from the first to the second.
        share: f32,
    },
}

/// One of the gauge's points, as the tool goes by it.
struct Point {
    at_mm: f64,
    /// The sum of the walls near it, and their number.
    sum: Wall,
    count: f64,
}

/// A pass being cut.
pub struct Pass {
    solver: Solver,
    segments: Vec<Segment>,
    /// The length of all segments but the last, in which the tool leaves the work.
    engaged_mm: f64,
    line_mm: f64,
    /// The settled cut at the start of each segment. It is empty if the pass cannot be blended.
    settled: Vec<Settled>,
    chatter: bool,
    /// The revolutions that the ringing of the entry is given to die away.
    ringing_revolutions: usize,
    /// Whether the cut has settled since the tool came fully into the work.
    has_entered: bool,
    revolution: usize,
    /// What the integrated revolutions have left.
    points: Vec<Point>,
    sections: Vec<Section>,
    marks_mm: Vec<f64>,
}

fn can_blend(one: &Segment, next: &Segment) -> bool {
    let is_close = |a: f64, b: f64| (a - b).abs() <= BLEND_MAX * a.abs().max(b.abs());
    let [from, to] = [&one.engagement, &next.engagement];
    // The width of a cut is R (1 - cos arc).
    let [from_width, to_width] = [from, to].map(|its| 1.0 - libm::cos(its.arc_rad()));
    (from.arc_rad() - to.arc_rad()).abs() <= BLEND_MAX_RAD
        && is_close(from_width, to_width)
        && is_close(from.hardness, to.hardness)
}

/// Settles the cut at the start of each segment in turn, up to the first at which it will not.
fn settle_each(grid: &Arc<Grid>, segments: &[Segment], traced: bool) -> Vec<Settled> {
    let mut all: Vec<Settled> = Vec::with_capacity(segments.len());
    for segment in segments {
        let start = Start::Sudden { after: all.last(), traced };
        let settled = settle(grid, &segment.engagement, &segment.teeth, start);
        let is_restless = settled.unrest.is_some();
        all.push(settled);
        if is_restless {
            break;
        }
    }
    all
}

impl Pass {
    /// Starts a pass of two segments or more. Revolutions can be drawn only if it is `traced`.
    pub fn new(grid: Arc<Grid>, segments: Vec<Segment>, line: GaugeLine, traced: bool) -> Self {
        let settled = settle_each(&grid, &segments, traced);
        let length_mm: f64 = segments.iter().map(|segment| segment.length_mm).sum();
        let point = |index: usize| Point {
            at_mm: (index as f64 + 0.5) / line.points as f64 * length_mm,
            sum: Wall::default(),
            count: 0.0,
        };
        let mut pass = Self {
            engaged_mm: length_mm - segments[segments.len() - 1].length_mm,
            line_mm: line.height_mm,
            chatter: settled.iter().any(Settled::chatters),
            ringing_revolutions: settled
                .iter()
                .map(|its| its.revolutions)
                .fold(SUDDEN_REVOLUTIONS_MAX, usize::max),
            has_entered: false,
            revolution: 0,
            points: (0..line.points).map(point).collect(),
            sections: Vec::new(),
            marks_mm: Vec::new(),
            solver: Solver::new(grid),
            segments,
            settled,
        };
        if !pass.can_be_blended() {
            pass.settled.clear();
        }
        pass
    }

    /// The travel in which the cut settles from rest.
    fn settling_mm(&self) -> f64 {
        let revolutions = self.settled.iter().map(|settled| settled.revolutions).max();
        revolutions.unwrap_or(0) as f64 * self.grid().advance_mm()
    }

    fn can_be_blended(&self) -> bool {
        self.settled.iter().all(|settled| settled.unrest.is_none())
            && self.segments.windows(2).all(|pair| can_blend(&pair[0], &pair[1]))
            && !self.grid().setup.modes.vary_along()
            && self.settling_mm() < self.engaged_mm / 2.0
            && self.points.iter().all(|point| point.at_mm < self.engaged_mm)
    }

    fn is_blended(&self) -> bool {
        !self.settled.is_empty()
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

    /// The revolutions from first touch to the end of the wall, and through air.
    pub fn revolutions(&self) -> usize {
        let grid = self.grid();
        let travel_mm = grid.setup.cut.length_mm + grid.reach_mm() + 2.0 * self.air_mm();
        (travel_mm / grid.advance_mm()).ceil() as usize
    }

    /// Where the tool's axis is as a revolution begins, from the start of the work.
    pub fn position_mm(&self, revolution: usize) -> f64 {
        revolution as f64 * self.grid().advance_mm() - self.grid().reach_mm() - self.air_mm()
    }

    /// The segment that a place lies in, and the share of it that lies behind. The last counts as the
    /// end of the one before.
    fn locate(&self, at_mm: f64) -> (usize, f64) {
        let mut rest_mm = at_mm.max(0.0);
        let mut index = 0;
        while index + 2 < self.segments.len() && rest_mm >= self.segments[index].length_mm {
            rest_mm -= self.segments[index].length_mm;
            index += 1;
        }
        (index, (rest_mm / self.segments[index].length_mm).min(1.0))
    }

    /// The engagement and the teeth at a distance from the start of the work.
    pub fn segment_from(&self, at_mm: f64) -> Segment {
        let (index, share) = self.locate(at_mm);
        self.segments[index].towards(&self.segments[index + 1], share)
    }

    fn integrate(&mut self, traced: bool) {
        let at_mm = self.position_mm(self.revolution);
        let length_mm = self.grid().setup.cut.length_mm;
        let place =
            Place { entered_mm: at_mm, left_mm: length_mm - at_mm, along: at_mm / length_mm };
        let segment = self.segment_from(at_mm);
        self.solver.set(&segment.engagement, &segment.teeth);
        let change = self.solver.revolve(place, traced);
        self.has_entered |= at_mm > self.grid().advance_mm() && change < SETTLED;
        self.revolution += 1;
        if !self.is_blended() {
            self.note_wall(at_mm);
            self.note_chatter(at_mm);
        }
    }

    /// Chatter may grow too slowly, or begin too far along, to show as the cut settles. So the last
    /// revolution with the tool fully in the work is judged too, if the entry has had time to die away.
    fn note_chatter(&mut self, at_mm: f64) {
        let advance_mm = self.grid().advance_mm();
        let is_last = (at_mm + advance_mm..at_mm + 2.0 * advance_mm).contains(&self.engaged_mm);
        if is_last && at_mm > self.ringing_revolutions as f64 * advance_mm {
            self.chatter |= self.solver.unrest > CHATTER || self.solver.is_clear();
        }
    }

    /// Keeps what the revolution that began at this place has left.
    fn note_wall(&mut self, at_mm: f64) {
        let length_mm = self.grid().setup.cut.length_mm;
        let advance_mm = self.grid().advance_mm();
        let is_past_middle = at_mm + advance_mm >= length_mm / 2.0;
        let has_room = self.marks_mm.len() < MARKS_MAX && at_mm < self.engaged_mm;
        if is_past_middle && (self.marks_mm.is_empty() || has_room) {
            self.marks_mm.extend(self.solver.marks_mm());
        }
        let near_mm = POINT_MM.min(POINT_SHARE * length_mm).max(advance_mm);
        for point in &mut self.points {
            if (point.at_mm - at_mm).abs() <= near_mm {
                let wall = self.solver.wall(self.line_mm);
                point.sum.deflection_um += wall.deflection_um;
                point.sum.runout_um += wall.runout_um;
                point.count += 1.0;
            }
        }
        let next_section_mm = self.sections.len() as f64 / (SECTIONS - 1) as f64 * self.engaged_mm;
        if self.sections.len() < SECTIONS
            && at_mm + advance_mm > next_section_mm
            && at_mm < self.engaged_mm
        {
            self.sections.push(self.solver.section(at_mm.max(0.0) / length_mm, self.line_mm));
        }
    }

    /// The next revolution, until the pass is over.
    pub fn next_revolution(&mut self) -> Option<Revolution<'_>> {
        if self.revolution >= self.revolutions() {
            return None;
        }
        let at_mm = self.position_mm(self.revolution);
        let has_settled = self.has_entered || at_mm >= self.settling_mm();
        if !(self.is_blended() && has_settled && at_mm < self.engaged_mm) {
            self.integrate(true);
            return Some(Revolution::Solved(self.solver.trace()));
        }
        self.revolution += 1;
        if self.position_mm(self.revolution) >= self.engaged_mm {
            // The exit is integrated from the last settled state.
            self.solver = self.settled.last()?.solver.clone();
        }
        let (segment, share) = self.locate(at_mm);
        let traces = [segment, segment + 1].map(|index| self.settled[index].solver.trace());
        Some(Revolution::Steady { segment, traces, share: share as f32 })
    }

    /// Cuts what is left, and gives the wall. It is the same whether or not revolutions were drawn.
    pub fn finish(&mut self) -> Finished {
        if self.is_blended() {
            return self.blended_wall();
        }
        while self.revolution < self.revolutions() {
            self.integrate(false);
        }
        let mean = |point: &Point| Wall {
            deflection_um: point.sum.deflection_um / point.count,
            runout_um: point.sum.runout_um / point.count,
        };
        Finished {
            walls: self.points.iter().map(mean).collect(),
            sections: self.sections.clone(),
            chatter: self.chatter,
            marks_mm: self.marks_mm.clone(),
        }
    }

    fn blended_wall(&self) -> Finished {
        let at_starts: Vec<Wall> =
            self.settled.iter().map(|settled| settled.solver.wall(self.line_mm)).collect();
        let wall = |point: &Point| {
            let (index, share) = self.locate(point.at_mm);
            at_starts[index].towards(at_starts[index + 1], share)
        };
        let section = |(settled, segment): (&Settled, &Segment)| {
            settled.solver.section(segment.engagement.along, self.line_mm)
        };
        Finished {
            walls: self.points.iter().map(wall).collect(),
            sections: self.settled.iter().zip(&self.segments).map(section).collect(),
            chatter: self.chatter,
            marks_mm: self.settled[self.settled.len() / 2].solver.marks_mm().collect(),
        }
    }
}
