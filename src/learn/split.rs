//! Splits that keep each group on one side.

use crate::numeric::random::Random;
use std::collections::BTreeSet;

/// The rows to train on and the rows to test on.
pub type Fold = (Vec<usize>, Vec<usize>);

/// Deals the groups at random into at most `count` folds, so that each row is tested once.
/// A single group is cut into stretches of neighbouring rows instead.
pub fn folds(groups: &[usize], count: usize, seed: u64) -> Vec<Fold> {
    let distinct: Vec<usize> =
        groups.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
    let (count, places) = (
        count.min(if distinct.len() > 1 { distinct.len() } else { groups.len() }),
        Random::new(seed, "folds", 0).shuffled(distinct.len()),
    );
    let fold_of = |row: usize| match distinct.len() {
        1 => row * count / groups.len(),
        _ => places[distinct.partition_point(|&group| group < groups[row])] % count,
    };
    (0..count).map(|fold| (0..groups.len()).partition(|&row| fold_of(row) != fold)).collect()
}

/// At most `most` evenly spread indices below `count`.
pub fn thinned(count: usize, most: usize) -> Vec<usize> {
    (0..count.min(most)).map(|index| index * count / count.min(most)).collect()
}

/// The values at these indices.
pub fn pick<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| values[index]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_group_is_on_both_sides_and_each_row_is_tested_once() {
        let mut random = Random::new(1, "groups", 0);
        for (kinds, count) in [(2, 5), (7, 3), (30, 10), (1, 4)] {
            let groups: Vec<usize> = (0..60)
                .map(|row| 10 + 3 * if row < kinds { row } else { random.below(kinds) })
                .collect();
            let dealt = folds(&groups, count, 1);
            let mut tested: Vec<usize> = dealt.iter().flat_map(|fold| fold.1.clone()).collect();
            tested.sort_unstable();
            assert_eq!(
                (tested, dealt.len()),
                ((0..60).collect(), if kinds == 2 { 2 } else { count })
            );
            for (train, test) in dealt {
                assert!(train.len() + test.len() == 60 && !train.is_empty() && !test.is_empty());
                let apart =
                    test.iter().all(|&row| train.iter().all(|&other| groups[other] != groups[row]));
                assert!(if kinds > 1 {
                    apart
                } else {
                    test.len() == 15 && test[14] == test[0] + 14
                });
            }
        }
        assert_eq!(
            (thinned(10, 4), thinned(2, 4), pick(&[5, 6, 7], &[2, 0])),
            (vec![0, 2, 5, 7], vec![0, 1], vec![7, 5])
        );
    }
}
