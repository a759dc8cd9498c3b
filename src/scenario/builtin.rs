//! The scenarios and presets that are compiled in.

use serde_yaml::Value;
use std::sync::LazyLock;

macro_rules! scenarios {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../scenarios/", $name, ".yaml")))),*]
    };
}

const SCENARIOS: &[(&str, &str)] = scenarios![
    "shape-c45"
    "shape-c45-published"
    "aluminium"
    "chatter"
    "housing"
    "production"
    "roughness-die-steel"
    "roughness-refresh"
    "sparse-probing"
    "thin-wall"
    "titanium"
    "fault-dead-sensor"
    "fault-probing"
    "fault-tool"
    "fault-wrong-sign"
];

static PRESETS: LazyLock<Value> = LazyLock::new(|| {
    crate::formats::yaml::parse(include_str!("presets.yaml")).expect("the presets are valid YAML")
});

/// The names of the built-in scenarios.
pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    SCENARIOS.iter().map(|(name, _)| *name)
}

/// The names of the presets for `tool`, `material` or `modes`.
pub fn preset_names(key: &str) -> Vec<&'static str> {
    PRESETS[key].as_mapping().into_iter().flatten().filter_map(|(name, _)| name.as_str()).collect()
}

pub(super) fn text(name: &str) -> Option<&'static str> {
    SCENARIOS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| *text)
}

pub(super) fn preset(key: &str, name: &str) -> Option<Value> {
    PRESETS[key].get(name.to_lowercase()).cloned()
}
