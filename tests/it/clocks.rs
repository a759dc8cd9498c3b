//! However a recording spells its times, it gives the true rate and all of its samples.

use crate::support::{python, write};
use millrig::formats::Recording;

fn read(heading: &str, row: impl Fn(f64) -> String, ending: &str) -> Recording {
    let (folder, rows) = (tempfile::tempdir().unwrap(), (0..6000).map(f64::from).map(row));
    let text = format!("{heading}\n{}{ending}", rows.map(|row| row + "\n").collect::<String>());
    Recording::read(&write(folder.path(), "signals.txt", text), None).unwrap()
}

#[test]
fn units_epochs_and_rounding_leave_the_rate_as_it_is() {
    type Row = fn(f64) -> String;
    let cases: [(&str, Row, f64); 7] = [
        ("Timestamp,f", |at| format!("{},{at}", 1.7e12 + at), 1000.0),
        ("Time (milliseconds),f", |at| format!("{},{at}", at / 2.0), 2000.0),
        ("Time (min),f", |at| format!("{},{at}", at / 600.0), 10.0),
        ("time,f", |at| format!("{:.5},{at}", at / 51_200.0), 51_200.0),
        ("time,f", |at| format!("{:.3},{at}", at / 1024.0), 1024.0),
        ("elapsed_s,f", |at| format!("{},{at}", at / 50.0), 50.0),
        ("# time f", |at| format!("{:e} {at:e}", at / 100.0), 100.0),
    ];
    for (heading, row, rate_hz) in cases {
        let found = read(heading, row, "");
        let near = found.tracks[0].rate_hz().is_some_and(|hz| (hz / rate_hz - 1.0).abs() < 2e-4);
        assert!(
            near && !found.has_gaps.contains(&true)
                && found.tracks[0].name == "f"
                && found.samples[0][5999] == 5999.0,
            "{heading}: {:?}",
            found.tracks
        );
    }
    assert!(
        read("time,f", |at| format!("{:.3},1", (at + (at / 1000.0).floor()) / 1e3), "")
            .has_gaps
            .contains(&true)
    );
}

#[test]
fn a_channel_that_starts_late_is_kept_and_a_number_cut_short_is_not() {
    let late = read("time,a,b", |at| format!("{at},{},1", if at < 1000.0 { "" } else { "7" }), "");
    assert!(late.tracks.len() == 2 && late.samples[0][1000] == 7.0);
    let [cut, whole] = ["6000,10", "6000,1003.5"]
        .map(|ending| read("time,a", |at| format!("{at},1002.5"), ending));
    assert!(
        cut.samples[0].len() == 6000
            && cut.notes[0].contains("cut off")
            && whole.samples[0].len() == 6001
    );
}

#[test]
#[ignore = "needs Python"]
fn each_type_of_time_in_parquet_gives_the_rate() {
    let folder = tempfile::tempdir().unwrap();
    let script = crate::support::root().join("tests/python/write_times.py");
    assert!(python().arg(script).current_dir(folder.path()).status().unwrap().success());
    let files: Vec<_> = folder.path().read_dir().unwrap().flatten().collect();
    assert_eq!(files.len(), 6);
    for file in files {
        let found = Recording::read(&file.path(), None).unwrap();
        assert!(
            found.tracks[0].rate_hz() == Some(500.0) && found.samples == [[4e9; 100]],
            "{file:?}: {:?}",
            found.tracks
        );
    }
}
