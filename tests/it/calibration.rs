//! Known values come back from simulated measurements.

use crate::support::{millrig_in, write};
use millrig::numeric::random::Random;
use nalgebra::Complex;
use serde_json::Value;

fn assert_near(found: &Value, expected: f64, share: f64) {
    let value =
        found.get("value").or(found.pointer("/normal/0")).unwrap_or(found).as_f64().unwrap();
    assert!((value / expected - 1.0).abs() <= share, "{value} is not {expected}");
}

/// In µm/N, of modes given by frequency, damping and stiffness.
fn receptance(modes: &[[f64; 3]], hz: f64) -> Complex<f64> {
    let part = |[natural, damping, stiffness]: &[f64; 3]| {
        Complex::new(1.0 - hz * hz / (natural * natural), 2.0 * damping * hz / natural).inv()
            / stiffness
    };
    modes.iter().map(part).sum()
}

#[test]
fn coefficients_come_back_however_the_dynamometer_is_mounted() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "test.yaml",
        "passes: 1\nmaterial: ti6al4v\ntool: {flutes: 3}\ncut: {direction: up, spindle_rpm: 1500, radial_depth_mm: 6, length_mm: 30, air_s: 0.5}\n\
        wear: {flank_mm: 0}\nvariation: {hardness_lot: 0, hardness_part: 0, hardness_along: 0, stock_lot: 0, stock_along: 0}\nsensors: {daq_rate_hz: 5000, dynamometer: {drift_n_s: 3}}",
    );
    for feed in [1, 2, 3] {
        millrig_in(
            folder.path(),
            &format!("simulate test.yaml --set cut.feed_per_tooth_mm=0.{feed} --out {feed}.csv"),
        );
        let turned = |line: &str| {
            let cells: Vec<&str> = line.split(',').collect();
            let against =
                |cell: &str| cell.parse::<f64>().map_or("Fx".into(), |force| (-force).to_string());
            format!("{},{},{},{}\n", cells[0], against(cells[15]), cells[13], cells[14])
        };
        let text = std::fs::read_to_string(folder.path().join(format!("{feed}.csv"))).unwrap();
        write(folder.path(), &format!("{feed}.csv"), text.lines().map(turned).collect::<String>());
    }
    let found = millrig_in(folder.path(), "calibrate forces 1.csv 2.csv 3.csv --feed-per-tooth-mm 0.1,0.2,0.3 --scenario test.yaml --out material.yaml --json").json();
    assert_eq!(found["axes"], serde_json::json!(["+x_force_n", "+y_force_n", "-Fx"]));
    for (key, k, share) in [
        ("ktc_n_mm2", 1750.0, 0.02),
        ("krc_n_mm2", 350.0, 0.05),
        ("kac_n_mm2", 600.0, 0.02),
        ("kre_n_mm", 43.0, 0.1),
    ] {
        assert_near(&found["material"][key], k, share);
    }
    let muddled = millrig_in(
        folder.path(),
        "calibrate forces 1.csv 3.csv 2.csv --feed-per-tooth-mm 0.1,0.2,0.3 --scenario test.yaml",
    );
    assert!(muddled.code == 2 && muddled.stderr.contains("3.csv at 0.200 mm"), "{muddled:?}");
    write(folder.path(), "job.yaml", "extends: [shape-c45, material.yaml]");
    assert_eq!(millrig_in(folder.path(), "cut job.yaml").code, 0);
}

#[test]
fn modes_come_back_from_a_noisy_accelerance() {
    let (folder, mut random, modes) = (
        tempfile::tempdir().unwrap(),
        Random::new(1, "tap", 0),
        [[350.0, 0.08, 40.0], [750.0, 0.04, 25.0], [2100.0, 0.03, 14.0]],
    );
    let line = |hz: f64| {
        let value =
            receptance(&modes, hz) * -libm::pow(std::f64::consts::TAU * hz, 2.0) * 1e-6 / 9.806_65;
        format!("{hz},{},{}\n", value.re * random.factor(0.03), value.im * random.factor(0.03))
    };
    write(
        folder.path(),
        "tap.csv",
        format!(
            "Frequency (Hz),Real (g/N),Imag (g/N)\n{}",
            (0..2000).map(|step| 2.0 * f64::from(step)).map(line).collect::<String>()
        ),
    );
    let found = millrig_in(folder.path(), "calibrate modes tap.csv --axis y --json").json();
    assert_eq!(found["y"]["modes"].as_array().unwrap().len(), 3);
    for (mode, expected) in found["fragment"]["modes"]["y"].as_array().unwrap().iter().zip(modes) {
        ["frequency_hz", "damping_ratio", "stiffness_n_um"]
            .iter()
            .zip(expected)
            .for_each(|(key, value)| assert_near(&mode[key], value, 0.05));
    }
}

#[test]
fn close_modes_come_back_under_a_lagging_sensor_and_a_mode_above_the_band() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random::new(2, "tap", 0));
    let modes = [
        [620.0, 0.035, 30.0],
        [700.0, 0.03, 18.0],
        [1480.0, 0.025, 25.0],
        [3300.0, 0.015, 9.0],
        [7000.0, 0.02, 20.0],
    ];
    let line = |hz: f64| {
        let (sin, cos) = libm::sincos(-std::f64::consts::TAU * hz * 20e-6);
        let value = receptance(&modes, hz) * Complex::new(cos, sin) * random.factor(0.03);
        format!("{hz},{},{}\n", value.re, value.im)
    };
    let rows: String = (1..2500).map(|step| 2.0 * f64::from(step)).map(line).collect();
    write(folder.path(), "tap.csv", format!("Frequency (Hz),Real (um/N),Imag (um/N)\n{rows}"));
    let found = millrig_in(folder.path(), "calibrate modes tap.csv --axis x --json").json();
    let fitted = found["x"]["modes"].as_array().unwrap();
    assert!(fitted.len() == 5 && found["x"]["stands_in"] == true, "{found}");
    for (mode, [hz, damping, stiffness]) in fitted.iter().zip(modes) {
        assert_near(&mode["stiffness_n_um"], stiffness, 0.1);
        if hz < 5000.0 {
            assert_near(&mode["frequency_hz"], hz, 0.01);
            assert_near(&mode["damping_ratio"], damping, 0.05);
        }
    }
}

#[test]
fn drift_wear_and_noise_come_back_from_a_compensated_log() {
    let folder = tempfile::tempdir().unwrap();
    let known = "wear: {life_min: 4, flank_mm: 0.25, life_scatter: 0.02, tooth_scatter: 0}\nthermal: {drift_um: 40, time_constant_min: 45}\nprobe: {noise_um: 1.5}";
    let scatter = "variation: {setting_um: 15, setting_scatter_um: 2, repeatability_um: 2, hardness_lot: 0, stock_lot: 0, hardness_along: 0, stock_along: 0}";
    write(
        folder.path(),
        "truth.yaml",
        format!("modes: vmc-40\npasses: 260\nsensors: {{daq_rate_hz: 200}}\n{known}\n{scatter}"),
    );
    write(folder.path(), "base.yaml", "modes: vmc-40");
    millrig_in(folder.path(), "simulate truth.yaml --policy ewma --out log");
    let found =
        millrig_in(folder.path(), "calibrate drift log/probe.csv --scenario base.yaml --json")
            .json();
    for (key, expected, share) in [
        ("thermal/drift_um", 40.0, 0.2),
        ("thermal/time_constant_min", 45.0, 0.35),
        ("wear/flank_mm", 0.25, 0.08),
        ("wear/life_min", 4.0, 0.05),
        ("variation/setting_um", 15.0, 0.4),
        ("variation/setting_scatter_um", 2.0, 0.45),
        ("variation/repeatability_um", 2.0, 0.2),
        ("probe/noise_um", 1.5, 0.1),
    ] {
        assert_near(found["fragment"].pointer(&format!("/{key}")).unwrap(), expected, share);
    }
    // The first tool's setting looks like warm-up, so these two are loose, and must say so.
    for (key, expected) in [("thermal/drift_um", 40.0), ("variation/setting_um", 15.0)] {
        let [value, error] = [0, 1].map(|at| {
            found["fragment"].pointer(&format!("/{key}/normal/{at}")).unwrap().as_f64().unwrap()
        });
        assert!((value - expected).abs() < 5.0 * error && error < 4.0, "{key}: {value} ± {error}");
    }
    assert!(found["coverage"].as_f64() > Some(0.75), "{}", found["coverage"]);
}

#[test]
fn steady_wear_comes_back_with_no_warm_up_invented() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random::new(1, "log", 0));
    let row = |pass: u32| {
        format!(
            "{pass},{},{}\n",
            pass / 20,
            5.0 + 1.5 * f64::from(pass % 20) + 0.5 * random.normal()
        )
    };
    write(
        folder.path(),
        "log.csv",
        format!("pass,tool,error_um\n{}", (0..80).map(row).collect::<String>()),
    );
    let ran = millrig_in(folder.path(), "calibrate drift log.csv --json");
    let (found, fragment) = (ran.json(), ran.json()["fragment"].take());
    assert!(
        fragment["wear"]["linear"] == true
            && fragment["thermal"]["drift_um"] == 0.0
            && found["coverage"].as_f64() > Some(0.7),
        "{found}"
    );
    assert_near(&found["drift"]["wear_um_per_pass"], 1.5, 0.03);
}

#[test]
fn a_ball_end_s_coefficients_and_size_effect_come_back_from_cuts_that_all_differ() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "ball.yaml",
        "passes: 1\ntool: {diameter_mm: 12, flutes: 2, corner_radius_mm: 6}\ncut: {length_mm: 30, air_s: 0.3}\n\
        material: {ktc_n_mm2: 900, krc_n_mm2: 300, kac_n_mm2: 150, kte_n_mm: 25, kre_n_mm: 30, kae_n_mm: 5, size_effect_um: 20}\n\
        wear: {flank_mm: 0}\nthermal: {drift_um: 0}\nsensors: {daq_rate_hz: 10000, dynamometer: {}}\n\
        variation: {hardness_lot: 0, hardness_part: 0, hardness_along: 0, stock_lot: 0, stock_along: 0}",
    );
    let cuts = [(0.03, 3, 12, 3000), (0.06, 2, 12, 4000), (0.1, 4, 6, 3000), (0.15, 3, 9, 2000)];
    for (record, (feed, depth, width, rpm)) in cuts.iter().enumerate() {
        let keys = format!(
            "--set cut.feed_per_tooth_mm={feed} --set cut.axial_depth_mm={depth} --set cut.radial_depth_mm={width} --set cut.spindle_rpm={rpm}"
        );
        millrig_in(folder.path(), &format!("simulate ball.yaml {keys} --out {record}.parquet"));
    }
    let line = "calibrate forces 0.parquet 1.parquet 2.parquet 3.parquet --scenario ball.yaml --feed-per-tooth-mm 0.03,0.06,0.1,0.15 \
        --axial-depth-mm 3,2,4,3 --radial-depth-mm 12,12,6,9 --spindle-rpm 3000,4000,3000,2000 --json";
    let found = millrig_in(folder.path(), line).json();
    for (key, expected, share) in [
        ("ktc_n_mm2", 900.0, 0.03),
        ("krc_n_mm2", 300.0, 0.1),
        ("kre_n_mm", 30.0, 0.1),
        ("size_effect_um", 20.0, 0.2),
    ] {
        assert_near(&found["material"][key], expected, share);
    }
    let warns = |found: &Value| found["unidentified"].to_string().contains("Check the scenario's");
    assert!(
        !warns(&found)
            && warns(&millrig_in(folder.path(), &format!("{line} --set tool.flutes=3")).json())
    );
    assert!(
        millrig_in(folder.path(), "cut ball.yaml --set cut.radial_depth_mm=0.3")
            .stderr
            .contains("does not reach")
    );
    assert!(millrig_in(folder.path(), &line.replace("3,2,4,3", "3,2")).stderr.contains("give 4"));
}

#[test]
fn the_trough_is_kept_though_there_are_more_modes_than_can_be_fitted() {
    for seed in 1..=6 {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), Random::new(seed, "holder", 0));
        let mut modes = vec![
            [1000.0, 0.035, 30.0],
            [random.between(1040.0, 1100.0), 0.02, random.between(40.0, 90.0)],
        ];
        modes.extend((0..9).map(|_| {
            [
                random.between(1500.0, 4900.0),
                random.between(0.005, 0.03),
                random.between(80.0, 400.0),
            ]
        }));
        let line = |hz: f64| {
            let value =
                receptance(&modes, hz) + Complex::new(random.normal(), random.normal()) * 0.002;
            format!("{hz},{},{}\n", value.re, value.im)
        };
        let rows: String = (10..1250).map(|step| 4.0 * f64::from(step)).map(line).collect();
        write(folder.path(), "tap.csv", format!("Frequency (Hz),Real (um/N),Imag (um/N)\n{rows}"));
        let found = millrig_in(folder.path(), "calibrate modes tap.csv --axis x --json").json();
        let value = |mode: &Value| {
            ["frequency_hz", "damping_ratio", "stiffness_n_um"]
                .map(|key| mode[key]["value"].as_f64().unwrap())
        };
        let fitted = Vec::from_iter(found["x"]["modes"].as_array().unwrap().iter().map(value));
        let trough = |modes: &[[f64; 3]]| {
            (500..5000).map(|hz| receptance(modes, f64::from(hz)).re).fold(0.0, f64::min)
        };
        let percent = 100.0 * (trough(&fitted) / trough(&modes) - 1.0);
        let stated = found["x"]["trough"]["miss_percent"].as_f64().unwrap();
        assert!(
            percent.abs() < 10.0 && (stated - percent).abs() < 5.0,
            "{seed}: {percent} {stated}"
        );
    }
}
