//! What several commands share.

mod changes;
mod cuts;
mod destination;
mod log;
mod report;
mod seeds;
mod single_run;
mod study;
mod subject;

pub use changes::{Changes, shell_line};
pub use destination::Destination;
pub use log::LogOptions;
pub use report::{Detail, NamedTable, Report};
pub use seeds::SeedsResult;
pub use single_run::SingleRun;
pub use study::{Journaling, SEEDS_MAX};

pub(super) use changes::{as_reported, has_external_policy, total_passes};
pub(super) use cuts::{choose_cuts, margins, nearest_to_chatter, of_cut, warn_of_chatter};
pub(super) use destination::Form;
pub(super) use log::check_applies_to_log;
pub(super) use seeds::SeedsStudy;
pub(super) use study::{Study, check_seed_count, conduct, journal_path};
pub(super) use subject::Subject;

use crate::{Checked, Invalid};

/// Refuses a number that is given and is not above zero.
pub(super) fn check_positive(key: &str, value: Option<f64>) -> Checked {
    let is_positive = value.is_none_or(|value| value > 0.0 && value.is_finite());
    Invalid::unless(is_positive, key, "give a number above 0")
}
