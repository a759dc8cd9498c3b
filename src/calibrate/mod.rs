//! From measurements to scenario parameters.

pub mod drift;
pub mod forces;
pub mod modes;
mod response;

pub use response::{Response, ResponseKind};

use serde::Serialize;
use serde_json::{Value, json};

/// A fitted number and its standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Estimate {
    /// The best value.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
}

impl Estimate {
    /// As a scenario gives it: a normal distribution, narrowed if need be to stay within limits.
    pub fn drawn(self, low: f64, high: f64) -> Value {
        let tidy =
            |value: f64, digits: usize| format!("{value:.digits$e}").parse().unwrap_or(value);
        let value: f64 = tidy(self.value, 4).clamp(low, high);
        match tidy(self.error.min((value - low).min(high - value) / 3.3), 1) {
            error if error > 0.0 && self.error.is_finite() => json!({ "normal": [value, error] }),
            _ => json!(value),
        }
    }
}

/// A scenario fragment as YAML, under a comment. Each key of a section takes one line.
pub fn fragment_yaml(comment: &[String], fragment: &Value) -> String {
    let flow =
        |value: &Value| value.to_string().replace('"', "").replace(':', ": ").replace(',', ", ");
    let mut text: String =
        comment.iter().map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect();
    for (section, keys) in fragment.as_object().into_iter().flatten() {
        text += &format!("{section}:\n");
        for (key, value) in keys.as_object().into_iter().flatten() {
            let listed = value
                .as_array()
                .map(|items| items.iter().map(|item| format!("\n    - {}", flow(item))).collect());
            text += &format!("  {key}:{}\n", listed.unwrap_or_else(|| format!(" {}", flow(value))));
        }
    }
    text
}
