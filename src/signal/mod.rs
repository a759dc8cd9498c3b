//! Channels, their conditioning and synchronisation, and the features taken from them.

mod channel;

pub use channel::{Block, Channel, Layout};
