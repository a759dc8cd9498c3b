//! The report of `inspect` on a log.

use super::{Chart, Document, Style, Table, counted, number};
use crate::formats::{MeasuredLog, Series};
use crate::numeric::stats;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const SERIES_DRAWN: usize = 24;

/// What a log says of one series.
#[derive(Serialize)]
struct Shown<'a> {
    name: &'a str,
    /// `None` where the file does not say.
    kind: Option<String>,
    passes: usize,
    measured: usize,
    nominal_mm: f64,
    low_limit_mm: Option<f64>,
    high_limit_mm: Option<f64>,
    mean_deviation_um: f64,
    out_of_tolerance: Option<usize>,
}

/// Each measured deviation of a series' size, with its pass.
fn deviations_um(series: &Series) -> Vec<(f64, f64)> {
    let of_pass = |pass: &crate::formats::LoggedPass| {
        Vec::from_iter(
            pass.errors_um
                .iter()
                .map(|&error_um| (pass.pass as f64, series.size.kind.deviation_um(error_um))),
        )
    };
    series.passes.iter().flat_map(of_pass).collect()
}

impl<'a> Shown<'a> {
    fn of(series: &'a Series, has_side: bool) -> Self {
        let characteristic = series.characteristic(None);
        let limits_mm = characteristic.as_ref().map(|its| its.limits_mm());
        let outside = characteristic.map(|its| {
            let band = its.band();
            let is_outside = |error_um: &f64| !(band.low_um..=band.high_um).contains(error_um);
            series.passes.iter().filter(|pass| pass.errors_um.iter().any(is_outside)).count()
        });
        Self {
            name: &series.name,
            kind: has_side.then(|| series.size.kind.to_string()),
            passes: series.passes.len(),
            measured: series.passes.iter().filter(|pass| !pass.errors_um.is_empty()).count(),
            nominal_mm: series.size.nominal_mm,
            low_limit_mm: limits_mm.map(|limits| limits[0]),
            high_limit_mm: limits_mm.map(|limits| limits[1]),
            mean_deviation_um: stats::mean(&Vec::from_iter(
                deviations_um(series).into_iter().map(|(_, um)| um),
            )),
            out_of_tolerance: outside,
        }
    }

    fn row(&self) -> [String; 8] {
        let size = |mm: Option<f64>| mm.map_or(number(f64::NAN), |mm| format!("{mm:.4}"));
        [
            self.name.into(),
            self.kind.clone().unwrap_or("unknown".into()),
            self.measured.to_string(),
            size(Some(self.nominal_mm).filter(|mm| *mm != 0.0)),
            size(self.low_limit_mm),
            size(self.high_limit_mm),
            number(self.mean_deviation_um),
            self.out_of_tolerance.map_or(number(f64::NAN), |count| count.to_string()),
        ]
    }
}

/// Its series with their limits, and a chart of each.
pub fn inspection(name: &str, log: &MeasuredLog) -> (Document, Value) {
    let parts = BTreeSet::from_iter(
        log.series.iter().flat_map(|series| series.passes.iter().map(|pass| pass.pass)),
    )
    .len();
    let headline = format!(
        "It is a log, as {}: {} series over {}.",
        log.format,
        log.series.len(),
        counted(parts as u64, "part")
    );
    let mut document = Document::new(name, None, headline);
    let without_side = BTreeSet::from_iter(&log.without_side);
    let shown = Vec::from_iter(
        log.series.iter().map(|series| Shown::of(series, !without_side.contains(&series.name))),
    );
    let head = [
        "Series",
        "Kind",
        "Parts",
        "Nominal, mm",
        "Low, mm",
        "High, mm",
        "Mean deviation, µm",
        "Outside",
    ];
    document.table(Table::new(&head, shown.iter().map(Shown::row)));
    if !without_side.is_empty() {
        document.text("Where the kind is unknown, a replay needs --size to say on which side the material is.");
    }
    document.notes(&log.notes);
    for series in log.series.iter().take(SERIES_DRAWN) {
        let mut chart = Chart::new(&series.name, "part", "deviation, µm");
        if let Some(limits) = series.size.limits {
            chart = chart.band("limits", limits.low_um, limits.high_um);
        }
        document.chart(chart.series("measured", Style::Dots, deviations_um(series)));
    }
    (
        document,
        json!({ "holds": "log", "format": log.format.to_string(), "parts": parts, "series": shown, "notes": log.notes }),
    )
}
