//! What users stored with any release still opens, and what a later one stores is refused.

use crate::support::{Ran, millrig_in, root, write};
use millrig::formats::{Stored, Table};
use millrig::link::{Journal, LinkSettings};
use millrig::part::Offset;
use millrig::predict::tabular::Model;
use serde_json::{Value, json};
use std::path::Path;

/// A copy of `tests/stored`, in which the first version mark of one file may be raised.
fn samples(newer: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("baselines")).unwrap();
    for place in ["", "baselines"] {
        for entry in root().join("tests/stored").join(place).read_dir().unwrap().flatten() {
            let name = Path::new(place).join(entry.file_name());
            let Ok(mut bytes) = std::fs::read(entry.path()) else { continue };
            if name == Path::new(newer) {
                let key = bytes.windows(7).position(|word| word == b"version").unwrap();
                *bytes[key..].iter_mut().find(|byte| byte.is_ascii_digit()).unwrap() = b'9';
            }
            write(folder.path(), name.to_str().unwrap(), bytes);
        }
    }
    folder
}

/// Runs a command on the sample as it is, after seeing it refuse the same under a newer version.
fn opened(name: &str, line: &str) -> Ran {
    let refused = millrig_in(samples(name).path(), line);
    assert!(
        refused.code == 2 && (refused.stdout + &refused.stderr).contains("upgrade millrig"),
        "{name}"
    );
    millrig_in(samples("").path(), &format!("{line} --json"))
}

#[test]
fn a_scenario_and_its_baseline_open() {
    assert_eq!(opened("job.yaml", "run job.yaml").json()["passes"].as_array().unwrap().len(), 4);
    assert_eq!(opened("baselines/job.json", "test job.yaml").code, 0);
    let moved = millrig_in(samples("").path(), "test job.yaml --set probe.interval=2");
    assert!(moved.code == 1 && moved.stdout.contains("probed was 4"), "{moved:?}");
}

#[test]
fn models_predict_what_they_did() {
    for (name, first_um) in [
        ("auto.json", 0.40656),
        ("auto-2.json", 0.41540),
        ("mlp.json", 0.45725),
        ("cnn-lstm.json", 0.42),
    ] {
        let found = opened(name, &format!("predict {name} runs.csv")).json();
        let value_um = found["predictions"][0]["value"].as_f64().unwrap();
        assert!((value_um - first_um).abs() < 1e-4, "{name}: {value_um}");
    }
}

fn stored_model(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(root().join("tests/stored").join(name)).unwrap()).unwrap()
}

#[test]
fn a_model_whose_parts_do_not_fit_is_refused_with_the_cause() {
    let mut model = stored_model("mlp.json");
    model["blend"]["members"][0][2]["mlp"]["layers"][0]["weights"]
        .as_array_mut()
        .unwrap()
        .truncate(2);
    let folder = samples("");
    write(folder.path(), "cut.json", model.to_string());
    let ran = millrig_in(folder.path(), "predict cut.json runs.csv");
    let cause = "cut.json: this model is damaged: a layer has 2 vectors of weights";
    assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    assert!(!ran.stderr.contains("panicked"), "{ran:?}");
}

/// Adds wrong sizes for the lists and whole numbers at or below a JSON pointer.
/// The items of a long list are alike, so only its first few are visited.
fn wrong_sizes(value: &Value, pointer: &str, found: &mut Vec<(String, Value)>) {
    let mut wrong = Vec::new();
    match value {
        Value::Array(items) if !items.is_empty() => {
            wrong.push(json!([]));
            wrong.push(json!(items[1..]));
            wrong.push(json!([&items[..], &items[..1]].concat()));
            for (index, item) in items.iter().enumerate().take(4) {
                wrong_sizes(item, &format!("{pointer}/{index}"), found);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                wrong_sizes(field, &format!("{pointer}/{key}"), found);
            }
        }
        _ => {
            if let Some(size) = value.as_u64() {
                let sizes = [0, 1, size + 1, 2 * size, u32::MAX.into(), u64::MAX];
                wrong.extend(sizes.map(Value::from));
            }
        }
    }
    found.extend(wrong.into_iter().map(|value| (pointer.to_string(), value)));
}

#[test]
fn a_model_with_any_wrong_size_is_refused_on_load_or_still_predicts() {
    let table = Table::read(&root().join("tests/stored/runs.csv")).unwrap();
    for name in ["auto.json", "auto-2.json", "mlp.json", "cnn-lstm.json"] {
        let sound = stored_model(name);
        let mut changes = Vec::new();
        wrong_sizes(&sound, "", &mut changes);
        assert!(changes.len() > 50, "{name}");
        for (pointer, value) in changes {
            let mut changed = sound.clone();
            *changed.pointer_mut(&pointer).unwrap() = value;
            let Ok(model) = Model::from_stored(Path::new(name), &changed.to_string()) else {
                continue;
            };
            let predictions = model.predict_table(&table).unwrap();
            assert!(predictions.iter().all(|found| found.value.is_finite()), "{name}: {pointer}");
        }
    }
}

#[test]
fn a_recording_replays() {
    for name in ["run.rec", "run-2.rec"] {
        let found = opened(name, &format!("hil replay {name} --policy none")).json();
        let passes = found["passes"].as_array().unwrap();
        let errors_um = passes.iter().map(|pass| pass["error_um"].as_f64().unwrap().round());
        assert_eq!(errors_um.collect::<Vec<_>>(), [31.0, 34.0, 44.0, 37.0], "{name}");
    }
}

#[test]
fn a_journal_of_writes_knows_the_register_and_the_stop() {
    for (name, wear, has_stop) in [("writes.jsonl", -38, false), ("writes-2.jsonl", 0, true)] {
        let open = |newer: &str| {
            let folder = samples(newer);
            let journal = Some(folder.path().join(name));
            Journal::open(&LinkSettings { journal, ..LinkSettings::default() })
        };
        let journal = open("").unwrap();
        let register = journal.registers[&Offset::radius(1)];
        assert_eq!((register.base.0, register.wear.0), (0, wear), "{name}");
        assert_eq!(journal.stop.is_some(), has_stop, "{name}");
        assert!(open(name).is_err_and(|error| error.to_string().contains("upgrade millrig")));
    }
}

#[test]
fn a_study_s_journal_and_shard_open() {
    let open = |newer: &str| {
        millrig::study::StudyJournal::resume(&samples(newer).path().join("study.jsonl"))
    };
    assert_eq!(open("").unwrap().known(), 2);
    assert!(open("study.jsonl").is_err_and(|error| error.to_string().contains("upgrade millrig")));
    let merge = |newer: &str| {
        // Only the release that made a shard merges it, so the sample is passed off as this one's.
        let (folder, release) = (samples(newer), env!("CARGO_PKG_VERSION"));
        let text = std::fs::read_to_string(folder.path().join("shard.jsonl")).unwrap();
        millrig::study::StudyJournal::merge(&[write(
            folder.path(),
            "shard.jsonl",
            text.replace("0.1.0", release),
        )])
    };
    assert_eq!(merge("").unwrap().0.known(), 2);
    assert!(merge("shard.jsonl").is_err_and(|error| error.to_string().contains("upgrade millrig")));
}
