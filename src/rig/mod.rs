//! The one loop that drives every kind of machine, with its guard, records and verdict.

mod checks;
mod drive;
mod effect;
mod event;
mod guard;
mod intake;
mod observer;
mod plan;
mod record;
mod register;
mod summary;

pub use checks::{Check, Checks, Verdict};
pub use drive::drive;
pub use event::{Answer, Event, Machine, PassStart, Stamped};
pub use guard::Guard;
pub use observer::Observer;
pub use plan::{CutPlan, Plan, PolicyMaker};
pub use record::{Log, PassRecord, Stop};
pub use summary::{FIGURES, Figure, Summary};

#[cfg(test)]
mod tests;
