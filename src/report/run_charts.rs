//! The charts of one run.

use super::{Chart, Document, Style};
use crate::machine::simulated::{Causes, Truth};
use crate::numeric::stats;
use crate::rig::{Checks, PassRecord};
use crate::study::{Judged, Run};

fn of_cut(judged: &Judged, cut: usize) -> impl Iterator<Item = &PassRecord> + Clone {
    judged.log.passes.iter().filter(move |record| record.cut == cut)
}

fn first_finishing(judged: &Judged) -> usize {
    judged.plan.cuts.iter().position(|cut| !cut.roughing).unwrap_or(0)
}

fn means(judged: &Judged, cut: usize) -> impl Iterator<Item = (f64, f64)> {
    of_cut(judged, cut).filter_map(|record| Some((record.pass as f64, record.error_um?)))
}

pub(super) fn errors(
    judged: &Judged,
    without: Option<&Judged>,
    checks: &Checks,
    cut: usize,
) -> Chart {
    let (plan, records) = (&judged.plan.cuts[cut], of_cut(judged, cut));
    let title = if judged.plan.cuts.len() > 1 {
        format!("Wall error of {}", plan.name)
    } else {
        "Wall error in each pass".into()
    };
    let points = records
        .clone()
        .flat_map(|record| record.errors_um.iter().map(|&error| (record.pass as f64, error)));
    let bad =
        records.clone().filter(|record| judged.plan.is_out(record) && !checks.is_startup(record));
    let bad =
        bad.map(|record| (record.pass as f64, stats::farthest(record.errors_um.iter().copied())));
    let (half, all): (f64, Vec<_>) = (judged.plan.cuts.len() as f64 / 2.0, records.collect());
    let stretches = all
        .chunk_by(|a, b| checks.is_startup(a) == checks.is_startup(b))
        .filter(|run| checks.is_startup(run[0]));
    Chart::new(title, "pass", "error, µm (+ leaves material)")
        .band("tolerance", -plan.tolerance_um, plan.tolerance_um)
        .spans(
            "start-up",
            stretches
                .map(|run| (run[0].pass as f64 - half, run[run.len() - 1].pass as f64 + half))
                .collect(),
        )
        .series(
            "no compensation",
            Style::Reference,
            without.into_iter().flat_map(|without| means(without, cut)),
        )
        .series("mean", Style::Line, means(judged, cut))
        .series("points", Style::Dots, points.filter(|_| all.len() <= 150))
        .series("out of tolerance", Style::Marks, bad)
}

pub(super) fn offsets(judged: &Judged) -> Chart {
    let mut chart = Chart::new("Offset in force", "pass", "offset, µm").with_zero();
    for (index, cut) in judged.plan.cuts.iter().enumerate().filter(|(_, cut)| !cut.roughing).take(6)
    {
        let name = if judged.plan.cuts.len() > 1 { &cut.name } else { "in force" };
        chart = chart.series(
            name,
            Style::Steps,
            of_cut(judged, index).map(|record| (record.pass as f64, record.offset_um)),
        );
    }
    let finishing =
        judged.log.passes.iter().filter(|record| !judged.plan.cuts[record.cut].roughing);
    chart.series(
        "held",
        Style::Marks,
        finishing
            .filter(|record| record.hold.is_some())
            .map(|record| (record.pass as f64, record.offset_um)),
    )
}

/// The causes and the wear, which only a simulation knows.
pub(super) fn truth(document: &mut Document, run: &Run) {
    let cut = first_finishing(&run.judged);
    let series = |value: &dyn Fn(&Truth) -> f64| -> Vec<(f64, f64)> {
        let of_cut = run.truth.iter().skip(cut).step_by(run.judged.plan.cuts.len());
        of_cut.map(|truth| (truth.pass as f64, value(truth))).collect()
    };
    let cause = |value: fn(&Causes) -> f64| series(&|truth| value(&truth.causes));
    let causes = Chart::new("Error by cause, before compensation", "pass", "mean error, µm")
        .with_zero()
        .series("deflection", Style::Line, cause(|causes| causes.deflection_um))
        .series("radius lost", Style::Line, cause(|causes| causes.wear_um))
        .series("heat", Style::Line, cause(|causes| causes.thermal_um))
        .series("setting and runout", Style::Line, cause(|causes| causes.setting_um));
    let wear = Chart::new("Tool wear", "pass", "flank land, mm").with_zero();
    document.chart(causes).chart(wear.series("", Style::Line, series(&|truth| truth.flank_mm)));
}

pub(super) fn estimate(judged: &Judged) -> Chart {
    let records =
        of_cut(judged, first_finishing(judged)).filter(|record| !record.estimate_um.is_empty());
    let along = |values: fn(&PassRecord) -> &Vec<f64>| -> Vec<(f64, f64)> {
        let at = |record: &PassRecord, point: usize| {
            record.pass as f64 + (point as f64 + 0.5) / values(record).len() as f64 - 0.5
        };
        let points = records.clone().flat_map(|record| {
            (0..)
                .zip(values(record))
                .map(move |(point, um)| (at(record, point), um - record.offset_um))
        });
        points.collect()
    };
    Chart::new("Estimate against truth", "pass", "error without the offset, µm")
        .series("last probe", Style::Reference, along(|record| &record.baseline_um))
        .series("truth", Style::Line, along(|record| &record.errors_um))
        .series("estimate", Style::Dots, along(|record| &record.estimate_um))
}

pub(super) fn roughness(judged: &Judged, limit_um: Option<f64>) -> Chart {
    let series = |value: fn(&PassRecord) -> Option<f64>| {
        judged
            .log
            .passes
            .iter()
            .filter_map(move |record| Some((record.pass as f64, value(record)?)))
    };
    let chart = Chart::new("Roughness", "pass", "Ra, µm").with_zero().series(
        "Ra",
        Style::Line,
        series(|record| record.ra_um),
    );
    let chart = chart.series("predicted", Style::Dots, series(|record| record.predicted_ra_um));
    limit_um.into_iter().fold(chart, |chart, limit_um| chart.band("allowed", 0.0, limit_um))
}
