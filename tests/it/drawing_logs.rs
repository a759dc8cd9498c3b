//! A log's own limits and sides, and the map of its offsets.

use crate::support::{Ran, millrig_in, write};
use serde_json::Value;

/// How far the bore of a part is above 32 mm. All are within H7, and they shrink as the tool wears.
fn deviation_mm(part: u32) -> f64 {
    (210 - 4 * part + 7 * (part % 3)) as f64 / 1e4
}

fn log(head: &str, row: impl Fn(u32, f64) -> String) -> String {
    let rows: Vec<String> = (1..=40).map(|part| row(part, deviation_mm(part))).collect();
    format!("{head}\n{}\n", rows.join("\n"))
}

fn replay(text: &str, flags: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "log.csv", text);
    millrig_in(folder.path(), &format!("replay log.csv --json {flags}"))
}

fn bores(limits_head: &str, limits: &str) -> String {
    log(&format!("part,characteristic,nominal_mm,{limits_head},measured_mm"), |part, mm| {
        format!("{part},BORE DIA,32,{limits},{:.4}", 32.0 + mm)
    })
}

fn figures(ran: &Ran) -> [Value; 5] {
    let found = ran.json();
    ["low_limit_mm", "high_limit_mm", "mean_mm", "ppk", "out_of_tolerance"]
        .map(|key| found["characteristics"][0][key].clone())
}

#[test]
fn a_bore_is_steered_to_the_middle_of_its_limits_however_they_are_written() {
    let expected = figures(&replay(&bores("lower_tol_mm,upper_tol_mm", "0,0.025"), ""));
    assert_eq!([&expected[0], &expected[1]], [32.0, 32.025]);
    assert!((expected[2].as_f64().unwrap() - 32.0125).abs() < 0.001, "{expected:?}");
    assert_eq!(expected[4], 0);
    for (head, limits) in [
        ("LSL,USL", "32.000,32.025"),
        ("+Tol,-Tol", "0.025,0"),
        ("Fit", "H7"),
        ("lower_um,upper_um", "0,25"),
    ] {
        assert_eq!(figures(&replay(&bores(head, limits), "")), expected, "{head}");
    }
    let spaced = bores("fit", "H7").replacen("BORE DIA", "BORE\u{a0}DIA", 3);
    assert_eq!(figures(&replay(&spaced, "")), expected);
    let with_flags = replay(&bores("fit", "H7"), "--size inside,2 --tolerance-um 6.25");
    assert_eq!(figures(&with_flags), expected);

    let parts: String = (1..=40).map(|part| format!(",{part}")).collect();
    let sizes: String = (1..=40).map(|part| format!(",{:.4}", 32.0 + deviation_mm(part))).collect();
    let wide = format!("Feature,Nominal,+Tol,-Tol{parts}\nBORE DIA,32,0.025,0{sizes}\n");
    assert_eq!(figures(&replay(&wide, "")), expected);
    assert_eq!(figures(&replay(&wide.replace("+Tol,-Tol", "OTol,UTol"), "")), expected);
    let by_sizes =
        wide.replace("+Tol,-Tol", "High limit,Low limit").replace(",0.025,0,", ",32.025,32,");
    assert_eq!(figures(&replay(&by_sizes, "")), expected);

    let head = "Part,Operator,BORE DIA (mm),BOSS DIA (mm)\nNominal,checked,32,20\nUSL,,32.025,20\nLSL,,32,19.9";
    let by_part = log(head, |part, mm| format!("{part},Kim,{:.4},19.95", 32.0 + mm));
    assert_eq!(figures(&replay(&by_part, "")), expected);
    assert_eq!(figures(&replay(&format!("{by_part}Total,,1280.5,798\n"), "")), expected);
    assert!(replay(&by_part.replace("checked,32", "checked,"), "").stderr.contains("no nominal"));
    let boss_in_inches = by_part.replace("BOSS DIA (mm)", "BOSS DIA (in)");
    assert_eq!(figures(&replay(&boss_in_inches, "")), expected);
    assert_eq!(
        figures(&replay(&bores("fit", "H7").replace("characteristic", "Feature"), "")),
        expected
    );
}

#[test]
fn what_a_log_does_not_say_is_asked_for() {
    let unsided = bores("fit", "H7")
        .replace("BORE DIA", "D1")
        .replace("fit", "+tol,-tol")
        .replace("H7", "0.025,0");
    let unlimited = bores("note", "x");
    let reversed = bores("lower_tol_mm,upper_tol_mm", "0.025,0");
    for (text, cause) in
        [(&unsided, "--size"), (&unlimited, "--tolerance-um"), (&reversed, "not below")]
    {
        let refused = replay(text, "");
        assert!(refused.code == 2 && refused.stderr.contains(cause), "{refused:?}");
    }
    assert_eq!(replay(&unsided, "--size inside,2").code, 0);
}

#[test]
fn series_share_an_offset_or_have_none_as_the_map_says() {
    let text = log("part,characteristic,nominal_mm,fit,measured_mm", |part, mm| {
        format!(
            "{part},small bore,32,H7,{:.4}\n{part},large bore,47,H7,{:.4}",
            32.0 + mm,
            47.0 + mm - 0.004
        )
    });
    let offsets_um = |flags: &str| {
        let found = replay(&text, flags).json();
        [0, 1].map(|series| {
            let passes = found["series"][series]["passes"].as_array().unwrap().iter();
            Vec::from_iter(passes.map(|pass| pass["offset_um"].as_f64().unwrap()))
        })
    };
    let [own_small, own_large] = offsets_um("");
    let [small, large] = offsets_um("--steer 'small bore,large bore=5'");
    assert_eq!(small, large);
    assert!((small[39] - own_small[39].midpoint(own_large[39])).abs() < 0.6, "{small:?}");
    assert!((own_small[39] - own_large[39]).abs() > 1.5);

    let [small, large] = offsets_um("--steer 'large bore=none'");
    assert_eq!((small, large), (own_small, vec![0.0; 40]));
    assert_eq!(replay(&text, "--steer 'third bore=5'").code, 2);
}

#[test]
fn the_sign_under_a_minus_tolerance_is_taken_from_the_sheet_or_refused() {
    let seat = |head: &str, seat: &str, lug: &str| {
        let rows =
            |part, _| format!("{part},SEAT OD,20,{seat},20.029\n{part},LUG OD,18,{lug},17.99");
        replay(&log(&format!("part,series,nominal_mm,{head},measured_mm"), rows), "")
    };
    for (head, press_fit, lug) in [
        ("+Tol,-Tol", "0.035,0.022", "0,-0.08"),
        ("+Tol,-Tol", "0.035,-0.022", "0,0.08"),
        ("OTol,UTol", "0.035,0.022", "0,-0.08"),
    ] {
        assert_eq!(
            figures(&seat(head, press_fit, lug))[..2],
            [20.022, 20.035],
            "{head} {press_fit}"
        );
    }
    let refused = seat("+Tol,-Tol", "0.035,0.022", "0.02,0");
    assert!(refused.code == 2 && refused.stderr.contains("press fit"), "{refused:?}");

    let ranged = "Feature,Side,Specification,1,2\nPin,inside,8.000-8.100,8.07,8.06\n";
    assert_eq!(figures(&replay(ranged, "--steer Pin=3"))[..2], [8.0, 8.1]);
}
