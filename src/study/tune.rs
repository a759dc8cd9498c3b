//! Races settings against each other on paired seeds.

use super::{Outcome, Runner, Variant};
use crate::numeric::confidence::Tally;
use crate::numeric::random::Random;
use crate::numeric::stats;
use crate::scenario::Value;
use crate::{Error, Result};
use std::ops::Range;

const CANDIDATES_MAX: usize = 5000;
const FIRST_ROUND: u64 = 4;
/// A candidate is dropped once it is surely worse than the leader by this share.
const HOPELESS: f64 = 0.1;

/// One key and the values tried for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// Its dotted path.
    pub key: String,
    /// Its values, or the two ends of a search.
    pub values: Vec<Value>,
}

impl std::str::FromStr for Axis {
    type Err = String;

    /// Reads `key=a,b,c`, `key=from:to:count` or `key=from:to`. A bare key of `policy` will do.
    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || "write it as policy.weight=0.3,0.5,0.7 or policy.weight=0.2:1:5".to_string();
        let (key, list) = text.split_once('=').ok_or_else(wrong)?;
        let key = if ["window", "weight", "action_band_um"].contains(&key) {
            format!("policy.{key}")
        } else {
            key.into()
        };
        let values: Vec<Value> = list
            .split([',', ':'])
            .map(serde_yaml::from_str)
            .collect::<Result<_, _>>()
            .map_err(|_| wrong())?;
        let values = match &values[..] {
            [from, to, count] if list.contains(':') => {
                let count = count
                    .as_u64()
                    .filter(|count| (2..=CANDIDATES_MAX as u64).contains(count))
                    .ok_or_else(wrong)?;
                (0..count)
                    .map(|step| between(from, to, step as f64 / (count - 1) as f64, false))
                    .collect::<Option<_>>()
                    .ok_or_else(wrong)?
            }
            _ => values,
        };
        Ok(Self { key, values })
    }
}

/// The value a share of the way between two. A whole number is given as one.
fn between(from: &Value, to: &Value, share: f64, rounded: bool) -> Option<Value> {
    let value: f64 =
        format!("{:.3e}", stats::lerp(from.as_f64()?, to.as_f64()?, share)).parse().ok()?;
    Some(if rounded || value.fract() == 0.0 { (value.round() as i64).into() } else { value.into() })
}

/// One value for each axis, and where that lies from 0 to 1 along each.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its keys and values.
    pub settings: Vec<(String, Value)>,
    place: Vec<f64>,
}

/// Every combination of the values of `grid`, each with `trials` draws between the ends of `search`.
/// The draws are a Latin hypercube, and whole where `is_whole` says that a key must be.
pub fn candidates(
    grid: &[Axis],
    search: &[Axis],
    trials: usize,
    is_whole: &dyn Fn(&str) -> bool,
) -> Result<Vec<Candidate>> {
    let trials = if search.is_empty() { 1 } else { trials };
    let count = grid.iter().fold(trials, |count, axis| count.saturating_mul(axis.values.len()));
    if count > CANDIDATES_MAX {
        return Err(Error::Input(format!(
            "that makes {count} candidates, over the limit of {CANDIDATES_MAX}"
        )));
    }
    let orders: Vec<Vec<usize>> =
        search.iter().map(|axis| Random::new(0, &axis.key, 0).shuffled(trials)).collect();
    let candidate = |mut number: usize| {
        let mut candidate = Candidate { settings: Vec::new(), place: Vec::new() };
        for Axis { key, values } in grid {
            candidate.settings.push((key.clone(), values[number % values.len()].clone()));
            candidate.place.push((number % values.len()) as f64 / values.len() as f64);
            number /= values.len();
        }
        for (Axis { key, values }, order) in search.iter().zip(&orders) {
            let share = (order[number] as f64 + 0.5) / trials as f64;
            let value = if let [from, to] = &values[..] {
                between(from, to, share, is_whole(key))
            } else {
                None
            };
            candidate.settings.push((
                key.clone(),
                value.ok_or(Error::Input(format!(
                    "--search {key}: give two ends, as {key}=0.2:1"
                )))?,
            ));
            candidate.place.push(share);
        }
        Ok(candidate)
    };
    (0..count).map(candidate).collect()
}

/// How one candidate did.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// Its RMS error after start-up, corrected for the seeds that it did not run.
    pub rms_um: f64,
    /// The mean of that and of its neighbours'.
    pub plateau_um: f64,
    /// Its passes out of tolerance.
    pub bad_passes: Tally,
    /// Its passes probed.
    pub probed: Tally,
    /// Whether it was dropped before the last seed.
    pub dropped: bool,
    behind: Tally,
}

/// The mean of a figure over the scenarios of a set. A run with nothing to judge is very bad.
fn figure(outcomes: &[Outcome], key: &str) -> f64 {
    stats::mean(&outcomes.iter().map(|outcome| outcome.figure(key).min(1e9)).collect::<Vec<_>>())
}

/// Races the candidates, each of which has one variant for each scenario of the set, and gives their
/// standings and the winner. A shard runs them all to the end, since it sees too few seeds to drop any.
pub fn race(
    runner: &mut Runner,
    candidates: &[Candidate],
    variants: &[Vec<Variant>],
    seeds: Range<u64>,
) -> Result<(Vec<Standing>, usize)> {
    let (mut standings, set) = (vec![Standing::default(); candidates.len()], variants[0].len());
    let (mut pace, mut paced, mut next) = (None, Tally::default(), seeds.start);
    while next < seeds.end {
        let round = next..seeds.end.min(
            next + if runner.shard.is_some() {
                seeds.end
            } else {
                FIRST_ROUND.max(next - seeds.start).min(256)
            },
        );
        let running: Vec<usize> =
            (0..candidates.len()).filter(|&index| !standings[index].dropped).collect();
        let mut scores: Vec<Vec<f64>> = vec![Vec::new(); candidates.len()];
        runner.each(
            &running.iter().flat_map(|&index| &variants[index]).collect::<Vec<_>>(),
            round.clone(),
            |_, outcomes| {
                for (&index, outcomes) in running.iter().zip(outcomes.chunks(set)) {
                    scores[index].push(figure(outcomes, "rms_um"));
                    standings[index].bad_passes.add(figure(outcomes, "bad_passes"));
                    standings[index].probed.add(figure(outcomes, "probed"));
                }
            },
        )?;
        // The first round's leader sets the pace, and all are measured against it seed by seed.
        let leader = running
            .iter()
            .copied()
            .min_by(|&a, &b| stats::mean(&scores[a]).total_cmp(&stats::mean(&scores[b])));
        let pace = *pace.get_or_insert(leader.unwrap_or(0));
        scores[pace].iter().for_each(|&score| paced.add(score));
        for &index in &running {
            scores[index]
                .iter()
                .zip(&scores[pace])
                .for_each(|(own, other)| standings[index].behind.add(own - other));
        }
        let limit = stats::range(running.iter().map(|&index| standings[index].behind.mean())).0
            + HOPELESS * paced.mean();
        next = round.end;
        running.iter().for_each(|&index| {
            standings[index].dropped = next < seeds.end
                && index != pace
                && standings[index].behind.interval().lower > limit
        });
    }
    standings
        .iter_mut()
        .for_each(|standing| standing.rms_um = paced.mean() + standing.behind.mean());
    for (index, own) in candidates.iter().enumerate() {
        let distance = |other: usize| {
            candidates[other].place.iter().zip(&own.place).map(|(a, b)| (a - b).abs()).sum::<f64>()
        };
        let mut nearest: Vec<(f64, f64)> =
            (0..candidates.len()).map(|other| (distance(other), standings[other].rms_um)).collect();
        nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A cliff beside it counts against a candidate, but no more than a steep slope does.
        let around: Vec<f64> = nearest
            .iter()
            .take(1 + 2 * own.place.len())
            .map(|near| near.1.min(1.5 * standings[index].rms_um))
            .collect();
        standings[index].plateau_um = standings[index].rms_um.midpoint(stats::mean(&around));
    }
    let finalists = (0..candidates.len()).filter(|&index| !standings[index].dropped);
    let winner = finalists
        .min_by(|&a, &b| standings[a].plateau_um.total_cmp(&standings[b].plateau_um))
        .unwrap_or(0);
    Ok((standings, winner))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_and_searches_give_their_candidates() {
        let axes =
            ["window=1:5:3", "policy.margin=peak,mean"].map(|text| text.parse::<Axis>().unwrap());
        let grid = candidates(&axes, &[], 40, &|_| false).unwrap();
        assert_eq!(
            (grid.len(), &grid[4].settings),
            (6, &vec![("policy.window".into(), 3.into()), ("policy.margin".into(), "mean".into())])
        );
        let drawn = candidates(&[], &["weight=0:1".parse().unwrap()], 10, &|_| false).unwrap();
        let mut tenths: Vec<u64> =
            drawn.iter().map(|one| (one.settings[0].1.as_f64().unwrap() * 10.0) as u64).collect();
        tenths.sort_unstable();
        assert_eq!(tenths, (0..10).collect::<Vec<_>>());
    }
}
