//! The loop called once or many times: seeds, comparison, tuning, falsification and regression.

mod capture;
pub mod compare;
mod contact;
pub mod falsify;
mod floor;
pub mod hil;
mod journal;
mod offset_map;
mod own_policy;
mod progress;
pub mod regression;
mod replay;
mod roughness;
mod run;
mod runner;
mod seeds;
pub mod stress;
mod survey;
pub mod tune;
mod variant;

pub use capture::{Capture, Level};
pub use contact::{ChannelLevel, Contact, InputTrial, ReportedFormat};
pub use journal::{Shard, StudyJournal};
pub use offset_map::OffsetMap;
pub use own_policy::OwnPolicy;
pub use progress::{Progress, Work};
pub use replay::Replay;
pub use roughness::{Comparison, InputSet, Scored, Trial};
pub use run::{Judged, Run};
pub use runner::{Runner, Share, seed_range};
pub use seeds::{Outcome, Seeds, SizeFigures};
pub use survey::{ChannelSurvey, SpindleFinding, SpindleHint, Survey, SurveyOptions, Window};
pub use variant::Variant;

pub(crate) use capture::Recorder;
pub(crate) use own_policy::{make_policy, replay_policy, simulate_under};
pub(crate) use progress::{Cancellation, PassCounter, stop_if_cancelled};
