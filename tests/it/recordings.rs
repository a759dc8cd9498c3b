//! The formats of recordings, against their specifications and against other readers and writers.

use crate::misread::{among_misread, assert_refused};
use crate::support::{millrig_in, peak_mb, python_json, root, write};
use millrig::formats::Recording;
use millrig::study::{Survey, SurveyOptions};
use serde_json::{Value, json};

fn recording_of(text: impl AsRef<[u8]>) -> millrig::Result<Recording> {
    let folder = tempfile::tempdir().unwrap();
    Recording::read(&write(folder.path(), "file", text), None)
}

/// Each channel's name, rate and mean, as `inspect` gives them.
fn channels(file: &str) -> String {
    let options = SurveyOptions { outline: true, ..SurveyOptions::default() };
    let survey = Survey::of(&root().join("tests/misread").join(file), options, &()).unwrap();
    let each = survey.channels.iter().map(|its| {
        format!(
            "{} {:.0} {:.1}",
            its.track.name,
            its.track.rate_hz().unwrap_or(0.0),
            its.whole.mean
        )
    });
    Vec::from_iter(each).join(", ")
}

#[test]
fn ordinary_exports_give_their_channels() {
    let expected = [
        ("group-scale.tdms", "Fx 2000 100.0"),
        ("one-thermocouple.tdms", "Fx 2000 100.0"),
        ("dynoware-commas.csv", "Fx 2000 100.0, Fy 2000 -40.0"),
        ("catman.asc", "Fx 2000 100.0, Fy 2000 -40.0"),
        ("forces.mat", "Fx 0 100.0, Fy 0 -40.0"),
        ("edge.json", "CURRENT|1 500 1.0, CURRENT|6 500 8.0"),
        ("two-machines.xml", "mill1_sl 0 21.0, mill2_sl 0 81.0"),
        ("time-series.xml", "Samps 4 12.0, Sload 0 20.0"),
        ("time-series.log", "Sload 0 21.0, Samps 4 12.0, pos.x 0 10.5, pos.y 0 20.5, pos.z 0 -3.0"),
        ("stamp-first.parquet", "Fx 1000 5.0"),
        (
            "struct.parquet",
            "accel.x 1000 5.0, accel.y 1000 -5.0, force.x 1000 50.0, force.y 1000 -50.0",
        ),
        ("decimal.parquet", "Fx 1000 5.0, Fy 1000 24.9"),
        ("same-names.uff", "Time Record 1+X 1000 5.0, Time Record 1+Y 1000 -5.0"),
        ("big-endian.wav", "channel_1 1000 0.5"),
    ];
    for (file, channels_there) in expected {
        assert_eq!(channels(file), channels_there, "{file}");
    }
    assert!(
        among_misread("inspect one-thermocouple.tdms")
            .stdout
            .contains("`Spindle` was left out as the scale `Thermocouple`")
    );
    assert!(!among_misread("inspect struct.parquet").stdout.contains("clipped"));
}

#[test]
fn each_segment_and_channel_keeps_its_own_times() {
    let features = |file: &str| {
        among_misread(&format!("features {file} --window-s 0.15 --json")).json()["channels"].take()
    };
    let gappy = features("segments-gap.lvm")[0].take();
    assert_eq!((&gappy["gaps"], &gappy["windows"][1]["start_s"]), (&json!(1), &json!(30.0)));
    assert_eq!(features("start-times.tdms")[1]["start_s"], 2.5);
    for file in ["segments-rate.lvm", "rate-change.tdms"] {
        let ran = among_misread(&format!("inspect {file}"));
        assert!(ran.code == 2 && ran.stderr.contains("from 1000 Hz to 10000 Hz"), "{ran:?}");
    }
    let following = std::fs::read_to_string(root().join("tests/misread/segments-gap.lvm"))
        .unwrap()
        .replace("3.0000000000000000E+01", "0.2");
    assert_eq!(recording_of(following).unwrap().has_gaps, [false]);
    let stamp_first =
        recording_of("saved,time,a\n08:00:00,0.0,1\n08:00:00,0.5,2\n08:00:00,1.0,3\n").unwrap();
    assert_eq!((stamp_first.tracks.len(), stamp_first.tracks[0].rate_hz()), (1, Some(2.0)));
}

#[test]
fn a_small_swing_about_a_great_level_keeps_its_digits() {
    let found = among_misread("features encoder.csv --json").json();
    for (channel, deviation) in found["channels"].as_array().unwrap().iter().zip([14.1, 14.1e-6]) {
        let measured = channel["windows"][0]["std"].as_f64().unwrap();
        assert!(
            (measured / deviation - 1.0).abs() < 0.01 && channel["health"].is_null(),
            "{channel}"
        );
    }
    let whole = Recording::read(&root().join("tests/misread/encoder.csv"), None).unwrap();
    assert!(whole.account(&[0, 1])[0].contains("single precision loses"));
}

#[test]
fn a_last_row_is_dropped_only_if_it_looks_cut_off() {
    let count = |last: &str| {
        recording_of(format!("t,a\n0,100.25\n1,99.125\n2,101.75\n3,100.50\n4,{last}"))
            .unwrap()
            .samples[0]
            .len()
    };
    assert_eq!(["0", "100", "10", "99.375"].map(count), [5, 5, 4, 5]);
}

#[test]
fn paired_commas_are_read_only_while_every_number_has_its_fraction() {
    let rows = String::from_iter((0..500).map(|row| format!("{row},0,1,5,2,25\n")));
    assert_eq!(recording_of(format!("t,a,b\n{rows}")).unwrap().samples[1][499], 2.25);
    assert_refused(
        recording_of(format!("t,a,b\n{rows}500,0,1,2,25\n501,0,1,5,2,25\n")),
        "line 502",
    );
}

const EDGE_HEADER: &str = r#"{"Header": {"CycleTimeMs": 2, "SignalListLFData": [{"path": "/override"}],
    "SignalListHFData": [{"Name": "CYCLE"}, {"Name": "LOAD|6", "Axis": "SP1"}]}, "Payload": ["#;

#[test]
fn an_edge_capture_has_gaps_where_its_count_jumps() {
    let payload = r#"{"HFData": [[7, 1], [8, "2.5"]]}, {"LFData": [{"address": "/override", "HFProbeCounter": 8, "value": "90"}]},
        {"HFData": [[507, 3], [508, 4]]}]}"#;
    let folder = tempfile::tempdir().unwrap();
    let whole = format!("{EDGE_HEADER}{payload}");
    write(folder.path(), "edge.json", &whole);
    let found = millrig_in(folder.path(), "features edge.json --window-s 0.004 --json").json();
    let windows = |channel: usize, key: &str| {
        Vec::from_iter(
            found["channels"][channel]["windows"]
                .as_array()
                .unwrap()
                .iter()
                .map(|its| its[key].as_f64().unwrap()),
        )
    };
    assert_eq!(
        (windows(0, "start_s"), windows(0, "mean"), windows(1, "mean")),
        (vec![0.0, 1.0], vec![1.75, 3.5], vec![90.0])
    );
    let cut = recording_of(&whole[..whole.len() - 5]).unwrap();
    assert!(cut.samples[0] == [1.0, 2.5, 3.0] && cut.notes.concat().contains("cut off"), "{cut:?}");
    assert_refused(
        recording_of(whole.replace("[7, 1]", "[7]")),
        "the 2 values that the header lists",
    );
}

#[test]
fn a_trace_holds_each_signal_at_its_own_interval() {
    let trace = std::fs::read_to_string(root().join("tests/samples/trace.xml")).unwrap();
    let found = recording_of(&trace).unwrap();
    assert_eq!(found.samples, [vec![1.0, 2.0, 2.0, 2.0, 5.0], vec![10.0, 20.0, 20.0]]);
    assert_eq!(
        Vec::from_iter(found.tracks.iter().map(|track| track.rate_hz())),
        [Some(500.0), Some(250.0)]
    );
    assert_refused(recording_of(trace.replace("0.002\"/>", "2\"/>")), "faster than its interval");
    assert_refused(recording_of(trace.replace("0.008", "9e9")), "pauses for over");
}

#[test]
fn long_captures_stream_in_flat_memory() {
    let folder = tempfile::tempdir().unwrap();
    let rows = String::from_iter((0..3_000_000).map(|cycle| format!("[{cycle},{}],", cycle % 97)));
    write(
        folder.path(),
        "edge.json",
        format!("{EDGE_HEADER}{{\"HFData\": [{rows}[3000000,1]]}}]}}"),
    );
    let records = String::from_iter(
        (0..1_500_000).map(|step| format!("<rec time=\"{step}\" f1=\"{}\"/>", step % 97)),
    );
    write(
        folder.path(),
        "trace.xml",
        format!(
            "<traceSession><dataFrame><dataSignal id=\"f1\" interval=\"1\"/>{records}</dataFrame></traceSession>"
        ),
    );
    for file in ["edge.json", "trace.xml"] {
        let (ran, peak_mb) = peak_mb(folder.path(), &format!("features {file}"));
        assert!(ran.code == 0 && peak_mb < 30.0, "{file}: {peak_mb} MB");
    }
}

#[test]
#[ignore = "needs Python"]
fn arrays_and_scales_are_read_as_scipy_h5py_nptdms_and_pyarrow_have_them() {
    let folder = tempfile::tempdir().unwrap();
    let written = python_json("write_arrays.py", &json!(folder.path()).to_string());
    for (path, theirs) in written.as_object().unwrap() {
        let survey = Survey::of(path.as_ref(), SurveyOptions::default(), &()).unwrap();
        let samples = Recording::read(path.as_ref(), None).unwrap().samples;
        assert_eq!(
            survey.channels.len(),
            theirs["channels"].as_object().unwrap().len(),
            "{path}: {:?}",
            survey.notes
        );
        for (channel, samples) in survey.channels.iter().zip(samples) {
            let (name, whole) = (&channel.track.name, &channel.whole);
            let ours = [
                whole.count as f64,
                whole.mean,
                whole.variance().sqrt(),
                samples[0].into(),
                samples[samples.len() - 1].into(),
            ];
            let is_alike = |(ours, theirs): (&f64, &Value)| {
                (ours - theirs.as_f64().unwrap()).abs()
                    <= 2e-6 * ours.abs().max(whole.variance().sqrt())
            };
            assert!(
                ours.iter().zip(theirs["channels"][name].as_array().expect(name)).all(is_alike),
                "{path} {name}: {ours:?} against {}",
                theirs["channels"][name]
            );
            assert_eq!(channel.track.rate_hz(), theirs["rate_hz"].as_f64(), "{path}");
        }
    }
    let packed = std::fs::read(folder.path().join("flat-True.mat")).unwrap();
    let notes = recording_of(&packed).unwrap().notes.concat();
    assert!(
        ["from `t`", "`remark`", "`gain`", "`z`"].iter().all(|name| notes.contains(name)),
        "{notes}"
    );
    let cut = recording_of(&packed[..300_000]).unwrap();
    assert!(cut.samples[0].len() > 20_000 && cut.notes[0].contains("cut off"));
    let mut damaged = packed;
    damaged[300_000] ^= 1;
    assert_refused(recording_of(damaged), "damaged");
}
