//! A scenario as it was written: its files, its overrides and its ranges.

use super::layer;
use super::{Range, Scenario, ranges, tree};
use crate::formats::read_stored;
use crate::formats::{YamlFile, explain, yaml};
use crate::{Error, Invalid, Result};
use serde_yaml::{Mapping, Value};
use std::path::Path;
use std::sync::Arc;

/// A scenario before its ranges are drawn.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    layers: Arc<Vec<YamlFile>>,
    /// The keys that were set from outside the files.
    overridden: Vec<String>,
    merged: Value,
    /// `merged` with the defaults that depend on it.
    completed: Value,
    ranges: Vec<Range>,
    nominal: Scenario,
    /// Whether the channels that it names are a link's, and so are not for the simulator to know.
    is_for_link: bool,
}

/// No key lies deeper than this.
const KEY_STEPS_MAX: usize = 16;

impl Source {
    /// Opens a YAML file, or a built-in scenario by its name.
    pub fn open(name: &str) -> Result<Self> {
        Self::open_with(name, &[])
    }

    /// The same, with `key.path=value` settings laid over it.
    pub fn open_with(name: &str, settings: &[String]) -> Result<Self> {
        let (origin, text, folder) = layer::find(name, Path::new(""), None)?;
        Self::unchecked(&origin, text, &folder)?.set(settings)
    }

    /// Reads a scenario from text. What it extends is sought from the working folder.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::unchecked(name, text.into(), Path::new(""))?.set(&[])
    }

    /// As [`Self::open_with`], where the channels of `features` and `roughness` may be a link's own.
    pub(crate) fn open_for_link(name: &str, settings: &[String]) -> Result<Self> {
        let (origin, text, folder) = layer::find(name, Path::new(""), None)?;
        Self { is_for_link: true, ..Self::unchecked(&origin, text, &folder)? }.set(settings)
    }

    /// The same for [`Self::parse`].
    pub(crate) fn parse_for_link(name: &str, text: &str) -> Result<Self> {
        Self { is_for_link: true, ..Self::unchecked(name, text.into(), Path::new(""))? }.set(&[])
    }

    fn unchecked(name: &str, text: String, folder: &Path) -> Result<Self> {
        let mut layers = Vec::new();
        layer::parse(name, text, folder, 0, &mut layers)?;
        let mut merged: Value = Mapping::from_iter([("material".into(), "c45".into())]).into();
        for (index, layer) in layers.iter().enumerate() {
            // These describe one file, and are not handed down.
            if index + 1 == layers.len()
                && let Some(keys) = merged.as_mapping_mut()
            {
                keys.retain(|key, _| key != "description" && key != "expect");
            }
            layer::lay(&mut merged, layer.tree.clone()).map_err(|invalid| layer.fault(&invalid))?;
        }
        Ok(Self {
            name: name.into(),
            layers: Arc::new(layers),
            overridden: Vec::new(),
            completed: Value::Null,
            merged,
            ranges: Vec::new(),
            nominal: Scenario::default(),
            is_for_link: false,
        })
    }

    /// This scenario with `key.path=value` settings laid over it.
    pub fn set(&self, settings: &[String]) -> Result<Self> {
        let parsed = settings.iter().map(|setting| {
            let fault = |problem: &dyn std::fmt::Display| {
                Error::Input(format!("--set {setting}: {problem}"))
            };
            let (key, value) =
                setting.split_once('=').ok_or_else(|| fault(&"write it as key.path=value"))?;
            Ok((key.trim().to_string(), yaml::parse(value).map_err(|error| fault(&error))?))
        });
        self.with(parsed.collect::<Result<Vec<_>>>()?)
    }

    /// This scenario with values put at dotted paths.
    pub fn with(&self, values: impl IntoIterator<Item = (String, Value)>) -> Result<Self> {
        let mut source = self.clone();
        for (key, value) in values {
            let key = key.replace('[', ".").replace(']', "");
            let fault = |problem| Error::from(Invalid { key: key.clone(), problem });
            if key.split('.').count() > KEY_STEPS_MAX || key == "extends" {
                return Err(fault("this cannot be set from outside a file".into()));
            }
            if key.split('.').any(|step| step.parse::<usize>().is_ok()) {
                tree::put(&mut source.merged, &key, value).map_err(fault)?;
            } else {
                let mut over = Value::Null;
                if let Some(part) = key.strip_prefix("material.")
                    && source.merged["material"].is_string()
                    && part != "preset"
                {
                    over["material"]["preset"] = source.merged["material"].clone();
                }
                tree::put(&mut over, &key, value).map_err(fault)?;
                layer::lay(&mut source.merged, over)?;
            }
            source.overridden.push(key);
        }
        source.settle().map_err(|invalid| source.blame(&invalid))?;
        Ok(source)
    }

    /// Finds the ranges, and checks the scenario at the centre and at each end of each.
    fn settle(&mut self) -> Result<(), Invalid> {
        self.completed = self.merged.clone();
        layer::complete(&mut self.completed)?;
        self.ranges.clear();
        ranges::gather(&self.completed, "", &mut self.ranges)?;
        // A key's type tells whether it is whole: the tree with all others whole then refuses a fraction.
        for range in &mut self.ranges {
            range.whole = true;
        }
        self.deserialised(Range::centre)?;
        for place in 0..self.ranges.len() {
            self.ranges[place].whole = false;
            self.ranges[place].whole = self.deserialised(Range::centre).is_err();
        }
        self.nominal = self.build(Range::centre)?;
        for range in &self.ranges {
            let (low, high) = range.ends();
            for end in [low, high] {
                let at_end =
                    |other: &Range| if other.key == range.key { end } else { other.centre() };
                if let Err(Invalid { key, problem }) = self.build(at_end) {
                    return Err(Invalid {
                        key,
                        problem: format!("where {} is {end}: {problem}", range.key),
                    });
                }
            }
        }
        Ok(())
    }

    /// The scenario with each range at a value, before any check.
    fn deserialised(&self, value: impl Fn(&Range) -> f64) -> Result<Scenario, Invalid> {
        let mut tree = self.completed.clone();
        for range in &self.ranges {
            tree::put(&mut tree, &range.key, range.value(value(range)))
                .map_err(|problem| Invalid { key: range.key.clone(), problem })?;
        }
        serde_path_to_error::deserialize(tree).map_err(|error| explain(&error))
    }

    fn build(&self, value: impl Fn(&Range) -> f64) -> Result<Scenario, Invalid> {
        let mut scenario = self.deserialised(value)?;
        if let Some(settings) = &mut scenario.roughness
            && let Some(path) = &settings.model
        {
            let known = self
                .nominal
                .roughness
                .as_ref()
                .filter(|known| known.model == settings.model)
                .and_then(|known| known.loaded.clone());
            let read = || {
                read_stored(Path::new(path)).map(Arc::new).map_err(|error| Invalid {
                    key: "roughness.model".into(),
                    problem: error.to_string(),
                })
            };
            settings.loaded = Some(known.map_or_else(read, Ok)?);
        }
        if self.is_for_link {
            scenario.check_all_but_channels()?;
        } else {
            scenario.check()?;
        }
        Ok(scenario)
    }

    /// Points at the last file that gave the key, or else at the nearest key above it.
    fn blame(&self, invalid: &Invalid) -> Error {
        let shared = invalid
            .key
            .strip_prefix("cuts.")
            .and_then(|rest| Some(format!("cut.{}", rest.split_once('.')?.1)));
        let listed = invalid.key.replacen("cuts.", "cut.", 1);
        let above = invalid.key.rmatch_indices('.').map(|(at, _)| &invalid.key[..at]);
        for key in
            [&invalid.key, &listed].into_iter().chain(&shared).map(String::as_str).chain(above)
        {
            if self
                .overridden
                .iter()
                .any(|set| set == key || set.starts_with(&format!("{key}.")) && key == invalid.key)
            {
                return Error::Input(format!("{invalid}\n --> set on the command line"));
            }
            if let Some(error) =
                self.layers.iter().rev().find_map(|layer| layer.blame(key, invalid))
            {
                return error;
            }
        }
        Error::Input(format!("{}: {invalid}", self.name))
    }

    /// The path or the built-in name that it was opened by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All that was written, in one tree that needs no other file.
    pub fn tree(&self) -> &Value {
        &self.completed
    }

    /// The numbers that are drawn for each seed.
    pub fn ranges(&self) -> &[Range] {
        &self.ranges
    }

    /// The scenario with every range at its centre.
    pub fn nominal(&self) -> &Scenario {
        &self.nominal
    }

    /// The scenario with each range at a value of its own.
    pub fn at(&self, values: &[f64]) -> Result<Scenario> {
        let value = |range: &Range| {
            self.ranges
                .iter()
                .zip(values)
                .find(|(other, _)| *other == range)
                .map_or(range.centre(), |(_, value)| *value)
        };
        self.build(value).map_err(|invalid| self.blame(&invalid))
    }

    /// This source with each range fixed at its centre.
    pub fn centred(&self) -> Result<Self> {
        let mut source = self.clone();
        source.merged = self.completed.clone();
        for range in &self.ranges {
            _ = tree::put(&mut source.merged, &range.key, range.value(range.centre()));
        }
        source.with([])
    }

    /// This source as reports show it where a user's policy of this name stood in for its own.
    pub(crate) fn with_policy_named(mut self, name: &str) -> Self {
        self.nominal.policy.name = name.into();
        self
    }

    /// Refuses the offline roughness study, which has no policy to try.
    pub fn closed_loop(self) -> Result<Self> {
        let offline = || {
            Error::Input(format!(
                "{} is an offline study with no policy; only `run`, `simulate` and `test` take it",
                self.name
            ))
        };
        if self.nominal.factorial.is_some() { Err(offline()) } else { Ok(self) }
    }

    /// As a file that needs no other and keeps its ranges: these keys of it, or all.
    pub fn yaml(&self, keys: &[&str]) -> String {
        let mut tree = self.completed.clone();
        tree["version"] = super::VERSION.into();
        if let Some(all) = tree.as_mapping_mut() {
            all.retain(|key, _| {
                key != "expect" && (keys.is_empty() || keys.iter().any(|kept| key == kept))
            });
        }
        serde_yaml::to_string(&tree).unwrap_or_default()
    }

    /// The scenario of one seed, with its ranges drawn.
    pub fn resolve(&self, seed: u64) -> Result<Scenario> {
        let drawn = if self.ranges.is_empty() {
            Ok(self.nominal.clone())
        } else {
            self.build(|range| range.draw(seed))
        };
        Ok(Scenario { seed, ..drawn.map_err(|invalid| self.blame(&invalid))? })
    }
}
