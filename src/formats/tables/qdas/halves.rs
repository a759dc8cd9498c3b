//! Pairs the DFX files of values with the DFD files that describe them.
//!
//! The two have the same name. Where a gauge counts its files, it writes a DFD file only when the
//! description changes, so the last one before a DFX file applies.

use crate::formats::common::names::natural_order;
use crate::formats::common::text::ends_in;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

type NameOrder = Vec<(usize, String)>;

/// Sorts the files that differ only in their count together, and by that count.
fn counted_order(path: &Path) -> (PathBuf, NameOrder, NameOrder) {
    let order = natural_order(&path.file_stem().unwrap_or_default().to_string_lossy());
    let is_text =
        |run: &&(usize, String)| run.1.starts_with(|letter: char| !letter.is_ascii_digit());
    (path.with_file_name(""), order.iter().filter(is_text).cloned().collect(), order)
}

/// Each DFD file among some files, with its DFX files in their order.
fn pairs(files: &[PathBuf]) -> BTreeMap<&PathBuf, Vec<&PathBuf>> {
    let is_half = |path: &&PathBuf| ends_in(path, "dfd") || ends_in(path, "dfx");
    let mut halves = Vec::from_iter(
        files.iter().filter(is_half).map(|path| (counted_order(path), ends_in(path, "dfx"), path)),
    );
    halves.sort();
    let mut pairs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut description = None;
    for ((folder, words, _), has_values, path) in &halves {
        if !has_values {
            description = Some((folder, words, *path));
        } else if let Some((_, _, its)) =
            description.filter(|its| (its.0, its.1) == (folder, words))
        {
            pairs.entry(its).or_default().push(*path);
        }
    }
    pairs
}

/// The files in the folder of this one, spelt as it is.
fn siblings(path: &Path) -> Vec<PathBuf> {
    let folder = Path::new(".").join(path.with_file_name(""));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| path.with_file_name(entry.file_name())).collect()
}

/// The DFD file that describes a DFX file.
pub(super) fn description_of(values: &Path) -> Option<PathBuf> {
    let namesakes = ["dfd", "DFD"].map(|extension| values.with_extension(extension));
    namesakes.into_iter().find(|namesake| namesake.is_file()).or_else(|| {
        let siblings = siblings(values);
        let found =
            pairs(&siblings).into_iter().find(|(_, all)| all.iter().any(|its| *its == values));
        found.map(|(description, _)| description.clone())
    })
}

/// The DFX files that a DFD file describes.
pub(super) fn values_of(description: &Path) -> Vec<PathBuf> {
    let siblings = siblings(description);
    let found = pairs(&siblings).into_iter().find(|(its, _)| *its == description);
    found.into_iter().flat_map(|(_, all)| all).cloned().collect()
}

/// The files that must be read for each value to be read once. Of a DFD file and one DFX file that is
/// the second, and of a DFD file and several it is the first, so that the folder is seldom searched.
pub fn without_other_halves(files: &[PathBuf]) -> HashSet<PathBuf> {
    let mut kept: HashSet<PathBuf> = files.iter().cloned().collect();
    for (description, values) in pairs(files) {
        if values.len() == 1 {
            kept.remove(description);
        } else {
            for half in values {
                kept.remove(half);
            }
        }
    }
    kept
}
