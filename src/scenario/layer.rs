//! One file of a scenario, with the files that it extends.

use super::{VERSION, builtin, tree};
use crate::error::nearest;
use crate::formats::YamlFile;
use crate::{Error, Invalid, Result, formats};
use serde_yaml::{Mapping, Value};
use std::path::{Path, PathBuf};

const BYTES_MAX: u64 = 1 << 20;
const FILES_MAX: usize = 32;

/// Parses text, and adds the files that it extends and then itself to `layers`.
pub(super) fn parse(
    origin: &str,
    text: String,
    folder: &Path,
    depth: usize,
    layers: &mut Vec<YamlFile>,
) -> Result<()> {
    let mut layer = YamlFile::parse(origin, text, "a scenario")?;
    let Some(keys) = layer.tree.as_mapping_mut() else {
        return Err(Error::Input(format!(
            "{origin} is not a scenario: it has no keys; `millrig init` writes one to start from"
        )));
    };
    let version = keys.get("version").and_then(Value::as_u64);
    let extends = keys.remove("extends");
    let fault = |key: &str, problem: String| layer.fault(&Invalid { key: key.into(), problem });
    if version.is_some_and(|version| version > VERSION.into()) {
        return Err(fault(
            "version",
            format!("this release reads scenarios up to version {VERSION}; upgrade millrig"),
        ));
    }
    for parent in extends
        .iter()
        .flat_map(|value| value.as_sequence().map_or(std::slice::from_ref(value), |list| list))
    {
        let name =
            parent.as_str().ok_or_else(|| fault("extends", "give a name or a path".into()))?;
        if depth + layers.len() >= FILES_MAX {
            return Err(fault(
                "extends",
                format!("files extend each other in a circle, or there are over {FILES_MAX}"),
            ));
        }
        let (origin, text, folder) = find(name, folder, Some(origin))
            .map_err(|error| fault("extends", error.to_string()))?;
        parse(&origin, text, &folder, depth + 1, layers)?;
    }
    if let Some(Value::String(model)) =
        layer.tree.get_mut("roughness").and_then(|keys| keys.get_mut("model"))
    {
        *model = folder.join(&model).display().to_string();
    }
    // A word of the command that names a file beside the scenario means that file.
    if let Some(command) = layer.tree.get_mut("policy").and_then(|keys| keys.get_mut("command"))
        && let Some(words) = command
            .as_str()
            .map_or_else(|| serde_yaml::from_value(command.clone()).ok(), shlex::split)
    {
        let placed = |word: String| {
            Some(folder.join(&word))
                .filter(|path| path.is_file())
                .map_or(word, |path| path.display().to_string())
        };
        *command = words.into_iter().map(placed).collect();
    }
    layers.push(layer);
    Ok(())
}

/// The name, text and folder of a scenario file, or else of a built-in. A file may extend the
/// built-in whose name it shares.
pub(super) fn find(
    name: &str,
    folder: &Path,
    asking: Option<&str>,
) -> Result<(String, String, PathBuf)> {
    let path = folder.join(name);
    let origin = path.display().to_string();
    match builtin::text(name) {
        Some(text) if !path.is_file() || asking == Some(&origin) => {
            Ok((name.into(), text.into(), folder.into()))
        }
        None if !path.exists() => {
            let way_out = match nearest(name, builtin::builtin_names()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!(
                    "the built-in ones are {}",
                    builtin::builtin_names().collect::<Vec<_>>().join(", ")
                ),
            };
            Err(Error::Input(format!(
                "there is no file or built-in scenario `{origin}`; {way_out}"
            )))
        }
        _ => Ok((
            origin,
            formats::read_text(&path, BYTES_MAX)?,
            path.parent().unwrap_or(folder).into(),
        )),
    }
}

/// Replaces a preset's name, alone or under `preset`, by its values. Says whether there was one.
fn unfold_preset(value: &mut Value, kind: &str, key: &str) -> Result<bool, Invalid> {
    let (name, own) = match value {
        Value::String(name) => (name.clone(), Mapping::new()),
        Value::Mapping(own) if own.contains_key("preset") => (
            own.remove("preset")
                .and_then(|name| name.as_str().map(String::from))
                .unwrap_or_default(),
            own.clone(),
        ),
        _ => return Ok(false),
    };
    *value = builtin::preset(kind, &name).ok_or_else(|| {
        let known = builtin::preset_names(kind);
        let way_out = nearest(&name, known.iter().copied())
            .map_or(format!("use one of {}", known.join(", ")), |near| {
                format!("did you mean `{near}`?")
            });
        Invalid { key: key.into(), problem: format!("there is no preset `{name}`; {way_out}") }
    })?;
    tree::merge(value, own.into());
    Ok(true)
}

/// Lays the keys of one file over what the files before it gave.
pub(super) fn lay(merged: &mut Value, mut over: Value) -> Result<(), Invalid> {
    let (Some(base), Some(keys)) = (merged.as_mapping_mut(), over.as_mapping_mut()) else {
        return Ok(());
    };
    // A heading with nothing under it changes nothing. No height, though, means the whole wall.
    keys.retain(|key, value| !value.is_null() || key == "height_mm");
    for kind in ["tool", "material", "modes"] {
        let Some(value) = keys.get_mut(kind) else { continue };
        // A material that is given by its coefficients has no others by default.
        let replaces_default = kind == "material"
            && base.get(kind).is_some_and(Value::is_string)
            && value.get("ktc_n_mm2").is_some();
        if unfold_preset(value, kind, kind)? || replaces_default {
            base.remove(kind);
        }
        base.get_mut(kind).map(|below| unfold_preset(below, kind, kind)).transpose()?;
    }
    for (name, tool) in keys.get_mut("tools").and_then(Value::as_mapping_mut).into_iter().flatten()
    {
        unfold_preset(tool, "tool", &format!("tools.{}", name.as_str().unwrap_or_default()))?;
    }
    if let Some(cuts) = keys.get("cut").filter(|cut| cut.is_sequence()).cloned() {
        keys.remove("cut");
        keys.insert("cuts".into(), cuts);
    }
    if let Some(policy) = keys.get_mut("policy") {
        if policy.is_string() {
            *policy = Mapping::from_iter([("name".into(), policy.clone())]).into();
        }
        if let (Some(name), Some(Value::Mapping(below))) =
            (policy.get("name"), base.get_mut("policy"))
            && below.get("name").is_some_and(|before| before != name)
        {
            below.retain(|key, _| {
                !crate::policy::PolicySettings::TUNED_KEYS.iter().any(|tuned| key == tuned)
            });
        }
    }
    tree::merge(merged, over);
    Ok(())
}

/// Fills in what depends on all the files: the default material, what `cuts` take from `cut`, and what a
/// tool's own wear takes from `wear`.
pub(super) fn complete(merged: &mut Value) -> Result<(), Invalid> {
    unfold_preset(&mut merged["material"], "material", "material")?;
    let shared = merged.get("cut").cloned().unwrap_or_default();
    for cut in merged.get_mut("cuts").and_then(Value::as_sequence_mut).into_iter().flatten() {
        let own = std::mem::replace(cut, shared.clone());
        tree::merge(cut, own);
    }
    let shared = merged.get("wear").cloned().unwrap_or_default();
    let complete_wear = |tool: &mut Value| {
        if let Some(wear) = tool.get_mut("wear") {
            let own = std::mem::replace(wear, shared.clone());
            tree::merge(wear, own);
        }
    };
    if let Some(tool) = merged.get_mut("tool") {
        complete_wear(tool);
    }
    for (_, tool) in merged.get_mut("tools").and_then(Value::as_mapping_mut).into_iter().flatten() {
        complete_wear(tool);
    }
    Ok(())
}
