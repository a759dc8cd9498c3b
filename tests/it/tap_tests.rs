//! Tap tests: the units and directions of responses, and raw records of a hammer.

use crate::misread::among_misread;
use crate::support::{Ran, millrig_in, python_json, root, write};
use serde_json::{Value, json};
use std::f64::consts::TAU;

/// Holds the modes of one axis to their frequency, damping and stiffness, within a share.
#[track_caller]
fn assert_modes(ran: &Ran, axis: &str, expected: &[[f64; 3]], share: f64) {
    let found = ran.json();
    assert!(found[if axis == "x" { "y" } else { "x" }].is_null(), "{found}");
    assert_eq!(found[axis]["modes"].as_array().map(Vec::len), Some(expected.len()), "{found}");
    for (place, mode) in expected.iter().enumerate() {
        for (key, value) in ["frequency_hz", "damping_ratio", "stiffness_n_um"].iter().zip(mode) {
            let fitted = found[axis]["modes"][place][key]["value"].as_f64().unwrap();
            assert!((fitted / value - 1.0).abs() < share, "{key}: {found}");
        }
    }
}

#[test]
fn a_response_has_the_unit_and_the_direction_that_its_file_gives() {
    let stiff_8 = [
        "units-164.uff",
        "g-per-lb.uff",
        "radians-a-second.csv",
        "decibels.csv --kind accelerance",
        "cross-response.uff",
        "with-cross-spectrum.uff",
        "triaxial.uff",
        "tool-x.frf",
        "no-headings.txt --kind receptance",
    ];
    let stiff_20 = ["si", "inch-164", "in-sec2", "g-lb", "cross-term", "cross-spectrum"]
        .map(|name| format!("frf-{name}.uff"));
    for (file, stiffness) in stiff_8
        .map(|file| (file, 8.0))
        .into_iter()
        .chain(stiff_20.iter().map(|file| (file.as_str(), 20.0)))
    {
        assert_modes(
            &among_misread(&format!("calibrate modes {file} --json")),
            "x",
            &[[900.0, 0.03, stiffness]],
            1e-3,
        );
    }
    assert!(
        among_misread("calibrate modes triaxial.uff")
            .stdout
            .contains("were left out as a response across the blow")
    );
    let folder = tempfile::tempdir().unwrap();
    let labelled = std::fs::read_to_string(root().join("tests/misread/g-per-lb.uff")).unwrap();
    for (label, cause) in [(" V ", "no motion for each force"), (" EU", "`EU` is not understood")] {
        write(folder.path(), "a.uff", labelled.replace(" g ", label));
        let ran = millrig_in(folder.path(), "calibrate modes a.uff --kind accelerance");
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn a_table_s_units_are_understood_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    // Each row is made from the frequency and the size and phase of the receptance, in SI units.
    let fit = |headings: &str, row: &dyn Fn(f64, f64, f64) -> [f64; 3]| {
        let line = |hz: f64| {
            let (real, imaginary) = (1.0 - hz * hz / 810_000.0, 0.06 * hz / 900.0);
            row(hz, 1.0 / 8e6 / libm::hypot(real, imaginary), -libm::atan2(imaginary, real))
                .map(|cell| cell.to_string())
                .join(",")
                + "\n"
        };
        write(
            folder.path(),
            "a.csv",
            format!(
                "{headings}\n{}",
                String::from_iter((1..200).map(|step| line(10.0 * f64::from(step))))
            ),
        );
        millrig_in(folder.path(), "calibrate modes a.csv --json")
    };
    let decibels = |size: f64| 20.0 * libm::log10(size);
    let understood = [
        fit("f (kHz),Magnitude (mil/lbf),Phase (rad)", &|hz, size, phase| {
            [hz / 1e3, size * 4.448_222 / 25.4e-6, phase]
        }),
        fit("Frequency [rpm],Mag [N/µm],Phase", &|hz, size, phase| {
            [hz * 60.0, 1e-6 / size, -phase.to_degrees()]
        }),
        fit("freq_hz,re_um_n,im_um_n", &|hz, size, phase| {
            [hz, 1e6 * size * libm::cos(phase), 1e6 * size * libm::sin(phase)]
        }),
        fit("omega,Amplitude [dB re 1 µm/N],Phase [°]", &|hz, size, phase| {
            [hz * TAU, decibels(1e6 * size), phase.to_degrees()]
        }),
        fit("Hz,Mag ((mm/s)/N),Phase", &|hz, size, phase| {
            [hz, 1e3 * size * TAU * hz, phase + TAU / 4.0]
        }),
    ];
    for ran in &understood {
        assert_modes(ran, "x", &[[900.0, 0.03, 8.0]], 1e-3);
    }
    for (headings, cause) in [
        ("Hz,Mag [V/V],Phase", "`V/V`"),
        ("Freq [orders],Mag [m/N],Phase", "`orders`"),
        ("Hz,Mag,Phase", "--kind"),
    ] {
        let ran = fit(headings, &|hz, size, phase| [hz, size, phase]);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
    assert!(
        fit("Hz,Mag [m/N],Phase", &|hz, size, phase| [hz, decibels(size), phase])
            .stderr
            .contains("decibels")
    );
}

/// A record of some blows on one mode of 900 Hz, damping 0.03 and 8 N/µm. Each blow is a time and a peak.
fn record(blows: &[(f64, f64)], limit_um: f64) -> String {
    const STEPS: u32 = 40;
    let step_s = 1.0 / 25_600.0 / f64::from(STEPS);
    let turn = TAU * 900.0;
    let (mut place_um, mut speed) = (0.0, 0.0);
    let mut text = "time_s,force_n,displacement_um\n".to_string();
    for step in 0..STEPS * 40_000 {
        let time_s = f64::from(step) * step_s;
        let pulse = |&(at_s, peak_n): &(f64, f64)| {
            let since = (time_s - at_s) / 1.2e-4;
            if since.abs() < 6.0 { peak_n * libm::exp(-since * since) } else { 0.0 }
        };
        let force_n: f64 = blows.iter().map(pulse).sum();
        if step % STEPS == 0 {
            let noise = |seed: u32| {
                f64::from(
                    (step ^ seed).wrapping_mul(2_654_435_761).rotate_left(13).wrapping_mul(40_503)
                        % 1000,
                ) / 1e5
            };
            text += &format!(
                "{time_s:.8},{:.4},{:.5}\n",
                force_n + noise(1),
                f64::min(place_um + noise(77_777) / 5.0, limit_um)
            );
        }
        speed += step_s * (turn * turn * (force_n / 8.0 - place_um) - 0.06 * turn * speed);
        place_um += step_s * speed;
    }
    text
}

fn flaws(ran: &Ran, axis: &str) -> Value {
    let rejected = ran.json()[axis]["tap_test"]["rejected"].take();
    rejected.as_array().unwrap().iter().map(|hit| json!([hit["hit"], hit["flaw"]])).collect()
}

#[test]
fn raw_hits_are_averaged_and_flawed_ones_are_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let blows = [
        (0.1, 100.0),
        (0.4, 110.0),
        (0.4011, 30.0),
        (0.7, 90.0),
        (1.0, 190.0),
        (1.3, 100.0),
        (1.555, 100.0),
    ];
    write(folder.path(), "taps.csv", record(&blows, 20.0));
    let ran = millrig_in(folder.path(), "calibrate modes taps.csv --axis y --json");
    assert_modes(&ran, "y", &[[900.0, 0.03, 8.0]], 0.01);
    assert_eq!(flaws(&ran, "y"), json!([[2, "double_hit"], [4, "overload"], [6, "cut_short"]]));
    assert!(ran.json()["y"]["tap_test"]["coherence_at_peak"].as_f64().unwrap() > 0.99);
    assert_eq!(millrig_in(folder.path(), "inspect taps.csv --json").json()["holds"], "tap_test");

    write(folder.path(), "one.csv", record(&[(0.1, 100.0)], 99.0));
    write(folder.path(), "bounce.csv", record(&[(0.1, 100.0), (0.15, 20.0)], 99.0));
    let pooled =
        millrig_in(folder.path(), "calibrate modes one.csv bounce.csv one.csv --axis x --json");
    assert_eq!(
        (flaws(&pooled, "x"), &pooled.json()["x"]["tap_test"]["hits"]),
        (json!([[2, "double_hit"]]), &json!(2))
    );
    assert!(
        millrig_in(folder.path(), "calibrate modes one.csv")
            .stdout
            .contains("One hit has no coherence")
    );
    assert!(
        millrig_in(folder.path(), "calibrate modes bounce.csv").stderr.contains("is a double hit")
    );
    assert!(
        among_misread(
            "calibrate modes slow-a.csv --force-channel Fx --response-channel Fy --response-unit g"
        )
        .stderr
        .contains("no blow")
    );
}

#[test]
#[ignore = "needs Python"]
fn a_tap_test_that_scipy_simulates_gives_its_modes_back() {
    let folder = tempfile::tempdir().unwrap();
    python_json("write_taps.py", &json!(folder.path()).to_string());
    let in_volts = "taps.mat --force-channel ch1 --force-unit '400 N' --response-unit '10 g'";
    for (flags, axis) in [("taps.csv", "x"), (in_volts, "x"), ("taps.uff", "y")] {
        let ran = millrig_in(folder.path(), &format!("calibrate modes {flags} --json"));
        assert_modes(&ran, axis, &[[900.0, 0.03, 8.0], [2100.0, 0.02, 25.0]], 0.02);
        assert_eq!(flaws(&ran, axis), json!([[3, "double_hit"]]));
    }
    assert!(
        millrig_in(folder.path(), "calibrate modes taps.mat --force-channel ch1")
            .stderr
            .contains("--force-unit")
    );
}
