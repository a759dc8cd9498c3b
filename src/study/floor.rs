//! An estimate of the least error that any policy could reach from the past alone.
//!
//! It is told the true wear and heat of the coming pass and the true error of every earlier one,
//! and smooths what is left with the weight that is best in hindsight. The shape of each wall and
//! what is new in each blank and tool remain.

use super::{Judged, Run};
use crate::Result;
use crate::learn::pearson;
use crate::numeric::stats;
use crate::scenario::Scenario;

const WEIGHTS: [f64; 6] = [0.05, 0.15, 0.3, 0.5, 0.75, 1.0];

fn smoothed(values: &[f64], weight: f64) -> Vec<f64> {
    let mut level = 0.0;
    let step = |(index, value): (usize, &f64)| {
        let next = stats::lerp(level, *value, weight.max(1.0 / (index + 1) as f64));
        std::mem::replace(&mut level, next)
    };
    values.iter().enumerate().map(step).collect()
}

pub(super) fn judged(scenario: &Scenario) -> Result<Judged> {
    let Run { judged: Judged { mut log, plan, .. }, truth, .. } =
        Run::simulate(scenario.uncompensated(), &mut ())?;
    for cut in 0..plan.cuts.len() {
        let of_cut = |value: &dyn Fn(usize) -> f64| {
            (cut..truth.len()).step_by(plan.cuts.len()).map(value).collect::<Vec<f64>>()
        };
        let (flanks, bends) = (
            of_cut(&|pass| truth[pass].flank_mm),
            of_cut(&|pass| truth[pass].causes.deflection_um),
        );
        let per_flank = pearson(&flanks, &bends) * stats::deviation(&bends).max(0.0)
            / stats::deviation(&flanks).max(1e-12);
        let known = of_cut(&|pass| {
            truth[pass].causes.wear_um
                + truth[pass].causes.thermal_um
                + per_flank * truth[pass].flank_mm
        });
        let rest: Vec<f64> = of_cut(&|pass| stats::mean(&truth[pass].errors_um))
            .iter()
            .zip(&known)
            .map(|(error, known)| error - known)
            .collect();
        let missed = |expected: &Vec<f64>| crate::learn::rmse(expected, &rest);
        let expected = WEIGHTS
            .map(|weight| smoothed(&rest, weight))
            .into_iter()
            .min_by(|a, b| missed(a).total_cmp(&missed(b)))
            .unwrap_or_default();
        for ((record, known), expected) in
            log.passes.iter_mut().skip(cut).step_by(plan.cuts.len()).zip(known).zip(expected)
        {
            record.set_errors(
                record.errors_um.iter().map(|error| error - known - expected).collect(),
            );
        }
    }
    Ok(Judged::new(log, plan, &scenario.uncompensated().checks))
}
