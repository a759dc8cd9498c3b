//! Running the program, and finding what the marked tests need.

use millrig::process::Setup;
use millrig::scenario::Source;
use millrig::study::Run;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_millrig");

/// What a run of the program left behind.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().expect("the program starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self { code: status.code().unwrap_or(-1), stdout: text(stdout), stderr: text(stderr) }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Runs `millrig` in `folder` with the arguments of a shell line.
pub fn millrig_in(folder: &Path, line: &str) -> Ran {
    Ran::of(
        Command::new(PROGRAM)
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
            .current_dir(folder)
            .args(shlex::split(line).unwrap()),
    )
}

/// Runs `millrig` in the project's root.
pub fn millrig(line: &str) -> Ran {
    millrig_in(&root(), line)
}

pub fn root() -> PathBuf {
    env!("CARGO_MANIFEST_DIR").into()
}

/// A file of the reference data: under `MILLRIG_SHARED`, or else `../shared`.
pub fn shared(path: &str) -> PathBuf {
    std::env::var_os("MILLRIG_SHARED").map_or(root().join("../shared"), PathBuf::from).join(path)
}

/// The Python that has `tests/requirements.txt` installed: `PYTHON`, or else `python3`.
pub fn python() -> Command {
    Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()))
}

/// Runs a script of `tests/python` on some input, and gives the JSON that it prints.
pub fn python_json(script: &str, input: &str) -> serde_json::Value {
    let folder = tempfile::tempdir().unwrap();
    let input = std::fs::File::open(write(folder.path(), "input", input)).unwrap();
    Ran::of(python().arg(root().join("tests/python").join(script)).stdin(input)).json()
}

pub fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(folder.join(name), content).unwrap();
    folder.join(name)
}

/// `shape-c45` with settings parted by spaces. A tab stands for a space within one.
pub fn source(settings: &str) -> Source {
    let settings: Vec<String> = settings
        .split(' ')
        .filter(|setting| !setting.is_empty())
        .map(|setting| setting.replace('\t', " "))
        .collect();
    Source::open_with("shape-c45", &settings).unwrap()
}

pub fn setup(settings: &str) -> Setup {
    source(settings).nominal().jobs().remove(0).setup
}

pub fn run(settings: &str) -> Run {
    Run::simulate(source(settings).nominal().clone(), &mut ()).unwrap()
}

/// Compares `text` with the reviewed snapshot `snapshots/<name>.snap`.
pub fn snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(root().join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Seeded, quick settings for a property test.
pub fn cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// Each labelled set of the reference data: its file, target, grouping columns and inputs.
pub fn labelled_sets() -> Vec<(String, &'static str, Vec<String>, Vec<String>)> {
    type IsInput = fn(usize, &str) -> bool;
    let sets: [(&str, &str, &str, IsInput); 6] = [
        ("ra-slotmill-aa6082/aa6082_bbd_surface_roughness.csv", "Ra", "N,f,d", |at, _| {
            (1..4).contains(&at)
        }),
        ("ra-turning-h13-forces/runs.csv", "Ra", "Condition", |at, _| (5..12).contains(&at)),
        ("ra-turning-12l14/data.csv", "Ra", "Vc,f,d", |at, _| (1..7).contains(&at)),
        ("wear-nasa-mill/runs.csv", "VB_mm", "case", |at, _| (4..7).contains(&at) || at > 9),
        ("wear-phm2010/cuts.csv", "wear_mean_um", "cutter", |at, _| at > 5),
        ("wear-vicomtech-turning/Dataset_Machine_tool_wear.csv", "Vb", "tool", |_, name| {
            !["Vb", "tool"].contains(&name)
        }),
    ];
    let described = sets.map(|(file, target, group, is_input)| {
        let names = millrig::formats::Table::read(&shared(&format!("data/{file}")))
            .unwrap()
            .names()
            .to_vec();
        let inputs = names
            .into_iter()
            .enumerate()
            .filter(|(at, name)| is_input(*at, name))
            .map(|(_, name)| name);
        (
            format!("data/{file}"),
            target,
            group.split(',').map(String::from).collect(),
            inputs.collect(),
        )
    });
    described.into()
}
