//! A file of YAML, whose errors show the line at fault.

use super::yaml;
use crate::error::nearest;
use crate::{Error, Invalid, Result};
use serde::de::DeserializeOwned;
use serde_yaml::Value;

const PROBLEM_BYTES_MAX: usize = 300;

#[derive(Clone, Debug)]
pub struct YamlFile {
    /// Its path or built-in name.
    pub origin: String,
    text: String,
    pub tree: Value,
}

/// Turns the deserialiser's complaint into one for a person.
pub fn explain(error: &serde_path_to_error::Error<serde_yaml::Error>) -> Invalid {
    let key = error.path().to_string().replace('[', ".").replace(']', "");
    let cause = error.inner().to_string();
    // Read from text, an error also has its key and its place.
    let cause = cause.split(" at line ").next().unwrap_or_default();
    let problem = cause
        .split_once(": ")
        .filter(|(before, _)| !before.contains(' '))
        .map_or(cause, |(_, after)| after)
        .to_string();
    let quoted: Vec<&str> = problem.split('`').skip(1).step_by(2).collect();
    let problem = match &quoted[..] {
        [typed, known @ ..] if problem.starts_with("unknown ") => {
            let what = if problem.starts_with("unknown field") {
                "there is no such key"
            } else {
                "there is no such choice"
            };
            match nearest(typed, known.iter().copied()) {
                Some(near) => format!("{what}; did you mean `{near}`?"),
                None => format!("{what}; use one of {}", known.join(", ")),
            }
        }
        [missing] if problem.starts_with("missing field") => format!("`{missing}` is missing"),
        _ => {
            let wanted = match problem.rsplit_once(", expected ").map(|(_, wanted)| wanted) {
                Some("f64") => "a number, with a decimal point and no unit",
                Some("u64" | "u32" | "usize") => "a whole number, not below 0",
                Some("field identifier") => {
                    "numbers with a decimal point, since a comma parts keys"
                }
                Some("a boolean") => "true or false",
                Some("a sequence") => "a list, such as [a, b]",
                Some(wanted) if wanted.starts_with("struct") => "keys and values",
                _ => return Invalid { key, problem },
            };
            format!("give {wanted}")
        }
    };
    Invalid { key, problem }
}

impl YamlFile {
    /// Parses the text of a file that should be `what`, such as "a scenario".
    pub fn parse(origin: &str, text: String, what: &str) -> Result<Self> {
        let mut file = Self { origin: origin.into(), text, tree: Value::Null };
        file.tree = yaml::parse(&file.text).map_err(|error| {
            let cause = error.to_string();
            let problem = format!(
                "{origin} is not {what}: {}",
                cause.split(" at line ").next().unwrap_or_default()
            );
            let problem = &problem[..problem.floor_char_boundary(PROBLEM_BYTES_MAX)];
            error.location().map_or(Error::Input(problem.into()), |at| {
                file.at((at.line(), at.column()), problem)
            })
        })?;
        Ok(file)
    }

    /// Its content as settings. They are read from the text, where a name such as `007` keeps its spelling.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        let read = serde_path_to_error::deserialize(serde_yaml::Deserializer::from_str(&self.text));
        read.map_err(|error| self.fault(&explain(&error)))
    }

    /// An error that shows a line of this file.
    fn at(&self, (line, column): (usize, usize), problem: impl std::fmt::Display) -> Error {
        let shown: String =
            self.text.lines().nth(line - 1).unwrap_or_default().chars().take(200).collect();
        let origin = &self.origin;
        let margin = line.to_string().len();
        let indent = column.min(200);
        Error::Input(format!(
            "{problem}\n{:margin$}--> {origin}:{line}:{column}\n{line} | {shown}\n{:margin$} | {:>indent$}",
            "", "", "^"
        ))
    }

    /// An error that shows the line of `key`, if this file has it.
    pub fn blame(&self, key: &str, invalid: &Invalid) -> Option<Error> {
        Some(self.at(yaml::place(&self.text, key)?, invalid))
    }

    pub fn fault(&self, invalid: &Invalid) -> Error {
        self.blame(&invalid.key, invalid)
            .unwrap_or_else(|| Error::Input(format!("{}: {invalid}", self.origin)))
    }
}
