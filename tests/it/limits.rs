//! Memory, hostile settings, and what must survive a failure to write.

use crate::support::{PROGRAM, Ran, cases, millrig, millrig_in, peak_mb, source, write};
use proptest::prelude::*;
use std::process::Command;

#[test]
fn memory_does_not_grow_with_passes_or_seeds() {
    let folder = tempfile::tempdir().unwrap();
    for job in [
        "simulate shape-c45 --set passes=",
        "run shape-c45 --policy fusion --set passes=",
        "run shape-c45 --policy ewma --set passes=2 --seeds 1",
    ] {
        let [short, long] =
            [20, 2000].map(|count| peak_mb(folder.path(), &format!("{job}{count} --threads 2")).1);
        println!("{job}: {short} and {long} MB");
        // The records of 2,000 passes take 3 MB, and the peak of a short run is easily missed.
        assert!(short > 1.0 && long < short + 6.0 && long < 100.0, "{job}: {short} and {long} MB");
    }
}

#[test]
#[ignore = "takes a minute"]
fn eight_hours_over_the_link_lose_no_sample_and_grow_no_memory() {
    let folder = tempfile::tempdir().unwrap();
    let job = |passes: u32| {
        format!(
            "production --set passes={passes} --set cut.length_mm=1200 --set wear.life_min=60 --json"
        )
    };
    let [(_, short_mb), (soaked, long_mb)] = [10, 330]
        .map(|passes| peak_mb(folder.path(), &format!("hil run --virtual {}", job(passes))));
    let (link, simulated) =
        (soaked.json()["link"].take(), millrig(&format!("simulate {}", job(330))).json());
    println!("{link}, {short_mb} and {long_mb} MB");
    assert!(link["polls"].as_u64() > Some(8 * 3600 * 20) && link["faults"] == 0);
    assert!(link["daq_samples"] == simulated["channels"][0]["samples"] && long_mb < short_mb + 4.0);
}

/// Runs a line of the shell in which `millrig` is the program.
fn shell(folder: &std::path::Path, line: &str) -> Ran {
    Ran::of(Command::new("bash").current_dir(folder).args([
        "-o",
        "pipefail",
        "-c",
        &line.replace("millrig", PROGRAM),
    ]))
}

#[test]
fn past_a_limit_the_answer_is_its_cause_under_a_memory_cap() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "wide.csv", format!("{0}\n{0}\n", "1,".repeat(30_000)));
    std::fs::File::create(folder.path().join("huge.yaml")).unwrap().set_len(8 << 30).unwrap();
    for (line, cause) in [
        ("run shape-c45 --set passes=99999999999", "passes"),
        ("run shape-c45 --seeds 99999999999", "--seeds"),
        ("run shape-c45 --set sensors.daq_rate_hz=1e12", "daq_rate_hz"),
        ("run shape-c45 --set cut.spindle_rpm=0.5", "spindle_rpm"),
        ("run shape-c45 --set probe.points=1000000", "points"),
        ("lobes shape-c45 --rpm 3000:9000:99999999", "count"),
        ("lobes shape-c45 --rpm 20:9000:10", "too slow"),
        ("tune shape-c45 --grid weight=0:1:1000 --grid window=1:100:100", "candidates"),
        ("run huge.yaml", "limit"),
        ("fit wide.csv --target a", "columns"),
    ] {
        let ran = shell(folder.path(), &format!("ulimit -v 1048576; millrig {line}"));
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{line}: {ran:?}");
    }
}

#[test]
fn a_write_that_fails_half_way_loses_nothing_and_a_closed_pipe_is_quiet() {
    let folder = tempfile::tempdir().unwrap();
    let kept = write(folder.path(), "report.html", "mine");
    let full = shell(
        folder.path(),
        "trap '' XFSZ; ulimit -f 8; millrig run shape-c45 --policy ewma --out report.html --force",
    );
    assert!(
        full.code == 2
            && std::fs::read(kept).unwrap() == b"mine"
            && folder.path().read_dir().unwrap().count() == 1,
        "{full:?}"
    );
    let piped = shell(
        folder.path(),
        "millrig run production --policy ewma --set checks='{rms_um: 99, cpk: 0, in_tolerance: 0}' --json | head -1",
    );
    assert_eq!((piped.code, piped.stderr.as_str()), (0, ""));
}

#[test]
fn every_starting_scenario_passes_and_every_help_has_an_example() {
    let folder = tempfile::tempdir().unwrap();
    for material in millrig::scenario::preset_names("material") {
        millrig_in(
            folder.path(),
            &format!("init job.yaml --material {material} --diameter-mm 10 --flutes 4 --force"),
        );
        assert_eq!(millrig_in(folder.path(), "run job.yaml").code, 0, "{material}");
    }
    let mut commands = vec![String::new()];
    while let Some(command) = commands.pop() {
        let help = millrig(&format!("{command} --help")).stdout;
        assert!(help.contains("Example"), "{command}");
        let listed = help
            .split_once("Commands:\n")
            .map_or("", |(_, rest)| rest)
            .lines()
            .map_while(|line| line.split_whitespace().next());
        commands
            .extend(listed.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
    }
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn a_valid_scenario_never_panics_or_gives_nan(
        flutes in 1..9, width in 0.002..1.0, depth in 0.01..30.0, rpm in 1500..40_000, feed in 0.005..0.5, length in 0.5..25.0, up in any::<bool>(),
        stiffness in 0.05..50.0, runout in 0.0..60.0, setting in -400.0..400.0, rate in 200..40_000, points in 1..9,
        policy in prop::sample::select(vec!["window", "fusion", "double-ewma"]), fault in prop::sample::select(millrig::machine::simulated::FaultKind::ALL.to_vec()),
    ) {
        let cut = format!("cut.radial_depth_mm={} cut.axial_depth_mm={depth} cut.spindle_rpm={rpm} cut.feed_per_tooth_mm={feed} cut.length_mm={length} cut.direction={}", 16.0 * width, if up { "up" } else { "down" });
        let rest = format!("tool.flutes={flutes} tool.runout_um={runout} modes.y.0.stiffness_n_um={stiffness} variation.setting_um={setting} sensors.daq_rate_hz={rate} probe.points={points} checks.ra_um=9");
        let scenario = source(&format!("passes=4 estimator.epochs=20 policy={policy} faults=[{{kind:\t{fault},at_pass:\t2}}] {cut} {rest}")).nominal().clone();
        let run = millrig::study::Run::simulate(scenario, &mut ()).unwrap();
        for record in &run.judged.log.passes {
            prop_assert!(record.errors_um.iter().chain(&record.estimate_um).chain(&record.ra_um).chain([&record.offset_um]).all(|value| value.is_finite()), "{record:?}");
        }
    }
}
