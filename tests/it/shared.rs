//! The reference data, which is not part of the project.

use std::path::{Path, PathBuf};

/// A file of the reference data: under `MILLRIG_SHARED`, or else `../shared`.
pub fn shared(path: &str) -> PathBuf {
    std::env::var_os("MILLRIG_SHARED")
        .map_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared"), PathBuf::from)
        .join(path)
}

/// Each labelled set of the reference data: its file, target, grouping columns and inputs.
pub fn labelled_sets() -> Vec<(String, &'static str, Vec<String>, Vec<String>)> {
    type IsInput = fn(usize, &str) -> bool;
    let sets: [(&str, &str, &str, IsInput); 6] = [
        ("ra-slotmill-aa6082/aa6082_bbd_surface_roughness.csv", "Ra", "N,f,d", |at, _| {
            (1..4).contains(&at)
        }),
        ("ra-turning-h13-forces/runs.csv", "Ra", "Condition", |at, _| (5..12).contains(&at)),
        ("ra-turning-12l14/data.csv", "Ra", "Vc,f,d", |at, _| (1..7).contains(&at)),
        ("wear-nasa-mill/runs.csv", "VB_mm", "case", |at, _| (4..7).contains(&at) || at > 9),
        ("wear-phm2010/cuts.csv", "wear_mean_um", "cutter", |at, _| at > 5),
        ("wear-vicomtech-turning/Dataset_Machine_tool_wear.csv", "Vb", "tool", |_, name| {
            !["Vb", "tool"].contains(&name)
        }),
    ];
    let described = sets.map(|(file, target, group, is_input)| {
        let names = millrig::formats::Table::read(&shared(&format!("data/{file}")))
            .unwrap()
            .names()
            .to_vec();
        let inputs = names
            .into_iter()
            .enumerate()
            .filter(|(at, name)| is_input(*at, name))
            .map(|(_, name)| name);
        (
            format!("data/{file}"),
            target,
            group.split(',').map(String::from).collect(),
            inputs.collect(),
        )
    });
    described.into()
}
