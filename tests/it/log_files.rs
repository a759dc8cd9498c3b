//! Q-DAS files, and logs of several files.

use crate::misread::{assert_noted, assert_refused, errors, log_at};
use crate::support::{millrig_in, python_json, root, write};
use millrig::formats::MeasuredLog;
use serde_json::json;

/// A bore in centimetres with its limits as deviations, a count of faults, an angle, and a width with limits alone.
const DESCRIPTION: &str = "K0100 4\r\nK1001 P-1\r\nK2142/0 mm\r\n\
    K2002/1 Bore\r\nK2101/1 3.2\r\nK2112/1 0\r\nK2113/1 0.0025\r\nK2142/1 cm\r\n\
    K2002/2 Burr\r\nK2004/2 1\r\n\
    K2002/3 Chamfer\r\nK2101/3 45\r\nK2142/3 deg\r\n\
    K2002/4 Width\r\nK2110/4 11,95\r\nK2111/4 12,05\r\n";

/// The line of one part.
fn part(bore: &str, width: &str) -> String {
    format!("{bore}\x140\x1401.03.2026/08:00:00\x0f1000\x140\x140\x140\x0f45.1\x0f{width}\r\n")
}

fn dfq(text: &str) -> millrig::Result<MeasuredLog> {
    let folder = tempfile::tempdir().unwrap();
    log_at(&write(folder.path(), "a.dfq", text))
}

#[test]
fn a_dfq_file_gives_its_sizes_with_their_limits_and_names_the_rest() {
    let parts = [
        part("3.2001", "12.001"),
        "K0053/0 order 7\r\n".into(),
        part("3.20020E+0000", "0\x14255"),
        part("3.2003", "13\x14290"),
        part("3.2004", "12.004"),
    ];
    let log = dfq(&format!("{DESCRIPTION}{}", parts.concat())).unwrap();
    assert_eq!(errors(&log), [("Bore", vec![1.0, 2.0, 3.0, 4.0]), ("Width", vec![1.0, 4.0])]);
    let limits =
        log.series.iter().map(|series| series.size.limits.map(|band| [band.low_um, band.high_um]));
    assert_eq!(Vec::from_iter(limits), [Some([0.0, 25.0]), Some([-50.0, 50.0])]);
    assert_eq!(log.series[1].passes[3].pass, 4);
    assert_noted(&log, "`Burr`, `Chamfer` were left out");
    assert_noted(&log, "`Width of part 3` was left out");

    let keyed = "K0100 2\nK2002 A\x0fB\nK2101 10\x0f20\nK0001/1 10.001\nK0001/2 20.002\nK0001 10.003\x0f20.004\nK0002/2 255\nK0001/1/1 10.005\n";
    assert_eq!(errors(&dfq(keyed).unwrap()), [("A", vec![5.0, 3.0]), ("B", vec![2.0])]);
    let cut = dfq(&format!("{DESCRIPTION}{}3.2", part("3.2001", "12.001"))).unwrap();
    assert_eq!(errors(&cut)[0].1, [1.0]);
    assert_noted(&cut, "cut off");
    assert_refused(dfq(&format!("{DESCRIPTION}{}", part("3.2x", "12"))), "line 17: `3.2x`");
    assert_refused(dfq("K0100 1\nK2002/99999999 A\n"), "over 20000 characteristics");
}

#[test]
#[ignore = "needs Python"]
fn a_dfq_file_has_the_values_that_aqdefreader_finds() {
    let path = root().join("tests/misread/two-sizes.dfq");
    let theirs = python_json("read_dfq.py", &json!(path).to_string());
    let log = log_at(&path).unwrap();
    assert_eq!(log.series.len(), theirs.as_object().unwrap().len());
    for (series, (name, errors_um)) in log.series.iter().zip(errors(&log)) {
        let sizes_mm =
            errors_um.iter().map(|error_um| (1e3 * series.size.nominal_mm + error_um) / 1e3);
        assert_eq!(json!(Vec::from_iter(sizes_mm)), theirs[name]);
    }
}

#[test]
fn a_description_and_its_values_find_each_other() {
    let folder = tempfile::tempdir().unwrap();
    let values = write(folder.path(), "0009.DFX", part("3.2001", "12"));
    assert_refused(log_at(&values), "DFD");
    let description = write(folder.path(), "0009.dfd", DESCRIPTION);
    for half in [&values, &description] {
        assert_eq!(errors(&log_at(half).unwrap())[0].1, [1.0]);
    }
    write(folder.path(), "0010.dfx", part("3.2002", "12") + &part("3.2003", "12"));
    for whole in [folder.path(), &description] {
        assert_eq!(errors(&log_at(whole).unwrap())[0].1, [1.0, 2.0, 3.0]);
    }
    assert_eq!(errors(&log_at(&folder.path().join("0010.dfx")).unwrap())[0].1, [2.0, 3.0]);
}

#[test]
fn q_das_values_keep_to_their_machines_and_their_dates() {
    let bore = "K2002/1 Bore\nK2101/1 32\nK2142/1 mm\n";
    let keyed = "K0001/1 32.001\nK0010/1 1\nK0001/1 32.015\nK0010/1 2\nK0001/1 32.016\n";
    let by_fields =
        "32.001\x140\x14\x14\x14\x14\x14\x141\n32.015\x140\x14\x14\x14\x14\x14\x142\n32.016\n";
    for values in [keyed, by_fields] {
        let log = dfq(&format!("{bore}{values}")).unwrap();
        assert_eq!(errors(&log), [("Bore/1", vec![1.0]), ("Bore/2", vec![15.0, 16.0])]);
    }
    let newest_first = "32.002\x140\x1414.03.2026/08:00:00\n32.001\x140\x1413.03.2026/08:00:00\n";
    assert_eq!(errors(&dfq(&format!("{bore}{newest_first}")).unwrap())[0].1, [1.0, 2.0]);
}

#[test]
fn the_reports_of_a_cmm_are_one_log_as_it_saves_them() {
    let folder = tempfile::tempdir().unwrap();
    let head = "Characteristic,Nominal,Actual\n";
    let later =
        format!("Date,3/14/2025 1:05 PM\nUnits,inch\n{head}Width,1.96850 ±0.00079,1.96860\n");
    let earlier =
        format!("Date: 3/14/2025\nTime: 8:05 AM\nUnits,mm\n{head}Width,50 ±0.02,50.001\n");
    write(folder.path(), "a.csv", later);
    write(folder.path(), "b.csv", encoding_rs::WINDOWS_1252.encode(&earlier).0);
    write(folder.path(), "c.csv", "");
    let log = log_at(folder.path()).unwrap();
    assert_eq!(errors(&log), [("Width", vec![1.0, 2.54])]);
    assert_noted(&log, "`c.csv` was left out");
    assert_eq!(millrig_in(folder.path(), "inspect a.csv --json").json()["holds"], "log");
    let cut_off = write(folder.path(), "c.csv", "part,error_um\n1,1.234\n2,1.2");
    assert_noted(&log_at(&cut_off).unwrap(), "may be cut off");
}

#[test]
fn a_file_for_each_part_is_one_log() {
    let folder = tempfile::tempdir().unwrap();
    let profile = std::fs::read_to_string(root().join("tests/misread/profile.qif")).unwrap();
    for part in [10, 9, 11] {
        write(
            folder.path(),
            &format!("part{part}.qif"),
            profile.replace("40.010", &format!("40.{part:03}")),
        );
    }
    write(folder.path(), "report.pdf", "%PDF-1.7");
    write(folder.path(), "notes.txt", "Call the supplier.");
    let log = log_at(folder.path()).unwrap();
    assert_eq!(errors(&log)[0], ("Boss", vec![9.0, 10.0, 11.0]));
    assert_noted(&log, "`notes.txt`, `report.pdf` were left out");
    for command in ["replay", "compare --policy none,ewma", "tune"] {
        let ran = millrig_in(
            folder.path(),
            &format!("{command} part9.qif part10.qif part11.qif --size outside,1"),
        );
        assert!(ran.code == 0 && ran.stdout.contains("3 files were read as one log"), "{ran:?}");
    }
    write(folder.path(), "part12.qif", &profile[..900]);
    assert_refused(log_at(folder.path()), "part12.qif");
}

#[test]
fn files_keep_their_own_units_and_are_ordered_by_their_parts_or_dates() {
    let log = |files: &[&str]| {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in ["a.csv", "b.csv"].iter().zip(files) {
            write(folder.path(), name, text);
        }
        log_at(folder.path())
    };
    let numbered = log(&["part,error_in\n8,0.001\n", "part;error_um\n7;1,5\n"]).unwrap();
    assert_eq!(errors(&numbered)[0].1, [1.5, 25.4]);
    let dated = log(&["date,error_um\n2026-03-02,2\n", "date,error_um\n2026-03-01,1\n"]).unwrap();
    assert_eq!(errors(&dated)[0].1, [1.0, 2.0]);
    assert_refused(
        log(&["part,error_um\n1,1\n2,2\n", "part,error_um\n2,2\n3,3\n"]),
        "part 2 is in `a.csv` too",
    );
}
