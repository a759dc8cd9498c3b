//! The one loop that drives every kind of machine, with its guard, records and verdict.

mod event;

pub use event::{Answer, Event, Machine, PassStart, Stamped};
