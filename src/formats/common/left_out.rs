//! What a reader did not take from a file.

use super::names::listed;
use std::collections::HashSet;

/// The names of what was left out, by the reason.
#[derive(Clone, Debug, Default)]
pub struct LeftOut {
    reasons: Vec<(String, Vec<String>)>,
    /// Each name, with the place of its reason.
    seen: HashSet<(usize, String)>,
}

impl LeftOut {
    /// Records a name once. The reason follows the words "left out", as in "as text".
    pub fn add(&mut self, name: &str, reason: &str) {
        let known = self.reasons.iter().position(|(its, _)| its == reason);
        let place = known.unwrap_or(self.reasons.len());
        if known.is_none() {
            self.reasons.push((reason.into(), Vec::new()));
        }
        if self.seen.insert((place, name.into())) {
            self.reasons[place].1.push(name.into());
        }
    }

    /// One note for each reason.
    pub fn notes(&self) -> Vec<String> {
        let note = |(reason, names): &(String, Vec<String>)| {
            let verb = if names.len() == 1 { "was" } else { "were" };
            format!("{} {verb} left out {reason}", listed(names))
        };
        self.reasons.iter().map(note).collect()
    }
}

/// A refusal, followed by the notes that may explain it.
pub fn with_notes(problem: &str, notes: &[String]) -> String {
    notes.iter().fold(problem.into(), |text, note| format!("{text}; {note}"))
}
