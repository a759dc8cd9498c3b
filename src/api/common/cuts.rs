//! The cuts that `cut` and `lobes` answer for.

use crate::process::{Margin, Setup};
use crate::report::physics::OfCut;
use crate::scenario::{Scenario, Source};
use crate::study::Progress;
use crate::{Error, Result};
use rayon::prelude::*;

/// The cut with this name or number, or else every cut, with each range at its centre.
pub fn choose_cuts(source: &Source, wanted: Option<&str>) -> Result<Vec<(String, Setup)>> {
    let all = source.nominal().setups();
    let Some(wanted) = wanted else { return Ok(all) };
    let count = all.len();
    let mut numbered = all.into_iter().zip(1_usize..);
    match numbered.find(|((name, _), number)| {
        name.eq_ignore_ascii_case(wanted) || wanted == number.to_string()
    }) {
        Some((chosen, _)) => Ok(vec![chosen]),
        None => {
            Err(Error::Input(format!("--cut: there is no such cut; use its name, or 1 to {count}")))
        }
    }
}

/// What was found for a cut.
pub fn of_cut<T>((name, setup): (String, Setup), found: T) -> OfCut<T> {
    OfCut { name, stability_known: !setup.modes.rigid(), found, setup }
}

/// The first of the cuts that are nearest to chatter.
pub fn nearest_to_chatter<T: Clone>(cuts: &[OfCut<T>], margin: impl Fn(&T) -> Margin) -> OfCut<T> {
    let room = |cut: &&OfCut<T>| margin(&cut.found).chatter_margin.unwrap_or(f64::INFINITY);
    cuts.iter()
        .min_by(|one, other| room(one).total_cmp(&room(other)))
        .expect("a part has a cut")
        .clone()
}

/// The margin of each cut of a scenario that has modes.
pub fn margins(scenario: &Scenario) -> Vec<OfCut<Margin>> {
    let judge = |named: (String, Setup)| {
        let margin = Margin::of(&named.1);
        of_cut(named, margin)
    };
    scenario.setups().into_par_iter().filter(|(_, setup)| !setup.modes.rigid()).map(judge).collect()
}

/// Says at once which cuts are not stable, since their passes are slow to simulate.
pub fn warn_of_chatter(margins: &[OfCut<Margin>], progress: &dyn Progress) {
    for cut in margins.iter().filter(|cut| !cut.found.stable) {
        progress.note(&format!("`{}` is not stable, so expect a slow run that fails; `millrig lobes` shows what would be", cut.name));
    }
}
