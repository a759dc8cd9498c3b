//! The angle steps and axial slices on which one cut is solved.

use super::vibration::{Rotor, Vibration};
use super::{Cut, Direction, Material, Modes, Tool};
use crate::numeric::simd::{LANES, Lanes};
use crate::{Checked, Invalid};
use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;

const STEPS_PER_MODE_PERIOD: f64 = 20.0;
const STEPS_PER_ARC: f64 = 40.0;
const STEPS_MIN: f64 = 240.0;
const STEPS_MAX: usize = 120_000;
/// The widest angle that one slice of a helical edge may span.
const SLICE_RAD_MAX: f64 = 0.04;
const VECTORS_MAX: usize = 16;
/// Bounds the memory and the work of one revolution.
const CONTACTS_MAX: usize = 1_000_000;
/// The wall is sought wherever the edge is this close to it.
const ENVELOPE_MM: f64 = 0.008;

/// One tool in one material on one structure.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    /// The end mill.
    pub tool: Tool,
    /// The work.
    pub material: Material,
    /// The flexibility between them.
    pub modes: Modes,
    /// The conditions.
    pub cut: Cut,
}

/// Sixteen slices of the tool, from the tip up.
pub(super) struct Band {
    /// The angle by which each slice trails the tip.
    pub lag: Lanes,
    pub radius: Lanes,
    /// The sine and cosine of the lead angle, which is 90 degrees above the corner.
    pub lead: (Lanes, Lanes),
}

/// A band at one angle of its tooth.
pub(super) struct Cell {
    pub angle: Lanes,
    pub sin: Lanes,
    pub cos: Lanes,
}

/// A tooth's band standing in a cell.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub cell: u32,
    /// Counts bands within teeth.
    pub edge: u16,
    pub band: u16,
}

/// Steps in which some edge may touch the work, and the free flight that follows them.
pub(super) struct Stretch {
    pub cutting: Range<usize>,
    pub idle: usize,
    pub flight: Rotor,
}

/// Everything about a cut that stays the same from one revolution to the next.
pub struct Grid {
    /// What is being cut.
    pub setup: Setup,
    /// Steps in one revolution.
    pub steps: usize,
    /// The widest cut that the grid covers.
    pub widest_mm: f64,
    /// The step at which each tooth is where the first is at step 0.
    pub(super) delays: Vec<usize>,
    /// The step at which the tip of the first tooth points at the wall.
    pub(super) wall_step: usize,
    pub(super) envelope_steps: usize,
    /// The angle that one cell spans.
    pub(super) cell_rad: f64,
    pub(super) slice_mm: f64,
    pub(super) bands: Vec<Band>,
    pub(super) cells: Vec<Cell>,
    pub(super) contacts: Vec<Contact>,
    /// Where the contacts of each step begin.
    pub(super) starts: Vec<u32>,
    pub(super) stretches: Vec<Stretch>,
    pub(super) vibration: Vibration,
}

impl Setup {
    pub(super) fn steps(&self) -> usize {
        let (entry, exit) = self.cut.window_rad(&self.tool);
        let fastest = self.modes.x.iter().chain(&self.modes.y).map(|mode| mode.frequency_hz);
        let periods = fastest.fold(0.0, f64::max) * 60.0 / self.cut.spindle_rpm;
        let steps = (STEPS_PER_MODE_PERIOD * periods).max(STEPS_PER_ARC * TAU / (exit - entry));
        // Every tooth must fall on a step: unequal pitches do if they are whole degrees.
        let unit = if self.tool.pitch_deg.is_empty() { self.tool.flutes } else { 360 };
        (steps.max(STEPS_MIN) / unit as f64).ceil() as usize * unit
    }

    fn vectors(&self) -> usize {
        let (entry, exit) = self.cut.window_rad(&self.tool);
        let lag = self.tool.lag_rad_mm() * self.cut.axial_depth_mm;
        let for_helix = lag / SLICE_RAD_MAX.min((exit - entry) / 12.0);
        let corner = self.tool.corner_radius_mm;
        let for_corner = if corner > 0.0 { 12.0 * self.cut.axial_depth_mm / corner } else { 0.0 };
        let slices = for_helix.max(for_corner.min(64.0));
        ((slices / LANES as f64).ceil() as usize).clamp(1, VECTORS_MAX)
    }

    /// Refuses a cut that would take the solver too long for each revolution.
    pub fn check_size(&self) -> Checked {
        let (steps, (entry, exit)) = (self.steps(), self.cut.window_rad(&self.tool));
        let share = ((exit - entry) / TAU + 0.03) * self.tool.flutes as f64;
        let contacts = (steps * self.vectors()) as f64 * share;
        let problem = format_args!(
            "the spindle is too slow for these modes: one revolution would take {steps} steps; \
             raise the speed, or leave out the highest modes, which barely move at this speed"
        );
        Invalid::unless(
            steps <= STEPS_MAX && contacts <= CONTACTS_MAX as f64,
            "spindle_rpm",
            problem,
        )
    }
}

fn bands(setup: &Setup, vectors: usize, slice_mm: f64) -> Vec<Band> {
    let (tool, corner) = (&setup.tool, setup.tool.corner_radius_mm);
    // The length of the edge up to a height, and how far inside the full radius it lies there.
    let edge = |z: f64| {
        if z >= corner {
            return (corner * FRAC_PI_2 + z - corner, 0.0);
        }
        let lead = libm::acos(1.0 - z / corner);
        (corner * lead, corner * (1.0 - libm::sin(lead)))
    };
    let band = |vector: usize| {
        let z = |lane: usize, share: f64| ((vector * LANES + lane) as f64 + share) * slice_mm;
        let length = |lane| edge(z(lane, 1.0)).0 - edge(z(lane, 0.0)).0;
        let widening = |lane| edge(z(lane, 0.0)).1 - edge(z(lane, 1.0)).1;
        Band {
            lag: Lanes::from_fn(|lane| z(lane, 0.5) * tool.lag_rad_mm()),
            radius: Lanes::from_fn(|lane| tool.radius_mm() - edge(z(lane, 0.5)).1),
            lead: (
                Lanes::from_fn(|lane| slice_mm / length(lane)),
                Lanes::from_fn(|lane| widening(lane) / length(lane)),
            ),
        }
    };
    (0..vectors).map(band).collect()
}

fn stretches(busy: &[bool], vibration: &Vibration) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    let mut step = 0;
    while step < busy.len() {
        let cutting = step..step + busy[step..].iter().take_while(|&&busy| busy).count();
        let idle = busy[cutting.end..].iter().take_while(|&&busy| !busy).count();
        step = cutting.end + idle;
        stretches.push(Stretch { cutting, idle, flight: vibration.flight(idle) });
    }
    stretches
}

impl Grid {
    /// The grid for cuts up to `widest_mm` wide.
    pub fn new(setup: &Setup, widest_mm: f64) -> Self {
        Self::refined(setup, widest_mm, (1, 1))
    }

    /// The same with the step and the slices divided by these.
    pub(super) fn refined(setup: &Setup, widest_mm: f64, finer: (usize, usize)) -> Self {
        let Setup { tool, cut, modes, .. } = setup;
        let (steps, vectors) = (setup.steps() * finer.0, setup.vectors() * finer.1);
        let step_rad = TAU / steps as f64;
        let slice_mm = cut.axial_depth_mm / (vectors * LANES) as f64;
        // A whole number of steps, so that the cells of a slice tile the arc exactly.
        let cell_rad = step_rad * (slice_mm * tool.lag_rad_mm() / step_rad).round().max(1.0);
        let (entry, exit) = Cut { radial_depth_mm: widest_mm, ..cut.clone() }.window_rad(tool);
        let (first, last) = (entry - cell_rad / 2.0, exit + cell_rad / 2.0);
        let envelope_rad = (2.0 * ENVELOPE_MM / tool.radius_mm()).sqrt().min(0.15);
        let envelope_steps = ((envelope_rad / step_rad).ceil() as usize).max(2);
        let wall = if cut.direction == Direction::Up { 0.0 } else { PI };
        let wall_step = (((wall - first) / step_rad).ceil() as usize).max(envelope_steps + 1);
        let mut turned = 0.0;
        let delay = |pitch: &f64| {
            let delay = (turned / step_rad).round() as usize;
            turned += pitch;
            delay
        };
        let delays: Vec<usize> = tool.pitches_rad().iter().map(delay).collect();

        let bands = bands(setup, vectors, slice_mm);
        let (mut cells, mut placed) = (Vec::new(), Vec::new());
        for (index, band) in bands.iter().enumerate() {
            let row = |angle: f64| (angle - wall) / step_rad + wall_step as f64;
            let (least, most) = (f64::from(band.lag.0[0]), f64::from(band.lag.0[LANES - 1]));
            for row in row(first + least).ceil() as usize..=row(last + most) as usize {
                let tip = wall + (row as f64 - wall_step as f64) * step_rad;
                let angle = |lane: usize| tip - f64::from(band.lag.0[lane]);
                // The middle of the part of the cell that lies in front of the tool.
                let front = |lane, side: f64| (angle(lane) + side * cell_rad / 2.0).clamp(0.0, PI);
                let turn: [_; LANES] =
                    std::array::from_fn(|i| libm::sincos((front(i, -1.0) + front(i, 1.0)) / 2.0));
                for (tooth, delay) in delays.iter().enumerate() {
                    let (edge, band) = ((tooth * vectors + index) as u16, index as u16);
                    placed.push((
                        (row + delay) % steps,
                        Contact { cell: cells.len() as u32, edge, band },
                    ));
                }
                let (sin, cos) = (Lanes::from_fn(|i| turn[i].0), Lanes::from_fn(|i| turn[i].1));
                cells.push(Cell { angle: Lanes::from_fn(angle), sin, cos });
            }
        }
        placed.sort_by_key(|(step, _)| *step);
        let mut starts = vec![0; steps + 1];
        placed.iter().for_each(|(step, _)| starts[step + 1] += 1);
        let mut busy: Vec<bool> = starts[1..].iter().map(|&count| count > 0).collect();
        (0..steps).for_each(|step| starts[step + 1] += starts[step]);

        let foot_steps = (tool.corner_radius_mm * tool.lag_rad_mm() / step_rad).round() as usize;
        for delay in &delays {
            // A row holds the position at the end of its step.
            let from = steps + delay + wall_step + foot_steps - envelope_steps - 1;
            (from..=from + 2 * envelope_steps).for_each(|step| busy[step % steps] = true);
        }
        let vibration = Vibration::new(modes, 60.0 / cut.spindle_rpm / steps as f64);
        Self {
            setup: setup.clone(),
            steps,
            widest_mm,
            delays,
            wall_step,
            envelope_steps,
            cell_rad,
            slice_mm,
            bands,
            cells,
            contacts: placed.into_iter().map(|(_, contact)| contact).collect(),
            starts,
            stretches: stretches(&busy, &vibration),
            vibration,
        }
    }

    /// The angle of one step.
    pub fn step_rad(&self) -> f64 {
        TAU / self.steps as f64
    }

    /// The angle of the first tooth's tip at the first step.
    pub fn start_rad(&self) -> f64 {
        f64::from(self.setup.cut.direction == Direction::Down) * PI
            - self.wall_step as f64 * self.step_rad()
    }

    /// Steps in one second.
    pub fn rate_hz(&self) -> f64 {
        self.steps as f64 * self.setup.cut.spindle_rpm / 60.0
    }

    /// The table's advance in one revolution.
    pub fn advance_mm(&self) -> f64 {
        self.setup.cut.feed_per_tooth_mm * self.setup.tool.flutes as f64
    }

    /// The table's advance between a tooth and the one before it.
    pub(super) fn feed_mm(&self, tooth: usize) -> f64 {
        let before = self.delays[(tooth + self.delays.len() - 1) % self.delays.len()];
        let pitch = (self.delays[tooth] + self.steps - before - 1) % self.steps + 1;
        self.advance_mm() * pitch as f64 / self.steps as f64
    }

    /// How far runout pushes a tooth out, where its edge trails the tip by `lag_rad`.
    pub(super) fn runout_mm(&self, tooth: usize, lag_rad: f64) -> f64 {
        let tool = &self.setup.tool;
        let behind = self.delays[tooth] as f64 * self.step_rad() + lag_rad;
        tool.runout_um * 1e-3 * libm::cos(tool.runout_angle_deg.to_radians() - behind)
    }
}
