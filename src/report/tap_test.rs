//! What a tap test measured, before any mode is fitted.

use super::{Chart, Document, Style, Table, counted, number};
use crate::calibrate::hammer::TapTest;
use crate::formats::{Format, Response};
use serde_json::{Value, json};

/// Adds what became of the blows, and their coherence. `whose` begins the first sentence.
pub fn hits(document: &mut Document, whose: &str, test: &TapTest) {
    let all = counted((test.hits + test.rejected.len()) as u64, "hit");
    let [from_hz, to_hz] = test.band_hz.map(number);
    let coherence = match test.coherence_at_peak {
        Some(coherence) => format!("The coherence at the highest peak is {coherence:.3}."),
        None => "One hit has no coherence, so nothing shows that it would repeat.".into(),
    };
    document.text(format!(
        "{whose}, {} of {all} gave the response from {from_hz} to {to_hz} Hz. {coherence}",
        test.hits
    ));
    let rows = test
        .rejected
        .iter()
        .map(|hit| [hit.hit.to_string(), number(hit.time_s), format!("It {}.", hit.flaw)]);
    document.table(Table::new(&["Hit left out", "Time, s", "Cause"], rows));
    let chart =
        Chart::new(format!("{whose}, the coherence of the hits"), "frequency, Hz", "coherence")
            .with_zero();
    document.chart(chart.series("", Style::Line, test.coherence.iter().copied()));
}

/// Adds a chart of a response, and gives its figures.
pub fn response(document: &mut Document, response: &Response) -> Value {
    let axis = response.axis.map(|axis| ["x", "y"][axis]);
    let size_um_n = |line: &crate::formats::ResponseLine| line.value.norm_sqr().sqrt();
    // An accelerometer's noise swamps the receptance at low frequencies, and far less the mobility.
    let peak = response
        .lines
        .iter()
        .max_by(|one, other| (one.hz * size_um_n(one)).total_cmp(&(other.hz * size_um_n(other))));
    let name = axis.map_or("The response".into(), |axis| format!("The response in {axis}"));
    let (first, last) =
        (response.lines.first().map(|line| line.hz), response.lines.last().map(|line| line.hz));
    if let Some(((peak, first_hz), last_hz)) = peak.zip(first).zip(last) {
        let [first_hz, last_hz, peak_hz, peak_um_n] =
            [first_hz, last_hz, peak.hz, size_um_n(peak)].map(number);
        let lines = counted(response.lines.len() as u64, "line");
        document.text(format!("{name} has {lines} from {first_hz} to {last_hz} Hz, and its highest peak is {peak_um_n} µm/N at {peak_hz} Hz."));
    }
    let points = response.lines.iter().map(|line| (line.hz, libm::log10(size_um_n(line))));
    document.chart(Chart::new(name, "frequency, Hz", "log10 of µm/N").series(
        "",
        Style::Line,
        points,
    ));
    json!({
        "axis": axis,
        "lines": response.lines.len(),
        "from_hz": first,
        "to_hz": last,
        "peak_hz": peak.map(|peak| peak.hz),
        "peak_um_n": peak.map(size_um_n),
    })
}

/// The report of `inspect` on frequency responses.
pub fn inspection(
    name: &str,
    format: Format,
    responses: &[Response],
    notes: &[String],
) -> (Document, Value) {
    let count = counted(responses.len() as u64, "direct frequency response");
    let mut document = Document::new(
        name,
        None,
        format!("It is a tap test, as {format}, with {count}. `millrig calibrate modes` fits it."),
    );
    let each = Vec::from_iter(responses.iter().map(|its| response(&mut document, its)));
    document.notes(notes);
    (
        document,
        json!({ "holds": "tap_test", "format": format.to_string(), "responses": each, "notes": notes }),
    )
}
