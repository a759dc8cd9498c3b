//! What was meant to be written, on disk before it is sent.

use super::Settings;
use crate::formats::Stored;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

/// One line of the journal. Wear is in increments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Entry {
    /// A rig armed. It resumes the run before if that never closed.
    Armed { dry: bool, owner: i64, resumed: bool },
    /// A register's offsets count from this wear, under this count of tool changes.
    Based { register: u32, wear: i64, tool: i64, restorable: bool },
    /// A change is about to be sent.
    Intent { register: u32, from: i64, to: i64 },
    /// What the register held afterwards.
    Seen { register: u32, wear: i64 },
    /// A pass was begun, or readings of it came in.
    Pass { pass: u64, offset_um: Option<f64>, readings_um: Vec<Option<f64>> },
    /// The rig disarmed in good order.
    Closed,
}

impl Stored for Entry {
    const KIND: &'static str = "journal";
    const VERSION: u32 = 1;
}

/// What the journal knows of one register.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    /// The wear from which offsets count.
    pub base: i64,
    /// The count of tool changes then.
    pub tool: i64,
    /// Whether that is still the wear that the run began with.
    pub restorable: bool,
    /// The wear that the rig last left there.
    pub wear: i64,
    /// A wear that may have been sent since.
    pub intent: Option<i64>,
}

impl Standing {
    /// Whether this wear is the rig's own doing.
    pub fn explains(&self, wear: i64) -> bool {
        wear == self.wear || self.intent == Some(wear)
    }
}

/// One control's journal, locked against any other rig on this PC.
pub struct Journal {
    /// Where it is.
    pub path: PathBuf,
    file: File,
    /// Each register that has been armed.
    pub registers: BTreeMap<u32, Standing>,
    /// Whether the last run was a dry run, and its owner's number.
    pub last: (bool, i64),
    /// Whether that run never closed.
    pub open: bool,
    /// For a run that was resumed, the last pass whose readings it holds.
    pub read: Option<u64>,
}

impl Journal {
    /// Opens the journal, and takes in what it holds.
    pub fn open(settings: &Settings) -> Result<Self> {
        let variable = |name: &str| std::env::var_os(name).map(PathBuf::from);
        let state = variable("XDG_STATE_HOME")
            .or(variable("LOCALAPPDATA"))
            .or(variable("HOME").map(|home| home.join(".local/state")));
        let name = format!(
            "{}-{}.journal",
            settings.host.replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
            settings.port
        );
        let path = settings
            .journal
            .as_ref()
            .map(PathBuf::from)
            .or(state.map(|state| state.join("millrig").join(name)))
            .ok_or(Error::Input("name a `journal` in the link's file".into()))?;
        let opened = std::fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| File::options().read(true).append(true).create(true).open(&path));
        let file = opened.map_err(|error| Error::file(&path, error))?;
        file.try_lock().map_err(|_| {
            Error::Fault(format!(
                "another rig on this PC is armed on this control, and holds {}",
                path.display()
            ))
        })?;
        let mut reader =
            BufReader::new(file.try_clone().map_err(|error| Error::file(&path, error))?);
        let (mut journal, mut whole, mut line) = (
            Self {
                path,
                file,
                registers: BTreeMap::new(),
                last: (false, 0),
                open: false,
                read: None,
            },
            0,
            String::new(),
        );
        while reader.read_line(&mut line).is_ok() && line.ends_with('\n') {
            journal.take(&Entry::from_stored(&journal.path, &line)?);
            whole += std::mem::take(&mut line).len() as u64;
        }
        // A line cut short by a crash was never acted on. Anything else is not ours to cut.
        if !r#"{"millrig":"journal""#.starts_with(&line[..line.floor_char_boundary(20)]) {
            return Err(Error::file(&journal.path, "it is not a millrig journal"));
        }
        journal.file.set_len(whole).map_err(|error| Error::file(&journal.path, error))?;
        Ok(journal)
    }

    fn take(&mut self, entry: &Entry) {
        match *entry {
            Entry::Armed { dry, owner, resumed } => {
                (self.last, self.open) = ((dry, owner), true);
                self.registers.retain(|_, _| resumed);
                self.read = resumed.then_some(self.read.unwrap_or(0));
            }
            Entry::Based { register, wear, tool, restorable } => {
                _ = self
                    .registers
                    .insert(register, Standing { base: wear, tool, restorable, wear, intent: None })
            }
            Entry::Intent { register, to, .. } => {
                self.registers.entry(register).or_default().intent = Some(to)
            }
            Entry::Seen { register, wear } => {
                _ = self
                    .registers
                    .entry(register)
                    .and_modify(|standing| (standing.wear, standing.intent) = (wear, None))
            }
            Entry::Closed => self.open = false,
            Entry::Pass { pass, offset_um: None, .. } => self.read = Some(pass),
            Entry::Pass { .. } => {}
        }
    }

    /// Adds an entry, and returns once it is on the disk.
    pub fn add(&mut self, entry: Entry) -> Result<()> {
        let written =
            self.file.write_all(entry.to_stored().as_bytes()).and_then(|()| self.file.sync_data());
        written.map(|()| self.take(&entry)).map_err(|error| {
            Error::Fault(format!(
                "{}: {error}; nothing more is written to the control",
                self.path.display()
            ))
        })
    }
}
