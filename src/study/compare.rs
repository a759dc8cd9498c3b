//! Policies side by side, on the same seeds.

use super::{Runner, Seeds, Variant};
use crate::Result;
use crate::numeric::confidence::{Interval, Tally};
use std::ops::Range;

/// The figures whose differences are taken.
pub const COMPARED: [&str; 3] = ["rms_um", "bad_passes", "probed"];

/// One policy's figures.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What it is called.
    pub name: String,
    /// Its figures over all seeds.
    pub seeds: Seeds,
    /// Each of [`COMPARED`] less that of the first policy, seed by seed.
    pub differences: [Interval; 3],
}

/// Runs each variant on the same seeds, so that their differences are paired.
pub fn compare(
    runner: &mut Runner,
    variants: &[(String, Variant)],
    seeds: Range<u64>,
) -> Result<Vec<Entry>> {
    let mut gathered = vec![(Seeds::default(), [Tally::default(); 3]); variants.len()];
    runner.each(
        &variants.iter().map(|(_, variant)| variant).collect::<Vec<_>>(),
        seeds,
        |seed, outcomes| {
            for ((seeds, differences), outcome) in gathered.iter_mut().zip(outcomes) {
                seeds.add(seed, outcome);
                differences.iter_mut().zip(COMPARED).for_each(|(tally, key)| {
                    tally.add(outcome.figure(key) - outcomes[0].figure(key))
                });
            }
        },
    )?;
    let entry = |((name, _), (seeds, tallies)): (&(String, Variant), (Seeds, [Tally; 3]))| Entry {
        name: name.clone(),
        seeds,
        differences: tallies.map(|tally| tally.interval()),
    };
    Ok(variants.iter().zip(gathered).map(entry).collect())
}
