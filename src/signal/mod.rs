//! Channels, their conditioning and synchronisation, and the features taken from them.

mod channel;
mod health;
mod moments;
mod spline;
mod sync;

pub use channel::{Block, Channel, Layout};
pub use health::{Ailment, diagnose};
pub use moments::{FEATURES, Moments, STATISTICS, energy};
pub use spline::Spline;
pub use sync::Synchroniser;
