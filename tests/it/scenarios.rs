//! Scenario files: what they may say, and what a mistake in one looks like.

use crate::support::{millrig, millrig_in, root, run, snapshot, write};
use millrig::scenario::{Source, builtin_names};

#[test]
fn mistakes_point_at_their_line_and_suggest_the_fix() {
    let mistakes = [
        "cut:\n  spindel_rpm: 4000",
        "tool: {diameter_mm: 10}\ncut:\n  radial_depth_mm: 12",
        "material: c54",
        "modes:\n  x:\n    - {frequency_hz: 800, damping_ratio: 4, stiffness_n_um: 20}",
        "tool: {flutes: 0}",
        "cut: {feed_per_tooth_mm: .nan}",
        "cut:\n  feed_per_tooth_mm: 0,1",
        "cut: {direction: Down}",
        "modes: vmc-40\ncut: {spindle_rpm: 20}",
        "policy: fusoin",
        "extends: shape-c54",
        "extends: case.yaml",
        "version: 2",
        "passes: [1",
        "cut: {axial_depth_mm: {uniform: [-1, 2]}}",
        "cuts:\n  - {name: rough}\n  - {tool: small}",
        "faults:\n  - {kind: chiped_tooth, at_pass: 3}",
        "",
    ];
    let folder = tempfile::tempdir().unwrap();
    let told = mistakes.map(|text| {
        write(folder.path(), "case.yaml", text);
        let ran = millrig_in(folder.path(), "run case.yaml");
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{text}");
        ran.stderr
    });
    snapshot(
        "scenario-errors",
        &(told.join("\n") + &millrig("run shape-c45 --set policy.wieght=1").stderr),
    );
}

#[test]
fn text_that_would_unfold_without_bound_is_refused() {
    let aliases: String = (1..40)
        .map(|level| format!("k{level}: &k{level} [*k{0}, *k{0}, *k{0}]\n", level - 1))
        .collect();
    for text in [
        format!("k0: &k0 [1]\n{aliases}"),
        "[".repeat(200_000),
        format!("description: {}", "x".repeat(2 << 20)),
    ] {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "case.yaml", text);
        assert_eq!(millrig_in(folder.path(), "run case.yaml").code, 2);
    }
}

#[test]
fn files_extend_each_other_and_presets_take_changes() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "steel.yaml", "material: {preset: al6061, kte_n_mm: 7}\npolicy: ewma");
    write(
        folder.path(),
        "job.yaml",
        "\u{feff}extends: [shape-c45, steel.yaml]\r\ntool: {flutes: 3}\r\n",
    );
    let source = Source::open_with(
        folder.path().join("job.yaml").to_str().unwrap(),
        &["modes.x.0.frequency_hz=700".into()],
    )
    .unwrap();
    let scenario = source.nominal();
    assert_eq!(
        (
            scenario.material.ktc_n_mm2,
            scenario.material.kte_n_mm,
            scenario.tool.flutes,
            scenario.tool.runout_um
        ),
        (700.0, 7.0, 3, 3.0)
    );
    assert_eq!(
        (
            scenario.modes.x[0].frequency_hz,
            scenario.policy.action_band_um,
            scenario.description.as_str()
        ),
        (700.0, None, "")
    );
    assert_eq!(Source::parse("again", &scenario.yaml()).unwrap().nominal(), scenario);
}

#[test]
fn ranges_are_drawn_for_each_seed_and_each_on_its_own() {
    let one = Source::parse("one", "probe: {delay: {uniform: [0, 3]}}").unwrap();
    let two = one.set(&["wear.life_min={normal: [20, 2]}".into()]).unwrap();
    let delays = |source: &Source| {
        (0..40).map(|seed| source.resolve(seed).unwrap().probe.delay).collect::<Vec<_>>()
    };
    assert!(delays(&one) == delays(&two) && (0..=3).all(|delay| delays(&one).contains(&delay)));
    assert_ne!(two.resolve(1).unwrap().wear.life_min, two.resolve(2).unwrap().wear.life_min);
}

#[test]
fn the_built_in_scenarios_are_the_files_of_their_folder() {
    let files = std::fs::read_dir(root().join("scenarios"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<String> =
        files.filter_map(|name| name.strip_suffix(".yaml").map(String::from)).collect();
    let mut names: Vec<&str> = builtin_names().collect();
    files.sort();
    names.sort();
    assert_eq!(files, names);
    assert!(names.iter().all(|name| !Source::open(name).unwrap().nominal().description.is_empty()));
}

#[test]
fn the_paper_s_experiment_fails_bare_and_holds_with_its_policy() {
    let bare = millrig("run shape-c45 --policy none --json");
    let error = |pass: usize| bare.json()["passes"][pass]["error_um"].as_f64().unwrap();
    assert!(bare.code == 1 && (error(0) - 40.0).abs() < 4.0 && (error(19) - 119.0).abs() < 6.0);
    let [shipped, published] =
        ["shape-c45", "shape-c45-published"].map(|name| millrig(&format!("run {name}")));
    assert_eq!(shipped.code, 0);
    snapshot("shape-c45", &(shipped.stdout + "\n" + &published.stdout));
}

#[test]
fn each_register_has_its_own_policy_and_a_break_cools_the_machine() {
    let cuts = "tools={small:\tflat-10x4} cuts=[{roughing:\ttrue},{},{tool:\tsmall,direction:\tup,axial_depth_mm:\t0.5,tolerance_um:\t15}]";
    let run = run(&format!(
        "policy=fusion wear.life_min=30 production.shift_min=15 production.break_min=60 {cuts}"
    ));
    let (passes, heat) = (
        &run.judged.log.passes,
        run.truth.iter().map(|truth| truth.causes.thermal_um).collect::<Vec<_>>(),
    );
    assert!(
        passes.len() == 60
            && !passes[57].probed
            && (passes[58].offset_um - passes[59].offset_um).abs() > 5.0
    );
    assert!(
        run.judged.summary.bad_passes == 0 && heat.windows(2).any(|pair| pair[1] < pair[0] / 2.0)
    );
}

#[test]
fn a_thin_wall_yields_most_where_it_is_softest() {
    let errors =
        run("policy=none passes=1 cut.axial_depth_mm=1 modes.y.2.stiffness_along=[1,1,0.1,1,1]")
            .truth
            .remove(0)
            .errors_um;
    assert!(errors[2] > errors[0].max(errors[4]) + 5.0, "{errors:?}");
}
