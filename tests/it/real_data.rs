//! The targets on measured data and on logs from an independent plant.

use crate::shared::shared;
use crate::support::{millrig_in, python_json, root, write};
use millrig::formats::{Recording, Table};
use millrig::numeric::stats;
use serde_json::{Value, json};
use std::collections::HashMap;

fn ran(line: &str) -> Value {
    millrig_in(&shared(""), &format!("{line} --json")).json()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
#[ignore = "needs the reference data"]
fn fusion_meets_its_target_on_every_log() {
    for (name, flags, target_um) in [
        ("tool-changes", "", 6.69),
        ("probe-one-in-five", "", 7.19),
        ("gauge-three-late", "--delay 3", 8.01),
        ("chips-on-stylus", "", 7.68),
        ("roughing-load", "--early-features roughing_load", 6.89),
        ("useless-signal", "", 8.99),
        ("nothing-drifts", "", 4.64),
    ] {
        let file = format!("policy-logs/{name}.csv");
        let (replayed, table) = (
            ran(&format!(
                "replay {file} --policy fusion --features load --tolerance-um 20 {flags}"
            )),
            Table::read(&shared(&file)).unwrap(),
        );
        let [series, passes, truth] = ["series", "pass", "true_error_um"]
            .map(|name| table.numbers(table.column(name).unwrap()).unwrap());
        let offset_um = |row: usize| {
            replayed["series"][series[row] as usize - 1]["passes"][passes[row] as usize - 1]["offset_um"].as_f64().unwrap()
        };
        let rms_um = stats::rms(
            &(0..table.len())
                .filter(|&row| passes[row] > 10.0)
                .map(|row| truth[row] + offset_um(row))
                .collect::<Vec<_>>(),
        );
        assert!(rms_um <= target_um, "{name}: {rms_um}");
    }
}

#[test]
#[ignore = "needs the reference data"]
fn nist_parts_give_one_result_from_csv_qif_and_xlsx_that_meets_its_target() {
    for (family, qif, target_um) in
        [("box", "BoxResults_19", 17.6), ("cover", "CoverResults_20", 11.3)]
    {
        let sheet = format!("cmm/nist_mtc_crada_{family}_Origin_Nikon_Touch_MultiSPC-0.xlsx");
        let found = [format!("deviations.csv --where family={family}"), format!("cmm/{qif}_samples.QIF"), sheet].map(|log| {
            let replayed = ran(&format!("replay data/dim-nist-mtc/{log} --where kind=diameter,length,width,distance --size outside,1 --tolerance-um 100"));
            stats::rms(&items(&replayed["series"]).flat_map(|series| items(&series["passes"]).skip(3)).filter_map(|pass| pass["error_um"].as_f64()).collect::<Vec<_>>())
        });
        assert!(
            found[0] <= 1.04 * target_um
                && found.iter().all(|rms_um| (rms_um / found[0] - 1.0).abs() < 0.03),
            "{family}: {found:?}"
        );
        let [listed, measured] = [format!("deviations.csv --where family={family}"), format!("cmm/{qif}_samples.QIF")].map(|log| {
let replayed = ran(&format!("replay data/dim-nist-mtc/{log} --where kind=diameter --size outside,1 --policy none --tolerance-um 100"));
items(&replayed["series"]).map(|series| series["summary"]["rms_error_um"].as_f64().unwrap()).sum::<f64>()
});
        assert!((measured / listed - 1.0).abs() < 0.02, "{family}: {measured} against {listed}");
    }
}

/// The band is meant to hold 90%, and from logs this short it falls short of that. The manual gives
/// these figures, so they may neither slip nor improve without it.
#[test]
#[ignore = "needs the reference data"]
fn the_band_of_a_calibrated_drift_covers_what_the_manual_says() {
    let manual = std::fs::read_to_string(root().join("docs/calibration.md")).unwrap();
    for (qif, stated_percent) in [("BoxResults_19", 73.0), ("CoverResults_20", 86.0)] {
        // The files give no side for their distances, so each is taken as one wall.
        let log = format!("data/dim-nist-mtc/cmm/{qif}_samples.QIF");
        let found = ran(&format!("calibrate drift {log} --size outside,1"));
        let percent = 100.0 * found["coverage"].as_f64().unwrap();
        assert_eq!(percent.round(), stated_percent, "{qif}");
        assert!(manual.contains(&format!("{stated_percent}% of")), "{qif}");
    }
}

#[test]
#[ignore = "needs the reference data"]
fn slot_forces_give_the_known_coefficients() {
    let folder = tempfile::tempdir().unwrap();
    let slot = write(
        folder.path(),
        "slot.yaml",
        "tool: {diameter_mm: 25, flutes: 2, helix_deg: 45}\ncut: {spindle_rpm: 6000, axial_depth_mm: 3, radial_depth_mm: 25}",
    );
    let files = [300, 600, 900, 1200, 1500]
        .map(|feed| format!("data/force-dynoware-slot/6-n6000f{feed}ap3ae25.csv"))
        .join(" ");
    let found = ran(&format!(
        "calibrate forces {files} --feed-mm-min 300,600,900,1200,1500 --scenario {}",
        slot.display()
    ));
    assert!(
        (found["without_size_effect"]["ktc_n_mm2"].as_f64().unwrap() / 959.0 - 1.0).abs() < 0.03
    );
    assert_eq!(found["axes"], json!(["+Fy", "+Fx", "+Fz"]));
    let misses = Vec::from_iter(
        items(&found["left_out"]).map(|feed| feed["error_percent"].as_f64().unwrap()),
    );
    assert!(
        misses.iter().all(|percent| *percent < 10.0) && stats::mean(&misses) < 6.0,
        "{misses:?}"
    );
}

#[test]
#[ignore = "needs the reference data and Python"]
fn every_recording_reads_as_its_usual_python_reader_has_it() {
    let folders = [
        "formats/tdms",
        "formats/lvm",
        "formats/uff",
        "formats/wav",
        "force-dynoware-slot",
        "vib-hurco-endmill",
    ];
    let files = folders
        .iter()
        .flat_map(|folder| shared("data").join(folder).read_dir().unwrap())
        .map(|entry| entry.unwrap().path());
    let files: Vec<_> = files
        .filter(|file| {
            !["SOURCE", "FRF", "coh"].iter().any(|word| file.to_string_lossy().contains(word))
        })
        .collect();
    crate::files::assert_read_alike(&python_json("usual_readers.py", &json!(files).to_string()));
    assert!(
        files.len() > 15
            && !Recording::read(
                &shared("data/dim-nist-mtc/mtconnect/Cover-Hurco04-01of20.xml"),
                None
            )
            .unwrap()
            .tracks
            .is_empty()
    );
}

#[test]
#[ignore = "needs the reference data"]
fn cuts_and_bad_channels_are_found_in_real_recordings() {
    for (file, entry_s, exit_s) in [("T25_D0p125_3000", 3.6, 16.09), ("T50_D0p25_4000", 6.1, 20.1)]
    {
        let cuts = &ran(&format!(
            "inspect data/vib-hurco-endmill/EBI_F18IN_{file}RPM_5A_ON_TABLE.csv"
        ))["cuts"];
        assert!(
            items(cuts).count() == 1
                && (cuts[0]["start_s"].as_f64().unwrap() - entry_s).abs() < 0.2
                && (cuts[0]["end_s"].as_f64().unwrap() - exit_s).abs() < 0.3,
            "{cuts}"
        );
    }
    for (run, channel, health) in [
        ("01_run01", 1, Value::Null),
        ("02_run01", 0, "corrupt".into()),
        ("05_run06", 1, "clipped".into()),
        ("06_run01", 4, "dead".into()),
        ("08_run03", 0, Value::Null),
    ] {
        let seen = ran(&format!("inspect data/wear-nasa-mill/signals/case{run}.csv --rate-hz 250"));
        assert_eq!(seen["channels"][channel]["health"], health, "{run}");
        assert!(
            health == "corrupt"
                || (seen["cuts"][0]["start_s"].as_f64().unwrap() - 5.0).abs() < 4.0
                    && seen["cuts"][0]["end_s"].as_f64() > Some(24.0),
            "{run}: {}",
            seen["cuts"]
        );
    }
}

#[test]
#[ignore = "needs the reference data"]
fn intervals_cover_unseen_groups() {
    use millrig::predict::tabular::{FitOptions, Model};
    let (folder, mut covered) = (tempfile::tempdir().unwrap(), Vec::new());
    for (file, target, group, features) in crate::shared::labelled_sets() {
        let (text, table) =
            (std::fs::read_to_string(shared(&file)).unwrap(), Table::read(&shared(&file)).unwrap());
        let (lines, keys): (Vec<&str>, Vec<usize>) = (
            text.lines().collect(),
            group.iter().map(|name| table.column(name).unwrap()).collect(),
        );
        let mut groups: HashMap<Vec<&str>, Vec<usize>> = HashMap::new();
        (0..table.len()).for_each(|row| {
            groups
                .entry(keys.iter().map(|&key| table.text(row, key)).collect())
                .or_default()
                .push(row)
        });
        let (truth, mut inside) =
            (table.numbers(table.column(target).unwrap()).unwrap(), Vec::new());
        for rows in groups.values() {
            let others = (0..lines.len())
                .filter(|line| *line == 0 || !rows.contains(&(line - 1)))
                .map(|line| lines[line]);
            let train = Table::read(&write(
                folder.path(),
                "train.csv",
                others.collect::<Vec<_>>().join("\n"),
            ))
            .unwrap();
            let asked = FitOptions {
                target: target.into(),
                group: group.clone(),
                features: features.clone(),
                ..FitOptions::default()
            };
            let model = Model::fit(&train, &asked).unwrap().model;
            let predictions = model.predict(&model.inputs.rows(&table, rows).unwrap()).unwrap();
            inside.extend(
                rows.iter().zip(predictions).filter(|(row, _)| !truth[**row].is_nan()).map(
                    |(&row, found)| f64::from((found.lower..=found.upper).contains(&truth[row])),
                ),
            );
        }
        covered.push((stats::mean(&inside), inside.len() as f64));
    }
    let pooled = covered.iter().map(|(share, rows)| share * rows).sum::<f64>()
        / covered.iter().map(|set| set.1).sum::<f64>();
    println!("coverage {pooled:.3}: {covered:?}");
    assert!(covered.iter().all(|(share, _)| *share >= 0.8), "{covered:?}");
}
