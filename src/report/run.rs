//! The report of one run.

use super::margin::OfCut;
use super::{Document, Table, counted, margin, number, part, run_charts, signals};
use crate::process::Margin;
use crate::rig::Figure;
use crate::rig::{Check, Checks, Log, Microns, Notice, PassRecord, Plan, Stop};
use crate::scenario::Scenario;
use crate::study::{Capture, Judged, Run};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The most rows of a table that grows with the run.
const ROWS_MAX: usize = 200;
const HOLDS_TOLD_MAX: usize = 5;

/// Where a run came from, for its report.
pub struct Context<'a> {
    /// The scenario's name.
    pub name: &'a str,
    /// What was simulated and what was real, in one sentence.
    pub basis: String,
    /// Whether its offsets were only reckoned, and never cut with.
    pub hypothetical: bool,
    /// The command that repeats it.
    pub command: &'a str,
    /// The same run with no compensation.
    pub uncompensated: Option<&'a Run>,
    /// The signals of one pass.
    pub capture: Option<&'a Capture>,
    /// How far each cut is from chatter.
    pub margins: &'a [OfCut<Margin>],
}

/// The result for programs. The passes are not copied, since there may be a million.
#[derive(serde::Serialize)]
pub struct Json<'a> {
    /// All but the passes.
    #[serde(flatten)]
    pub head: Value,
    pub(super) passes: &'a [PassRecord],
}

/// The result of a run, for programs.
pub fn json<'a>(name: &str, run: &'a Run) -> Json<'a> {
    let Judged { log, summary, checks, verdict, .. } = &run.judged;
    let head = json!({
    "verdict": verdict,
    "scenario": name,
    "policy": run.scenario.policy.name,
    "seed": run.scenario.seed,
    "seeds": 1,
    "summary": summary,
    "characteristics": summary.characteristics,
    "checks": checks,
    "stops": log.stops,
    "warnings": warnings(run),
    "estimators": log.findings,
    });
    Json { head, passes: &log.passes }
}

/// A pass by its part, and where a part has several, by its own number too.
fn when(judged: &Judged, pass: u64) -> String {
    let record = judged.log.passes.iter().find(|record| record.pass == pass);
    match record.filter(|_| judged.plan.cuts.len() > 1) {
        Some(record) => format!("pass {pass}, of part {}", record.part),
        None => format!("pass {pass}"),
    }
}

/// What the loop told the user.
pub(super) fn notices(judged: &Judged) -> Vec<String> {
    let told = |notice: &Notice| match notice.after_pass {
        0 => notice.text.clone(),
        pass => format!("from {}: {}", when(judged, pass), notice.text),
    };
    judged.log.notices.iter().map(told).collect()
}

/// How often the offset was held, for each reason that no stop or notice gives.
fn holds(log: &Log) -> Vec<String> {
    let mut holds = BTreeMap::<&String, u64>::new();
    for reason in log.passes.iter().filter_map(|record| record.hold.as_ref()) {
        *holds.entry(reason).or_default() += 1;
    }
    holds.retain(|reason, _| log.stops.iter().all(|stop| stop.reason != **reason));
    holds.retain(|reason, _| log.notices.iter().all(|notice| notice.text != **reason));
    let told =
        |(reason, count)| format!("the offset was held for {}: {reason}", counted(count, "pass"));
    holds.into_iter().take(HOLDS_TOLD_MAX).map(told).collect()
}

fn warnings(run: &Run) -> Vec<String> {
    let log = &run.judged.log;
    let mut warnings = notices(&run.judged);
    warnings.extend(
        log.findings.iter().flat_map(|findings| &findings.warnings).map(ToString::to_string),
    );
    for (place, cut) in run.judged.plan.cuts.iter().enumerate() {
        let chattered =
            log.passes.iter().filter(|record| record.cut == place && record.chatter).count();
        if chattered > 0 {
            let passes = counted(chattered as u64, "pass");
            warnings.push(format!(
                "{passes} of {} chattered, which makes a bad part whatever its size",
                cut.name
            ));
        }
    }
    warnings.extend(part::notes(run));
    warnings.extend(holds(log));
    for fault in &run.scenario.faults {
        if fault.at_pass > Some(run.scenario.passes) {
            warnings.push(format!("the run ends before {fault}"));
        }
    }
    if !run.truth.is_empty() {
        warnings.extend(run.scenario.caveats());
    }
    warnings
}

/// Each check with its limit.
pub(super) fn checks_table(checks: &[Check]) -> Table {
    let row = |check: &Check| {
        let limit = format!(
            "{} {}",
            if check.at_least { "at least" } else { "at most" },
            number(check.limit)
        );
        let found = if check.value.is_nan() { "no data".into() } else { number(check.value) };
        [check.label.into(), found, limit, if check.passed { "ok" } else { "FAIL" }.into()]
    };
    Table::new(&["Check", "Found", "Limit", "Result"], checks.iter().map(row))
}

/// The stop that halted the cutting, or else the first.
fn chief_stop(log: &Log) -> Option<&Stop> {
    log.stops.iter().find(|stop| stop.halts).or(log.stops.first())
}

fn stop_text(judged: &Judged, stop: &Stop, hypothetical: bool) -> String {
    let did = match (stop.halts, hypothetical) {
        (false, _) => "found a fault",
        (true, false) => "stopped the cutting",
        (true, true) => "would have stopped the cutting",
    };
    let text = format!("After {} the rig {did}: {}.", when(judged, stop.after_pass), stop.reason);
    match stop.taken_back_to_um {
        Some(to_um) => format!("{text} The offset goes back to {}.", Microns(to_um)),
        None => text,
    }
}

/// How many parts were good.
fn outcome(Judged { plan, summary, .. }: &Judged, hypothetical: bool) -> String {
    if summary.judged_parts == 0 {
        return "No part could be judged: all were start-up, or none was measured.".into();
    }
    let [was, were] = if hypothetical { ["would have been"; 2] } else { ["was", "were"] };
    let limits = match Vec::from_iter(plan.characteristics())[..] {
        [(_, _, only)] if only.is_plain_wall() => format!("±{} µm", number(only.tolerance_um())),
        _ => "the limits".into(),
    };
    let parts = counted(summary.judged_parts, "part")
        + if summary.startup_passes > 0 { " after start-up" } else { "" };
    let mut text = match summary.bad_parts {
        0 => format!("None of {parts} {was} outside {limits}"),
        1 => format!("1 of {parts} {was} outside {limits}"),
        bad => format!("{bad} of {parts} {were} outside {limits}"),
    };
    let most_often = summary.characteristics.iter().rev().max_by_key(|found| found.bad_parts);
    if let Some(found) =
        most_often.filter(|found| found.bad_parts > 0 && summary.characteristics.len() > 1)
    {
        text += &format!(", most often on {}", found.name);
    }
    format!("{text}. The worst error {was} {} µm.", number(summary.worst_um))
}

fn headline(judged: &Judged, hypothetical: bool) -> String {
    let Judged { plan, summary, checks, log, .. } = judged;
    let mut text = outcome(judged, hypothetical);
    let is_unmeasured =
        |record: &&PassRecord| record.error_um.is_none() && !plan.cuts[record.cut].is_roughing();
    let unmeasured = log.passes.iter().filter(is_unmeasured).count() as u64;
    if unmeasured > 0 {
        text += &format!(" Of {} there is no measurement.", counted(unmeasured, "further pass"));
    }
    if let Some(stop) = chief_stop(log) {
        text += &format!(" {}", stop_text(judged, stop, hypothetical));
        if summary.parts_not_made > 0 {
            text += &format!(" That left {} not made.", counted(summary.parts_not_made, "part"));
        }
    } else if summary.overdue_passes > 0 {
        let passes = counted(summary.overdue_passes, "pass");
        text += &format!(" Readings were overdue, and the offset was held, for {passes}.");
    } else if let Some(failed) = checks.iter().skip(1).find(|check| !check.passed) {
        text += &format!(" The check `{}` failed.", failed.name);
    }
    text
}

fn figures(run: &Run, without: Option<&Run>) -> Table {
    let figures = [
        Figure::RmsUm,
        Figure::WorstUm,
        Figure::Cpk,
        Figure::BadPasses,
        Figure::OutOfTolerance,
        Figure::RmsErrorUm,
        Figure::Probed,
        Figure::Corrections,
        Figure::WorstRaUm,
    ]
    .into_iter();
    let runs = || [run].into_iter().chain(without);
    let rows = figures.filter(|figure| !figure.of(&run.judged.summary).is_nan());
    let rows = rows.map(|figure| {
        [figure.label().to_string()]
            .into_iter()
            .chain(runs().map(move |run| number(figure.of(&run.judged.summary))))
    });
    let head = ["Figure", &run.scenario.policy.name, "no compensation"];
    Table::new(&head[..=runs().count()], rows)
}

fn result_of(record: &PassRecord, plan: &Plan, checks: &Checks) -> &'static str {
    match (checks.is_startup(record), plan.is_out(record)) {
        (true, true) => "start-up, out",
        (true, false) => "start-up",
        (false, true) => "FAIL",
        (false, false) if record.error_um.is_some() => "ok",
        (false, false) => "not measured",
    }
}

fn notes_of(record: &PassRecord, plan: &Plan) -> String {
    let mut notes = Vec::new();
    if plan.cuts.len() > 1 {
        notes.push(format!("part {}, {}", record.part, plan.cuts[record.cut].name));
    }
    if record.tool_pass == 1 && record.part > 1 {
        notes.push("new tool".into());
    }
    notes.extend(record.hold.iter().map(|reason| format!("held: {reason}")));
    notes.extend_from_slice(&record.notes);
    notes.join("; ")
}

/// Each pass, or as many as fit with the bad ones first.
pub(super) fn passes_table(Judged { log, plan, .. }: &Judged, checks: &Checks) -> Table {
    let mut shown =
        Vec::from_iter(log.passes.iter().filter(|record| !plan.cuts[record.cut].is_roughing()));
    shown.sort_by_key(|record| {
        !plan.is_out(record) && record.hold.is_none() && record.notes.is_empty()
    });
    shown.truncate(ROWS_MAX);
    shown.sort_by_key(|record| record.pass);
    let tenths = |um: Option<f64>| um.map_or("–".into(), |um| format!("{um:.1}"));
    let rows = shown.into_iter().map(|record| {
        let worst_um =
            record.extent(0).map(|extent| extent.farthest_from_um(plan.cuts[record.cut].aim_um()));
        [
            record.pass.to_string(),
            tenths(Some(record.offset_um)),
            tenths(record.error_um),
            tenths(worst_um),
            if record.probed { "yes" } else { "no" }.into(),
            result_of(record, plan, checks).into(),
            notes_of(record, plan),
        ]
    });
    Table::new(
        &["Pass", "Offset, µm", "Mean error, µm", "Worst error, µm", "Probed", "Result", "Notes"],
        rows,
    )
}

fn estimator(document: &mut Document, judged: &Judged) {
    document.details("Estimate from the signals").chart(run_charts::estimate(judged));
    for findings in judged.log.findings.iter().take(4) {
        let row = |feature: &crate::predict::shape::Selected| {
            let reason = if feature.by_correlation { "correlation" } else { "forest" };
            [
                format!("{} {}", feature.channel, feature.statistic),
                reason.into(),
                format!("{:.2}", feature.correlation),
                format!("{:.3}", feature.importance),
            ]
        };
        document.table(Table::new(
            &["Selected feature", "Kept for", "r", "Importance"],
            findings.selected.iter().map(row),
        ));
        if let Some(training) = findings.training {
            document.text(format!(
                "The grid search chose hidden layers {:?}, learning rate {} and dropout {}.",
                findings.hidden, training.learning_rate, training.dropout
            ));
        }
    }
}

/// Ends a document with the command and the scenario that repeat it.
pub(super) fn provenance(document: &mut Document, command: &str, scenario: &Scenario) {
    document.details("To repeat this").code(command);
    document.text(format!(
        "Made by millrig {}. The scenario, with every default filled in:",
        env!("CARGO_PKG_VERSION")
    ));
    document.code(scenario.yaml());
}

/// The result for people.
pub fn document(run: &Run, context: &Context) -> Document {
    let Run { scenario, judged, .. } = run;
    let summary = &judged.summary;
    let title = format!("{}, policy {}", context.name, scenario.policy.name);
    let passed = judged.verdict == crate::rig::Verdict::Pass;
    let mut document = Document::new(title, Some(passed), headline(judged, context.hypothetical));
    let without = context.uncompensated.map(|run| &run.judged);
    for index in 0..summary.characteristics.len().min(part::CHARTS_MAX) {
        document.chart(part::chart(judged, without, &scenario.checks, index));
    }
    // A lone chart leaves room beside it.
    let is_lone = summary.characteristics.len() == 1;
    if is_lone {
        document.chart(run_charts::offsets(judged));
    }
    document.table(part::table(judged, without));
    document.table(figures(run, context.uncompensated)).table(checks_table(&judged.checks));
    let startup_out = summary.out_of_tolerance - summary.bad_passes;
    if summary.startup_passes > 0 {
        document.text(format!(
            "Start-up, shown but not judged: {}, {startup_out} out of tolerance.",
            counted(summary.startup_passes, "pass")
        ));
    }
    if !summary.estimator_rmse_um.is_nan() {
        let [error, r2, baseline, baseline_r2] = [
            summary.estimator_rmse_um,
            summary.estimator_r2,
            summary.baseline_rmse_um,
            summary.baseline_r2,
        ]
        .map(number);
        document.text(format!(
            "Estimate: RMSE {error} µm, R² {r2}. Repeating the last probe: {baseline} µm, \
         R² {baseline_r2}."
        ));
    }
    for stop in judged.log.stops.iter().filter(|stop| Some(*stop) != chief_stop(&judged.log)) {
        document.text(stop_text(judged, stop, context.hypothetical));
    }
    margin::of_part(&mut document, context.margins);
    document.notes(&warnings(run)).text(&context.basis);
    document.details("Offsets and causes");
    if !is_lone {
        document.chart(run_charts::offsets(judged));
    }
    run_charts::truth(&mut document, run);
    document.chart(run_charts::roughness(judged, scenario.checks.ra_um));
    estimator(&mut document, judged);
    if let Some(capture) = context.capture {
        signals::section(&mut document, capture);
    }
    document.details("Passes").table(passes_table(judged, &scenario.checks));
    if judged.log.passes.len() > ROWS_MAX {
        document.text(format!(
            "At most {ROWS_MAX} passes are listed, the bad ones first. --json gives them all."
        ));
    }
    provenance(&mut document, context.command, scenario);
    document
}

/// What a simulated verdict rests on.
pub fn simulated_basis(scenario: &Scenario) -> String {
    format!("Simulated, on one seed ({}); --seeds 100 gives confidence intervals.", scenario.seed)
}
