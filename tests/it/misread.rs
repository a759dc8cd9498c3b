//! Logs and tables that say what they mean, and must never be read as something else.

use crate::support::{Ran, millrig_in, root, write};
use millrig::formats::{LogColumns, MeasuredLog};
use std::path::Path;

/// Runs `millrig` among the files that were once misread.
pub fn among_misread(line: &str) -> Ran {
    millrig_in(&root().join("tests/misread"), line)
}

/// Reads a log whose sizes are all of one wall.
pub fn log_at(path: &Path) -> millrig::Result<MeasuredLog> {
    MeasuredLog::read(
        path,
        &LogColumns { sizes: vec!["outside,1".into()], ..LogColumns::default() },
    )
}

fn log_of(text: &str) -> millrig::Result<MeasuredLog> {
    let folder = tempfile::tempdir().unwrap();
    log_at(&write(folder.path(), "log.csv", text))
}

/// Each series' name, and its errors to a hundredth of a micrometre.
pub fn errors(log: &MeasuredLog) -> Vec<(&str, Vec<f64>)> {
    let of = |series: &millrig::formats::Series| {
        let all = series.passes.iter().flat_map(|pass| &pass.errors_um);
        all.map(|error_um| (100.0 * error_um).round() / 100.0).collect()
    };
    log.series.iter().map(|series| (series.name.as_str(), of(series))).collect()
}

#[track_caller]
pub fn assert_noted(log: &MeasuredLog, words: &str) {
    assert!(log.notes.iter().any(|note| note.contains(words)), "{words}: {:?}", log.notes);
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(read: millrig::Result<T>, cause: &str) {
    let refusal = read.unwrap_err().to_string();
    assert!(refusal.contains(cause), "{refusal}");
}

#[test]
fn a_nominal_is_understood_whole_or_refused() {
    let sheet = |nominal: &str, size: f64| {
        format!(
            "Name;Nominal (mm);P1;P2\nplain;40.0;40.005;40.005\nit;{nominal};{size};{size}\nlast;9;9;9\n"
        )
    };
    let understood = [
        ("4X Ø6.6", 6.6, None),
        ("4x 6.6 THRU", 6.6, None),
        ("Ø6.6 (4X)", 6.6, None),
        ("R5", 5.0, None),
        ("1.2505E+03", 1250.5, None),
        ("1 250.5", 1250.5, None),
        ("−12.5", -12.5, None),
        ("３２", 32.0, None),
        ("32 mm", 32.0, None),
        ("1/2", 0.5, None),
        ("39.95-40.05", 40.0, Some([-50.0, 50.0])),
        ("40.05/39.95", 40.0, Some([-50.0, 50.0])),
        ("Ø3.3 ±0.2", 3.3, Some([-200.0, 200.0])),
        ("32 +0.025/0", 32.0, Some([0.0, 25.0])),
        ("32 +0.1 -0.05", 32.0, Some([-50.0, 100.0])),
        ("32 -0.05", 32.0, Some([-50.0, 0.0])),
        ("2X Ø32 H7", 32.0, Some([0.0, 25.0])),
        ("1 1/2 in", 38.1, None),
    ];
    for (cell, nominal_mm, limits_um) in understood {
        let log = log_of(&sheet(cell, nominal_mm + 0.005)).unwrap();
        let size = log.series[1].size;
        assert_eq!(errors(&log)[1].1, [5.0, 5.0], "{cell}");
        assert_eq!(
            (size.nominal_mm, size.limits.map(|band| [band.low_um, band.high_um])),
            (nominal_mm, limits_um),
            "{cell}"
        );
    }
    for cell in
        ["#DIV/0!", "10x20", "M6x1", "6.6 MAX", "12.5.3", "see note 4", "3/7", "(40)", "40 kg"]
    {
        assert_refused(log_of(&sheet(cell, 40.0)), &format!("`{cell}`"));
    }
    for (cell, reason) in [
        ("45°", "no length"),
        ("45 deg", "no length"),
        ("30°±0.5°", "no length"),
        ("n/a", "want of a nominal"),
    ] {
        let log = log_of(&sheet(cell, 45.2)).unwrap();
        assert_eq!(log.series.len(), 2, "{cell}");
        assert_noted(&log, "`it` was left out");
        assert_noted(&log, reason);
    }
}

#[test]
fn only_one_family_of_columns_near_the_nominals_are_parts() {
    for (file, left_out) in [
        ("balloon", "`Balloon`"),
        ("limits", "`High`, `Low`"),
        ("total", "`Total`"),
        ("part-first", "`Part 1`"),
    ] {
        let log = log_at(&root().join(format!("tests/misread/sheet-{file}.csv"))).unwrap();
        assert_eq!(errors(&log), [("Width", vec![5.0; 6]), ("Boss", vec![5.0; 6])], "{file}");
        assert_noted(&log, left_out);
    }
    let rows = "Width,40,40.05,39.95,40.005,40.006,40.007,40.03\nTotal length,90,90.05,89.95,90.005,90.006,90.007,90.03\n";
    for headings in [
        "UCL,LCL,SN9,SN10,SN11,Xbar+3s",
        "Master,Setup,A7X,K9B,Q2Z,Last",
        "Hi,Lo,Part A,Part B,Part C,Gauge 2",
    ] {
        let log = log_of(&format!("Name,Nominal,{headings}\n{rows}")).unwrap();
        assert_eq!(
            errors(&log),
            [("Width", vec![5.0, 6.0, 7.0]), ("Total length", vec![5.0, 6.0, 7.0])],
            "{headings}"
        );
    }
    assert_refused(
        log_of(&format!("Name,Nominal,High,Low,first,second,third,fourth\n{rows}")),
        "which of",
    );
    assert_refused(log_of("Name,Nominal,P1,P2\nWidth,40,0.005,0.006\n"), "do not lie near");
}

#[test]
fn a_reading_far_beyond_the_tolerance_is_questioned() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "log.csv", "pass,error_um\n1,5\n2,2605\n3,5\n");
    let ran = millrig_in(folder.path(), "replay log.csv --tolerance-um 20");
    assert!(ran.stdout.contains("check the nominal and the unit of `all in pass 2`"), "{ran:?}");
}

#[test]
fn a_unit_is_taken_wherever_the_file_gives_it() {
    let spellings = [
        "part,nominal,measured,unit\n1,1.5,1.501,in\n",
        "part,nominal,measured,Units\n1,3.81,3.81254,cm\n",
        "Units: inch\n\npart,nominal,measured\n1,1.5,1.501\n",
        "part,nominal,measured\n1,38.1 mm,38.1254 mm\n",
        "part,error [mil]\n1,1\n",
        "part,nominal [in],measured,deviation\n1,1.5,1.501,0.001\n",
        "Teil;Merkmal;Soll;Ist;Einheit\n1;A;38,1;38,1254;mm\n",
        "Name,Unit,Nominal,P1,P2\nA,in,1.5,1.501,1.501\nB,deg,45,45.1,45.1\nC,mm,20,20.0254,20.0254\n",
        "part,A_in,B (mm)\nNominal,1.5,20\n1,1.501,20.0254\n2,1.501,20.0254\n",
    ];
    for text in spellings {
        let log = log_of(text).unwrap();
        assert!(
            errors(&log).iter().all(|(_, errors_um)| errors_um.iter().all(|um| *um == 25.4)),
            "{text}: {log:?}"
        );
    }
    assert_refused(log_of("part,nominal_mm,measured_mm,unit\n1,1.5,1.501,in\n"), "different units");
    assert_refused(log_of("part,error [deg]\n1,1\n"), "no length");
    assert_refused(
        log_of("part,name,error,unit\n1,a,1,in\n1,b,1,mm\n1,c,1,\n"),
        "names no unit here",
    );
}

#[test]
fn rows_of_different_things_are_different_series() {
    let apart = |text: &str| {
        errors(&log_of(text).unwrap())
            .iter()
            .map(|(name, errors_um)| format!("{name} {errors_um:?}"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        apart("part,nominal,measured\n1,40,40.03\n1,12.5,12.47\n2,40,40.03\n"),
        ["40 [30.0, 30.0]", "12.5 [-30.0]"]
    );
    assert_eq!(
        apart("part,name,error_um\n1,a,1\n1,b,2\n2,a,3\n2,b,4\n"),
        ["a [1.0, 3.0]", "b [2.0, 4.0]"]
    );
    assert_eq!(
        apart("part,name,error_um\n1,Kim,1\n2,Kim,2\n3,Lee,3\n4,Lee,4\n"),
        ["all [1.0, 2.0, 3.0, 4.0]"]
    );
    assert_eq!(apart("part,serial,error_um\nP-100,1,1\nP-100,2,2\n").len(), 1);
    assert_eq!(
        log_of("part,serial,error_um\nP-100,1,1\nP-100,2,2\n").unwrap().series[0].passes.len(),
        2
    );
    assert_eq!(
        apart(
            "pass,series,error_um\n1,côté a,1\n2,co\u{302}te\u{301}\u{a0}a,2\n3,Côté  a\u{200b},3\n"
        ),
        ["côté a [1.0, 2.0, 3.0]"]
    );
    assert_noted(
        &log_of("part,face,error_um\n1,a,1\n1,b,2\n2,a,3\n2,b,4\n").unwrap(),
        "--series-column \"face\"",
    );
    let twice = String::from_iter(
        ["box", "lid"]
            .iter()
            .flat_map(|family| (1..6).map(move |part| format!("{family},{part},1.5\n"))),
    );
    assert_refused(log_of(&format!("family,part,error_um\n{twice}")), "--series-column \"family\"");
}

#[test]
fn named_parts_are_put_in_the_order_of_their_dates() {
    let spellings = [
        ["2026-03-20", "2026-03-19", "2026-02-28"],
        ["20.03.2026 08:00", "20.03.2026 07:59", "28.02.26 09:00"],
        ["3/20/2026 1:00 PM", "3/20/2026 11:00 AM", "2/28/2026 9:00 AM"],
        ["01/04/2026", "02/03/2026", "01/03/2026"],
        ["20-Mar-2026", "19 March 2026", "28-Feb-26"],
        ["2026-03-20", "2026-03-20", "2026-03-19"],
    ];
    let log = |[one, two, three]: [&str; 3]| {
        log_of(&format!("part,date,error_um\nAZ,{one},3\nAY,{two},2\nAX,{three},1\n"))
    };
    for dates in spellings {
        assert_eq!(errors(&log(dates).unwrap())[0].1, [1.0, 2.0, 3.0], "{dates:?}");
    }
    assert_refused(log(["01/03/2026", "02/02/2026", "03/01/2026"]), "day or the month");
}

#[test]
fn what_gauges_and_their_standards_write_is_read_as_they_mean_it() {
    let rising = |step: f64| Vec::from_iter((1..=8).map(|part| step * f64::from(part)));
    let read = |file: &str| log_at(&root().join("tests/misread").join(file)).unwrap();
    for file in ["calypso-mm.txt", "calypso-inch.txt"] {
        assert_eq!(
            errors(&read(file)),
            [("Boss_D", rising(2.0)), ("Step_W", rising(-2.0))],
            "{file}"
        );
    }
    assert_eq!(errors(&read("renishaw-sizes-only.txt")), [("1", rising(4.0))]);
    let printed = read("renishaw.txt");
    assert_eq!(errors(&printed)[..2], [("1/SIZE D", rising(4.0)), ("1/POSN X", vec![-100.0; 8])]);
    assert_eq!(printed.series.len(), 6);
    assert_eq!(
        errors(&read("profile.qif")),
        [("Boss", vec![10.0]), ("Step", vec![80.0]), ("Wall", vec![-30.0])]
    );
    for file in ["inch.qif", "pmi-inch.qif", "value-inch.qif", "limits.qif", "point-profile.qif"] {
        assert_eq!(errors(&read(file)), [("D1", vec![25.4; 8])], "{file}");
    }
    let profile = std::fs::read_to_string(root().join("tests/misread/profile.qif")).unwrap();
    assert_noted(
        &log_of(&profile.replace("PointProfile", "Flatness")).unwrap(),
        "`Wall` was left out as form",
    );
}

#[test]
fn a_workbook_gives_its_visible_sheet_and_its_merged_cells() {
    let replayed = |flags: &str| {
        among_misread(&format!("replay {flags} --tolerance-um 50 --policy none --json")).json()
    };
    let visible = replayed("hidden-sheet.xlsx");
    assert_eq!(visible["series"][0]["passes"].as_array().unwrap().len(), 12);
    assert!(
        ["sheet `Log`", "`Last year` was left out"]
            .iter()
            .all(|words| visible["notes"].to_string().contains(words))
    );
    assert_eq!(
        replayed("hidden-sheet.xlsx --sheet 'last year'")["series"][0]["passes"]
            .as_array()
            .unwrap()
            .len(),
        40
    );
    assert_eq!(replayed("merged-pass.xlsx")["series"][0]["passes"].as_array().unwrap().len(), 12);
}

#[test]
fn numbers_never_become_categories_and_limits_are_named() {
    let ran = among_misread("fit fit-thousands.csv --target ra_um --group tool");
    assert!(ran.code == 2 && ran.stderr.contains("thousands mark"), "{ran:?}");
    let folder = tempfile::tempdir().unwrap();
    let fit = |level: &dyn Fn(u32) -> String| {
        let rows =
            (0..100).map(|row| format!("{},{},{}\n", level(row), row % 7, row % 7 + row % 2));
        write(folder.path(), "runs.csv", format!("lot,feed,ra\n{}", String::from_iter(rows)));
        millrig_in(folder.path(), "fit runs.csv --target ra --model ridge --out ra.json --force")
    };
    assert!(fit(&|row| format!("lot{}", row % 51)).stderr.contains("over the limit of 50"));
    assert_eq!(fit(&|row| ["é", "e\u{301}", "b", "b"][row as usize % 4].into()).code, 0);
    assert!(
        std::fs::read_to_string(folder.path().join("ra.json"))
            .unwrap()
            .contains(r#""levels":["b","é"]"#)
    );
    assert!(
        millrig_in(folder.path(), "run shape-c45 --seeds 2 --shard 1/100001")
            .stderr
            .contains("100000")
    );
}

#[test]
fn a_format_that_is_not_read_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(&[u8], &str); 6] = [
        (b"<?xml version='1.0'?>\n<Report><a b='1,2'/></Report>", "XML of the kind `Report`"),
        (b"{\"a\": [1, 2],\n \"b\": [3, 4]}", "JSON"),
        (b"[{\"a\": 1},\n{\"a\": 2}]", "JSON"),
        (b"%PDF-1.7\n1,2\n", "PDF"),
        (b"\x1f\x8b\x08\x00", "gzip"),
        (b"%\nO1\nG21 G90\nG01 X1. F100\n%\n", "NC program"),
    ];
    for (bytes, name) in files {
        write(folder.path(), "file", bytes);
        for command in [
            "replay file --tolerance-um 9",
            "features file",
            "calibrate modes file",
            "fit file --target a",
        ] {
            let ran = millrig_in(folder.path(), command);
            assert!(ran.code == 2 && ran.stderr.contains(name), "{command}: {ran:?}");
        }
    }
}

#[test]
fn a_link_s_file_has_the_limits_and_the_messages_of_a_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let deep = format!("host: {}", "[".repeat(99));
    for (text, cause) in [
        ("host: a\nprot: 1\n", "did you mean `port`?\n --> link.yaml:2"),
        (&deep, "nested over 64"),
    ] {
        write(folder.path(), "link.yaml", text);
        let ran = millrig_in(folder.path(), "hil check --link link.yaml");
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}
