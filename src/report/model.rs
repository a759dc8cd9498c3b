//! The reports of `fit` and `predict`.

use super::counted;
use super::roughness::agreement;
use super::{Chart, Document, Style, Table, number};
use crate::numeric::confidence::Tally;
use crate::predict::tabular::{Fitted, Model, Prediction};
use serde_json::{Value, json};

const USELESS: &str = "This model is no better than the mean on unseen groups; do not rely on it.";

/// A fitted model, for people and for programs.
pub fn fitted(name: &str, fitted: &Fitted) -> (Document, Value) {
    let scores = &fitted.scores;
    let target = &fitted.model.target;
    let figures = format!(
        "On unseen groups its RMSE is {}, against {} for the mean.",
        number(scores.rmse),
        number(scores.baseline_rmse)
    );
    let headline = if fitted.model.useful { figures } else { format!("{USELESS} {figures}") };
    let mut document =
        Document::new(format!("{name}, model {} of {target}", fitted.model.kind), None, headline);
    let shares: Vec<String> =
        fitted.shares.iter().map(|(kind, share)| format!("{kind} {:.0}%", 100.0 * share)).collect();
    let rows = [
        ("MAPE, %", number(scores.mape_percent)),
        ("R²", number(scores.r2)),
        (
            "Scored on",
            format!(
                "{} in {}, {} folds",
                counted(fitted.checked.len() as u64, "row"),
                counted(fitted.groups.len() as u64, "group"),
                scores.folds
            ),
        ),
        ("Made of", shares.join(", ")),
    ];
    document
        .table(Table::new(&["Figure", "Value"], rows.map(|(label, value)| [label.into(), value])));
    document.table(Table::new(
        &["Input", "Importance"],
        fitted
            .importances
            .iter()
            .take(10)
            .map(|(input, share)| [input.clone(), format!("{share:.3}")]),
    ));
    document.notes(&fitted.notes).details("On unseen groups");
    document.chart(agreement(
        "Predicted against measured",
        target,
        fitted.checked.iter().map(|row| (row.measured, row.predicted)).collect(),
    ));
    let residuals = fitted
        .checked
        .iter()
        .step_by(fitted.checked.len().div_ceil(1500))
        .map(|row| (row.group as f64 + 1.0, row.miss()));
    document.chart(
        Chart::new(
            "Residuals by group",
            "group, in the order of the table",
            "predicted less measured",
        )
        .with_zero()
        .series("", Style::Dots, residuals),
    );
    let mut tallies: Vec<(usize, Tally)> =
        (0..fitted.groups.len()).map(|group| (group, Tally::default())).collect();
    for row in &fitted.checked {
        tallies[row.group].1.add(row.miss());
    }
    tallies.sort_by(|a, b| b.1.mean().abs().total_cmp(&a.1.mean().abs()));
    let worst = tallies.iter().take(10).map(|(group, tally)| {
        [
            format!("{}: {}", group + 1, fitted.groups[*group]),
            tally.count.to_string(),
            number(tally.mean()),
        ]
    });
    document.table(Table::new(&["Worst groups", "Rows", "Mean residual"], worst));
    let mut json = json!({
        "model": fitted.model.kind,
        "better_than_mean": fitted.model.useful,
        "target": target,
        "rows": fitted.checked.len(),
        "groups": fitted.groups.len(),
    });
    for (key, value) in json!(scores).as_object().into_iter().flatten() {
        json[key] = value.clone();
    }
    json["importances"] = fitted
        .importances
        .iter()
        .map(|(input, share)| json!({ "input": input, "importance": share }))
        .collect();
    (json["shares"], json["notes"]) = (json!(fitted.shares), json!(fitted.notes));
    (document, json)
}

/// Predictions, for people.
pub fn predictions(name: &str, model: &Model, predictions: &[Prediction]) -> Document {
    let outside = predictions.iter().filter(|prediction| prediction.outside).count();
    let counts = format!(
        "{} of {}, {outside} from inputs outside what was trained on.",
        counted(predictions.len() as u64, "prediction"),
        model.target
    );
    let mut document = Document::new(
        name,
        None,
        if model.useful { counts } else { format!("{USELESS} {counts}") },
    );
    let end = |end: f64| if end.is_finite() { number(end) } else { "open".into() };
    let row = |(row, found): (usize, &Prediction)| {
        [
            (row + 1).to_string(),
            number(found.value) + if found.held { ", held" } else { "" },
            end(found.lower),
            end(found.upper),
            if found.new_mix { "a new mix".into() } else { found.outside_inputs.join(", ") },
        ]
    };
    document.table(Table::new(
        &["Row", "Value", "90% from", "to", "Outside training"],
        predictions.iter().enumerate().take(30).map(row),
    ));
    if predictions.len() > 30 {
        document.text("These are the first 30; --out predictions.csv or --json gives them all.");
    }
    if outside > 0 {
        document.text("The interval of a row that lies outside training is widened, but it is no longer a 90% one.");
    }
    let held = predictions.iter().filter(|prediction| prediction.held).count() as u64;
    if held > 0 {
        document.text(format!("The value is held in {}: the model follows no trend far beyond its training, so the truth may lie anywhere on the open side.", counted(held, "row")));
    }
    let gappy = predictions.iter().filter(|prediction| prediction.missing > 0).count() as u64;
    if gappy > 0 {
        document.notes(&[format!(
            "the median of training stands in for missing inputs in {}",
            counted(gappy, "row")
        )]);
    }
    let series =
        |value: fn(&Prediction) -> f64| (1..).map(f64::from).zip(predictions.iter().map(value));
    let chart = Chart::new("Predictions", "row", &model.target).series(
        "90% interval",
        Style::Reference,
        series(|found| found.lower),
    );
    document.chart(chart.series("", Style::Reference, series(|found| found.upper)).series(
        "value",
        Style::Dots,
        series(|found| found.value),
    ));
    document
}
