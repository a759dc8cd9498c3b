//! The solver against closed forms, published cases, the lobes and its own refinement.

use crate::support::{cases, millrig, millrig_in, root, setup};
use millrig::process::stability::lobes;
use millrig::process::{Direction, Material, Mode, Modes, Setup, SteadyCut};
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
    pub fn flexible_cut()(mut setup in rigid_cut(), x in prop::collection::vec(mode(), 0..3), y in prop::collection::vec(mode(), 1..3),
                      swap in any::<bool>(), unequal in 0..4, corner in 0..4) -> Setup {
        setup.modes = if swap { Modes { x: y, y: x, ..Modes::default() } } else { Modes { x, y, ..Modes::default() } };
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

pub fn at_share_of_limit(setup: &Setup, share: f64) -> Option<Setup> {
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
    assert!(!soft.stable && soft.fragile && soft.chatter_hz.is_none() && !rigid.fragile);
    assert!(
        soft.mean_force_n.iter().zip(rigid.mean_force_n).all(|(a, b)| (a / b - 1.0).abs() < 0.005)
    );
}

#[test]
fn a_tool_that_only_rings_for_long_does_not_chatter() {
    let source = cut_of(
        "tool: {diameter_mm: 10, flutes: 2, helix_deg: 0}, wear: {flank_mm: 0}, modes: {x: [{frequency_hz: 922, damping_ratio: 0.011, stiffness_n_um: 1.34}]}, cut: {spindle_rpm: 22000, feed_per_tooth_mm: 0.1, axial_depth_mm: 1.2, radial_depth_mm: 0.5}",
    );
    let mut scenario = source.nominal().clone();
    scenario.material = Material { ktc_n_mm2: 600.0, krc_n_mm2: 200.0, ..Material::default() };
    assert!(scenario.setups()[0].1.is_stable());
    assert_eq!(
        millrig::study::Run::simulate(scenario, &mut ()).unwrap().judged.summary.chatter,
        0.0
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
            prop_assert!(SteadyCut::solve(&below, 1).chatter_hz.is_none(), "chatter at {} mm", below.cut.axial_depth_mm);
        }
        // An island of instability may be thin, so the lobes say whether this depth is well inside one.
        if let Some(above) = at_share_of_limit(&setup, if setup.tool.pitch_deg.is_empty() { 1.15 } else { 1.5 })
            && millrig::process::stability::growth(&above, &[above.cut.spindle_rpm], above.cut.axial_depth_mm)[0] > 1.01
        {
            prop_assert!(SteadyCut::solve(&above, 1).chatter_hz.is_some(), "no chatter at {} mm", above.cut.axial_depth_mm);
        }
    }

    #[test]
    fn halving_the_step_and_the_slices_moves_no_figure(setup in flexible_cut(), runout_um in prop_oneof![Just(0.0), 1.0..8.0]) {
        let mut setup = at_share_of_limit(&setup, 0.6).unwrap_or(setup);
        setup.tool.runout_um = runout_um;
        let [coarse, fine] = [1, 2].map(|fineness| SteadyCut::solve(&setup, fineness));
        prop_assert!(coarse.chatter_hz.is_none() && fine.chatter_hz.is_none());
        let mut peaks_n = [&coarse, &fine].map(|cut| cut.peak_force_n.map(f64::abs));
        // The corner of a straight flute pushes the tool up, and leaves the work a fraction of a step
        // apart from the rest, which pulls it down. No step resolves that spike in z.
        if setup.tool.helix_deg == 0.0 && setup.tool.corner_radius_mm > 0.0 {
            peaks_n[0][2] = peaks_n[1][2];
        }
        for [a, b] in [[coarse.mean_force_n, fine.mean_force_n], peaks_n] {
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
fn a_corner_radius_gives_the_mean_forces_of_its_closed_form() {
    use std::f64::consts::PI;
    let tool =
        "tool={diameter_mm:\t12,\tflutes:\t2,\trunout_um:\t0} modes=rigid cut.radial_depth_mm=12";
    for (corner_mm, depth_mm, kac) in [(2.0, 2.0, 0.0), (2.0, 2.0, 220.0), (1.0, 3.0, 400.0)] {
        let mut slot = setup(&format!(
            "{tool} tool.corner_radius_mm={corner_mm} cut.axial_depth_mm={depth_mm}"
        ));
        slot.material =
            Material { ktc_n_mm2: 800.0, krc_n_mm2: 200.0, kac_n_mm2: kac, ..Material::default() };
        // The integrals of the lead angle's sine and cosine over the height.
        let sine_mm = depth_mm - corner_mm + PI * corner_mm / 4.0;
        let cosine_mm = corner_mm / 2.0;
        let feed_mm = 2.0 * slot.cut.feed_per_tooth_mm;
        let [x_n, _, z_n] = SteadyCut::solve(&slot, 1).mean_force_n;
        let exact_x_n = -feed_mm * (200.0 * sine_mm + kac * cosine_mm) / 4.0;
        let exact_z_n = feed_mm * (kac * sine_mm - 200.0 * cosine_mm) / PI;
        assert!(
            (x_n - exact_x_n).abs() < 0.2 && (z_n - exact_z_n).abs() < 0.2,
            "{x_n} {exact_x_n}, {z_n} {exact_z_n}"
        );

        // Each edge is in a slot for half the time, and the mean of its sine there is 2 / π.
        slot.material =
            Material { ktc_n_mm2: 1.0, kre_n_mm: 30.0, kae_n_mm: 10.0, ..Material::default() };
        let [x_n, _, z_n] = SteadyCut::solve(&slot, 1).mean_force_n;
        let exact_x_n = -2.0 * (30.0 * depth_mm + 10.0 * corner_mm) / PI;
        let exact_z_n = 10.0 * depth_mm - 30.0 * corner_mm;
        assert!(
            (x_n - exact_x_n).abs() < 0.5 && (z_n - exact_z_n).abs() < 0.5,
            "{x_n} {exact_x_n}, {z_n} {exact_z_n}"
        );
    }
}

#[test]
fn the_lobes_of_a_corner_radius_agree_with_the_time_domain() {
    let round =
        "tool.corner_radius_mm=6 tool.runout_um=0 material.kac_n_mm2=2000 cut.radial_depth_mm=8";
    let mut setup = setup(round);
    let limit = millrig::process::stability::lobes(&setup, &[setup.cut.spindle_rpm]).unwrap()[0];
    for (share, stable) in [(0.85, true), (1.15, false)] {
        setup.cut.axial_depth_mm = share * limit.critical_depth_mm.unwrap();
        assert_eq!(SteadyCut::solve(&setup, 1).chatter_hz.is_none(), stable, "{limit:?}");
    }
}

#[test]
fn no_channel_tells_of_wear_while_the_tool_is_in_air() {
    let folder = tempfile::tempdir().unwrap();
    let line = "simulate production --set passes=1 --set modes=rigid --set cut.air_s=0.5 --set cut.length_mm=30";
    let [sharp, worn] = ["wear.flank_mm=0", "wear.life_min=0.03"].map(|wear| {
        crate::support::millrig_in(
            folder.path(),
            &format!("{line} --set {wear} --out {wear}.parquet --force"),
        );
        millrig::formats::Recording::read(&folder.path().join(format!("{wear}.parquet")), None)
            .unwrap()
            .samples
    });
    let in_air = ..6000;
    let in_cut = 20_000..25_000;
    assert!(sharp.iter().zip(&worn).all(|(sharp, worn)| sharp[in_air] == worn[in_air]));
    let [quiet, loud] = [sharp, worn]
        .map(|channels| millrig::signal::Moments::of(&channels[9][in_cut.clone()]).rms());
    assert!(loud > 1.3 * quiet, "{loud} {quiet}");
}
