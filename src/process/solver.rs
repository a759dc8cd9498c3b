//! The state of a cut in progress, and what each edge will do in the coming revolutions.
//!
//! The force model is the mechanistic one of Altintas, "Manufacturing Automation", chapter 2. A piece
//! of edge of height dz and lead angle κ, under a chip that is h thick across the tool's axis, pushes with
//!
//! ```text
//! F = (kc h + ke / sin κ) dz        for each of the tangential, radial and axial coefficients
//! inwards = Fr sin κ + Fa cos κ
//! along z = Fa sin κ - Fr cos κ
//! ```
//!
//! With a size effect h₀, the material's ke is multiplied by 1 - exp(-h sin κ / h₀). Process damping adds
//! C ṙ / V to the radial coefficient, where ṙ is the edge's speed into the work and V its cutting speed.
//!
//! z is positive where it pulls the tool into the work, so pressure on the corner makes it less.

use super::engagement::Arcs;
use super::grid::Band;
use super::material::DAMPING_FRICTION;
use super::vibration::Rotor;
use super::{Engagement, Grid, Material, Tooth};
use crate::numeric::simd::{Lanes, widest};
use std::sync::Arc;

/// The tangential force of a worn flank over its radial force.
const FLANK_FRICTION: f64 = 0.5;
/// A place this far from both ends of the work feels neither.
const FAR_MM: f64 = 1e6;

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

/// One force on each slice of a band: `per_chip` times the chip's thickness, plus `rubbing`.
#[derive(Clone, Default)]
pub(super) struct Load {
    pub per_chip: Lanes,
    pub rubbing: Lanes,
    /// With a size effect, the part of the edge force that builds up with the chip.
    pub building: Lanes,
    /// Process damping, for each millimetre that the edge goes into the work in one step.
    pub per_plunge: Lanes,
}

/// One band of one tooth.
#[derive(Clone, Default)]
pub(super) struct Edge {
    runout_mm: Lanes,
    /// How far it stands out from the nominal radius, after runout and wear.
    pub reach_mm: Lanes,
    /// The table's advance since the tooth before.
    pub feed_mm: f32,
    /// sin κ / h₀.
    pub per_size_mm: Lanes,
    pub tangential: Load,
    pub inwards: Load,
    pub along_z: Load,
}

/// The coefficients of one slice.
#[derive(Clone, Copy)]
struct Coefficients {
    tangential: f32,
    radial: f32,
    axial: f32,
}

impl Coefficients {
    fn scaled([tangential, radial, axial]: [f64; 3], hardness: f64, slice_mm: f64) -> Self {
        let scaled = |coefficient: f64| coefficient as f32 * hardness as f32 * slice_mm as f32;
        Self { tangential: scaled(tangential), radial: scaled(radial), axial: scaled(axial) }
    }
}

fn lanes(value: impl FnMut(usize) -> f32) -> Lanes {
    Lanes(std::array::from_fn(value))
}

impl Coefficients {
    /// Those of a force that grows with the chip, turned through the band's lead angles: tangential,
    /// inwards and along z.
    fn of_chip(self, band: &Band) -> [Lanes; 3] {
        let sin = &band.lead_sin.0;
        let cos = &band.lead_cos.0;
        [
            lanes(|_| self.tangential),
            lanes(|i| self.radial * sin[i] + self.axial * cos[i]),
            lanes(|i| self.axial * sin[i] - self.radial * cos[i]),
        ]
    }

    /// The same for a force that grows with the length of the edge.
    fn of_edge(self, band: &Band) -> [Lanes; 3] {
        let sin = &band.lead_sin.0;
        let cos = &band.lead_cos.0;
        [
            lanes(|i| self.tangential / sin[i]),
            lanes(|i| self.radial + self.axial * cos[i] / sin[i]),
            lanes(|i| self.axial - self.radial * cos[i] / sin[i]),
        ]
    }
}

impl Edge {
    /// Sets one part of each of its three loads.
    fn load(&mut self, part: impl Fn(&mut Load) -> &mut Lanes, values: [Lanes; 3]) {
        for (load, value) in
            [&mut self.tangential, &mut self.inwards, &mut self.along_z].into_iter().zip(values)
        {
            *part(load) = value;
        }
    }
}

/// Where the tool stands as a revolution begins.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// How far its axis is past the start of the work.
    pub entered_mm: f64,
    /// How far it is short of the end.
    pub left_mm: f64,
    /// Its place along the cut, from 0 to 1.
    pub along: f64,
}

impl Place {
    /// Far from both ends of the work.
    pub fn inside(along: f64) -> Self {
        Self { entered_mm: FAR_MM, left_mm: FAR_MM, along }
    }
}

/// A cut in progress.
#[derive(Clone)]
pub struct Solver {
    pub(super) grid: Arc<Grid>,
    pub(super) modes: Rotor,
    /// How far the surface in each cell has been cut beyond the nominal path of the last tooth.
    pub(super) surface_mm: Vec<Lanes>,
    pub(super) trace: Vec<Row>,
    /// The bands of the first tooth, then those of the second, and so on.
    pub(super) edges: Vec<Edge>,
    pub(super) arcs: Vec<Arcs>,
    /// How far each tooth lies behind the least worn.
    pub(super) behind_mm: Vec<f64>,
    /// Whether each tooth leaves its own path as the surface, even where it is clear of the work.
    /// A sudden start then cuts no hollow, which would take many revolutions to feed past.
    pub(super) forgetful: bool,
    /// Whether an edge rubs even where it is clear of the work, as linear theory has it.
    pub(super) clinging: bool,
    /// The last revolution's change in motion alone. An edge's force can flicker with no chatter.
    pub(super) unrest: f32,
}

impl Solver {
    /// A tool at rest, facing the surface that a rigid tool would have left.
    pub fn new(grid: Arc<Grid>) -> Self {
        let mut edges = Vec::with_capacity(grid.delays.len() * grid.bands.len());
        for tooth in 0..grid.delays.len() {
            for band in 0..grid.bands.len() {
                let runout_mm = grid.runouts_mm[tooth * grid.bands.len() + band];
                edges.push(Edge {
                    runout_mm,
                    feed_mm: grid.feed_mm(tooth) as f32,
                    ..Edge::default()
                });
            }
        }
        Self {
            modes: Rotor::default(),
            surface_mm: vec![Lanes::default(); grid.cells.len()],
            trace: vec![Row::default(); grid.steps],
            edges,
            arcs: vec![Arcs::default(); grid.bands.len()],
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

    /// Sets the work and the teeth of the coming revolutions.
    pub fn set(&mut self, engagement: &Engagement, teeth: &[Tooth]) {
        let grid = &*self.grid;
        let material = &grid.setup.material;
        let scaled =
            |coefficients| Coefficients::scaled(coefficients, engagement.hardness, grid.slice_mm);
        let of_chip = scaled([material.ktc_n_mm2, material.krc_n_mm2, material.kac_n_mm2]);
        let of_edge = [material.kte_n_mm, material.kre_n_mm, material.kae_n_mm];
        let has_size_effect = material.size_effect_um > 0.0;
        let [kte_n_mm, kre_n_mm, kae_n_mm] = if has_size_effect { [0.0; 3] } else { of_edge };
        // ṙ / V is the plunge of one step over the way that the edge goes in it.
        let damping =
            material.process_damping_n_mm / (grid.step_rad() * grid.setup.tool.radius_mm());
        for (tooth, edges) in teeth.iter().zip(self.edges.chunks_mut(grid.bands.len())) {
            let flank_n_mm = tooth.rubbing_n_mm;
            let rubbing =
                scaled([kte_n_mm + FLANK_FRICTION * flank_n_mm, kre_n_mm + flank_n_mm, kae_n_mm]);
            for (edge, band) in edges.iter_mut().zip(&grid.bands) {
                edge.reach_mm =
                    Lanes(edge.runout_mm.0.map(|runout| runout - tooth.behind_mm as f32));
                edge.load(|load| &mut load.per_chip, of_chip.of_chip(band));
                edge.load(|load| &mut load.rubbing, rubbing.of_edge(band));
                if has_size_effect {
                    edge.per_size_mm = Lanes(
                        band.lead_sin.0.map(|sin| sin * (1e3 / material.size_effect_um) as f32),
                    );
                    edge.load(|load| &mut load.building, scaled(of_edge).of_edge(band));
                }
                if damping > 0.0 {
                    edge.load(
                        |load| &mut load.per_plunge,
                        scaled([DAMPING_FRICTION * damping, damping, 0.0]).of_chip(band),
                    );
                }
            }
        }
        self.arcs.clone_from(&engagement.arcs);
        self.behind_mm.clear();
        self.behind_mm.extend(teeth.iter().map(|tooth| tooth.behind_mm));
    }

    /// Turns once, and gives the change from the revolution before as a share of the peak.
    /// Whether it is `traced` changes no result.
    pub fn revolve(&mut self, place: Place, traced: bool) -> f32 {
        let advance_mm = self.grid.advance_mm();
        let reach_mm = self.grid.setup.tool.radius_mm() + 2.0 * advance_mm;
        let is_at_an_end = place.entered_mm < advance_mm || place.left_mm < reach_mm;
        let Material { size_effect_um, process_damping_n_mm, .. } = self.grid.setup.material;
        // The further terms slow each step, so a cut that has none has kernels of its own.
        let has_further_terms = size_effect_um > 0.0
            || process_damping_n_mm > 0.0
            || self.grid.setup.modes.are_corrected();
        match (has_further_terms, traced, is_at_an_end) {
            (true, _, false) => widest!(simd => self.march::<_, true, false, true>(simd, place)),
            (true, _, true) => widest!(simd => self.march::<_, true, true, true>(simd, place)),
            (false, false, false) => {
                widest!(simd => self.march::<_, false, false, false>(simd, place))
            }
            (false, false, true) => {
                widest!(simd => self.march::<_, false, true, false>(simd, place))
            }
            (false, true, false) => {
                widest!(simd => self.march::<_, true, false, false>(simd, place))
            }
            (false, true, true) => widest!(simd => self.march::<_, true, true, false>(simd, place)),
        }
    }

    /// Whether chatter has cut so deep a hollow that the teeth mostly find nothing. The tool then
    /// looks as calm as one that has settled.
    pub(super) fn is_clear(&self) -> bool {
        let grid = &self.grid;
        let cutting =
            grid.stretches.iter().flat_map(|stretch| &self.trace[stretch.cutting.clone()]);
        let moves_mm = cutting.flat_map(|row| &row[column::DISPLACEMENT..]);
        let farthest_mm = moves_mm.fold(0.0, |farthest, moved: &f32| moved.abs().max(farthest));
        let slack_mm = grid.advance_mm() + grid.setup.tool.runout_um * 1e-3;
        let reach_mm = 2.0
            * farthest_mm
            * grid.setup.modes.regeneration(grid.setup.cut.spindle_rpm).max(1.0) as f32
            + slack_mm as f32;
        let is_hollow = |cell: &&Lanes| cell.0.iter().any(|&depth_mm| depth_mm > reach_mm);
        2 * self.surface_mm.iter().filter(is_hollow).count() > self.surface_mm.len()
    }

    /// One row for each step of the last revolution, if that was traced.
    pub fn trace(&self) -> &[Row] {
        &self.trace
    }
}
