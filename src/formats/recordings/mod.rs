//! Recordings: channels of samples, streamed into a [`Sink`].

pub(super) mod arrays;
pub(super) mod catman;
mod clock;
pub(super) mod delimited;
pub(super) mod lvm;
pub mod mtconnect;
pub(super) mod parquet;
mod recording;
pub(super) mod sinumerik;
pub(super) mod tdms;
mod text;
mod track;
pub(super) mod uff;
pub(super) mod wav;

pub use recording::Recording;
pub use track::{Sink, Timing, Track};
