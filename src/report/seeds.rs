//! The report of many runs of one scenario.

use super::margin::OfCut;
use super::{Document, Table, counted, number, part, percent, run_charts};
use crate::numeric::confidence::{Interval, Tally, upper_bound};
use crate::part::Capability;
use crate::process::Margin;
use crate::rig::{Figure, Verdict};
use crate::scenario::Source;
use crate::study::{Run, Seeds, SizeFigures};
use serde_json::{Map, Value, json};

/// The two ends of an interval.
pub(super) fn ends(interval: Interval) -> String {
    if interval.lower.is_nan() {
        number(f64::NAN)
    } else {
        format!("{} to {}", number(interval.lower), number(interval.upper))
    }
}

/// The figures of many runs, for programs.
pub(super) fn figures_json(seeds: &Seeds) -> Map<String, Value> {
    let each = |value: fn(Interval) -> Value| -> Map<_, _> {
        Figure::ALL
            .iter()
            .map(|figure| (figure.key().into(), value(seeds.interval(*figure))))
            .collect()
    };
    let (rate, bound) = seeds.bad_part_rate();
    let figures = [
        ("seeds", json!(seeds.runs)),
        ("summary", each(|interval| json!(interval.mean)).into()),
        ("intervals", each(|interval| json!(interval)).into()),
        ("confidence", json!(0.95)),
        ("failed_runs", json!(seeds.failed)),
        ("failed_runs_upper_bound", json!(upper_bound(seeds.failed, seeds.runs))),
        ("failed_checks", json!(seeds.failures)),
        ("runs_with_bad_parts", json!(seeds.bad_runs())),
        ("runs_with_bad_parts_upper_bound", json!(upper_bound(seeds.bad_runs(), seeds.runs))),
        ("bad_part_rate", json!(rate)),
        ("bad_part_rate_upper_bound", json!(bound)),
        ("stopped_runs", json!(seeds.stopped)),
        ("stopped_runs_upper_bound", json!(upper_bound(seeds.stopped, seeds.runs))),
        ("worst_seed", json!(seeds.worst.map(|worst| worst.0))),
    ];
    figures.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// Each characteristic as it is drawn, with the means of its figures.
fn characteristics(source: &Source, seeds: &Seeds) -> Vec<(Capability, SizeFigures<f64>)> {
    let plan = source.nominal().plan();
    let drawn = plan.characteristics().map(|(_, _, its)| Capability::of(its, &Tally::default()));
    drawn.zip(seeds.characteristics.iter().map(SizeFigures::means)).collect()
}

fn characteristics_table(source: &Source, seeds: &Seeds) -> Table {
    let row = |(drawn, means): (Capability, SizeFigures<f64>)| {
        let [form, ppk, bad_parts] = [means.form_um, means.ppk, means.bad_parts].map(number);
        [
            drawn.name.clone(),
            part::limits(&drawn),
            part::millimetres(means.mean_mm),
            form,
            ppk,
            bad_parts,
        ]
    };
    let head =
        ["Characteristic", "Limits, mm", "Mean, mm", "Form, µm", "Ppk", "Bad parts in a run"];
    Table::new(&head, characteristics(source, seeds).into_iter().map(row))
}

/// The result for programs.
pub fn json(source: &Source, seeds: &Seeds) -> Value {
    let scenario = source.nominal();
    let mut result = figures_json(seeds);
    result.insert("verdict".into(), json!(seeds.verdict(scenario.checks.passing_runs)));
    result.insert("scenario".into(), source.name().into());
    result.insert("policy".into(), scenario.policy.name.clone().into());
    let characteristics = characteristics(source, seeds).into_iter().map(|(drawn, means)| {
        let mut figures = json!(drawn);
        for (key, mean) in json!(means).as_object().into_iter().flatten() {
            figures[key] = mean.clone();
        }
        figures
    });
    result.insert("characteristics".into(), characteristics.collect());
    result.insert("warnings".into(), scenario.caveats().into());
    result.into()
}

/// The result for people, up to the worst run. `worst_command` repeats that run.
pub fn document(
    source: &Source,
    seeds: &Seeds,
    margins: &[OfCut<Margin>],
    worst: Option<&Run>,
    worst_command: &str,
) -> Document {
    let scenario = source.nominal();
    let runs = counted(seeds.runs, "simulated run");
    let bound = percent(upper_bound(seeds.failed, seeds.runs));
    let headline = format!(
        "{} of {runs} passed every check. With 95% confidence, at most {bound} of such runs fail.",
        seeds.runs - seeds.failed
    );
    let passed = seeds.verdict(scenario.checks.passing_runs) == Verdict::Pass;
    let mut document = Document::new(
        format!("{}, policy {}", source.name(), scenario.policy.name),
        Some(passed),
        headline,
    );
    document.table(characteristics_table(source, seeds));
    let known = Figure::ALL
        .iter()
        .map(|figure| (figure.label(), seeds.interval(*figure)))
        .filter(|(_, interval)| !interval.mean.is_nan());
    document.table(Table::new(
        &["For each run", "Mean", "95% interval"],
        known.map(|(label, i)| [label.into(), number(i.mean), ends(i)]),
    ));
    let (rate, rate_bound) = seeds.bad_part_rate();
    let bad_runs = seeds.bad_runs() as f64 / seeds.runs as f64;
    let runs_bound = upper_bound(seeds.bad_runs(), seeds.runs);
    // With no fault in the scenario, these are the guard's false alarms.
    let stops =
        if scenario.faults.is_empty() { "Runs stopped with no fault" } else { "Runs stopped" };
    let stopped = seeds.stopped as f64 / seeds.runs as f64;
    let rates = [
        ("Bad parts", rate, rate_bound),
        ("Runs with any bad part", bad_runs, runs_bound),
        (stops, stopped, upper_bound(seeds.stopped, seeds.runs)),
    ];
    document.table(Table::new(
        &["After start-up", "Seen", "95% upper bound"],
        rates.map(|(label, seen, bound)| [label.into(), percent(seen), percent(bound)]),
    ));
    document.table(Table::new(
        &["Check", "Runs that failed it"],
        seeds.failures.iter().map(|(name, runs)| [name.clone(), runs.to_string()]),
    ));
    document.text(format!(
        "Each run has {}. The scenario asks that {} of runs pass.",
        counted(scenario.passes, "part"),
        percent(scenario.checks.passing_runs)
    ));
    super::margin::of_part(&mut document, margins);
    document.notes(&scenario.caveats());
    if let Some((seed, worst_um)) = seeds.worst {
        document
            .summary(format!(
                "The worst run is seed {seed}, with an error of {} µm",
                number(worst_um)
            ))
            .code(worst_command);
    }
    if let Some(Run { judged, scenario, .. }) = worst {
        document
            .chart(part::chart(judged, None, &scenario.checks, part::worst(judged)))
            .chart(run_charts::offsets(judged));
    }
    document
}

/// Ends a study's document with what repeats it.
pub fn finish(document: &mut Document, source: &Source, command: &str) {
    let ranges = source
        .ranges()
        .iter()
        .map(|range| [range.key.clone(), number(range.ends().0), number(range.ends().1)]);
    document.details("Drawn for each seed").table(Table::new(&["Key", "From", "To"], ranges));
    super::run::provenance(document, command, source.nominal());
}
