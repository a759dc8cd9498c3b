//! Users' files as they are saved, and what is written.

use crate::support::{millrig, millrig_in, python_json, write};
use millrig::formats::{LogColumns, MeasuredLog, Recording};
use millrig::signal::Moments;
use serde_json::{Value, json};

/// Each file has the channels that Python found in it.
pub fn assert_read_alike(theirs: &Value) {
    for (path, channels) in theirs.as_object().unwrap() {
        let ours = Recording::read(path.as_ref(), None).unwrap().samples;
        assert_eq!(ours.len(), channels.as_array().unwrap().len(), "{path}");
        for (samples, expected) in ours.iter().zip(channels.as_array().unwrap()) {
            let moments = Moments::of(samples);
            let alike = |(index, value): (usize, f64)| {
                (value - expected[index].as_f64().unwrap()).abs()
                    <= 1e-6 * moments.rms().max(value.abs())
            };
            assert!(
                [moments.count as f64, moments.mean, moments.min, moments.max]
                    .into_iter()
                    .enumerate()
                    .all(alike),
                "{path}: {moments:?} against {expected}"
            );
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn what_the_usual_libraries_write_is_read_alike_and_survives_being_cut_off() {
    let folder = tempfile::tempdir().unwrap();
    let written = python_json("write_recordings.py", &json!(folder.path()).to_string());
    assert_read_alike(&written);
    for path in written.as_object().unwrap().keys() {
        let (whole, bytes) =
            (Recording::read(path.as_ref(), None).unwrap(), std::fs::read(path).unwrap());
        assert_eq!(whole.tracks[0].rate_hz(), Some(1000.0), "{path}");
        let end = bytes[..bytes.len() / 2]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .unwrap_or(bytes.len() / 2)
            + 9;
        match Recording::read(&write(folder.path(), "cut", &bytes[..end]), None) {
            Ok(cut) => assert!(
                cut.notes[0].contains("cut off")
                    && cut.samples[1].len() > 20_000
                    && whole.samples[1].starts_with(&cut.samples[1]),
                "{path}"
            ),
            Err(error) => assert!(
                path.ends_with("parquet") && error.to_string().contains("cut off"),
                "{path}"
            ),
        }
    }
}

/// The ways in which people save one table.
fn spellings(heading: &str, units: &str, rows: &str) -> Vec<Vec<u8>> {
    let (clean, european) =
        (format!("{heading}\n{rows}"), |text: &str| text.replace(',', ";").replace('.', ","));
    let texts = [
        european(&clean),
        clean.replace(',', "\t"),
        clean.replace(',', ", "),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("Line 4, report\n\nOperator:,Kim\n{heading}\n{units}\n\n{rows}\n,,\n"),
        european(&format!(
            "{}\n{}",
            heading.to_uppercase().replace('_', " "),
            rows.replace("\n2", "\n\n2")
        )),
        clean.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect(),
    ];
    let utf16 =
        [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    [clean.into_bytes(), utf16].into_iter().chain(texts.map(String::into_bytes)).collect()
}

#[test]
fn every_spelling_gives_the_clean_file_s_result() {
    let folder = tempfile::tempdir().unwrap();
    let logs =
        spellings("pass,tool,error_um", "-,-,µm", "1,T1,40.5\n1,T1,41.5\n2,T1,\n3,T2,-1.25\n")
            .into_iter()
            .map(|bytes| {
                let log = MeasuredLog::read(
                    &write(folder.path(), "log.csv", bytes),
                    &LogColumns::default(),
                )
                .unwrap();
                log.series[0]
                    .passes
                    .iter()
                    .map(|pass| (pass.errors_um.clone(), pass.new_tool))
                    .collect::<Vec<_>>()
            });
    logs.for_each(|log| {
        assert_eq!(log, [(vec![40.5, 41.5], false), (vec![], false), (vec![-1.25], true)])
    });
    for bytes in spellings("time_s,a,b", "s,N,V", "0.5,1.5,2\n1,-2.5,3e-1\n1.5,0,4\n2,1,5\n") {
        let recording = Recording::read(&write(folder.path(), "signals.csv", bytes), None).unwrap();
        assert_eq!(
            (recording.tracks[1].rate_hz(), recording.samples),
            (Some(2.0), vec![vec![1.5, -2.5, 0.0, 1.0], vec![2.0, 0.3, 4.0, 5.0]])
        );
    }
}

#[test]
fn what_is_ambiguous_or_missing_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (command, text, cause) in [
        ("features", "DynoWare,Version 2\nTime,Fx\ns,N\n0,0,1\n0,1,2,5\n0,2,3,5\n", "decimal mark"),
        ("features", "a,b\n1,2\n3,4\n", "--rate-hz"),
        ("features --rate-hz 10", "a,b\n1,2\n3,4\n5,x6\n7,8\n", "line 4: `x6`"),
        ("replay --tolerance-um 9", "pass,error_um\n1,\"1,234\"\n2,\"2,345\"\n", "thousands"),
        ("replay --tolerance-um 9", "pass,eror_um\n1,2\n", "did you mean `eror_um`"),
        ("replay --tolerance-um 9", "pass,error_um\n1,2\n2,3\nTotal,5\n", "line 4"),
    ] {
        write(folder.path(), "file.csv", text);
        let ran = millrig_in(folder.path(), &format!("{command} file.csv"));
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn gaps_and_uneven_stamps_are_never_taken_for_even_samples() {
    let folder = tempfile::tempdir().unwrap();
    let features = |times: &mut dyn Iterator<Item = f64>, flags: &str| {
        write(
            folder.path(),
            "a.csv",
            format!(
                "Time (s),a\n{}",
                times.map(|time| format!("{time:.3},{time}\n")).collect::<String>()
            ),
        );
        millrig_in(folder.path(), &format!("features a.csv --json {flags}")).json()["channels"][0]
            .take()
    };
    let gappy = features(
        &mut (0..250).chain(900..1100).map(|index| f64::from(index) / 100.0),
        "--window-s 1",
    );
    let starts: Vec<&Value> =
        gappy["windows"].as_array().unwrap().iter().map(|window| &window["start_s"]).collect();
    assert_eq!(
        (&gappy["gaps"], &gappy["rate_hz"], json!(starts)),
        (&json!(1), &json!(100.0), json!([0.0, 1.0, 9.0, 10.0]))
    );
    let rounded = features(&mut (0..4000).map(|index| f64::from(index) / 1651.0), "");
    assert!(
        rounded["even"] == true && (rounded["rate_hz"].as_f64().unwrap() - 1651.0).abs() < 1.0,
        "{rounded}"
    );
    let uneven = |flags| features(&mut (0..20).map(|index| f64::from(index * index)), flags);
    assert_eq!(
        (&uneven("")["rate_hz"], &uneven("--rate-hz 2")["samples"]),
        (&Value::Null, &json!(723))
    );
}

#[test]
fn band_energies_and_the_chatter_index_tell_a_stable_cut_from_chatter() {
    let folder = tempfile::tempdir().unwrap();
    let index = |depth_mm: u32| {
        millrig_in(
            folder.path(),
            &format!(
                "simulate shape-c45 --set passes=1 --set cut.length_mm=30 --set cut.axial_depth_mm={depth_mm} --out a.parquet --force"
            ),
        );
        let found = millrig_in(
            folder.path(),
            "features a.parquet --window-s 0.5 --rpm 4100 --flutes 2 --json",
        )
        .json();
        found["channels"][11]["windows"][2]["chatter_index"].as_f64().unwrap()
    };
    assert!(index(2) < 0.02 && index(6) > 0.5);
    write(
        folder.path(),
        "tone.csv",
        (0..3000)
            .map(|step| {
                format!("{}\n", 3.0 * libm::sin(std::f64::consts::TAU * 0.1 * f64::from(step)))
            })
            .collect::<String>(),
    );
    let tone =
        millrig_in(folder.path(), "features tone.csv --rate-hz 1000 --rpm 3000 --flutes 2 --json")
            .json();
    assert!(
        (tone["channels"][0]["windows"][0]["tooth_1_energy"].as_f64().unwrap() - 4.5).abs() < 0.05
    );
}

#[test]
fn sizes_become_errors_of_one_wall_from_dprnt_and_from_a_sheet() {
    let folder = tempfile::tempdir().unwrap();
    let errors = |text: &str, columns: LogColumns| {
        let log = MeasuredLog::read(&write(folder.path(), "log.txt", text), &columns).unwrap();
        log.series
            .iter()
            .flat_map(|series| &series.passes)
            .map(|pass| pass.errors_um.clone())
            .collect::<Vec<_>>()
    };
    let printed = "\u{12}%\r\nPART 1\n\r\rPT 1 DEV-   0.012\nPT 2 DEV    .004\nPART 2\nPT 1 DEV0.020\n%\u{14}";
    assert_eq!(errors(printed, LogColumns::default()), [vec![-12.0, 4.0], vec![20.0]]);
    let (sheet, sizes) = (
        "Feature;Nominal [in];Tol;SN1;SN2\nBore;1;0,01;1,001;0,998\nLength;2;0,01;2,001;2\n",
        vec!["length=outside,1".into()],
    );
    assert_eq!(
        errors(sheet, LogColumns { sizes, ..LogColumns::default() }),
        [[-12.7], [25.4], [25.4], [0.0]]
    );
}

#[test]
fn nothing_is_overwritten_unasked_and_users_text_is_no_formula() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "log.csv", "series,pass,error_um\n=cmd(),1,2\n");
    let (kept, line) =
        (write(folder.path(), "out.csv", "mine"), "replay log.csv --tolerance-um 9 --out out.csv");
    assert!(millrig_in(folder.path(), line).code == 2 && std::fs::read(&kept).unwrap() == b"mine");
    assert!(
        millrig_in(folder.path(), &format!("{line} --force")).code == 0
            && std::fs::read_to_string(&kept).unwrap().contains("\n'=cmd(),1,")
    );
    assert_eq!(
        (
            millrig("run shape-c45 --out Cargo.toml/report.html").code,
            folder.path().read_dir().unwrap().count()
        ),
        (2, 2)
    );
}
