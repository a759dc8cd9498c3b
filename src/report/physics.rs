//! The reports of `cut` and `lobes`.

use super::margin::subject;
use super::{Chart, Document, Style, Table, margin, number};
use crate::numeric::stats;
use crate::process::stability::{Lobe, deepest_mm};
use crate::process::{Margin, Setup, SteadyCut, column};
use serde::Serialize;

pub use super::margin::OfCut;

const NO_MODES: &str =
    "No modes were given, so the tool does not bend, and whether it chatters is unknown.";
/// With more speeds than this, a table gives only the lowest limit and the highest, and the fragile
/// limit, which takes a hundred times as long, is sought at the cut's own speed alone.
pub const SPEEDS_LISTED_MAX: usize = 20;

/// The limit of stability of one cut.
#[derive(Clone, Debug, Serialize)]
pub struct StabilityLimit {
    /// At each speed.
    pub lobes: Vec<SpeedLimits>,
    /// At the cut's own speed.
    pub own: Lobe,
    /// Whether the cut is stable, and by how much.
    #[serde(flatten)]
    pub margin: Margin,
}

/// The limits at one speed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SpeedLimits {
    /// The speed.
    pub spindle_rpm: f64,
    /// The limit of linear theory, if the search finds one.
    pub critical_depth_mm: Option<f64>,
    /// The depth from which a cut is not stable, where that was sought and found.
    pub fragile_depth_mm: Option<f64>,
    /// The ends of the band in which the linear limit lies for nine in ten draws of the scenario's ranges.
    /// An end that lies beyond the search is missing, and so are both where there are no ranges.
    pub lower_depth_mm: Option<f64>,
    /// The deeper of those ends.
    pub upper_depth_mm: Option<f64>,
}

fn state_of(cut: &OfCut<SteadyCut>) -> String {
    match cut.found.chatter_hz {
        _ if !cut.stability_known => "unknown".into(),
        Some(hz) if !cut.found.stable => format!("chatters at {hz:.0} Hz"),
        _ => margin::state(&cut.found.margin).into(),
    }
}

fn along_flute(cut: &SteadyCut) -> String {
    let (low_um, high_um) = stats::range(cut.along_flute.iter().map(|point| point.error_um));
    format!("{} to {}", number(low_um), number(high_um))
}

fn forces(forces_n: [f64; 3]) -> String {
    forces_n.map(number).join(", ")
}

/// Some columns of the last revolution, from `first` on, against the angle.
fn revolution(
    cut: &SteadyCut,
    mut chart: Chart,
    first: usize,
    names: &[&str],
    scale: f64,
) -> Chart {
    let angle_deg =
        |step: usize| cut.start_rad.to_degrees() + 360.0 * step as f64 / cut.trace.len() as f64;
    for (column, name) in (first..).zip(names) {
        let points = cut
            .trace
            .iter()
            .enumerate()
            .map(|(step, row)| (angle_deg(step), scale * f64::from(row[column])));
        chart = chart.series(name, Style::Line, points);
    }
    chart
}

fn cut_charts(document: &mut Document, cut: &SteadyCut) {
    let angle = "angle of the first tooth's tip, degrees";
    let force = Chart::new("Force on the tool", angle, "force, N");
    let motion = Chart::new("Motion of the tool", angle, "displacement, µm");
    let wall = Chart::new(
        "Surface location error along the flute",
        "height above the tip, mm",
        "error, µm (+ leaves material)",
    );
    let errors = cut.along_flute.iter().map(|point| (point.height_mm, point.error_um));
    document.chart(revolution(cut, force, column::FORCE, &["x", "y", "z"], 1.0));
    document.chart(revolution(cut, motion, column::DISPLACEMENT, &["x", "y"], 1e3));
    document.chart(wall.with_zero().series("", Style::Line, errors));
}

/// The report of each steady cut, and in full of the one that is nearest to chatter.
pub fn cut(name: &str, cuts: &[OfCut<SteadyCut>], nearest: &OfCut<SteadyCut>) -> Document {
    let subject = subject(cuts, nearest);
    let cut = &nearest.found;
    let verb = if cut.chatter_hz.is_some() && !cut.stable { "" } else { "is " };
    let mut headline = format!(
        "{subject} {verb}{}. {}",
        state_of(nearest),
        margin::explained(&cut.margin, &nearest.setup)
    );
    if !nearest.stability_known {
        headline = NO_MODES.into();
    } else if !cut.stable && cut.chatter_hz.is_none() {
        headline += " These are the figures of the calm cut.";
    }
    let mut document =
        Document::new(format!("{name}, one steady cut with a sharp tool"), None, headline);
    if cuts.len() > 1 {
        let head = [
            "Cut",
            "Stability",
            "Margin",
            "Mean force in x, y, z, N",
            "Power, W",
            "Error along the flute, µm",
        ];
        let row = |its: &OfCut<SteadyCut>| {
            let found = &its.found;
            [
                its.name.clone(),
                state_of(its),
                margin::factor(&found.margin, &its.setup),
                forces(found.mean_force_n),
                number(found.power_w),
                along_flute(found),
            ]
        };
        document.table(Table::new(&head, cuts.iter().map(row)));
        document.text(format!("The rest is of {}; --cut names another.", nearest.name));
    }
    let rows = [
        ("Mean force in x, y, z", forces(cut.mean_force_n), "N"),
        ("Peak force in x, y, z", forces(cut.peak_force_n), "N"),
        ("Torque", number(cut.torque_nm), "N m"),
        ("Power", number(cut.power_w), "W"),
        ("Surface location error at the tip", number(cut.surface_location_error_um), "µm"),
        ("The same along the flute", along_flute(cut), "µm"),
        ("Kinematic Ra", number(cut.kinematic_ra_um), "µm"),
    ];
    document.table(Table::new(
        &["Figure", "Value", "Unit"],
        rows.map(|(label, value, unit)| [label.into(), value, unit.into()]),
    ));
    cut_charts(&mut document, cut);
    document
}

fn limit_text(limit_mm: Option<f64>, setup: &Setup) -> String {
    limit_mm.map_or(format!("over {}", number(deepest_mm(setup))), number)
}

fn lobes_chart(OfCut { found, setup, .. }: &OfCut<StabilityLimit>) -> Chart {
    let line = |depth_mm: &dyn Fn(&SpeedLimits) -> Option<f64>| {
        Vec::from_iter(
            found.lobes.iter().map(|lobe| (lobe.spindle_rpm, depth_mm(lobe).unwrap_or(f64::NAN))),
        )
    };
    let search_ends = line(&|lobe| lobe.critical_depth_mm.is_none().then(|| deepest_mm(setup)));
    let mut fragile = line(&|lobe| lobe.fragile_depth_mm);
    fragile.extend(found.margin.fragile_depth_mm.map(|limit_mm| (setup.cut.spindle_rpm, limit_mm)));
    Chart::new("Stability limit: deeper cuts chatter", "spindle speed, rpm", "axial depth, mm")
        .with_zero()
        .series("end of the search", Style::Reference, search_ends)
        .series("90% band of doubt", Style::Reference, line(&|lobe| lobe.lower_depth_mm))
        .series("", Style::Reference, line(&|lobe| lobe.upper_depth_mm))
        .series("linear limit", Style::Line, line(&|lobe| lobe.critical_depth_mm))
        .series("fragile limit", Style::Dots, fragile)
        .series(
            "the scenario's cut",
            Style::Marks,
            [(setup.cut.spindle_rpm, setup.cut.axial_depth_mm)],
        )
}

fn lobes_table(
    OfCut { found: StabilityLimit { lobes, .. }, setup, .. }: &OfCut<StabilityLimit>,
) -> Table {
    let depth_mm = |lobe: &SpeedLimits| lobe.critical_depth_mm.unwrap_or(deepest_mm(setup));
    let by_depth =
        |one: &&SpeedLimits, other: &&SpeedLimits| depth_mm(one).total_cmp(&depth_mm(other));
    let mut rows = Vec::new();
    rows.extend(lobes.iter().min_by(by_depth).map(|lobe| ("Lowest limit", lobe)));
    rows.extend(lobes.iter().max_by(by_depth).map(|lobe| ("Highest limit", lobe)));
    let is_listed = lobes.len() <= SPEEDS_LISTED_MAX;
    if is_listed {
        rows.extend(lobes.iter().map(|lobe| ("", lobe)));
    }
    let has_band = lobes.iter().any(|lobe| lobe.lower_depth_mm.is_some());
    let mut head = vec!["", "Speed, rpm", "Linear limit, mm"];
    head.extend(is_listed.then_some("Fragile limit, mm"));
    head.extend(has_band.then_some("90% band, mm"));
    let text = |limit_mm| limit_text(limit_mm, setup);
    let row = |(label, lobe): (&str, &SpeedLimits)| {
        let mut cells = vec![label.into(), number(lobe.spindle_rpm), text(lobe.critical_depth_mm)];
        cells.extend(is_listed.then(|| text(lobe.fragile_depth_mm)));
        cells
            .extend(has_band.then(|| {
                format!("{} to {}", text(lobe.lower_depth_mm), text(lobe.upper_depth_mm))
            }));
        cells
    };
    Table::new(&head, rows.into_iter().map(row))
}

/// The report of each cut's limit of stability, and in full of the one that is nearest to it.
pub fn lobes(
    name: &str,
    cuts: &[OfCut<StabilityLimit>],
    nearest: &OfCut<StabilityLimit>,
) -> Document {
    let OfCut { found, setup, .. } = nearest;
    let mut headline = format!(
        "{} is {} at {:.0} rpm, where the linear limit is {} mm. {}",
        subject(cuts, nearest),
        margin::state(&found.margin),
        setup.cut.spindle_rpm,
        limit_text(found.own.critical_depth_mm, setup),
        margin::explained(&found.margin, setup)
    );
    if !nearest.stability_known {
        headline = NO_MODES.into();
    }
    let mut document = Document::new(format!("{name}, stability limit"), None, headline);
    if cuts.len() > 1 {
        let row = |OfCut { name, stability_known, found, setup }: &OfCut<StabilityLimit>| {
            let state = if *stability_known { margin::state(&found.margin) } else { "unknown" };
            let [speed, depth] = [setup.cut.spindle_rpm, setup.cut.axial_depth_mm].map(number);
            [
                name.clone(),
                speed,
                depth,
                limit_text(found.own.critical_depth_mm, setup),
                margin::factor(&found.margin, setup),
                state.into(),
            ]
        };
        document.table(Table::new(
            &["Cut", "Speed, rpm", "Depth, mm", "Linear limit, mm", "Margin", ""],
            cuts.iter().map(row),
        ));
        document.text(format!("The rest is of {}; --cut names another.", nearest.name));
    }
    document.chart(lobes_chart(nearest)).table(lobes_table(nearest));
    document
}
