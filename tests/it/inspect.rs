//! `inspect` shows each file as what it is, and judges a recorded cut.

use crate::misread::among_misread;
use crate::support::{millrig, millrig_in, root, write};
use serde_json::{Value, json};
use std::f64::consts::TAU;

#[test]
fn each_kind_of_file_is_told_from_the_others() {
    let kinds = [
        ("tests/misread/log-features.csv", "log"),
        ("tests/misread/sheet-total.csv", "log"),
        ("tests/misread/sheet-nominals.csv", "log"),
        ("tests/misread/renishaw.txt", "log"),
        ("tests/misread/two-sizes.dfq", "log"),
        ("tests/misread/slow-a.csv", "recording"),
        ("tests/misread/same-names.uff", "recording"),
        ("tests/misread/triaxial.uff", "tap_test"),
        ("tests/misread/tool-x.frf", "tap_test"),
        ("tests/misread/decibels.csv", "tap_test"),
        ("tests/programs/release-0.1.0.nc", "nc_program"),
        ("tests/misread/fit-thousands.csv", "table"),
    ];
    for (file, holds) in kinds {
        assert_eq!(millrig(&format!("inspect {file} --json")).json()["holds"], holds, "{file}");
    }
    let width = among_misread("inspect two-sizes.dfq --json").json()["series"][1].take();
    assert_eq!(
        json!([width["kind"], width["measured"], width["low_limit_mm"], width["out_of_tolerance"]]),
        json!([null, 7, 11.95, 0])
    );
    let program = millrig("inspect tests/programs/release-0.1.0.nc --json").json();
    assert_eq!(
        json!([program["unit"], program["program"]["spindle_speeds"]]),
        json!(["mm", [4100.0]])
    );
}

#[test]
fn the_teeth_of_a_slow_cutter_are_one_cut() {
    assert_eq!(among_misread("inspect slow-a.csv --json").json()["cuts"], json!([]));
    let ktc = |files: &str| {
        let found = among_misread(&format!(
            "calibrate forces {files} --feed-per-tooth-mm 0.05,0.15 --scenario slow.yaml --json"
        ))
        .json();
        found["material"]["ktc_n_mm2"].as_f64().unwrap()
    };
    assert!((ktc("slow-a.csv slow-b.csv") - 800.0).abs() < 15.0);

    // An eight-channel dynamometer exports its cells beside the sums.
    let folder = tempfile::tempdir().unwrap();
    let sums = std::fs::read_to_string(root().join("tests/misread/slow-a.csv")).unwrap();
    let cells = |(line, text): (usize, &str)| {
        format!("{},{text}\n", if line == 0 { "Fx1+2 [N],Fz1 [N]" } else { "1,2" })
    };
    let with_cells =
        write(folder.path(), "a.csv", String::from_iter(sums.lines().enumerate().map(cells)));
    assert_eq!(ktc(&format!("{} slow-b.csv", with_cells.display())), ktc("slow-a.csv slow-b.csv"));
}

/// Two seconds of air and six of cutting at 3,045 rpm with four teeth, with a tone of this size at 1,130 Hz.
fn cut(chatter: f64) -> String {
    let mut noise: u32 = 1;
    let row = |step: u32| {
        let time_s = f64::from(step) / 5000.0;
        noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let orders = [(1.0, 0.1), (3.0, 0.05), (4.0, 1.0), (5.0, 0.06), (8.0, 0.5), (12.0, 0.2)];
        let forced: f64 =
            orders.iter().map(|(order, size)| size * libm::sin(TAU * 50.75 * order * time_s)).sum();
        let cutting =
            if time_s < 2.0 { 0.0 } else { forced + chatter * libm::sin(TAU * 1130.0 * time_s) };
        format!("{time_s},{:.4}\n", cutting + 0.1 * f64::from(noise >> 16) / 65_536.0)
    };
    format!("time_s,accel [g]\n{}", String::from_iter((0..40_000).map(row)))
}

#[test]
fn the_true_speed_is_found_and_chatter_is_told_from_a_stable_cut() {
    let folder = tempfile::tempdir().unwrap();
    let inspected = |chatter: f64, flags: &str| {
        write(folder.path(), "cut.csv", cut(chatter));
        let found = millrig_in(folder.path(), &format!("inspect cut.csv {flags} --json")).json();
        let rounded = |key: &str| found[key].as_f64().map(f64::round);
        json!([rounded("spindle_rpm"), found["stability"], rounded("chatter_hz")])
    };
    for flags in ["--rpm 3000", "", "--flutes 4"] {
        assert_eq!(inspected(0.0, flags), json!([3045.0, "stable", null]), "{flags}");
        assert_eq!(inspected(3.0, flags), json!([3045.0, "chatter", 1130.0]), "{flags}");
    }
    assert_eq!(inspected(0.6, "--rpm 3000"), json!([3045.0, "unknown", null]));
    assert_eq!(inspected(0.0, "--rpm 4400"), json!([null, "unknown", null]));

    let line = "features cut.csv --window-s 1 --rpm 3000 --flutes 4";
    let found = millrig_in(folder.path(), &format!("{line} --json")).json();
    let is_low = |window: &Value| window["chatter_index"].as_f64().map(|index| index < 0.01);
    let indices =
        Vec::from_iter(found["channels"][0]["windows"].as_array().unwrap().iter().map(is_low));
    assert_eq!(indices, [vec![None; 2], vec![Some(true); 6]].concat());
    assert!(millrig_in(folder.path(), line).stdout.contains("Median chatter index"));
    let slow = among_misread("features load-20hz.csv --rpm 4100 --flutes 2 --json").json();
    assert!(slow["channels"][0]["windows"][0]["chatter_index"].is_null());
}

#[test]
fn a_column_of_row_numbers_is_no_signal() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(millrig_in(folder.path(), "simulate shape-c45 --set passes=1 --set cut.air_s=1 --set cut.length_mm=20 --out plain.csv").code, 0);
    let plain = std::fs::read_to_string(folder.path().join("plain.csv")).unwrap();
    let numbered = |(row, text): (usize, &str)| {
        if row == 0 { format!("row,{text}\n") } else { format!("{row},{text}\n") }
    };
    write(
        folder.path(),
        "numbered.csv",
        String::from_iter(plain.lines().enumerate().map(numbered)),
    );
    let found = |file: &str| {
        let found = millrig_in(folder.path(), &format!("inspect {file} --rpm 4100 --json")).json();
        json!([found["cuts"], found["spindle_rpm"], found["stability"]])
    };
    assert!((found("plain.csv")[1].as_f64().unwrap() - 4100.0).abs() < 1.0);
    assert_eq!(found("numbered.csv"), found("plain.csv"));
}
