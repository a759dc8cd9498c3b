//! An MTConnect agent as a read-only source.

use crate::formats::mtconnect::{Reply, parse};
use std::io::{Read, Write};
use std::time::Duration;

/// An agent that has said nothing for this long has stale values.
const STALE_S: f64 = 10.0;

/// Follows some data items of one agent.
pub struct Agent {
    address: String,
    /// Each item's name, its value (NaN while unavailable) and the time of its last change.
    items: Vec<(String, f32, f64)>,
    /// The agent's instance, and the next sequence number of that instance.
    cursor: Option<(u64, u64)>,
    heard_s: f64,
}

impl Agent {
    /// For the agent at `host:port`.
    pub fn new(address: &str, items: &[String]) -> Self {
        Self {
            address: address.into(),
            items: items.iter().map(|name| (name.clone(), f32::NAN, f64::MIN)).collect(),
            cursor: None,
            heard_s: 0.0,
        }
    }

    /// The path to ask for next.
    pub fn request(&self) -> String {
        self.cursor.map_or("/current".into(), |(_, next)| format!("/sample?from={next}&count=1000"))
    }

    /// Takes a reply that came at `now_s`, and gives each item's value or why they cannot be trusted.
    pub fn take(&mut self, body: &str, now_s: f64) -> Result<Vec<f32>, String> {
        let before = self.cursor.take();
        let Reply::Streams { instance, next_sequence, observations } = parse(body)? else {
            return Err("the agent's buffer moved on".into());
        };
        if before.is_some_and(|(known, _)| known != instance) {
            return Err("the agent restarted".into());
        }
        (self.cursor, self.heard_s) = (
            Some((instance, next_sequence)),
            if observations.is_empty() { self.heard_s } else { now_s },
        );
        for seen in &observations {
            for (_, value, time_s) in self.items.iter_mut().filter(|item| item.0 == seen.name) {
                // A relay may play old data again under new sequence numbers.
                *value = seen
                    .value
                    .parse()
                    .ok()
                    .filter(|_| before.is_none() || seen.time_s >= *time_s)
                    .unwrap_or(f32::NAN);
                *time_s = seen.time_s.max(if before.is_some() { *time_s } else { f64::MIN });
            }
        }
        match self.items.iter().find(|item| item.1.is_nan()) {
            Some((name, ..)) => Err(format!("`{name}` is unavailable, or its time ran backwards")),
            None if now_s - self.heard_s > STALE_S => Err("the agent's values are stale".into()),
            None => Ok(self.items.iter().map(|item| item.1).collect()),
        }
    }

    /// Asks the agent for what has changed.
    pub fn poll(&mut self, now_s: f64) -> Result<Vec<f32>, String> {
        let (mut reply, request) = (
            String::new(),
            format!("GET {} HTTP/1.0\r\nHost: {}\r\n\r\n", self.request(), self.address),
        );
        let fetched = super::focas::connect(&self.address, Duration::from_millis(500)).and_then(
            |mut socket| {
                socket
                    .write_all(request.as_bytes())
                    .and_then(|()| socket.take(1 << 24).read_to_string(&mut reply))
            },
        );
        fetched.map_err(|error| format!("the agent at {}: {error}", self.address))?;
        self.take(reply.split_once("\r\n\r\n").map_or("", |(_, body)| body), now_s)
    }
}
