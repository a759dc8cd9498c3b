//! One scenario and seed give the same bytes anywhere.

use crate::support::{PROGRAM, Ran, millrig, root, snapshot};
use std::process::Command;

const JOBS: [&str; 5] = [
    "run shape-c45 --set passes=4 --set estimator.epochs=40 --set estimator.slide_epochs=10 --set cut.length_mm=30",
    "run shape-c45 --set passes=8 --set cut.length_mm=30 --policy fusion --seeds 3",
    "simulate shape-c45 --set passes=1 --set sensors.dynamometer={}",
    "simulate benches/cases/chatter.yaml --set passes=1 --set cut.length_mm=10",
    "lobes benches/cases/benchmark_1dof.yaml --rpm 5000:25000:20",
];

#[test]
fn the_number_of_threads_changes_no_byte() {
    for job in JOBS {
        let [one, two, five] =
            [1, 2, 5].map(|threads| millrig(&format!("{job} --json --threads {threads}")).stdout);
        assert!(one.len() > 500 && one == two && one == five, "{job}");
    }
}

#[test]
#[ignore = "needs qemu-x86_64"]
#[cfg(target_arch = "x86_64")]
fn a_cpu_without_avx_gives_the_same_bytes() {
    for (job, cpu) in JOBS
        .into_iter()
        .flat_map(|job| [(job, "qemu64"), (job, "Nehalem")])
        .chain([(JOBS[2], "Haswell")])
    {
        let mut emulated = Command::new("qemu-x86_64");
        emulated.current_dir(root()).args(["-cpu", cpu, PROGRAM, "--json"]).args(job.split(' '));
        assert_eq!(
            Ran::of(&mut emulated).stdout,
            millrig(&format!("{job} --json")).stdout,
            "{job} on {cpu}"
        );
    }
}

#[test]
fn signals_match_their_digest() {
    let simulated = millrig(&format!("{} --json", JOBS[2])).json();
    let line = |channel: &serde_json::Value| {
        format!("{} {} {}\n", channel["name"], channel["samples"], channel["rms"])
    };
    snapshot(
        "signal-digest",
        &simulated["channels"].as_array().unwrap().iter().map(line).collect::<String>(),
    );
}
