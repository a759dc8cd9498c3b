//! CMM reports with a row for each characteristic and a column for each part.

use super::cells::{number, plain_name};
use super::table::Table;
use crate::Result;

/// Headings that are no part, by how they begin.
const NOT_PARTS: [&str; 30] = [
    "xbar", "samples", "number", "column", "nom", "spec", "tol", "upper", "lower", "usl", "lsl",
    "plus", "minus", "target", "min", "max", "mean", "av", "range", "sigma", "std", "cp", "pp",
    "unit", "kind", "type", "median", "count", "utol", "ltol",
];

/// The first number in a specification such as `Ø3.3 ±0.2`. A frame in brackets is a geometric
/// tolerance, which has no nominal.
fn nominal(specification: &str, mark: char) -> Option<f64> {
    let digits =
        specification.trim_start_matches(|c: char| !c.is_ascii_digit() && !"[.-".contains(c));
    let length = digits
        .char_indices()
        .find(|&(at, c)| !(c.is_ascii_digit() || ".,".contains(c) || at == 0 && c == '-'));
    number(&digits[..length.map_or(digits.len(), |(at, _)| at)], mark)
}

/// The same results with one row for each part and characteristic, if the table is such a report.
pub(super) fn lengthened(wide: &Table) -> Result<Option<Table>> {
    let plain: Vec<String> = wide.names().iter().map(|name| plain_name(name)).collect();
    let Some(specified) = ["nom", "target", "spec"]
        .iter()
        .find_map(|start| plain.iter().position(|name| name.starts_with(start)))
    else {
        return Ok(None);
    };
    let is_part = |&column: &usize| {
        let numbers = (0..wide.len())
            .filter(|&row| wide.number(row, column).is_ok_and(f64::is_finite))
            .count();
        numbers > 0
            && plain[column] != "n"
            && !NOT_PARTS.iter().any(|start| plain[column].starts_with(start))
    };
    let parts: Vec<usize> = (1..plain.len()).filter(is_part).collect();
    let Some(&first) = parts.first() else { return Ok(None) };
    let framed = plain.iter().position(|name| name.starts_with("spec"));
    let names = ["part", "characteristic", "kind", "nominal", "measured"].map(String::from);
    let unit = wide.length_um(specified).map_or("", |um| {
        if um == 1.0 {
            "um"
        } else if um == 1e3 {
            "mm"
        } else {
            "in"
        }
    });
    let mut long =
        Table::new(wide.path(), names.into(), ["", "", "", unit, unit].map(String::from).into());
    let mut feature = String::new();
    for row in 0..wide.len() {
        let labels: Vec<&str> = (0..first.min(specified).min(framed.unwrap_or(first)))
            .map(|column| wide.text(row, column))
            .filter(|text| !text.is_empty())
            .collect();
        if parts.iter().chain([&specified]).all(|&column| wide.text(row, column).is_empty()) {
            // A line with a name alone heads the characteristics of one feature.
            feature = labels.iter().map(|label| format!("{label}/")).collect();
        }
        let geometric = framed.is_some_and(|column| wide.text(row, column).starts_with('['));
        let Some(nominal) = nominal(wide.text(row, specified), wide.mark).filter(|_| !geometric)
        else {
            continue;
        };
        let label = labels.join("/");
        let kind = plain_name(&label)
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .trim_end_matches("between")
            .to_string();
        for &part in &parts {
            let measured = wide.number(row, part)?.to_string();
            long.push(
                row + 1,
                &[
                    &wide.names()[part],
                    &format!("{feature}{label}"),
                    &kind,
                    &nominal.to_string(),
                    &measured,
                ],
            );
        }
    }
    Ok((parts.len() > 1).then_some(long))
}
