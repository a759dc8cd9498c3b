//! The report of `calibrate cuts`.

use super::{Chart, Document, Style, Table, number};
use crate::calibrate::cuts::{Agreement, TestedSpeed, TestedWidth};
use crate::numeric::stats;
use crate::process::Setup;
use crate::process::stability::lobes;

/// A chart has this many speeds, and reaches this share beyond those that were tested.
const CHART_SPEEDS: u32 = 200;
const CHART_MARGIN: f64 = 0.05;
/// Its limits are drawn up to this many times the deepest cut.
const CHART_DEPTHS_MAX: f64 = 3.0;

fn chart(width: &TestedWidth) -> Chart {
    let (slowest_rpm, fastest_rpm) =
        stats::range(width.speeds.iter().map(|speed| speed.cuts.spindle_rpm));
    let rpm = |step: u32| {
        stats::lerp(
            (1.0 - CHART_MARGIN) * slowest_rpm,
            (1.0 + CHART_MARGIN) * fastest_rpm,
            f64::from(step) / f64::from(CHART_SPEEDS),
        )
    };
    let speeds_rpm = Vec::from_iter((0..=CHART_SPEEDS).map(rpm));
    let top_mm = CHART_DEPTHS_MAX * width.tapped.cut.axial_depth_mm;
    let line = |setup: &Setup| {
        let limits = lobes(setup, &speeds_rpm).unwrap_or_default().into_iter();
        limits.map(|lobe| {
            (
                lobe.spindle_rpm,
                lobe.critical_depth_mm.filter(|mm| *mm <= top_mm).unwrap_or(f64::NAN),
            )
        })
    };
    let marks = |depth_mm: fn(&TestedSpeed) -> Option<f64>| {
        width
            .speeds
            .iter()
            .filter_map(move |speed| Some((speed.cuts.spindle_rpm, depth_mm(speed)?)))
    };
    Chart::new(
        format!("Test cuts {} mm wide", number(width.radial_depth_mm)),
        "spindle speed, rpm",
        "axial depth, mm",
    )
    .with_zero()
    .series("tap test", Style::Reference, line(&width.tapped))
    .series("fitted", Style::Line, line(&width.fitted))
    .series("deepest stable cut", Style::Dots, marks(|speed| speed.cuts.stable_mm))
    .series("shallowest chatter", Style::Marks, marks(|speed| speed.cuts.chatter_mm))
}

/// The report of each width, of which the first gives the fragment.
pub fn document(widths: &[TestedWidth]) -> Document {
    let first = &widths[0];
    let miss =
        |agreement: Option<Agreement>| number(agreement.map_or(f64::NAN, |its| its.median_miss));
    let mut headline = format!(
        "At a width of {} mm, the tap test misses the limit by a median factor of {}.",
        number(first.radial_depth_mm),
        miss(first.before)
    );
    if first.left_out.is_some() {
        headline += &format!(
            " The fit misses it by {} at speeds that it has not seen.",
            miss(first.left_out)
        );
    }
    if first
        .speeds
        .iter()
        .all(|speed| speed.cuts.stable_mm.is_none() || speed.cuts.chatter_mm.is_none())
    {
        headline =
            "No speed has both a stable and a chattering cut, so these tests only bound the limit."
                .into();
    }
    let mut document = Document::new("Test cuts", None, headline);
    let mut scores = Vec::new();
    for width in widths {
        for (name, agreement) in
            [("tap test", width.before), ("fit, speed left out", width.left_out)]
        {
            let Some(its) = agreement else { continue };
            let counts = [its.inside, its.too_deep, its.too_shallow].map(|count| count.to_string());
            scores.push(
                [
                    &[number(width.radial_depth_mm), name.into(), number(its.median_miss)][..],
                    &counts,
                ]
                .concat(),
            );
        }
    }
    document.table(Table::new(
        &[
            "Width, mm",
            "Limit by",
            "Median miss, factor",
            "Speeds right",
            "Too deep",
            "Too shallow",
        ],
        scores,
    ));
    let factors = |width: &TestedWidth| {
        [
            width.radial_depth_mm,
            width.factors.frequency,
            width.factors.damping,
            width.factors.limit,
            100.0 * width.depth_doubt,
        ]
        .map(number)
    };
    document.table(Table::new(
        &[
            "Width, mm",
            "Factor on frequency",
            "On damping",
            "On the limit",
            "Doubt of the limit, %",
        ],
        widths.iter().map(factors),
    ));
    for width in widths {
        document.chart(chart(width));
    }
    document
}
