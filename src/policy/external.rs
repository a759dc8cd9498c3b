//! The user's own policy, as a child process that speaks JSON lines.

use super::{Decision, Needs, Observation, Policy, Settings};
use crate::{Error, Result};
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::time::Duration;

const PROTOCOL: u32 = 1;
const LINE_BYTES_MAX: u64 = 1 << 16;

/// Threads do the reading and writing, so a child that stops doing either cannot block the rig.
pub(super) struct External {
    child: Child,
    to_child: Option<Sender<String>>,
    replies: Receiver<String>,
    timeout: Duration,
    features: bool,
}

impl External {
    pub fn start(settings: &Settings, tolerance_um: f64) -> Result<Self> {
        let words = settings.command_words();
        let mut command = Command::new(&words[0]);
        let child = command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| {
            Error::Input(format!("policy.command: `{}` cannot be started: {error}", words[0]))
        })?;
        let (mut input, output) =
            (child.stdin.take().expect("it is piped"), child.stdout.take().expect("it is piped"));
        let ((to_child, lines), (reply, replies)) = (channel::<String>(), sync_channel(1));
        std::thread::spawn(move || {
            lines.into_iter().try_for_each(|line| input.write_all(line.as_bytes()))
        });
        std::thread::spawn(move || {
            let (mut output, mut line) = (BufReader::new(output), Vec::new());
            while output
                .by_ref()
                .take(LINE_BYTES_MAX)
                .read_until(b'\n', &mut line)
                .is_ok_and(|count| count > 0)
                && reply
                    .send(String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned())
                    .is_ok()
            {}
        });
        let timeout = Duration::from_secs_f64(settings.timeout_s);
        let policy = Self {
            child,
            to_child: Some(to_child),
            replies,
            timeout,
            features: settings.source == super::Source::Signals,
        };
        policy
            .send(&json!({ "event": "start", "protocol": PROTOCOL, "tolerance_um": tolerance_um }));
        Ok(policy)
    }

    /// A child that has gone is noticed when it fails to reply.
    fn send(&self, message: &serde_json::Value) {
        self.to_child.iter().for_each(|sender| _ = sender.send(format!("{message}\n")));
    }
}

impl Policy for External {
    fn needs(&self) -> Needs {
        Needs { features: self.features, estimate: None }
    }

    fn observe(&mut self, observation: &Observation) -> Result<()> {
        self.send(&json!(observation));
        Ok(())
    }

    fn decide(&mut self, in_force_um: f64) -> Result<Decision> {
        let fault = |problem: String| {
            Error::Fault(format!("the external policy {problem}; the offset was held"))
        };
        let shown = |line: &str| line.trim().chars().take(120).collect::<String>();
        if let Ok(line) = self.replies.try_recv() {
            return Err(fault(format!(
                "wrote `{}` without being asked; print anything else to stderr",
                shown(&line)
            )));
        }
        self.send(&json!({ "event": "decide", "in_force_um": in_force_um }));
        match self.replies.recv_timeout(self.timeout) {
            Ok(line) => serde_json::from_str(&line).map_err(|_| {
                fault(format!("replied `{}`, which has no finite `offset_um`", shown(&line)))
            }),
            Err(RecvTimeoutError::Timeout) => Err(fault(format!(
                "did not reply within {:?}; does it flush its output?",
                self.timeout
            ))),
            Err(RecvTimeoutError::Disconnected) => Err(fault("ended before it replied".into())),
        }
    }
}

impl Drop for External {
    /// Closes its input, and gives it a moment to end by itself.
    fn drop(&mut self) {
        self.to_child = None;
        let _ = self.replies.recv_timeout(Duration::from_millis(500));
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
