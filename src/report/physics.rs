//! The reports of `cut` and `lobes`.

use super::{Chart, Document, Style, Table, number};
use crate::numeric::stats;
use crate::process::stability::{Lobe, deepest_mm};
use crate::process::{Setup, SteadyCut, column};

/// The report of one steady cut.
pub fn cut(name: &str, cut: &SteadyCut) -> Document {
    let calm = if cut.fragile {
        "The cut is stable only in theory: it chatters once an edge loses contact, as `run` will show. These are the figures of the calm cut."
    } else {
        "The cut is stable."
    };
    let headline =
        cut.chatter_hz.map_or(calm.into(), |hz| format!("The cut chatters at {hz:.0} Hz."));
    let mut document =
        Document::new(format!("{name}, one steady cut with a sharp tool"), None, headline);
    let axes = |forces: [f64; 3]| forces.map(number).join(", ");
    let (low, high) = stats::range(cut.along_flute.iter().map(|point| point.error_um));
    let rows = [
        ("Mean force in x, y, z", axes(cut.mean_force_n), "N"),
        ("Peak force in x, y, z", axes(cut.peak_force_n), "N"),
        ("Torque", number(cut.torque_nm), "N m"),
        ("Power", number(cut.power_w), "W"),
        ("Surface location error at the tip", number(cut.surface_location_error_um), "µm"),
        ("The same along the flute", format!("{} to {}", number(low), number(high)), "µm"),
        ("Kinematic Ra", number(cut.kinematic_ra_um), "µm"),
    ];
    document.table(Table::new(
        &["Figure", "Value", "Unit"],
        rows.map(|(label, value, unit)| [label.into(), value, unit.into()]),
    ));
    let turn = |title: &str, unit: &str, first: usize, names: &[&str], scale: f64| {
        let add = |chart: Chart, (column, name): (usize, &&str)| {
            let angle = |step: usize| {
                cut.start_rad.to_degrees() + 360.0 * step as f64 / cut.trace.len() as f64
            };
            chart.series(
                name,
                Style::Line,
                cut.trace
                    .iter()
                    .enumerate()
                    .map(|(step, row)| (angle(step), scale * f64::from(row[column]))),
            )
        };
        (first..)
            .zip(names)
            .fold(Chart::new(title, "angle of the first tooth's tip, degrees", unit), add)
    };
    let wall = Chart::new(
        "Surface location error along the flute",
        "height above the tip, mm",
        "error, µm (+ leaves material)",
    );
    document
        .chart(turn("Force on the tool", "force, N", column::FORCE, &["x", "y", "z"], 1.0))
        .chart(turn(
            "Motion of the tool",
            "displacement, µm",
            column::DISPLACEMENT,
            &["x", "y"],
            1e3,
        ))
        .chart(wall.with_zero().series(
            "",
            Style::Line,
            cut.along_flute.iter().map(|point| (point.height_mm, point.error_um)),
        ));
    document
}

/// The report of the stability limit. `own` is the limit at the scenario's own speed.
pub fn lobes(name: &str, setup: &Setup, lobes: &[Lobe], own: Lobe) -> Document {
    let (depth_mm, speed_rpm, deepest_mm) =
        (setup.cut.axial_depth_mm, setup.cut.spindle_rpm, deepest_mm(setup));
    let limit =
        |lobe: &Lobe| lobe.critical_depth_mm.map_or(format!("over {}", number(deepest_mm)), number);
    let side = if own.critical_depth_mm.is_some_and(|limit| limit <= depth_mm) {
        "past"
    } else {
        "within"
    };
    let headline = format!(
        "The scenario's cut, {} mm deep at {speed_rpm:.0} rpm, is {side} the limit of {} mm.",
        number(depth_mm),
        limit(&own)
    );
    let mut document = Document::new(format!("{name}, stability limit"), None, headline);
    let depth = |lobe: &Lobe| lobe.critical_depth_mm.unwrap_or(deepest_mm);
    let chart =
        Chart::new("Stability limit: deeper cuts chatter", "spindle speed, rpm", "axial depth, mm")
            .with_zero()
            .series(
                "end of the search",
                Style::Reference,
                lobes.iter().map(|lobe| {
                    (lobe.spindle_rpm, if depth(lobe) < deepest_mm { f64::NAN } else { deepest_mm })
                }),
            )
            .series(
                "limit",
                Style::Line,
                lobes
                    .iter()
                    .map(|lobe| (lobe.spindle_rpm, lobe.critical_depth_mm.unwrap_or(f64::NAN))),
            )
            .series("the scenario's cut", Style::Marks, [(speed_rpm, depth_mm)]);
    let by_depth = |a: &&Lobe, b: &&Lobe| depth(a).total_cmp(&depth(b));
    let notable = [
        ("Lowest limit", lobes.iter().min_by(by_depth)),
        ("Highest limit", lobes.iter().max_by(by_depth)),
    ];
    let listed = lobes.iter().filter(|_| lobes.len() <= 20).map(|lobe| ("", Some(lobe)));
    let rows = notable
        .into_iter()
        .chain(listed)
        .filter_map(|(label, lobe)| Some([label.into(), number(lobe?.spindle_rpm), limit(lobe?)]));
    document.chart(chart).table(Table::new(&["", "Speed, rpm", "Depth, mm"], rows));
    document
}
