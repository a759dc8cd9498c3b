//! The real process, killed while it is armed.

use crate::hil::{METRIC, SHORT};
use crate::support::{PROGRAM, millrig_in, source, write};
use millrig::formats::Stored;
use millrig::link::{Entry, Settings};
use millrig::study::hil::virtual_control;
use millrig::virtual_control::Server;
use std::process::{Command, Stdio};

#[test]
fn after_a_kill_at_any_line_of_the_journal_nothing_is_applied_twice() {
    let (folder, scenario) = (
        tempfile::tempdir().unwrap(),
        source(&format!("{SHORT} passes=30 wear.life_min=2 guard.step_limit_um=9"))
            .nominal()
            .clone(),
    );
    let mut control = virtual_control(&scenario, &Settings::default(), METRIC).unwrap();
    control.awaits_owner = true;
    control.wear.insert(1, 5);
    // In lockstep the program stands still while no rig polls, however slowly this test runs.
    let server = Server::start(control, 0, None).unwrap();
    write(
        folder.path(),
        "link.yaml",
        format!(
            "{{host: 127.0.0.1, port: {}, journal: journal, speed: 100, give_up_s: 5}}",
            server.port
        ),
    );
    write(folder.path(), "job.yaml", scenario.yaml());
    let (line, path) = ("hil run job.yaml --link link.yaml --arm", folder.path().join("journal"));
    let journal = || std::fs::read_to_string(&path).unwrap_or_default();
    let mut kills = 0;
    while server.control().simulated.truth().len() < 20 {
        let until = journal().lines().count() + 1 + kills % 9;
        let mut rig = Command::new(PROGRAM)
            .current_dir(folder.path())
            .args(line.split(' '))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while journal().lines().count() < until {
            assert!(rig.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        rig.kill().and(rig.wait()).unwrap();
        kills += 1;
    }
    assert!(millrig_in(folder.path(), line).code < 2 && kills > 9);

    let truth = server.control().simulated.truth().to_vec();
    let entries: Vec<Entry> =
        journal().lines().map(|line| Entry::from_stored(&path, line).unwrap()).collect();
    for pair in truth.windows(2) {
        let [from, to] = [0, 1].map(|index| pair[index].causes.offset_um as i64);
        assert!(
            from == to
                || ((to - from).abs() <= 9
                    && entries.contains(&Entry::Intent { register: 1, from, to })),
            "{from} to {to}"
        );
    }
    for pass in 1..=30 {
        assert!(entries.iter().any(|entry| matches!(entry, Entry::Pass { pass: its, readings_um, .. } if *its == pass && readings_um.len() == 5)), "the readings of pass {pass} were lost");
    }
    assert!(truth[29].errors_um.iter().all(|error| error.abs() < 20.0));
    assert!(
        millrig_in(folder.path(), "hil restore --link link.yaml --arm").code == 0
            && server.control().wear[&1] == 5
    );
}
