//! From YAML to a validated experiment.

mod builtin;
mod characteristic;
mod experiment;
mod factorial;
mod jobs;
mod layer;
pub use factorial::Factorial;
mod ranges;
mod schema;
mod source;
pub use schema::schema;
mod tree;

pub use builtin::{builtin_names, preset_names};
pub use characteristic::CharacteristicKeys;
pub use experiment::{Scenario, VERSION};
pub use ranges::{Range, Spread};
pub use serde_yaml::Value;
pub use source::Source;
pub(crate) use tree::{get, put};
