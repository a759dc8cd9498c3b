//! FOCAS2 over Ethernet: a codec free of I/O, a native client, and FANUC's own library.

mod client;
pub mod codec;
mod library;

pub use client::Client;
pub(crate) use client::connect;
pub use library::Library;

use codec::{Reply, Request};

/// Carries commands to a control. After an error the next call connects afresh.
pub trait Transport {
    /// One reply for each request, in order.
    fn exchange(&mut self, requests: &[Request]) -> crate::Result<Vec<Reply>>;
}
