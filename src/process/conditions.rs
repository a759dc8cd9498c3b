//! What changes along a pass, and from one pass to the next.

use super::Setup;
use crate::numeric::stats::lerp;

/// The state of one tooth.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tooth {
    /// The radial force of the worn flank, for each millimetre of edge.
    pub rubbing_n_mm: f64,
    /// How far the edge lies behind that of the least worn tooth.
    pub behind_mm: f64,
}

/// The conditions at one place on the wall.
#[derive(Clone, Debug, PartialEq)]
pub struct Conditions {
    /// The width really cut, after stock, offset, wear and heat.
    pub radial_depth_mm: f64,
    /// The factor on the material's coefficients.
    pub hardness: f64,
    /// Each tooth.
    pub teeth: Vec<Tooth>,
}

/// The tangential force of a worn flank over its radial force.
pub(super) const FLANK_FRICTION: f64 = 0.5;

/// An edge that has left the chip still rubs until it is this share of the feed clear of the
/// surface, which springs back. Without it, forces would jump as contact is lost.
pub(super) const SPRING_BACK: f64 = 0.02;

impl Conditions {
    /// A sharp tool in nominal stock.
    pub fn nominal(setup: &Setup) -> Self {
        let teeth = vec![Tooth::default(); setup.tool.flutes];
        Self { radial_depth_mm: setup.cut.radial_depth_mm, hardness: 1.0, teeth }
    }

    /// The conditions `share` of the way to `other`.
    pub fn towards(&self, other: &Self, share: f64) -> Self {
        let tooth = |(from, to): (&Tooth, &Tooth)| Tooth {
            rubbing_n_mm: lerp(from.rubbing_n_mm, to.rubbing_n_mm, share),
            behind_mm: lerp(from.behind_mm, to.behind_mm, share),
        };
        Self {
            radial_depth_mm: lerp(self.radial_depth_mm, other.radial_depth_mm, share),
            hardness: lerp(self.hardness, other.hardness, share),
            teeth: self.teeth.iter().zip(&other.teeth).map(tooth).collect(),
        }
    }
}
