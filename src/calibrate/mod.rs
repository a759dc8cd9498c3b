//! From measurements to scenario parameters.

pub mod cuts;
pub mod drift;
pub mod forces;
pub mod hammer;
pub mod modes;

use serde::Serialize;
use serde_json::{Value, json};

/// A drawn value keeps this many standard errors clear of a limit, which one draw in 2,000 passes.
const LIMIT_ERRORS: f64 = 3.3;
/// The significant digits that a scenario is given of a value.
const VALUE_DIGITS: usize = 5;
/// Those of its standard error.
const ERROR_DIGITS: usize = 2;

/// A fitted number and its standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Estimate {
    /// The best value.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
}

fn rounded(value: f64, digits: usize) -> f64 {
    let decimals = digits - 1;
    format!("{value:.decimals$e}").parse().unwrap_or(value)
}

impl Estimate {
    /// As a scenario gives it: a normal distribution, narrowed if need be to stay within limits.
    pub fn drawn(self, low: f64, high: f64) -> Value {
        let value = rounded(self.value, VALUE_DIGITS).clamp(low, high);
        let room = (value - low).min(high - value);
        let error = rounded(self.error.min(room / LIMIT_ERRORS), ERROR_DIGITS);
        if error > 0.0 && self.error.is_finite() {
            json!({ "normal": [value, error] })
        } else {
            json!(value)
        }
    }
}

/// A value as one line of YAML.
fn flow_yaml(value: &Value) -> String {
    value.to_string().replace('"', "").replace(':', ": ").replace(',', ", ")
}

/// A scenario fragment as YAML, under a comment. Each key of a section takes one line.
pub fn fragment_yaml(comment: &[String], fragment: &Value) -> String {
    let mut text = String::new();
    for line in comment {
        text += &format!("# {}\n", line.replace(char::is_control, " "));
    }
    for (section, keys) in fragment.as_object().into_iter().flatten() {
        text += &format!("{section}:\n");
        for (key, value) in keys.as_object().into_iter().flatten() {
            let Some(items) = value.as_array().filter(|items| items.iter().any(Value::is_object))
            else {
                text += &format!("  {key}: {}\n", flow_yaml(value));
                continue;
            };
            text += &format!("  {key}:\n");
            for item in items {
                text += &format!("    - {}\n", flow_yaml(item));
            }
        }
    }
    text
}
