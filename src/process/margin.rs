//! The one verdict on whether a cut is stable, and how far it is from chatter.
//!
//! Linear theory gives the depth at which a small disturbance grows. A cut may chatter short of that,
//! once a blow or a little more stock makes its edges lose contact. It is then fragile, and not stable.

use super::{Engagement, Grid, Setup, Start, Tooth, settle, stability};
use serde::Serialize;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// No two blanks are alike, so a cut must also be calm at this many times its width.
const MORE_STOCK: f64 = 1.1;
/// The fragile limit is found to this share of its depth, and sought down to this share of the linear one.
const DEPTH_PRECISION: f64 = 0.04;
const DEPTH_SHARE_MIN: f64 = 0.01;
/// Every seed of a study asks about the same cuts, so this many answers are kept.
const VERDICTS_KEPT: usize = 64;

/// How far a cut is from chatter, at its own speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Margin {
    /// Whether it is shallower than both limits.
    pub stable: bool,
    /// Whether it is within the linear limit, and not stable all the same.
    pub fragile: bool,
    /// The limit of linear theory, if the search finds one.
    pub critical_depth_mm: Option<f64>,
    /// The depth from which it is not stable. That is the linear limit or less.
    pub fragile_depth_mm: Option<f64>,
    /// That depth over the cut's own. A stable cut has more than 1.
    pub chatter_margin: Option<f64>,
}

impl Setup {
    /// The linear limit at its own speed. The search may end once it has passed `enough_mm`.
    fn critical_depth_mm(&self, enough_mm: f64) -> Option<f64> {
        // A spindle that is too slow for the lobes is still judged in the time domain.
        stability::lobes_up_to(self, &[self.cut.spindle_rpm], enough_mm).ok()?[0].critical_depth_mm
    }

    /// Whether a sharp tool chatters at this depth, by the very test that a pass makes.
    fn chatters_at(&self, depth_mm: f64) -> bool {
        let width_mm = self.cut.radial_depth_mm;
        // Test cuts were made on real blanks already.
        let stock = if self.modes.are_corrected() { 1.0 } else { MORE_STOCK };
        let mut widths_mm = vec![(stock * width_mm).min(self.tool.diameter_mm), width_mm];
        widths_mm.dedup();
        widths_mm.into_iter().any(|width_mm| {
            let mut setup = self.clone();
            setup.cut.axial_depth_mm = depth_mm;
            setup.cut.radial_depth_mm = width_mm;
            let grid = Arc::new(Grid::new(&setup, width_mm));
            let teeth = vec![Tooth::default(); self.tool.flutes];
            let start = Start::Sudden { after: None, traced: false };
            settle(&grid, &Engagement::nominal(&grid), &teeth, start).chatters()
        })
    }

    fn is_stable_within(&self, critical_mm: Option<f64>) -> bool {
        let depth_mm = self.cut.axial_depth_mm;
        self.modes.rigid()
            || (critical_mm.is_none_or(|limit_mm| depth_mm < limit_mm)
                && !self.chatters_at(depth_mm))
    }

    /// [`Margin::stable`], without the search for the fragile limit.
    pub fn is_stable(&self) -> bool {
        static KEPT: Mutex<VecDeque<(Setup, bool)>> = Mutex::new(VecDeque::new());
        let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, is_stable)) = kept().iter().find(|(setup, _)| setup == self) {
            return is_stable;
        }
        let is_stable = self.is_stable_within(self.critical_depth_mm(self.cut.axial_depth_mm));
        let mut kept = kept();
        kept.truncate(VERDICTS_KEPT - 1);
        kept.push_front((self.clone(), is_stable));
        is_stable
    }

    /// The depth between a calm one and one that is not, at which chatter begins.
    fn onset_mm(&self, mut calm_mm: f64, mut restless_mm: f64) -> f64 {
        while restless_mm > (1.0 + DEPTH_PRECISION) * calm_mm {
            let middle_mm = (calm_mm * restless_mm).sqrt();
            if self.chatters_at(middle_mm) {
                restless_mm = middle_mm;
            } else {
                calm_mm = middle_mm;
            }
        }
        (calm_mm * restless_mm).sqrt()
    }
}

impl Margin {
    /// That of a sharp tool.
    pub fn of(setup: &Setup) -> Self {
        if setup.modes.rigid() {
            return Self { stable: true, ..Self::default() };
        }
        let depth_mm = setup.cut.axial_depth_mm;
        let critical_depth_mm = setup.critical_depth_mm(f64::INFINITY);
        let stable = setup.is_stable_within(critical_depth_mm);
        let top_mm = critical_depth_mm.unwrap_or(stability::deepest_mm(setup));
        let fragile = !stable && critical_depth_mm.is_none_or(|limit_mm| depth_mm < limit_mm);
        // The cut's own depth bounds the search, so that the verdict and the margin always agree.
        let calm_mm = if stable { depth_mm } else { DEPTH_SHARE_MIN * top_mm.min(depth_mm) };
        let just_within_mm = top_mm / (1.0 + DEPTH_PRECISION);
        let fragile_depth_mm = if fragile {
            Some(setup.onset_mm(calm_mm, depth_mm))
        } else if just_within_mm > calm_mm && setup.chatters_at(just_within_mm) {
            Some(setup.onset_mm(calm_mm, just_within_mm))
        } else {
            critical_depth_mm
        };
        let chatter_margin = fragile_depth_mm.map(|limit_mm| limit_mm / depth_mm);
        Self { stable, fragile, critical_depth_mm, fragile_depth_mm, chatter_margin }
    }
}
