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

/// Runs `millrig` to its end, and gives the most memory that it held, in MB.
pub fn peak_mb(folder: &Path, line: &str) -> (Ran, f64) {
    let output = folder.join("stdout");
    let mut child = Command::new(PROGRAM)
        .current_dir(folder)
        .args(shlex::split(line).unwrap())
        .stdout(std::fs::File::create(&output).unwrap())
        .spawn()
        .unwrap();
    let (status, mut peak_mb) = (format!("/proc/{}/status", child.id()), 0.0);
    while child.try_wait().unwrap().is_none() {
        let text = std::fs::read_to_string(&status).unwrap_or_default();
        let kilobytes = text
            .split_once("VmHWM:")
            .and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok());
        peak_mb = kilobytes.map_or(peak_mb, |kilobytes| kilobytes / 1e3);
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    let (code, stdout) =
        (child.wait().unwrap().code().unwrap_or(-1), std::fs::read_to_string(output).unwrap());
    (Ran { code, stdout, stderr: String::new() }, peak_mb)
}
