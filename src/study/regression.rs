//! Holds scenarios to their checks and to stored baselines.

use super::{Comparison, Outcome, Run};
use crate::formats::{Output, Stored, read_stored};
use crate::rig::{Check, FIGURES, Verdict};
use crate::scenario::Source;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A scenario's figures as they were when it was blessed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    /// How far a figure may move, as a share of it.
    pub relative_tolerance: f64,
    /// How far it may move in any case.
    pub absolute_tolerance: f64,
    /// The figures that had data.
    pub figures: BTreeMap<String, f64>,
}

impl Stored for Baseline {
    const KIND: &'static str = "baseline";
    const VERSION: u32 = 1;
}

impl Baseline {
    /// Each figure that has moved too far, in words.
    fn differences(&self, now: &BTreeMap<String, f64>) -> Vec<String> {
        let differs = |(key, &was): (&String, &f64)| {
            let (is, allowed) = (
                now.get(key).copied().unwrap_or(f64::NAN),
                (self.relative_tolerance * was.abs()).max(self.absolute_tolerance),
            );
            (is.is_nan() || (is - was).abs() > allowed)
                .then(|| format!("{key} was {was:.3} and is {is:.3}; it may move by {allowed:.3}"))
        };
        self.figures.iter().filter_map(differs).collect()
    }
}

/// One scenario's test.
#[derive(Clone, Debug, Serialize)]
pub struct Tested {
    /// Its file.
    pub scenario: String,
    /// What is wrong; nothing if it passed.
    pub problems: Vec<String>,
    /// Whether it could not be run at all.
    pub broken: bool,
    /// Whether it has a baseline.
    pub has_baseline: bool,
}

/// The scenarios of a folder in the order of their names, or the one that the path names.
pub fn scenarios_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = std::fs::read_dir(path)
        .map_err(|error| Error::file(path, error))?
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<PathBuf> = entries
        .filter(|file| ["yaml", "yml"].iter().any(|ending| crate::formats::ends_in(file, ending)))
        .collect();
    files.sort();
    if files.is_empty() { Err(Error::file(path, "it holds no .yaml scenario")) } else { Ok(files) }
}

fn measure(source: &Source) -> Result<(Vec<Check>, BTreeMap<String, f64>)> {
    let scenario = source.resolve(source.nominal().seed)?;
    if scenario.factorial.is_some() {
        let study = Comparison::run(&scenario, &Default::default)?;
        return Ok((
            study.checks,
            [("mape_percent".into(), study.scored[0].by_run_mape_percent)].into(),
        ));
    }
    let judged = Run::simulate(scenario, &mut ())?.judged;
    let figures = FIGURES
        .iter()
        .zip(Outcome::of(&judged).figures)
        .filter_map(|(figure, value)| Some((figure.key.into(), value?)));
    Ok((judged.checks, figures.collect()))
}

/// Tests one scenario. With `bless`, its figures become its baseline if its verdict is as expected.
pub fn test(path: &Path, settings: &[String], bless: bool) -> Tested {
    let stored = path
        .with_file_name("baselines")
        .join(path.with_extension("json").file_name().unwrap_or_default());
    let problems = || {
        let source = Source::open_with(&path.to_string_lossy(), settings)?;
        let (checks, figures) = measure(&source)?;
        let failed = checks.iter().filter(|check| !check.passed).map(|check| {
            format!("{} is {:.3}, against a limit of {}", check.name, check.value, check.limit)
        });
        let mut problems: Vec<String> = failed.collect();
        if source.nominal().expect == Verdict::Fail {
            problems = problems
                .is_empty()
                .then(|| "it is expected to fail, but passed; remove `expect: fail`".into())
                .into_iter()
                .collect();
        }
        let known = stored.exists().then(|| read_stored::<Baseline>(&stored)).transpose()?;
        if bless && problems.is_empty() {
            let (relative_tolerance, absolute_tolerance) = known
                .map_or((0.02, 0.01), |known| (known.relative_tolerance, known.absolute_tolerance));
            let figures = figures
                .into_iter()
                .map(|(key, value)| (key, (value * 1e4).round() / 1e4))
                .collect();
            let line: serde_json::Value = serde_json::from_str(
                &Baseline { relative_tolerance, absolute_tolerance, figures }.to_stored(),
            )
            .unwrap_or_default();
            Output::create(&stored, true)?.finish(format!("{line:#}\n"))?;
        } else {
            problems.extend(known.iter().flat_map(|known| known.differences(&figures)));
        }
        Ok::<_, Error>(problems)
    };
    let (problems, broken) = problems()
        .map_or_else(|error| (vec![error.to_string()], true), |problems| (problems, false));
    Tested { scenario: path.display().to_string(), problems, broken, has_baseline: stored.exists() }
}
