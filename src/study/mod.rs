//! The loop called once or many times: seeds, comparison, tuning, falsification and regression.

mod capture;
mod replay;
mod roughness;
mod run;
mod runner;
mod seeds;
mod survey;
mod tracked;

pub use capture::{Capture, Level, Recorder};
pub use replay::Replay;
pub use roughness::{Comparison, Given, Scored, Trial};
pub use run::{Judged, Run};
pub use runner::Runner;
pub use seeds::{Outcome, Seeds};
pub use survey::{Asked, Survey};
pub use tracked::{Tracked, Window};
