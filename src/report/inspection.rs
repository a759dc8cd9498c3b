//! The report of `inspect` on a recording.

use super::signals::spectrum_chart;
use super::survey::{CHANNELS_DRAWN, about, overview};
use super::{Chart, Document, Style, Table, number, percent, tap_test};
use crate::Result;
use crate::calibrate::hammer::TapTest;
use crate::formats::Timing;
use crate::signal::{Judgement, Repeat, Stability};
use crate::study::{SpindleFinding, SpindleHint, Survey};
use serde_json::{Value, json};

const CUTS_LISTED: usize = 30;
const SPECTRUM_SAMPLES_MIN: usize = 16;

fn time_label(survey: &Survey) -> &'static str {
    if survey.channels[0].track.timing == Timing::Unknown { "sample" } else { "time, s" }
}

/// Adds each channel's trace and spectrum, and gives the figures that every recording has.
fn traces(document: &mut Document, survey: &Survey, cuts_s: &[(f64, f64)], holds: &str) -> Value {
    for channel in survey.channels.iter().take(CHANNELS_DRAWN) {
        let track = &channel.track;
        let extremes = channel
            .outline
            .iter()
            .flat_map(|(time_s, block)| [(*time_s, block.min), (*time_s, block.max)]);
        let chart = Chart::new(&track.name, time_label(survey), &track.unit)
            .spans("cutting", cuts_s.into());
        document.chart(chart.series("", Style::Line, extremes));
        if let Some(rate_hz) =
            track.rate_hz().filter(|_| channel.liveliest.len() >= SPECTRUM_SAMPLES_MIN)
        {
            document.chart(spectrum_chart(&track.name, &track.unit, rate_hz, &channel.liveliest));
        }
    }
    json!({
        "holds": holds,
        "format": survey.format.to_string(),
        "channels": Vec::from_iter(survey.channels.iter().map(about)),
        "cuts": Vec::from_iter(cuts_s.iter().map(|cut| json!({ "start_s": cut.0, "end_s": cut.1 }))),
        "notes": survey.notes,
    })
}

fn speed_sentence(finding: &SpindleFinding) -> String {
    match (finding.repeat, finding.set_rpm) {
        (Some(Repeat::Spindle(hz)), Some(set_rpm)) => format!(
            "The spindle turns at {:.1} rpm, where {} were set.",
            60.0 * hz,
            number(set_rpm)
        ),
        (Some(Repeat::Spindle(hz)), None) => format!(
            "By the pattern of its tones, the spindle turns at {:.1} rpm. --rpm would confirm that.",
            60.0 * hz
        ),
        (Some(Repeat::Unsure(hz)), _) => format!(
            "The cut repeats at {} Hz, which is {:.0} rpm divided by the teeth, or by 1. --rpm settles the speed.",
            number(hz),
            60.0 * hz
        ),
        (None, Some(set_rpm)) => {
            format!("No force, vibration or sound shows a speed near {} rpm.", number(set_rpm))
        }
        (None, None) => {
            "No force, vibration or sound shows the spindle's speed; --rpm gives one to seek near."
                .into()
        }
    }
}

fn stability_sentence(judgement: Option<Judgement>) -> String {
    let Some(Judgement { stability, share_between, tone_hz, band_hz }) =
        judgement.filter(|its| its.band_hz > 0.0)
    else {
        return "Whether it chatters is unknown.".into();
    };
    let between = format!(
        "{} of the power in its tones lies between the spindle's orders",
        percent((100.0 * share_between).round() / 100.0)
    );
    match stability {
        Stability::Stable => format!(
            "The cut is stable up to {} Hz, where the recording ends: {between}.",
            number(band_hz)
        ),
        Stability::Chatter => {
            format!("The cut chatters at {} Hz: {between}.", number(tone_hz.unwrap_or(f64::NAN)))
        }
        Stability::Unknown => format!(
            "Whether it chatters is unknown: the recording ends at {} Hz, and {between}.",
            number(band_hz)
        ),
    }
}

/// For a recording that may be of a cut.
pub fn of_cut(name: &str, survey: &Survey, hint: SpindleHint) -> (Document, Value) {
    let mut document = overview(name, "a recording", survey);
    let finding = survey.spindle(hint);
    let cuts_s = survey.cuts_s(finding.set_rpm);
    match &cuts_s {
        Some(cuts_s) => {
            let rows = (1_u32..)
                .zip(cuts_s)
                .take(CUTS_LISTED)
                .map(|(cut, span)| [cut.to_string(), number(span.0), number(span.1)]);
            document.table(Table::new(
                &["Cut", &format!("Entry, {}", time_label(survey)), "Exit"],
                rows,
            ))
        }
        None => document.text("No entry or exit was found: the record is all cutting, or all air."),
    };
    document.text(format!(
        "{} {}",
        speed_sentence(&finding),
        stability_sentence(finding.judgement)
    ));
    let mut json = traces(&mut document, survey, &cuts_s.unwrap_or_default(), "recording");
    let stability = finding.judgement.map_or(Stability::Unknown, |its| its.stability);
    json["spindle_rpm"] = json!(finding.rpm());
    json["stability"] = json!(stability);
    json["chatter_hz"] = json!(
        finding.judgement.filter(|_| stability == Stability::Chatter).and_then(|its| its.tone_hz)
    );
    (document, json)
}

/// For the raw record of a tap test.
pub fn of_blows(name: &str, survey: &Survey, test: &Result<TapTest>) -> (Document, Value) {
    let mut document = overview(name, "the raw record of a tap test", survey);
    let mut responses = Vec::new();
    match test {
        Ok(test) => {
            tap_test::hits(&mut document, "In this record", test);
            responses.push(tap_test::response(&mut document, &test.response));
        }
        Err(reason) => drop(
            document.text(format!("`millrig calibrate modes` cannot use it as it is. {reason}.")),
        ),
    }
    let mut json = traces(&mut document, survey, &[], "tap_test");
    json["tap_test"] = json!(test.as_ref().ok());
    json["responses"] = responses.into();
    (document, json)
}
