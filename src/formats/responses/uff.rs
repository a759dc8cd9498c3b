//! The direct frequency responses among the functions of a universal file.

use super::response::ResponseLine;
use super::unit::ResponseUnit;
use super::written::Written;
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::uff::{Function, Quantity};
use crate::formats::common::unit::{Dimension, Unit};
use nalgebra::Complex;

fn not_understood(label: &str) -> String {
    format!("its unit `{label}` is not understood; export it in units such as m/N or g/lbf")
}

/// The unit of a label, or else the one that the file's system of units gives.
fn unit_of(quantity: &Quantity) -> Result<Option<Unit>, String> {
    if quantity.label.is_empty() {
        return Ok(quantity.unit_by_system());
    }
    Unit::parse(&quantity.label).map(Some).ok_or_else(|| not_understood(&quantity.label))
}

/// A function's unit if it gives one, and how a note names that.
fn response_unit(function: &Function) -> Result<(Option<ResponseUnit>, String), String> {
    let (above, below) = (&function.numerator, &function.denominator);
    let unlabelled = if above.has_system() {
        "the units of its data set 164"
    } else {
        "SI units, which UFF has by default"
    };
    let named = match (above.label.as_str(), below.label.as_str()) {
        ("", "") => unlabelled.into(),
        (only, "") | ("", only) => format!("`{only}`"),
        (above, below) => format!("`{above}` over `{below}`"),
    };
    let Some(numerator) = unit_of(above)? else {
        let is_si = !above.has_system() && unit_of(below)?.is_none_or(|unit| unit.size == 1.0);
        return if is_si {
            Ok((None, "no unit".into()))
        } else {
            Err("it does not say which motion its response is of".into())
        };
    };
    // Some programs write the whole unit as that of the numerator.
    if let Some(unit) = ResponseUnit::of(numerator) {
        return Ok((Some(unit), named));
    }
    let denominator = unit_of(below)?.or_else(|| below.as_force().unit_by_system());
    let unit = ResponseUnit::of(numerator / denominator.unwrap_or(Unit::si(Dimension::FORCE)));
    Ok((
        Some(unit.ok_or_else(|| {
            format!("its response is in {named}, which is no motion for each force")
        })?),
        named,
    ))
}

fn title(number: usize, function: &Function) -> String {
    format!("function {number}, of {} over {}", function.response, function.reference)
}

fn written(number: usize, function: &Function) -> Result<Written, String> {
    let unit_hz = match function.abscissa.label.as_str() {
        "" => 1.0,
        label => Unit::parse(label)
            .and_then(Unit::hertz)
            .ok_or_else(|| format!("its frequencies are in `{label}`, which is not understood"))?,
    };
    let (first, step) = function.spacing;
    // A sensor that points against the blow turns the sign.
    let sign = if function.response.direction.signum() * function.reference.direction.signum() < 0 {
        -1.0
    } else {
        1.0
    };
    let mut lines = Vec::new();
    for (line, (&re, &im)) in function.real.iter().zip(&function.imaginary).enumerate() {
        let frequency = function.abscissas.get(line).copied().unwrap_or(first + step * line as f64);
        lines.push(ResponseLine { hz: frequency * unit_hz, value: Complex::new(re, im) * sign });
    }
    let (unit, named) = response_unit(function)?;
    let axis = function.response.direction.unsigned_abs().checked_sub(1).map(|axis| axis as usize);
    Ok(Written { source: format!("{}, in {named},", title(number, function)), lines, unit, axis })
}

/// Only a frequency response along the blow, in x or y, says how the tool gives way.
pub(super) fn responses(
    functions: &[Function],
    notes: &mut Vec<String>,
) -> Result<Vec<Written>, String> {
    let mut left_out = LeftOut::default();
    let mut direct = Vec::new();
    for (number, function) in (1..).zip(functions) {
        let [along, struck] =
            [function.response, function.reference].map(|point| point.direction.unsigned_abs());
        if !function.is_frequency_response() {
            left_out.add(
                &format!("function {number}"),
                "as no complex frequency response, which has type 4",
            );
        } else if along != struck && along != 0 && struck != 0 {
            left_out.add(&title(number, function), "as a response across the blow");
        } else if along > 2 {
            left_out.add(&title(number, function), "as a response in neither x nor y");
        } else {
            direct.push((number, function));
        }
    }
    let is_at_the_blow = |function: &Function| function.response.node == function.reference.node;
    let axes_at_the_blow = Vec::from_iter(
        direct
            .iter()
            .filter(|its| is_at_the_blow(its.1))
            .map(|its| its.1.response.direction.unsigned_abs()),
    );
    let mut found = Vec::new();
    for (number, function) in direct {
        if !is_at_the_blow(function)
            && axes_at_the_blow.contains(&function.response.direction.unsigned_abs())
        {
            left_out.add(&title(number, function), "as a response at another point than the blow");
            continue;
        }
        if !is_at_the_blow(function) {
            notes.push(format!(
                "{} has its sensor at another node than its blow; both must be at the tool's tip",
                title(number, function)
            ));
        }
        notes.extend(
            function
                .cut_off
                .then(|| format!("function {number} is cut off; its complete lines were read")),
        );
        found.push(written(number, function)?);
    }
    notes.extend(left_out.notes());
    Ok(found)
}
