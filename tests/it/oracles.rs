//! What millrig computes and writes, as Python's libraries see it.

use crate::support::{millrig_in, python_json};
use millrig::numeric::random::Random;
use millrig::signal::{Moments, Spline};
use serde_json::json;

#[test]
#[ignore = "needs Python"]
fn splines_and_features_match_scipy() {
    let mut random = Random::new(1, "oracle", 0);
    for count in [2, 3, 4, 5, 40] {
        let times: Vec<f64> =
            (0..count).map(|index| 0.05 * f64::from(index) + 0.02 * random.uniform()).collect();
        let values: Vec<f64> = times.iter().map(|_| 3.0 + random.normal()).collect();
        let mut samples = Vec::new();
        Spline::new(&times, &values).sample(0.0, 12_800.0, 640 * count as usize - 3, &mut samples);
        let (moments, ours) =
            (Moments::of(&samples), samples.iter().map(|&sample| f64::from(sample)));
        let ours = ours.chain(moments.statistics()).chain(moments.features());
        let theirs: Vec<f64> = serde_json::from_value(python_json(
            "scipy_features.py",
            &json!([times, values, samples.len()]).to_string(),
        ))
        .unwrap();
        assert_eq!(ours.clone().count(), theirs.len());
        ours.zip(theirs).for_each(|(a, b)| {
            assert!((a - b).abs() < 1e-4 * b.abs().max(1.0), "{count} knots: {a} against {b}")
        });
    }
}

#[test]
#[ignore = "needs Python"]
fn pandas_and_polars_open_the_tables_with_no_options() {
    for format in ["csv", "parquet"] {
        let folder = tempfile::tempdir().unwrap();
        let simulated = millrig_in(folder.path(), &format!("simulate shape-c45 --set passes=2 --set probe.interval=2 --out . --format {format} --json")).json();
        let opened = python_json("open_tables.py", &json!([folder.path(), format]).to_string());
        for channel in simulated["channels"].as_array().unwrap() {
            let theirs = &opened[channel["name"].as_str().unwrap()];
            assert!(
                theirs[0] == channel["samples"]
                    && (theirs[1].as_f64().unwrap() / channel["rms"].as_f64().unwrap() - 1.0).abs()
                        < 1e-5,
                "{channel}"
            );
        }
        assert_eq!(
            (&opened["probe.error_um"][0], &opened["truth.error_um"][0]),
            (&json!(5), &json!(10))
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn the_forest_ranks_and_predicts_as_scikit_learn_does() {
    use millrig::learn::{Forest, Growth, Rows, rmse};
    let mut random = Random::new(1, "oracle", 0);
    // Rounding makes ties, which a tree must never split.
    let rows = Rows::of(20, (0..20 * 700).map(|_| (4.0 * random.normal()).round() / 4.0));
    let targets: Vec<f64> =
        rows.iter().map(|x| 2.0 * x[3] + x[17] * x[17] + x[8] + 0.3 * random.normal()).collect();
    let forest = Forest::fit(&rows.take(0..500), &targets[..500], Growth::default(), 1);
    let theirs = python_json(
        "sklearn_forest.py",
        &json!([rows.iter().collect::<Vec<_>>(), targets]).to_string(),
    );
    assert!(
        (0..20).all(|feature| (forest.importances[feature] - theirs[0][feature].as_f64().unwrap())
            .abs()
            < 0.01),
        "{:?} {theirs}",
        forest.importances
    );
    assert!(
        (rmse(&forest.predict(&rows.take(500..700)), &targets[500..])
            / theirs[1].as_f64().unwrap()
            - 1.0)
            .abs()
            < 0.05
    );
}
