//! Timing in CPU seconds, which a busy machine disturbs least.

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::process::{Command, Stdio};

pub struct Bench {
    filter: String,
}

impl Bench {
    pub fn from_arguments() -> Self {
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
        println!("{:<46}{:>11}{:>11}{:>8}{:>8}", "job", "ours, ms", "peer, ms", "ratio", "target");
        let filter = std::env::args().skip(1).find(|word| !word.starts_with('-'));
        Self { filter: filter.unwrap_or_default() }
    }

    /// Whether the group of this name was asked for.
    pub fn wants(&self, group: &str) -> bool {
        group.contains(&self.filter)
    }

    /// Whether a slow group was asked for by its name.
    pub fn names(&self, group: &str) -> bool {
        group == self.filter
    }

    /// Prints a job beside its peer.
    pub fn ratio(&mut self, job: &str, ours_s: f64, peer_s: f64, target: f64) {
        let (ours, peer, ratio) = (ours_s * 1e3, peer_s * 1e3, peer_s / ours_s);
        let mark = if ratio >= target { "" } else { "  missed" };
        println!("{job:<46}{ours:>11.2}{peer:>11.2}{ratio:>7.1}x{target:>7.1}x{mark}");
    }

    /// Prints a job that has no peer.
    pub fn alone(&mut self, job: &str, ours_s: f64) {
        println!("{job:<46}{:>11.2}", ours_s * 1e3);
    }
}

fn cpu_s() -> f64 {
    let used = |who| getrusage(who).map(|used| used.user_time() + used.system_time()).unwrap();
    (used(UsageWho::RUSAGE_SELF) + used(UsageWho::RUSAGE_CHILDREN)).num_microseconds() as f64 / 1e6
}

/// The least CPU time that `job` took in `repeats` tries, child processes included.
pub fn best_s<T>(repeats: usize, mut job: impl FnMut() -> T) -> f64 {
    let once = |_| {
        let start = cpu_s();
        std::hint::black_box(job());
        cpu_s() - start
    };
    (0..repeats).map(once).fold(f64::INFINITY, f64::min)
}

/// The least CPU time of the whole program on one thread, with the arguments of a shell line.
pub fn program_s(repeats: usize, line: &str) -> f64 {
    best_s(repeats, || {
        let mut program = Command::new(env!("CARGO_BIN_EXE_millrig"));
        program.args(shlex::split(line).unwrap()).args(["--threads", "1"]).stdout(Stdio::null());
        assert!(matches!(program.status().unwrap().code(), Some(0 | 1)), "millrig {line}");
    })
}

/// The time on the clock that the whole program takes, on this many threads.
pub fn elapsed_s(threads: usize, line: &str) -> f64 {
    let start = std::time::Instant::now();
    program_json(&format!("{line} --threads {threads} --json"));
    start.elapsed().as_secs_f64()
}

/// What the program prints for a shell line that ends in `--json`.
pub fn program_json(line: &str) -> serde_json::Value {
    let output =
        Command::new(env!("CARGO_BIN_EXE_millrig")).args(shlex::split(line).unwrap()).output();
    serde_json::from_slice(&output.unwrap().stdout).expect("the program prints JSON")
}

/// Runs a script of `benches/peers` on one thread, and gives the JSON that it prints.
pub fn peer(script: &str, arguments: &[&str]) -> serde_json::Value {
    let mut python = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    python.arg(format!("{}/benches/peers/{script}", env!("CARGO_MANIFEST_DIR"))).args(arguments);
    for library in ["OMP_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "POLARS_MAX"] {
        python.env(format!("{library}_THREADS"), "1");
    }
    let output = python.stderr(Stdio::inherit()).output().expect("Python starts");
    serde_json::from_slice(&output.stdout).expect("the peer prints JSON")
}
