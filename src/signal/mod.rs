//! Channels, their conditioning and synchronisation, and the features taken from them.

mod channel;
mod chatter;
mod cuts;
mod health;
mod moments;
mod orders;
mod speed;
mod spline;
mod sync;
mod telemetry;
mod tones;

pub use channel::{Block, Channel, Layout};
pub use chatter::{Judgement, Stability, judge};
pub use cuts::{find_cuts, isolate_cut};
pub use health::{Ailment, diagnose};
pub use moments::{FEATURES, Moments, STATISTICS, energy};
pub use orders::{ORDER_FEATURES, Orders};
pub use speed::{Repeat, repeat_of, spindle_near};
pub use spline::Spline;
pub use sync::Synchroniser;
pub use telemetry::{TELEMETRY_CHANNELS, Telemetry, telemetry_channels};
pub use tones::Tones;
