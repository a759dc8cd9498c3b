//! The values of some data items, from an agent's documents.

use crate::error::nearest;
use crate::formats::mtconnect::{Form, Observation, Reply, parse};
use crate::numeric::stats;
use std::collections::BTreeSet;

/// Why a document gave no values.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AgentError {
    /// The link's file names an item or a device that the agent lacks, or a name that is not unique.
    #[error("{0}")]
    Misnamed(String),
    /// The agent cannot be read now.
    #[error("{0}")]
    Unread(String),
}

/// What an agent said last.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentValues {
    /// One for each item; NaN where it cannot be trusted.
    pub values: Vec<f32>,
    /// Why one of them cannot.
    pub trouble: Option<String>,
    /// The agent's instance and its next sequence number, which move on while it hears its adapter.
    pub progress: (u64, u64),
}

/// Follows some data items, each by its id or its name.
pub struct AgentItems {
    wanted: Vec<String>,
    /// The time of each one's newest change.
    newest_s: Vec<f64>,
    instance: Option<u64>,
}

/// The latest observation of the item with this id, or else of the only one with this name.
fn find<'a>(observations: &'a [Observation], wanted: &str) -> Result<&'a Observation, AgentError> {
    if let Some(found) = observations.iter().rfind(|seen| seen.id == wanted) {
        return Ok(found);
    }
    let named: Vec<&Observation> = observations.iter().filter(|seen| seen.name == wanted).collect();
    let ids: BTreeSet<&str> = named.iter().map(|seen| seen.id.as_str()).collect();
    if ids.len() > 1 {
        return Err(AgentError::Misnamed(format!(
            "several items are named `{wanted}`; give one of their ids, {}, or add the device to \
             `agent`, as HOST:PORT/DEVICE",
            Vec::from_iter(ids).join(", ")
        )));
    }
    named.last().copied().ok_or_else(|| {
        let known = observations.iter().flat_map(|seen| [seen.name.as_str(), seen.id.as_str()]);
        let hint = nearest(wanted, known).map(|near| format!("; did you mean `{near}`?"));
        AgentError::Misnamed(format!("it has no item `{wanted}`{}", hint.unwrap_or_default()))
    })
}

/// An observation as one number. That of a time series is its mean.
fn value_of(observation: &Observation) -> Result<f32, &'static str> {
    let numbers = observation.numbers();
    match (observation.form, &numbers[..]) {
        (Form::Plain, [value]) => Ok(*value as f32),
        (Form::Series { .. }, [_, ..]) => Ok(stats::mean(&numbers) as f32),
        _ if observation.value.eq_ignore_ascii_case("UNAVAILABLE") => Err("is unavailable"),
        _ => Err("does not hold one number"),
    }
}

impl AgentItems {
    /// For these ids or names.
    pub fn new(wanted: &[String]) -> Self {
        Self { wanted: wanted.into(), newest_s: vec![f64::MIN; wanted.len()], instance: None }
    }

    /// Takes a reply to `/current`.
    pub fn take(&mut self, body: &str) -> Result<AgentValues, AgentError> {
        let (instance, next_sequence, observations) =
            match parse(body).map_err(AgentError::Unread)? {
                Reply::Streams { instance, next_sequence, observations } => {
                    (instance, next_sequence, observations)
                }
                Reply::Refused(code) if code == "NO_DEVICE" => {
                    return Err(AgentError::Misnamed("it has no such device (NO_DEVICE)".into()));
                }
                Reply::Refused(code) => {
                    return Err(AgentError::Unread(format!("it answers with the error {code}")));
                }
            };
        if self.instance.replace(instance) != Some(instance) {
            // An agent that has restarted may have had its clock set.
            self.newest_s.fill(f64::MIN);
        }
        let mut taken =
            AgentValues { values: Vec::new(), trouble: None, progress: (instance, next_sequence) };
        for (wanted, newest_s) in self.wanted.iter().zip(&mut self.newest_s) {
            let observation = find(&observations, wanted)?;
            // A relay may play old data again under new sequence numbers.
            let is_replayed = observation.time_s < *newest_s;
            *newest_s = newest_s.max(observation.time_s);
            let value = if is_replayed {
                Err("has a time that ran backwards")
            } else {
                value_of(observation)
            };
            taken.values.push(value.unwrap_or(f32::NAN));
            if let Err(why) = value {
                taken.trouble.get_or_insert(format!("`{wanted}` {why}"));
            }
        }
        Ok(taken)
    }
}
