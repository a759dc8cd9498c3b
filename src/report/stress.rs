//! The reports of `falsify` and `go-live`.

use super::run::{checks_table, counted};
use super::{Document, Table, number, run_charts};
use crate::machine::simulated::FaultKind;
use crate::scenario::Source;
use crate::study::Seeds;
use crate::study::falsify::Counterexample;
use crate::study::stress::Margin;
use serde_json::{Value, json};

const NOT_MODELLED: [&str; 4] = [
    "Curved paths, corners and the servos' following error; every cut is a straight wall.",
    "Built-up edge, recut chips, coolant, process damping, and modes that change with speed or position.",
    "Geometric error of the axes, the growth of the part itself, and heat with more than one time constant.",
    "Anything that the scenario was not calibrated to. No real control, DAQ or machine stands behind these figures.",
];

/// Adds the margins, which rest on this many seeds at each step.
pub fn margins(document: &mut Document, margins: &[Margin], seeds: u64) {
    let row = |margin: &Margin| {
        [
            margin.label.into(),
            number(margin.survives),
            margin.fails.map_or("beyond the ladder".into(), number),
        ]
    };
    document
        .summary("Margins")
        .table(Table::new(&["What goes wrong", "Survives", "Fails at"], margins.iter().map(row)));
    document.text(match margins {
        [] => "There are none: half the runs or more fail with every range at its centre.".into(),
        _ => format!(
            "A step fails if more runs fail there than with nothing wrong, on {}.",
            counted(seeds, "seed")
        ),
    });
}

/// What the search found.
pub fn falsified(source: &Source, found: Option<&Counterexample>, tries: u64) -> (Document, Value) {
    let title = format!("{}, policy {}", source.name(), source.nominal().policy.name);
    let Some(Counterexample { tries, causes, check, run }) = found else {
        let bound = super::seeds::percent(crate::numeric::confidence::upper_bound(0, tries));
        let headline = format!(
            "None of {} broke a check. With 95% confidence, at most {bound} of such runs would.",
            counted(tries, "simulated run")
        );
        return (
            Document::new(title, Some(true), headline),
            json!({ "verdict": "pass", "tries": tries, "counterexample": null }),
        );
    };
    let mut document = Document::new(
        title,
        Some(false),
        format!("{} It was found at try {tries}, and then shrunk.", run.scenario.description),
    );
    let cut = run.judged.plan.cuts.iter().position(|cut| !cut.roughing).unwrap_or(0);
    document
        .chart(run_charts::errors(&run.judged, None, &run.scenario.checks, cut))
        .chart(run_charts::offsets(&run.judged))
        .table(checks_table(&run.judged.checks));
    (
        document,
        json!({ "verdict": "fail", "tries": tries, "counterexample": { "seed": run.scenario.seed, "causes": causes, "check": check } }),
    )
}

/// Adds how each fault ended and what was not modelled, and gives the same for programs.
pub fn endings(
    document: &mut Document,
    (calm, struck): &(Seeds, Vec<(FaultKind, Seeds)>),
) -> (Value, Value) {
    let figures = |seeds: &Seeds| {
        (
            seeds.interval("bad_parts").mean - calm.interval("bad_parts").mean,
            seeds.stopped as f64 / seeds.runs as f64,
            seeds.interval("worst_um").mean,
        )
    };
    let ending = |(further, noticed, _): (f64, f64, f64)| match (noticed >= 0.5, further >= 0.5) {
        (true, true) => "noticed, with parts lost",
        (true, false) => "noticed, no harm",
        (false, true) => "not noticed, with parts lost",
        (false, false) => "ridden out",
    };
    let row = |(kind, seeds): &(FaultKind, Seeds)| {
        let (further, noticed, worst_um) = figures(seeds);
        [
            kind.to_string(),
            ending(figures(seeds)).into(),
            number(further),
            super::seeds::percent(noticed),
            number(worst_um),
        ]
    };
    document.summary("How each fault ended").table(Table::new(
        &["Fault", "Ending", "Further bad parts", "Noticed", "Worst, µm"],
        struck.iter().map(row),
    ));
    document.text(format!("Means of {} each. The simulated shop cuts on after the rig has stopped; a real one should not.", counted(calm.runs, "run")));
    NOT_MODELLED.iter().fold(document.summary("Not modelled"), Document::text);
    let one = |(kind, seeds): &(FaultKind, Seeds)| json!({ "kind": kind, "ending": ending(figures(seeds)), "further_bad_parts": figures(seeds).0, "noticed": figures(seeds).1 });
    (struck.iter().map(one).collect(), json!(NOT_MODELLED))
}
