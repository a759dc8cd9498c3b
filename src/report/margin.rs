//! The margin to chatter, in the same words for every command.

use super::{Document, number};
use crate::process::stability::deepest_mm;
use crate::process::{Margin, Setup};
use serde::Serialize;

/// On published tests, a limit from a tap test alone was often off by more than this factor.
const SAFE_MARGIN: f64 = 2.0;

/// What was found for one cut of a part.
#[derive(Clone, Debug, Serialize)]
pub struct OfCut<T> {
    /// The cut's name.
    pub name: String,
    /// Whether it has any modes. With none, no cut chatters, and its stability is unknown.
    pub stability_known: bool,
    /// What was found.
    #[serde(flatten)]
    pub found: T,
    /// The cut.
    #[serde(skip)]
    pub setup: Setup,
}

/// How a sentence begins that is about the cut which is nearest to chatter.
pub(super) fn subject<T>(cuts: &[OfCut<T>], nearest: &OfCut<T>) -> String {
    match cuts.len() {
        1 => "The cut".into(),
        count => format!("Of {count} cuts, the one nearest to chatter is {}. It", nearest.name),
    }
}

pub(super) fn state(margin: &Margin) -> &'static str {
    match margin {
        Margin { stable: true, .. } => "stable",
        Margin { fragile: true, .. } => "fragile, and so not stable",
        _ => "not stable",
    }
}

/// The margin as a cell of a table.
pub(super) fn factor(margin: &Margin, setup: &Setup) -> String {
    let unsought = || format!("over {}", number(deepest_mm(setup) / setup.cut.axial_depth_mm));
    margin.chatter_margin.map_or_else(unsought, number)
}

/// The sentences that follow a cut's state.
pub(super) fn explained(margin: &Margin, setup: &Setup) -> String {
    let Some((limit_mm, times)) = margin.fragile_depth_mm.zip(margin.chatter_margin) else {
        return format!("It does not chatter down to {} mm.", number(deepest_mm(setup)));
    };
    let mut text = format!(
        "Its margin to chatter is {}: it is {} mm deep, and chatter may begin at {} mm.",
        number(times),
        number(setup.cut.axial_depth_mm),
        number(limit_mm)
    );
    if margin.fragile {
        text += " Linear theory calls it stable, but as it is or with a tenth more stock, it chatters once an edge loses contact.";
    } else if margin.stable && times < SAFE_MARGIN {
        text += if setup.modes.are_corrected() {
            " That rests on test cuts, and holds only near their speeds and depths; `millrig lobes` shows its doubt."
        } else {
            " A tap test alone can be further off than that, so try the cut; `millrig calibrate cuts` takes the results."
        };
    }
    if setup.material.process_damping_n_mm > 0.0 {
        text += " This counts on process damping.";
    }
    text
}

/// Tells of the cut of a part that is nearest to chatter.
pub(super) fn of_part(document: &mut Document, cuts: &[OfCut<Margin>]) {
    let room = |cut: &&OfCut<Margin>| cut.found.chatter_margin.unwrap_or(f64::INFINITY);
    if let Some(nearest) = cuts.iter().min_by(|one, other| room(one).total_cmp(&room(other))) {
        let subject = subject(cuts, nearest);
        document.text(format!(
            "{subject} is {}. {}",
            state(&nearest.found),
            explained(&nearest.found, &nearest.setup)
        ));
    }
}
