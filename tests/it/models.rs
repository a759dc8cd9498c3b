//! Roughness in the loop and in the paper's study, and models of users' tables.

use crate::support::{millrig, millrig_in, write};
use millrig::numeric::random::Random;
use serde_json::Value;

/// Forty runs of five windows each, whose target is `law` of the feed and the coating.
fn table(law: fn(f64, bool, &mut Random) -> f64) -> String {
    let mut random = Random::new(1, "table", 0);
    let run = |_| {
        let (feed, coated, level) =
            (random.between(1.0, 5.0), random.uniform() < 0.5, random.normal());
        let ra = law(feed, coated, &mut random);
        (0..5)
            .map(|_| {
                format!(
                    "{feed},{},{},{ra}\n",
                    if coated { "TiN" } else { "bare" },
                    level + 0.01 * random.normal()
                )
            })
            .collect::<String>()
    };
    format!("feed,coating,level,Ra\n{}", (0..40).map(run).collect::<String>())
}

#[test]
fn every_kind_learns_a_simple_law_and_comes_back_from_its_file() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "runs.csv",
        table(|feed, coated, random| 2.0 * feed + f64::from(coated) + 0.1 * random.normal()),
    );
    write(folder.path(), "new.csv", "Coating,Level,Feed\ntin,0,3\nDLC,0,3\nbare,,3\nbare,0,500\n");
    for kind in ["auto", "elm", "mlp", "forest", "ridge", "gp", "lstm", "cnn", "cnn-lstm"] {
        let fitted = millrig_in(
            folder.path(),
            &format!("fit runs.csv --target Ra --model {kind} --folds 4 --out {kind}.json --json"),
        )
        .json();
        assert!(
            fitted["model"] == kind && fitted["groups"] == 40 && fitted["r2"].as_f64() > Some(0.85),
            "{fitted}"
        );
        let found = millrig_in(folder.path(), &format!("predict {kind}.json new.csv --json"))
            .json()["predictions"]
            .take();
        let value = |row: usize, key: &str| found[row][key].as_f64().unwrap();
        assert!(
            value(0, "lower") < 7.0
                && 7.0 < value(0, "upper")
                && value(3, "value") < 13.0
                && found[2]["missing"] == 1,
            "{kind}: {found}"
        );
        assert_eq!(
            [0, 1, 2, 3].map(|row| found[row]["outside"] == true),
            [false, true, false, true]
        );
    }
}

#[test]
fn windows_of_one_run_cannot_earn_a_score_and_a_useless_model_says_so_first() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "runs.csv", table(|_, _, random| 5.0 + random.normal()));
    let ran = millrig_in(folder.path(), "fit runs.csv --target Ra");
    assert!(
        ran.stdout.lines().nth(1).unwrap().starts_with("This model is no better than the mean")
            && ran.stdout.contains("as 40 runs"),
        "{ran:?}"
    );
}

#[test]
fn a_model_of_recordings_predicts_roughness_in_the_loop() {
    let folder = tempfile::tempdir().unwrap();
    let ran = |line: &str| millrig_in(folder.path(), line);
    write(
        folder.path(),
        "job.yaml",
        "extends: shape-c45\ncut: {length_mm: 20}\nwear: {life_min: 0.7}\npolicy: fusion\nchecks: {ra_um: 5}\nsensors: {daq_rate_hz: 6400}",
    );
    let truth = ran("simulate job.yaml --out all.csv --json").json()["truth"].take();
    let signals = std::fs::read_to_string(folder.path().join("all.csv")).unwrap();
    let run = |pass: usize| {
        let rows = signals.lines().filter(|line| {
            [pass.to_string(), "pass".into()].contains(&line.split(',').nth(1).unwrap().into())
        });
        write(folder.path(), &format!("{pass}.csv"), rows.collect::<Vec<_>>().join("\n"));
        format!("{pass}.csv,{}\n", truth[pass - 1]["ra_um"])
    };
    write(folder.path(), "runs.csv", format!("file,Ra\n{}", (1..=20).map(run).collect::<String>()));
    assert!(ran("fit runs.csv --target Ra --out ra.json --json").json()["r2"].as_f64() > Some(0.5));
    let looped = ran("run job.yaml --seed 2 --set 'roughness={model: ra.json, refresh: false, new_tool_um: 0.75}' --json").json();
    assert!(
        looped["summary"]["ra_rmse_um"].as_f64() < Some(0.08)
            && looped["passes"].to_string().contains("predicted too rough"),
        "{}",
        looped["summary"]
    );
}

#[test]
fn the_refresh_halves_the_error_of_a_frozen_model_which_raises_the_alarm() {
    let [frozen, fresh] = [false, true].map(|refresh| {
        millrig(&format!(
            "run roughness-refresh --set passes=70 --set roughness.refresh={refresh} --json"
        ))
        .json()
    });
    let error = |run: &Value| run["summary"]["ra_rmse_um"].as_f64().unwrap();
    println!("frozen {}, refreshed {}", error(&frozen), error(&fresh));
    assert!(
        error(&fresh) < 0.5 * error(&frozen) && frozen["passes"].to_string().contains("drifted")
    );
}

#[test]
fn the_random_split_flatters_the_paper_s_model() {
    let study = millrig("run roughness-die-steel --set factorial.rivals=false --json").json();
    let mape = |model: usize, split: &str| {
        study["models"][model][format!("{split}_mape_percent")]["mean"].as_f64().unwrap()
    };
    assert!(study["verdict"] == "pass" && study["summary"]["runs"] == 64);
    assert!(
        3.0 * mape(0, "random_split") < mape(0, "by_run") && mape(0, "by_run") < mape(2, "by_run")
    );
}

#[test]
fn a_missing_input_or_a_constant_that_changes_widens_the_interval() {
    let (folder, row) = (tempfile::tempdir().unwrap(), |row: u32| {
        format!("{},2,{}\n", row % 17, 3 * (row % 17) + row % 2)
    });
    write(folder.path(), "old.csv", format!("x,k,y\n{}", (0..60).map(row).collect::<String>()));
    write(folder.path(), "new.csv", "x,k\n8,2\n,2\n8,9\n");
    millrig_in(folder.path(), "fit old.csv --target y --out model.json");
    let found =
        millrig_in(folder.path(), "predict model.json new.csv --json").json()["predictions"].take();
    let width =
        |row: usize| found[row]["upper"].as_f64().unwrap() - found[row]["lower"].as_f64().unwrap();
    assert!(width(0) < 10.0 && width(1) > 40.0 && width(2) > 40.0, "{found}");
    assert!(found[0]["outside"] == false && found[2]["outside_inputs"][0] == "k");
}

/// Wear of 10 µm a minute on four tools, with a force that follows the feed.
fn worn_tools(folder: &std::path::Path) {
    let mut random = millrig::numeric::random::Random::new(1, "tools", 0);
    let mut table = String::from("tool,minutes,feed_mm,force_n,vb_um\n");
    for row in 0..80 {
        let (minutes, feed_mm) = (f64::from(row % 20 + 1), random.between(0.05, 0.2));
        let force_n = 2000.0 * feed_mm + 3.0 * random.normal();
        table += &format!(
            "{},{minutes},{feed_mm},{force_n},{}\n",
            row / 20,
            10.0 * minutes + 2.0 * random.normal()
        );
    }
    write(folder, "wear.csv", table);
    assert_eq!(
        millrig_in(folder, "fit wear.csv --target vb_um --group tool --out vb.json").code,
        0
    );
}

#[test]
fn a_held_value_is_open_on_one_side_and_a_new_mix_is_flagged() {
    let folder = tempfile::tempdir().unwrap();
    worn_tools(folder.path());
    write(
        folder.path(),
        "new.csv",
        "minutes,feed_mm,force_n\n10,0.1,200\n25,0.1,200\n60,0.1,200\n-20,0.1,200\n10,0.06,380\n",
    );
    let found = millrig_in(folder.path(), "predict vb.json new.csv --json").json();
    let flags = |row: usize| {
        let its = &found["predictions"][row];
        [
            its["outside"] == true,
            its["new_mix"] == true,
            its["held"] == true,
            its["lower"].is_null(),
            its["upper"].is_null(),
        ]
    };
    assert_eq!(flags(0), [false; 5]);
    assert_eq!([flags(1), flags(2)], [[true, false, true, false, true]; 2]);
    assert_eq!(flags(3), [true, false, true, true, false]);
    assert_eq!(flags(4), [true, true, false, false, false]);
    let width = |row: usize| {
        found["predictions"][row]["upper"].as_f64().unwrap()
            - found["predictions"][row]["lower"].as_f64().unwrap()
    };
    assert!(width(4) > 3.0 * width(0));
    assert!(
        millrig_in(folder.path(), "predict vb.json new.csv").stdout.contains("no longer a 90% one")
    );
}
