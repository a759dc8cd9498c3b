//! One function for each command: a checked request in, a result out.
//!
//! A request is a plain struct. Its `new` takes what the command requires and gives the command's
//! defaults for the rest, and the function checks it. A result serialises to the JSON that the
//! command prints, and as a [`Report`] it gives the text, the page, the table and the files.
//!
//! Long work tells a [`Progress`] how far it has come, and is cancelled through it. Pass `&()` to
//! follow nothing. Work runs on rayon's current pool, and its result is the same on any number of
//! threads. The studies and `replay` take an [`OwnPolicy`].
//!
//! # Errors
//!
//! Every function gives [`Error::Input`](crate::Error::Input) for a wrong request or file,
//! [`Error::Fault`](crate::Error::Fault) if a link or a policy fails, and
//! [`Error::Cancelled`](crate::Error::Cancelled) once it is cancelled. A check that fails is no
//! error: see [`Report::passed`].

mod calibrate;
mod common;
mod compare;
mod cut;
mod falsify;
mod features;
mod fit;
mod go_live;
pub mod hil;
mod init;
mod inspect;
mod lobes;
mod merge;
mod predict;
mod replay;
mod run;
mod schema;
mod shard;
mod simulate;
mod test;
mod tune;

pub use crate::study::{OwnPolicy, Progress, Share, Work};
pub use calibrate::{
    CalibrateRequest, CalibrateResult, CutsRequest, DriftRequest, Feeds, ForcesRequest,
    HammerChannels, ModesRequest, ResponseAxis, calibrate,
};
pub use common::{
    Changes, Destination, Detail, Journaling, LogOptions, NamedTable, Report, SEEDS_MAX,
    SeedsResult, SingleRun, shell_line,
};
pub use compare::{CompareRequest, CompareResult, compare};
pub use cut::{CutRequest, CutResult, cut};
pub use falsify::{FalsifyRequest, FalsifyResult, falsify};
pub use features::{FeaturesRequest, FeaturesResult, Spindle, features};
pub use fit::{FitRequest, FitResult, fit};
pub use go_live::{GoLiveRequest, GoLiveResult, go_live};
pub use init::{InitRequest, InitResult, init};
pub use inspect::{InspectRequest, InspectResult, inspect};
pub use lobes::{LobesRequest, LobesResult, Speeds, lobes};
pub use merge::{CommandReader, MergeRequest, MergeResult, StudyResult, merge};
pub use predict::{PredictRequest, PredictResult, predict};
pub use replay::{ReplayRequest, ReplayResult, replay};
pub use run::{RoughnessResult, RunRequest, RunResult, run};
pub use schema::schema;
pub use shard::{ShardRequest, ShardResult, StudyRequest, shard};
pub use simulate::{SignalFiles, SimulateRequest, SimulateResult, TableFormat, simulate};
pub use test::{TestRequest, TestResult, test};
pub use tune::{TuneRequest, TuneResult, tune};
