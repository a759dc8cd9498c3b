//! What an agent or an adapter says of one data item.

use crate::formats::common::number::ungrouped_number;

/// How an observation's value is to be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A number, the three numbers of a point, or words.
    Plain,
    /// Samples, of which the last was taken at the observation's time.
    Series {
        /// Their rate, unless only the device's model gives it.
        rate_hz: Option<f64>,
    },
    /// A condition or a message. A number in it is a code, and no measurement.
    Report,
}

/// One change of one data item.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// Its place in the agent's buffer.
    pub sequence: u64,
    /// When it happened.
    pub time_s: f64,
    /// The item's id, which is unique among all the devices of an agent.
    pub id: String,
    /// The item's name, or its id if it has none.
    pub name: String,
    /// The element's name, such as `RotaryVelocity`.
    pub kind: String,
    /// How to read the value.
    pub form: Form,
    /// The value. `UNAVAILABLE` is no value, and never zero.
    pub value: String,
}

impl Observation {
    /// Its measurements; none if it holds anything else.
    pub fn numbers(&self) -> Vec<f64> {
        if self.form == Form::Report {
            return Vec::new();
        }
        let numbers: Option<Vec<f64>> =
            self.value.split_whitespace().map(ungrouped_number).collect();
        numbers.unwrap_or_default()
    }
}
