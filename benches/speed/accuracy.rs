//! `fit` beside single scikit-learn models, leaving one group out at a time.

use crate::harness::{Bench, peer, program_json};
use crate::shared::{labelled_sets, shared};
use millrig::numeric::stats;

pub fn measure(bench: &Bench) {
    if !bench.names("accuracy") {
        return;
    }
    let mut logarithms = std::collections::BTreeMap::<String, Vec<f64>>::new();
    for (file, target, group, features) in labelled_sets() {
        let (path, group, features) =
            (shared(&file).display().to_string(), group.join(","), features.join(","));
        let ours = program_json(&format!("fit '{path}' --target {target} --group {group} --features '{features}' --folds 500 --json"))["rmse"].as_f64().unwrap();
        let theirs = peer("sklearn_models.py", &[&path, target, &group, &features]);
        println!("{file}: auto {ours:.4}, {theirs}");
        for (name, rmse) in theirs.as_object().unwrap() {
            logarithms
                .entry(name.clone())
                .or_default()
                .push(libm::log(ours / rmse.as_f64().unwrap()));
        }
    }
    for (name, ratios) in logarithms {
        println!(
            "auto's RMSE over that of {name}, in geometric mean: {:.3}",
            libm::exp(stats::mean(&ratios))
        );
    }
}
