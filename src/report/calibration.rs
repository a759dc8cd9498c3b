//! The reports of `calibrate`.

use super::{Chart, Document, Style, Table, number};
use crate::calibrate::Estimate;
use crate::calibrate::drift::{Drift, Foreseen};
use crate::calibrate::forces::{Coefficients, KEYS, bin_angles};
use crate::calibrate::modes::AxisModes;
use crate::numeric::stats;

fn doubted(Estimate { value, error }: Estimate) -> String {
    if error > 0.0 { format!("{} ± {}", number(value), number(error)) } else { number(value) }
}

/// The report of the cutting coefficients.
pub fn forces(found: &Coefficients, flutes: usize) -> Document {
    let worst = stats::range(found.compared.iter().map(|feed| feed.error_percent)).1;
    let check = if found.compared.len() > 2 {
        format!(" Each record, simulated from the others, is within {}%.", number(worst))
    } else {
        String::new()
    };
    let suspicion = found.suspicion().map_or(String::new(), |text| format!("{text} "));
    let mut document = Document::new(
        "Cutting coefficients",
        None,
        format!("{suspicion}Ktc is {} N/mm².{check}", doubted(found.estimates[0])),
    );
    document.table(Table::new(
        &["Coefficient", "Value ± standard error"],
        KEYS.iter()
            .zip(found.estimates)
            .map(|(key, estimate)| [key.to_string(), doubted(estimate)])
            .chain([["size_effect_um".into(), number(found.size_effect_um)]]),
    ));
    if found.size_effect_um > 0.0 {
        document.text(format!("The force curves with the feed, and these coefficients hold only with their size effect. A straight line has a Ktc of {} N/mm².", number(found.straight[0])));
    }
    let axes = |forces: [f64; 3]| forces.map(number).join(", ");
    let rows = found.compared.iter().map(|feed| {
        [
            number(feed.feed_per_tooth_mm),
            number(feed.axial_depth_mm),
            number(feed.radial_depth_mm),
            number(feed.spindle_rpm),
            axes(feed.measured_n),
            axes(feed.simulated_n),
            number(feed.error_percent),
        ]
    });
    document.table(Table::new(
        &[
            "Feed, mm/tooth",
            "Depth, mm",
            "Width, mm",
            "Speed, rpm",
            "Measured mean, N",
            "Simulated, N",
            "Off, %",
        ],
        rows,
    ));
    document.text(format!("The tool's x, y and z were found in {}.", found.axes.join(", ")));
    for (record, feed) in (1..).zip(&found.compared) {
        let mut chart = Chart::new(
            format!(
                "One tooth period of record {record}, at {} mm",
                number(feed.feed_per_tooth_mm)
            ),
            "angle, degrees (dots: measured, lines: simulated)",
            "force, N",
        );
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let [measured, simulated] = feed
                .waveforms
                .each_ref()
                .map(|waveform| bin_angles(flutes).zip(waveform[axis].clone()));
            chart = chart.series(name, Style::Line, simulated).series("", Style::Dots, measured);
        }
        document.chart(chart);
    }
    document
}

/// The report of the modes.
pub fn modes(axes: &[(&str, AxisModes)]) -> Document {
    let each = axes.iter().map(|(name, axis)| {
        format!(
            "In {name}, {:.1}% of the response is explained by {}.",
            100.0 * axis.explained,
            super::counted(axis.modes.len() as u64, "mode")
        )
    });
    let mut document = Document::new("Modes", None, each.collect::<Vec<_>>().join(" "));
    let rows = axes.iter().flat_map(|(name, axis)| {
        axis.modes.iter().map(|mode| {
            [
                name.to_string(),
                doubted(mode.frequency_hz),
                doubted(mode.damping_ratio),
                doubted(mode.stiffness_n_um),
            ]
        })
    });
    document
        .table(Table::new(&["Axis", "Frequency, Hz", "Damping ratio", "Stiffness, N/µm"], rows));
    for (name, AxisModes { trough, .. }) in axes {
        if let Some(trough) = trough {
            document.text(format!(
                "In {name}, the trough of the real part, which sets the lowest limit of chatter, is {} µm/N at {:.0} Hz. The modes give {}, which is off by {:.1}%.",
                number(trough.measured_um_n), trough.hz, number(trough.fitted_um_n), trough.miss_percent.abs()
            ));
        }
    }
    for (name, axis) in axes {
        let measured = axis.curve.iter().map(|line| (line.hz, line.measured_real_um_n));
        let fitted = axis.curve.iter().map(|line| (line.hz, line.fitted_real_um_n));
        let chart = Chart::new(format!("Real part in {name}"), "frequency, Hz", "µm/N");
        document.chart(chart.series("measured", Style::Reference, measured).series(
            "fitted",
            Style::Line,
            fitted,
        ));
        let measured = axis.curve.iter().map(|line| (line.hz, libm::log10(line.measured_um_n)));
        let fitted = axis.curve.iter().map(|line| (line.hz, libm::log10(line.fitted_um_n)));
        let chart = Chart::new(format!("Receptance in {name}"), "frequency, Hz", "log10 of µm/N");
        document.chart(chart.series("measured", Style::Reference, measured).series(
            "fitted",
            Style::Line,
            fitted,
        ));
    }
    document
}

/// The report of a log. `covered` is the share of later passes in the simulated band.
pub fn drift(drift: &Drift, foreseen: &[Foreseen], covered: (usize, usize)) -> Document {
    let headline = match covered {
        (_, 0) => "The log is too short to check the fit on later passes.".into(),
        (inside, later) => format!(
            "Simulated from the early passes alone, the 90% band holds {inside} of {later} later ones ({:.0}%).",
            100.0 * inside as f64 / later as f64
        ),
    };
    let mut document = Document::new("Drift, wear and noise", None, headline);
    let rows = [
        ("Error with a new tool, cold, µm", doubted(drift.start_um)),
        (
            "Drift, µm",
            if drift.drift_um.value == 0.0 {
                format!("not seen; under {}", number(drift.hidden_drift_um))
            } else {
                doubted(drift.drift_um)
            },
        ),
        ("Its time constant, passes", number(drift.lag_passes)),
        ("Wear, µm in each pass", doubted(drift.wear_um_per_pass)),
        ("Passes for each tool", number(drift.tool_passes)),
        ("Step at a tool change, µm", number(drift.tool_step_um)),
        ("Scatter between tools, µm", number(drift.setting_scatter_um)),
        ("Scatter between passes, µm", number(drift.pass_noise_um)),
        ("Scatter between points, µm", number(drift.point_noise_um)),
    ];
    document.table(Table::new(
        &["From the whole log", "Value ± standard error"],
        rows.map(|(label, value)| [label.into(), value]),
    ));
    for series in foreseen.iter().take(12) {
        let edge = |end: usize| series.passes.iter().map(move |pass| (pass.0 as f64, pass.2[end]));
        let chart = Chart::new(&series.name, "pass", "error without the offset, µm")
            .spans("fitted", vec![(0.0, series.fitted as f64 + 0.5)]);
        let chart = chart.series("simulated 90% band", Style::Reference, edge(0)).series(
            "",
            Style::Reference,
            edge(1),
        );
        document.chart(chart.series(
            "measured",
            Style::Dots,
            series.passes.iter().map(|pass| (pass.0 as f64, pass.1)),
        ));
    }
    document
}
