//! One offset number: its policy, and what was requested, written and found in force.

use super::{Answer, Guard};
use crate::policy::{Observation, Policy};
use crate::{Error, Result};

/// After this many writes in a row that never took effect, compensation stops.
const LOST_WRITES_MAX: usize = 3;

pub(super) struct Register {
    pub policy: Box<dyn Policy>,
    guard: Guard,
    in_force_um: f64,
    /// Offsets written and not yet seen in force, oldest first.
    pending_um: Vec<f64>,
    tool_is_new: bool,
    /// Whether the control has reported it yet. A run that resumes does not start from zero.
    seen: bool,
    /// Why nothing is written until the next tool change.
    edited: Option<String>,
    /// Why nothing is written again.
    pub faulty: Option<String>,
}

impl Register {
    pub fn new(policy: Box<dyn Policy>, guard: Guard) -> Self {
        Self {
            policy,
            guard,
            in_force_um: 0.0,
            pending_um: Vec::new(),
            tool_is_new: false,
            seen: false,
            edited: None,
            faulty: None,
        }
    }

    /// Why it has stopped compensating, if it has.
    pub fn stopped(&self) -> Option<&String> {
        self.faulty.as_ref().or(self.edited.as_ref())
    }

    fn same(&self, a: f64, b: f64) -> bool {
        (a - b).abs() <= self.guard.resolution_um / 2.0 + 1e-6
    }

    /// Takes the value that the control reports.
    pub fn see(&mut self, offset_um: f64) {
        let seen = std::mem::replace(&mut self.seen, true);
        match self.pending_um.iter().rposition(|&written| self.same(written, offset_um)) {
            Some(index) => drop(self.pending_um.drain(..=index)),
            None if !seen || self.same(self.in_force_um, offset_um) || !self.guard.check_effect => {
            }
            None => {
                let from = self.in_force_um;
                self.edited = Some(format!(
                    "someone else changed the offset from {from:+.1} to {offset_um:+.1} µm"
                ));
            }
        }
        self.in_force_um = offset_um;
    }

    /// Takes the offset in force as a pass starts, and says if it is not the one last written.
    pub fn start(&mut self, offset_um: f64) -> Option<String> {
        self.see(offset_um);
        self.tool_is_new = false;
        let missing_um = self.pending_um.last().filter(|_| self.stopped().is_none()).copied();
        let unanswered = self.pending_um.len() >= LOST_WRITES_MAX;
        if unanswered && self.guard.check_effect {
            self.faulty =
                Some(format!("{LOST_WRITES_MAX} writes in a row did not reach the register"));
        }
        self.pending_um.drain(..usize::from(unanswered));
        missing_um.map(|written| {
            format!("{written:+.1} µm was written, but {offset_um:+.1} µm is in force")
        })
    }

    pub fn change_tool(&mut self) -> Result<()> {
        (self.in_force_um, self.tool_is_new, self.edited) = (0.0, true, None);
        self.pending_um.clear();
        self.policy.observe(&Observation::ToolChange)
    }

    /// Asks the policy, and gives what it requested with what the guard makes of that.
    pub fn decide(&mut self) -> Result<(f64, Answer)> {
        let decision = self.policy.decide(self.in_force_um)?;
        let wanted_um = decision.offset_um;
        if !wanted_um.is_finite() {
            return Err(Error::Fault(format!(
                "the policy asked for an offset of {wanted_um}; the offset was held"
            )));
        }
        if decision.new_tool && !self.tool_is_new {
            return Ok((wanted_um, Answer::NewTool));
        }
        let Some(total_um) =
            self.guard.admit(wanted_um, (!self.tool_is_new).then_some(self.in_force_um))
        else {
            return Ok((
                wanted_um,
                Answer::Hold("the offset in force is beyond the total limit".into()),
            ));
        };
        self.pending_um.push(total_um);
        Ok((wanted_um, Answer::Offset { total_um, probe: decision.probe }))
    }
}
