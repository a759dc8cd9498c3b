//! The options and the manners that every command shares.

use crate::rig::{Answer, Log, Observer};
use crate::{Error, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};

/// How a command that did its job ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    pub fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub(super) struct Common {
    /// Print one JSON document instead of text
    #[arg(long, global = true)]
    pub json: bool,
    /// Threads to use; results are the same for any number [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Let --out replace a file that exists
    #[arg(long, global = true)]
    pub force: bool,
    /// The words of the command that decide its result.
    #[arg(skip = typed_words(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned())))]
    pub words: Vec<String>,
    /// The outcomes of shards, for the study that they belong to.
    #[arg(skip)]
    pub merged: std::cell::Cell<Option<crate::study::Journal>>,
}

impl Common {
    /// The command that repeats this one.
    pub fn command(&self) -> String {
        shell_line(&self.words)
    }
    pub fn start_threads(&self) -> Result<()> {
        let threads = self.threads.map_or(0, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
        pool.build_global().map_err(|error| Error::Input(format!("--threads: {error}")))
    }

    /// Prints the result as JSON or as text, whichever was asked for.
    pub fn show<T: Display>(&self, json: &impl Serialize, text: impl FnOnce() -> T) -> Result<()> {
        if !self.json {
            return print(text());
        }
        printed(|out| serde_json::to_writer_pretty(&mut *out, json).map_err(io::Error::from))
    }
}

/// Prints to stdout. A reader that has left is no error.
pub(super) fn print(text: impl Display) -> Result<()> {
    printed(|out| out.write_all(text.to_string().trim_end().as_bytes()))
}

fn printed(write: impl FnOnce(&mut io::BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| writeln!(out)).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Input(format!("cannot print the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// Parses an option that must be a number above zero.
pub(super) fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f64| *value > 0.0 && value.is_finite())
        .ok_or("give a number above 0")
}

/// Prints to stderr, if anyone listens.
pub(super) fn note(text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// A bar on stderr, drawn only on a terminal and gone when dropped.
pub(super) fn progress(total: u64, what: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg} {eta} left");
    ProgressBar::new(total)
        .with_style(style.expect("the template is valid"))
        .with_message(what)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// Moves a bar on with each pass.
impl Observer for ProgressBar {
    fn answered(&mut self, _answer: &Answer, log: &Log) -> Result<()> {
        self.set_position(log.passes.len() as u64);
        Ok(())
    }
}

/// The words of the command as it was typed, less the options that change no result.
pub(super) fn typed_words(words: impl IntoIterator<Item = String>) -> Vec<String> {
    let (mut words, mut kept) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.split('=').next().unwrap_or_default() {
            "--threads" | "--out" | "--shard" | "--journal" => {
                words.by_ref().take(usize::from(!word.contains('='))).for_each(drop)
            }
            "--json" | "--force" => {}
            _ => kept.push(word),
        }
    }
    kept
}

/// A command for a shell.
pub(super) fn shell_line(words: &[impl AsRef<str>]) -> String {
    let plain = |word: &str| {
        !word.is_empty()
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:,+".contains(c))
    };
    let quoted = words.iter().map(AsRef::as_ref).map(|word| {
        if plain(word) { word.into() } else { shlex::try_quote(word).unwrap_or_default() }
    });
    format!("millrig {}", quoted.collect::<Vec<_>>().join(" "))
}
