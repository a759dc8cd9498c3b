//! The solver against closed forms, published cases, the lobes and its own refinement.

use crate::support::{cases, millrig, millrig_in, root, setup};
use millrig::process::stability::lobes;
use millrig::process::{Direction, Mode, Modes, Setup, SteadyCut};
use proptest::prelude::*;
use serde_json::{Value, json};

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis])).sum::<f64>().sqrt()
}

#[test]
fn every_reference_case_matches() {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(root().join("tests/physics-cases.json")).unwrap())
            .unwrap();
    let folder = tempfile::tempdir().unwrap();
    for case in cases {
        let scenario = json!({ "tool": case["tool"], "material": case["material"], "modes": case["modes"], "cut": case["cut"] });
        std::fs::write(folder.path().join("case.yaml"), scenario.to_string()).unwrap();
        let (mut found, rpm) =
            (millrig_in(folder.path(), "cut case.yaml --json").json(), &case["cut"]["spindle_rpm"]);
        let limit =
            millrig_in(folder.path(), &format!("lobes case.yaml --rpm {rpm}:{rpm}:1 --json"))
                .json();
        found["critical_depth_mm"] = limit["lobes"][0]["critical_depth_mm"].clone();
        for (key, expected) in case["expect"].as_object().unwrap() {
            let vector = |value: &Value| {
                [0, 1, 2].map(|axis| value.get(axis).unwrap_or(value).as_f64().unwrap())
            };
            let holds = case["tolerance"][key].as_f64().map_or(found[key] == *expected, |share| {
                distance(vector(&found[key]), vector(expected))
                    <= share * distance(vector(expected), [0.0; 3])
            });
            assert!(holds, "{}: {key} is {}, not {expected}", case["name"], found[key]);
        }
    }
}

prop_compose! {
    fn rigid_cut()(flutes in 1..=5_usize, helix in prop_oneof![Just(0.0), 10.0..55.0], width in prop_oneof![Just(1.0), 0.03..1.0],
                   depth in 0.3..30.0, up in any::<bool>(), feed in 0.02..0.2, rpm in 3000.0..20_000.0) -> Setup {
        let mut setup = setup("tool.runout_um=0 modes=rigid");
        (setup.tool.flutes, setup.tool.helix_deg) = (flutes, helix);
        let cut = &mut setup.cut;
        (cut.radial_depth_mm, cut.axial_depth_mm, cut.feed_per_tooth_mm, cut.spindle_rpm) = (16.0 * width, depth, feed, rpm);
        cut.direction = if up { Direction::Up } else { Direction::Down };
        setup
    }
}

prop_compose! {
    fn mode()(frequency_hz in 400.0..2000.0, damping_ratio in 0.015..0.06, stiffness_n_um in 3.0..30.0) -> Mode {
        Mode { frequency_hz, damping_ratio, stiffness_n_um, stiffness_along: Vec::new() }
    }
}

prop_compose! {
    fn flexible_cut()(mut setup in rigid_cut(), x in prop::collection::vec(mode(), 0..3), y in prop::collection::vec(mode(), 1..3),
                      swap in any::<bool>(), unequal in 0..4, corner in 0..4) -> Setup {
        setup.modes = if swap { Modes { x: y, y: x } } else { Modes { x, y } };
        if unequal == 0 && setup.tool.flutes == 4 {
            setup.tool.pitch_deg = vec![80.0, 100.0, 80.0, 100.0];
        }
        setup.tool.corner_radius_mm = if corner == 0 { 0.4 } else { 0.0 };
        setup
    }
}

/// The mean force by Altintas's closed form.
fn closed_form(Setup { tool, material: k, cut, .. }: &Setup) -> [f64; 3] {
    let (scale, feed) =
        (tool.flutes as f64 * cut.axial_depth_mm / std::f64::consts::TAU, cut.feed_per_tooth_mm);
    let upto = |angle: f64| {
        let ((sin, cos), (sin2, cos2)) = (libm::sincos(angle), libm::sincos(2.0 * angle));
        [
            feed / 4.0 * (k.ktc_n_mm2 * cos2 - k.krc_n_mm2 * (2.0 * angle - sin2))
                - k.kte_n_mm * sin
                + k.kre_n_mm * cos,
            feed / 4.0 * (k.ktc_n_mm2 * (2.0 * angle - sin2) + k.krc_n_mm2 * cos2)
                - k.kte_n_mm * cos
                - k.kre_n_mm * sin,
            -feed * k.kac_n_mm2 * cos + k.kae_n_mm * angle,
        ]
    };
    let (entry, exit) = cut.window_rad(tool);
    [0, 1, 2].map(|axis| scale * (upto(exit)[axis] - upto(entry)[axis]))
}

fn at_share_of_limit(setup: &Setup, share: f64) -> Option<Setup> {
    let limit_mm = lobes(setup, &[setup.cut.spindle_rpm]).unwrap()[0].critical_depth_mm?;
    let mut setup = setup.clone();
    setup.cut.axial_depth_mm = share * limit_mm;
    Some(setup)
}

/// Three bare passes in aluminium, with these keys.
fn cut_of(keys: &str) -> millrig::scenario::Source {
    millrig::scenario::Source::parse(
        "case",
        &format!("{{material: al7075, passes: 3, policy: none, {keys}}}"),
    )
    .unwrap()
}

#[test]
fn a_tool_that_is_thrown_clear_is_not_taken_for_a_calm_one() {
    let source = cut_of(
        "tool: {diameter_mm: 16, flutes: 3, helix_deg: 0}, modes: {x: [{frequency_hz: 99, damping_ratio: 0.03, stiffness_n_um: 0.5}]}, cut: {spindle_rpm: 3000, feed_per_tooth_mm: 0.15, axial_depth_mm: 20, radial_depth_mm: 4}",
    );
    assert!(!SteadyCut::solve(&source.nominal().jobs()[0].setup, 1).stable);
    let run = millrig::study::Run::simulate(source.nominal().clone(), &mut ()).unwrap();
    assert!(run.judged.checks.iter().any(|check| check.name == "chatter" && !check.passed));
}

#[test]
fn a_fragile_cut_gives_the_figures_of_the_calm_one() {
    let source = cut_of(
        "tool: {diameter_mm: 6, flutes: 3, helix_deg: 30}, modes: {x: [{frequency_hz: 103, damping_ratio: 0.08, stiffness_n_um: 0.3}], y: [{frequency_hz: 2493, damping_ratio: 0.03, stiffness_n_um: 20}]}, cut: {direction: up, spindle_rpm: 1500, feed_per_tooth_mm: 0.02, axial_depth_mm: 0.742, radial_depth_mm: 6}",
    );
    let setup = source.nominal().jobs().remove(0).setup;
    let [soft, rigid] = [setup.clone(), Setup { modes: Modes::default(), ..setup }]
        .map(|setup| SteadyCut::solve(&setup, 1));
    assert!(soft.stable && soft.fragile && !rigid.fragile);
    assert!(
        soft.mean_force_n.iter().zip(rigid.mean_force_n).all(|(a, b)| (a / b - 1.0).abs() < 0.005)
    );
}

#[test]
fn a_narrow_island_is_found_at_one_speed_alone() {
    let source = cut_of(
        "tool: {diameter_mm: 3, flutes: 4, helix_deg: 45}, modes: {x: [{frequency_hz: 2204, damping_ratio: 0.005, stiffness_n_um: 0.3}]}, cut: {spindle_rpm: 20000, axial_depth_mm: 1, radial_depth_mm: 0.75}",
    );
    let found =
        millrig::process::stability::lobes(&source.nominal().jobs()[0].setup, &[20_000.0]).unwrap();
    assert!(
        found[0].critical_depth_mm.is_some_and(|mm| (mm / 0.153 - 1.0).abs() < 0.03),
        "{found:?}"
    );
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn mean_force_on_a_rigid_machine_is_the_closed_form_and_linear_in_depth(setup in rigid_cut(), factor in 0.2..1.0) {
        let (force, mut shallower) = (SteadyCut::solve(&setup, 1).mean_force_n, setup.clone());
        shallower.cut.axial_depth_mm *= factor;
        let size = distance(force, [0.0; 3]);
        prop_assert!(distance(force, closed_form(&setup)) < 0.005 * size);
        prop_assert!(distance(force, SteadyCut::solve(&shallower, 1).mean_force_n.map(|f| f / factor)) < 0.005 * size);
    }

    #[test]
    fn time_domain_and_lobes_agree_away_from_the_boundary(setup in flexible_cut()) {
        // With unequal pitch the teeth bend the tool unequally and lose contact, which lobes cannot know.
        if let Some(below) = at_share_of_limit(&setup, if setup.tool.pitch_deg.is_empty() { 0.85 } else { 0.5 }) {
            prop_assert!(SteadyCut::solve(&below, 1).stable, "chatter at {} mm", below.cut.axial_depth_mm);
        }
        // An island of instability may be thin, so the lobes say whether this depth is well inside one.
        if let Some(above) = at_share_of_limit(&setup, if setup.tool.pitch_deg.is_empty() { 1.15 } else { 1.5 })
            && millrig::process::stability::growth(&above, &[above.cut.spindle_rpm], above.cut.axial_depth_mm)[0] > 1.01
        {
            prop_assert!(!SteadyCut::solve(&above, 1).stable, "no chatter at {} mm", above.cut.axial_depth_mm);
        }
    }

    #[test]
    fn halving_the_step_and_the_slices_moves_no_figure(setup in flexible_cut(), runout_um in prop_oneof![Just(0.0), 1.0..8.0]) {
        let mut setup = at_share_of_limit(&setup, 0.6).unwrap_or(setup);
        setup.tool.runout_um = runout_um;
        let [coarse, fine] = [1, 2].map(|fineness| SteadyCut::solve(&setup, fineness));
        prop_assert!(coarse.stable && fine.stable);
        for (a, b) in [(coarse.mean_force_n, fine.mean_force_n), (coarse.peak_force_n.map(f64::abs), fine.peak_force_n.map(f64::abs))] {
            prop_assert!(distance(a, b) <= 0.01 * distance(b, [0.0; 3]), "{a:?} against {b:?}");
        }
        prop_assert!((coarse.torque_nm / fine.torque_nm - 1.0).abs() <= 0.01);
        let size_um = fine.along_flute.iter().map(|point| point.error_um.abs()).fold(0.0, f64::max);
        for (a, b) in coarse.along_flute.iter().zip(&fine.along_flute) {
            prop_assert!((a.error_um - b.error_um).abs() <= (0.01 * size_um).max(0.1), "{a:?} against {b:?}");
        }
    }
}

#[test]
fn period_doubling_is_chatter_at_an_odd_multiple_of_half_the_tooth_frequency() {
    let cut = millrig("cut benches/cases/benchmark_1dof.yaml --set cut.spindle_rpm=18200 --set cut.axial_depth_mm=3 --json").json();
    let halves = cut["chatter_hz"].as_f64().unwrap() / (18_200.0 / 60.0);
    assert!(cut["stable"] == false && (halves - 3.0).abs() < 0.02, "{halves}");
}

#[test]
fn a_corner_radius_turns_force_from_the_wall_to_the_axis() {
    let [flat, round] = ["", "tool.corner_radius_mm=2"].map(|change| {
        SteadyCut::solve(&setup(&format!("modes=rigid cut.radial_depth_mm=16 {change}")), 1)
    });
    assert!(
        round.mean_force_n[2] > 1.5 * flat.mean_force_n[2]
            && round.mean_force_n[0].abs() < flat.mean_force_n[0].abs()
    );
}
