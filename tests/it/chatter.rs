//! The size effect, process damping, the one verdict on stability, and test cuts.

use crate::physics::{at_share_of_limit, flexible_cut};
use crate::support::{cases, millrig_in, root, setup, write};
use millrig::numeric::stats;
use millrig::process::stability::{growth, lobes};
use millrig::process::{Margin, Mode, Modes, Setup, SteadyCut};
use proptest::prelude::*;
use serde_json::Value;
use std::f64::consts::{PI, TAU};

fn limit_mm(setup: &Setup) -> f64 {
    lobes(setup, &[setup.cut.spindle_rpm]).unwrap()[0].critical_depth_mm.unwrap()
}

#[test]
fn the_size_effect_gives_the_mean_force_of_its_integral() {
    let slot =
        setup("modes=rigid tool.runout_um=0 cut.radial_depth_mm=16 material.size_effect_um=20");
    let (material, cut) = (&slot.material, &slot.cut);
    let on_y = |step: u32| {
        let (sin, cos) = libm::sincos(PI * (f64::from(step) + 0.5) / 1000.0);
        let chip_mm = cut.feed_per_tooth_mm * sin;
        let built_up = 1.0 - libm::exp(-chip_mm / 0.02);
        (material.ktc_n_mm2 * chip_mm + material.kte_n_mm * built_up) * sin
            - (material.krc_n_mm2 * chip_mm + material.kre_n_mm * built_up) * cos
    };
    let exact_n = stats::mean(&Vec::from_iter((0..1000).map(on_y)))
        * cut.axial_depth_mm
        * slot.tool.flutes as f64
        / 2.0;
    let found_n = SteadyCut::solve(&slot, 1).mean_force_n[1];
    assert!((found_n / exact_n - 1.0).abs() < 0.003, "{found_n} {exact_n}");
}

/// In a slot with four teeth the directional factors are constant, so the flank is a plain dashpot of C a / V.
#[test]
fn process_damping_in_a_slot_is_a_dashpot() {
    let mut slot = setup(
        "tool.flutes=4 tool.helix_deg=0 tool.runout_um=0 cut.radial_depth_mm=16 cut.spindle_rpm=1500",
    );
    let mode = Mode {
        frequency_hz: 900.0,
        damping_ratio: 0.02,
        stiffness_n_um: 10.0,
        stiffness_along: Vec::new(),
    };
    slot.modes = Modes { x: vec![mode], ..Modes::default() };
    let mut rubbing = slot.clone();
    rubbing.material.process_damping_n_mm = 100.0;
    let depth_mm = limit_mm(&rubbing);
    assert!(depth_mm > 1.3 * limit_mm(&slot));
    let dashpot_n_s_mm = 100.0 * depth_mm / (TAU * 1500.0 / 60.0 * 8.0);
    slot.modes.x[0].damping_ratio += dashpot_n_s_mm * TAU * 900.0 / (2.0 * 10e3);
    assert!((depth_mm / limit_mm(&slot) - 1.0).abs() < 0.02, "{depth_mm} {}", limit_mm(&slot));
}

proptest! {
    #![proptest_config(cases(32))]

    #[test]
    fn the_solver_and_the_lobes_agree_on_each_further_term(mut setup in flexible_cut(), term in 0..3) {
        setup.tool.pitch_deg.clear();
        match term {
            0 => setup.material.size_effect_um = 20.0,
            1 => setup.material.process_damping_n_mm = 150.0,
            _ => setup.modes.limit_factor = Some(0.4),
        }
        if let Some(below) = at_share_of_limit(&setup, 0.85) {
            prop_assert!(SteadyCut::solve(&below, 1).chatter_hz.is_none());
        }
        if let Some(above) = at_share_of_limit(&setup, 1.15)
            && growth(&above, &[above.cut.spindle_rpm], above.cut.axial_depth_mm)[0] > 1.01
        {
            prop_assert!(SteadyCut::solve(&above, 1).chatter_hz.is_some());
        }
    }

    #[test]
    fn a_cut_is_stable_just_where_its_margin_is_over_one(setup in flexible_cut(), share in 0.4..1.3) {
        let setup = at_share_of_limit(&setup, share).unwrap_or(setup);
        let margin = Margin::of(&setup);
        prop_assert_eq!(margin.stable, margin.chatter_margin.is_none_or(|times| times > 1.0));
        prop_assert_eq!(margin.stable, setup.is_stable());
        prop_assert!(margin.critical_depth_mm.is_none() || margin.fragile_depth_mm <= margin.critical_depth_mm);
    }
}

#[test]
fn cut_lobes_and_run_give_one_verdict_and_one_margin() {
    let folder = tempfile::tempdir().unwrap();
    for (depth_mm, is_stable) in [(2.0, true), (3.4, false), (6.0, false)] {
        write(
            folder.path(),
            "job.yaml",
            format!(
                "{{extends: shape-c45, policy: ewma, passes: 4, cut: {{axial_depth_mm: {depth_mm}, length_mm: 30}}}}"
            ),
        );
        let [cut, lobes, run] = ["cut", "lobes", "run"]
            .map(|command| millrig_in(folder.path(), &format!("{command} job.yaml --json")).json());
        for found in [&cut, &lobes, &run["stability"][0]] {
            assert_eq!(found["stable"], is_stable, "{depth_mm}");
            assert_eq!(found["chatter_margin"], cut["chatter_margin"]);
        }
        let is_of_chatter =
            |check: &Value| check["name"] == "stability" || check["name"] == "chatter";
        assert_eq!(run["checks"].as_array().unwrap().iter().any(is_of_chatter), !is_stable);
    }
}

#[test]
fn a_factor_on_the_limit_leaves_a_stable_cut_alone() {
    let [plain, doubled] = ["", "modes.limit_factor=2"]
        .map(|keys| setup(&format!("tool.helix_deg=0 tool.runout_um=0 {keys}")));
    assert!((limit_mm(&doubled) / limit_mm(&plain) - 2.0).abs() < 0.02);
    let [plain, doubled] =
        [plain, doubled].map(|setup| SteadyCut::solve(&setup, 1).surface_location_error_um);
    assert!((plain - doubled).abs() < 0.01 * plain.abs());
}

#[test]
fn test_cuts_find_the_lobes_of_a_machine_that_its_tap_test_missed() {
    let folder = tempfile::tempdir().unwrap();
    let job = |hz: f64, damping: f64| {
        format!(
            "{{tool: flat-12x3, material: al7075, modes: {{y: [{{frequency_hz: {hz}, damping_ratio: {damping}, stiffness_n_um: 6}}]}}, cut: {{spindle_rpm: 9000, radial_depth_mm: 6}}}}"
        )
    };
    write(folder.path(), "tap.yaml", job(1000.0, 0.04));
    write(folder.path(), "true.yaml", job(950.0, 0.025));
    write(folder.path(), "fitted.yaml", "extends: [tap.yaml, tested.yaml]");
    let limits = |name: &str, speeds: &str| {
        let mut found =
            millrig_in(folder.path(), &format!("lobes {name}.yaml --rpm {speeds} --json")).json();
        std::mem::take(found["lobes"].as_array_mut().unwrap())
    };
    let depth_mm = |lobe: &Value| lobe["critical_depth_mm"].as_f64().unwrap();
    let mut table = String::from("Trial of 3 March\nSpeed (rpm);ap [in];Chatter\n");
    for lobe in limits("true", "6000:14000:11") {
        for (share, answer) in [(0.88, "no"), (1.12, "Yes")] {
            table +=
                &format!("{};{};{answer}\n", lobe["spindle_rpm"], share * depth_mm(&lobe) / 25.4);
        }
    }
    write(folder.path(), "tests.csv", &table);
    let ran = millrig_in(
        folder.path(),
        "calibrate cuts tests.csv --scenario tap.yaml --out tested.yaml --json",
    );
    assert_eq!(ran.json()["follows_lobes"], true);

    let [truth, tapped, fitted] =
        ["true", "tap", "fitted"].map(|name| limits(name, "6100:13900:40"));
    let miss = |found: &[Value]| {
        stats::rms(&Vec::from_iter(
            found.iter().zip(&truth).map(|(one, other)| libm::log(depth_mm(one) / depth_mm(other))),
        ))
    };
    assert!(miss(&tapped) > 0.4 && miss(&fitted) < 0.12, "{} {}", miss(&tapped), miss(&fitted));
    let holds = |(band, lobe): &(&Value, &Value)| {
        band["lower_depth_mm"].as_f64() < Some(depth_mm(lobe))
            && band["upper_depth_mm"].as_f64() > Some(depth_mm(lobe))
    };
    assert!(fitted.iter().zip(&truth).filter(holds).count() >= 34);

    // Some seeds draw a deeper limit than the tests allow.
    let beyond = format!(
        "--set cut.spindle_rpm=6100 --set cut.axial_depth_mm={} --set passes=1 --set cut.length_mm=20",
        1.03 * depth_mm(&fitted[0])
    );
    for seed in 1..=4 {
        let run = millrig_in(
            folder.path(),
            &format!("run fitted.yaml {beyond} --policy none --seed {seed} --json"),
        )
        .json();
        assert!(
            run["checks"]
                .as_array()
                .unwrap()
                .iter()
                .any(|check| check["name"] == "stability" || check["name"] == "chatter")
        );
    }

    write(folder.path(), "tests.csv", "rpm,ap,Radial immersion,result\n6000,1,0.5,light chatter\n");
    assert!(
        millrig_in(folder.path(), "calibrate cuts tests.csv --scenario tap.yaml")
            .stderr
            .contains("may be the width")
    );
    write(folder.path(), "tests.csv", table.replacen("Yes", "perhaps", 1));
    let refused = millrig_in(folder.path(), "calibrate cuts tests.csv --scenario tap.yaml");
    assert!(
        refused.code == 2 && refused.stderr.contains("line 4: `perhaps` is no result"),
        "{refused:?}"
    );
}

#[test]
fn published_test_cuts_overrule_their_tap_test() {
    let found = millrig_in(
        &root().join("tests/chatter"),
        "calibrate cuts slender.csv --scenario slender.yaml --json",
    )
    .json();
    let misses = |key: &str| {
        let speeds = found["widths"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|width| width["speeds"].as_array().unwrap());
        let miss = |speed: &Value| {
            let [stable_mm, chatter_mm, limit_mm] =
                ["stable_mm", "chatter_mm", key].map(|key| speed[key].as_f64().unwrap());
            (libm::log(limit_mm / (stable_mm * chatter_mm).sqrt()).abs(), limit_mm > chatter_mm)
        };
        let (misses, too_deep): (Vec<f64>, Vec<bool>) = speeds.map(miss).unzip();
        (libm::exp(stats::median(&misses)), too_deep.into_iter().filter(|&is| is).count())
    };
    assert!(misses("before_mm").0 > 2.0);
    assert!(misses("left_out_mm").0 < 1.35, "{:?}", misses("left_out_mm"));
    assert_eq!(misses("fitted_mm").1, 0);

    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "tested.yaml", found["fragment"].to_string());
    let job = write(
        folder.path(),
        "job.yaml",
        format!(
            "extends: ['{}', tested.yaml]",
            root().join("tests/chatter/slender.yaml").display()
        ),
    );
    let mut setup = millrig::scenario::Source::open(job.to_str().unwrap())
        .unwrap()
        .nominal()
        .setups()
        .remove(0)
        .1;
    let mut wrong = Vec::new();
    for speed in found["speeds"].as_array().unwrap() {
        for (key, was_stable) in [("stable_mm", true), ("chatter_mm", false)] {
            setup.cut.spindle_rpm = speed["spindle_rpm"].as_f64().unwrap();
            setup.cut.axial_depth_mm = speed[key].as_f64().unwrap();
            wrong.extend(
                (setup.is_stable() != was_stable).then_some((setup.cut.spindle_rpm, was_stable)),
            );
        }
    }
    // A stable cut that lay close to the limit may be called fragile, but none that chattered passes.
    assert!(wrong.len() <= 3 && wrong.iter().all(|(_, was_stable)| *was_stable), "{wrong:?}");
}
