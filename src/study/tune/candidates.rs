//! The settings that are tried: a grid, a search, or both.

use crate::numeric::random::Random;
use crate::numeric::stats;
use crate::scenario::Value;
use crate::{Error, Invalid, Result};
use serde::{Deserialize, Serialize};

const CANDIDATES_MAX: usize = 5000;
/// The keys of `policy` that may be written without it.
const BARE_KEYS: [&str; 3] = ["window", "weight", "action_band_um"];

/// One key and the values tried for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// Its dotted path.
    pub key: String,
    /// Its values, or the two ends of a search.
    pub values: Vec<Value>,
}

impl Axis {
    fn parse(text: &str) -> Option<Self> {
        let (key, list) = text.split_once('=')?;
        let key = if BARE_KEYS.contains(&key) { format!("policy.{key}") } else { key.into() };
        let words = list.split([',', ':']);
        let written: Vec<Value> =
            words.map(crate::formats::yaml::parse).collect::<Result<_, _>>().ok()?;
        let values = match &written[..] {
            [from, to, count] if list.contains(':') => evenly_spaced(from, to, count.as_u64()?)?,
            _ => written,
        };
        Some(Self { key, values })
    }

    /// The value a share of the way between the two ends of a search.
    fn searched(&self, share: f64, is_whole: bool) -> Result<Value> {
        let key = &self.key;
        let value = match &self.values[..] {
            [from, to] => between(from, to, share, is_whole),
            _ => None,
        };
        value.ok_or_else(|| Error::Input(format!("--search {key}: give two ends, as {key}=0.2:1")))
    }
}

impl std::str::FromStr for Axis {
    type Err = String;

    /// Reads `key=a,b,c`, `key=from:to:count` or `key=from:to`. A bare key of `policy` will do.
    fn from_str(text: &str) -> Result<Self, String> {
        let way_out = "write it as policy.weight=0.3,0.5,0.7 or policy.weight=0.2:1:5";
        Self::parse(text).ok_or_else(|| way_out.into())
    }
}

fn evenly_spaced(from: &Value, to: &Value, count: u64) -> Option<Vec<Value>> {
    if !(2..=CANDIDATES_MAX as u64).contains(&count) {
        return None;
    }
    (0..count).map(|step| between(from, to, step as f64 / (count - 1) as f64, false)).collect()
}

/// The value a share of the way between two, to four digits. A whole number is given as one.
fn between(from: &Value, to: &Value, share: f64, is_whole: bool) -> Option<Value> {
    let exact = stats::lerp(from.as_f64()?, to.as_f64()?, share);
    let value: f64 = format!("{exact:.3e}").parse().ok()?;
    if is_whole || value.fract() == 0.0 {
        return Some((value.round() as i64).into());
    }
    Some(value.into())
}

/// One value for each axis.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its keys and values.
    pub settings: Vec<(String, Value)>,
    /// Where it lies along each axis, from 0 to 1.
    place: Vec<f64>,
}

impl Candidate {
    /// The sum of the distances along the axes.
    pub(super) fn distance(&self, other: &Self) -> f64 {
        other.place.iter().zip(&self.place).map(|(other, own)| (other - own).abs()).sum()
    }
}

/// Every combination of the values of `grid`, each with `trials` draws between the ends of `search`.
/// The draws are a Latin hypercube, and whole where `is_whole` says that a key must be.
pub fn candidates(
    grid: &[Axis],
    search: &[Axis],
    trials: usize,
    is_whole: &dyn Fn(&str) -> bool,
) -> Result<Vec<Candidate>> {
    for axis in grid {
        Invalid::unless(!axis.values.is_empty(), &axis.key, "give at least one value to try")?;
    }
    let trials = if search.is_empty() { 1 } else { trials };
    let count = grid.iter().fold(trials, |count, axis| count.saturating_mul(axis.values.len()));
    if count > CANDIDATES_MAX {
        let problem = format!("that makes {count} candidates, over the limit of {CANDIDATES_MAX}");
        return Err(Error::Input(problem));
    }
    // Each searched axis is cut into one stratum for each trial, and visits them in its own order.
    let strata = |axis: &Axis| Random::new(0, &axis.key, 0).shuffled(trials);
    let strata = Vec::from_iter(search.iter().map(strata));
    let wholes = Vec::from_iter(search.iter().map(|axis| is_whole(&axis.key)));

    let mut candidates = Vec::new();
    for number in 0..count {
        let mut candidate = Candidate { settings: Vec::new(), place: Vec::new() };
        // The number's digits pick the grid's values, and what is left of it is the trial.
        let mut rest = number;
        for Axis { key, values } in grid {
            let step = rest % values.len();
            rest /= values.len();
            candidate.settings.push((key.clone(), values[step].clone()));
            candidate.place.push(step as f64 / values.len() as f64);
        }
        for (index, axis) in search.iter().enumerate() {
            let share = (strata[index][rest] as f64 + 0.5) / trials as f64;
            candidate.settings.push((axis.key.clone(), axis.searched(share, wholes[index])?));
            candidate.place.push(share);
        }
        candidates.push(candidate);
    }
    Ok(candidates)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_gives_every_combination() {
        let axes = ["window=1:5:3", "policy.margin=peak,mean"].map(|text| text.parse().unwrap());
        let grid = candidates(&axes, &[], 40, &|_| false).unwrap();
        assert_eq!(grid.len(), 6);
        let fifth = [("policy.window".into(), 3.into()), ("policy.margin".into(), "mean".into())];
        assert_eq!(grid[4].settings, fifth);
    }

    #[test]
    fn a_search_visits_each_stratum_once() {
        let drawn = candidates(&[], &["weight=0:1".parse().unwrap()], 10, &|_| false).unwrap();
        let mut tenths: Vec<u64> =
            drawn.iter().map(|one| (one.settings[0].1.as_f64().unwrap() * 10.0) as u64).collect();
        tenths.sort_unstable();
        assert_eq!(tenths, Vec::from_iter(0..10));
    }
}
