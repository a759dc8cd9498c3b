//! The manual's commands run, each page in a folder of its own.
//!
//! A `sh` block is run, and one with a name after its kind is saved. `mill.yaml` links to a virtual control.

use crate::bench::METRIC;
use crate::support::{millrig_in, root, write};
use millrig::link::LinkSettings;
use millrig::scenario::Source;
use millrig::study::hil::virtual_control;
use millrig::virtual_control::Server;
use std::path::Path;

fn control_for(folder: &Path, line: &str) -> Server {
    let register = format!("cut.offset_number={}", if line.contains("--dry-run") { 99 } else { 1 });
    let source = Source::open_with(
        folder.join("job.yaml").to_str().unwrap(),
        &[register, "passes=10".into()],
    )
    .unwrap();
    let mut control = virtual_control(source.nominal(), &LinkSettings::default(), METRIC).unwrap();
    control.awaits_owner = line.contains("--arm");
    let server = Server::start(control, 0, None).unwrap();
    write(
        folder,
        "mill.yaml",
        format!("{{host: 127.0.0.1, port: {}, speed: 100, journal: journal}}", server.port),
    );
    server
}

fn follow(page: &str) {
    let (text, folder) =
        (std::fs::read_to_string(root().join(page)).unwrap(), tempfile::tempdir().unwrap());
    let (mut _control, mut commands) = (None, 0);
    for (kind, body) in
        text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
    {
        kind.split_once(' ').map(|(_, name)| write(folder.path(), name, body));
        for line in
            body.lines().filter(|_| kind == "sh").filter_map(|line| line.strip_prefix("millrig "))
        {
            if line.contains("mill.yaml") && !line.contains("restore") && !line.contains("clear") {
                _control = Some(control_for(folder.path(), line));
            }
            let ran = millrig_in(folder.path(), line);
            assert_eq!(
                ran.code,
                i32::from(line.ends_with("# exits with 1")),
                "{page}: {line}: {ran:?}"
            );
            commands += 1;
        }
    }
    assert!(commands > 0, "{page}");
}

#[test]
fn the_tutorial_runs() {
    follow("docs/tutorial.md");
}

#[test]
fn the_commissioning_guide_runs() {
    follow("docs/hil.md");
}

#[test]
fn the_other_pages_run() {
    [
        "README.md",
        "docs/part.md",
        "docs/scenarios.md",
        "docs/physics.md",
        "docs/studies.md",
        "docs/files.md",
        "docs/logs.md",
        "docs/calibration.md",
        "docs/models.md",
    ]
    .into_iter()
    .for_each(follow);
}
