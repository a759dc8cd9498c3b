//! The outcomes of a study as lines of JSON: to resume it after a kill, and to merge its shards.

use super::Outcome;
use crate::formats::{Output, Stored};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const LINE_BYTES_MAX: u64 = 1 << 20;

/// The first line of a shard's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// The release that ran it. Another may give other outcomes.
    pub release: String,
    /// The command, less the options that change no result.
    pub words: Vec<String>,
    /// Which shard it is, from 1.
    pub index: u64,
    /// How many there are.
    pub count: u64,
    /// The number of outcomes below this line.
    pub runs: usize,
}

impl Stored for Shard {
    const KIND: &'static str = "shard";
    const VERSION: u32 = 1;
}

/// The first line of a study's journal.
#[derive(Serialize, Deserialize)]
struct Heading {}

impl Stored for Heading {
    const KIND: &'static str = "study journal";
    const VERSION: u32 = 1;
}

/// Outcomes that are known, and a file to which new ones are added.
#[derive(Default)]
pub struct Journal {
    known: HashMap<(u64, u64), Outcome>,
    file: Option<(PathBuf, Mutex<File>)>,
}

fn lines(file: &mut impl BufRead) -> impl Iterator<Item = String> {
    std::iter::from_fn(|| {
        let mut line = String::new();
        file.take(LINE_BYTES_MAX)
            .read_line(&mut line)
            .ok()
            .and(line.ends_with('\n').then_some(line))
    })
}

impl Journal {
    /// Takes in whole lines up to the first that is not an outcome, and gives their number and length.
    fn read(&mut self, file: &mut impl BufRead) -> (usize, u64) {
        let entries = lines(file).map_while(|line| {
            Some((serde_json::from_str::<(u64, u64, Outcome)>(&line).ok()?, line.len() as u64))
        });
        entries.fold((0, 0), |(count, bytes), ((digest, seed, outcome), length)| {
            self.known.insert((digest, seed), outcome);
            (count + 1, bytes + length)
        })
    }

    /// Opens a journal, and keeps what an earlier attempt left in it.
    pub fn resume(path: &Path) -> Result<Self> {
        let fault = |problem: &dyn std::fmt::Display| Error::file(path, problem);
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)
            .map_err(|error| fault(&error))?;
        file.try_lock().map_err(|_| fault(&"another study is using it"))?;
        let (mut journal, mut reader) = (Self::default(), BufReader::new(&file));
        if file.metadata().is_ok_and(|file| file.len() == 0) {
            (&file).write_all(Heading {}.to_stored().as_bytes()).map_err(|error| fault(&error))?;
        } else {
            let heading = lines(&mut reader).next().unwrap_or_default();
            Heading::from_stored(path, &heading)?;
            // A kill may have cut the last line short.
            file.set_len(heading.len() as u64 + journal.read(&mut reader).1)
                .map_err(|error| fault(&error))?;
        }
        journal.file = Some((path.into(), Mutex::new(file)));
        Ok(journal)
    }

    /// How many outcomes it knew when it was opened.
    pub fn known(&self) -> usize {
        self.known.len()
    }

    pub(super) fn find(&self, digest: u64, seed: u64) -> Option<&Outcome> {
        self.known.get(&(digest, seed))
    }

    pub(super) fn add(&self, digest: u64, seed: u64, outcome: &Outcome) -> Result<()> {
        let (Some((path, file)), line) =
            (&self.file, serde_json::json!([digest, seed, outcome]).to_string() + "\n")
        else {
            return Ok(());
        };
        file.lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
            .write_all(line.as_bytes())
            .map_err(|error| Error::file(path, error))
    }

    /// Writes its outcomes as a finished shard.
    pub(crate) fn write_shard(&self, mut shard: Shard, mut output: Output) -> Result<()> {
        let Some((path, file)) = &self.file else {
            return Err(Error::Input("a shard needs a journal; name one with --journal".into()));
        };
        let mut file = file.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut copy = || {
            file.rewind()?;
            shard.runs = lines(&mut BufReader::new(&*file)).skip(1).count();
            file.rewind()?;
            output.write_all(shard.to_stored().as_bytes())?;
            lines(&mut BufReader::new(&*file))
                .skip(1)
                .try_for_each(|line| output.write_all(line.as_bytes()))
        };
        copy().map_err(|error| Error::file(path, error))?;
        output.finish("")
    }

    /// Deletes the file of a study that has finished.
    pub fn discard(self) {
        self.file.into_iter().for_each(|(path, _)| _ = std::fs::remove_file(path));
    }

    /// Reads all the shards of one study, and gives its command.
    pub fn merge(paths: &[PathBuf]) -> Result<(Self, Vec<String>)> {
        let (mut journal, mut shards) = (Self::default(), Vec::<Shard>::new());
        for path in paths {
            let mut file =
                BufReader::new(File::open(path).map_err(|error| Error::file(path, error))?);
            let shard = Shard::from_stored(path, &lines(&mut file).next().unwrap_or_default())?;
            let problem = match shards.first().unwrap_or(&shard) {
                _ if shard.release != env!("CARGO_PKG_VERSION") => format!(
                    "millrig {} made it; merge with that release, or run it again",
                    shard.release
                ),
                first if (&first.words, first.count) != (&shard.words, shard.count) => {
                    format!("it is from another study than {}", paths[0].display())
                }
                _ if shards.iter().any(|other| other.index == shard.index) => {
                    format!("shard {} is given twice", shard.index)
                }
                _ if journal.read(&mut file).0 != shard.runs => "it is cut short or damaged".into(),
                _ => String::new(),
            };
            problem.is_empty().then_some(()).ok_or_else(|| Error::file(path, problem))?;
            shards.push(shard);
        }
        let first = shards.first().ok_or(Error::Input("name the shards to merge".into()))?;
        match (1..=first.count).find(|index| shards.iter().all(|shard| shard.index != *index)) {
            Some(missing) => {
                Err(Error::Input(format!("shard {missing} of {} is missing", first.count)))
            }
            None => Ok((journal, first.words.clone())),
        }
    }
}
