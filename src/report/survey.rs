//! The report of `features`, and what `inspect` says of channels and columns.

use super::tables::{Tidy, counts, numbers, texts};
use super::{Chart, Document, Style, Table, number};
use crate::formats::{self, Timing};
use crate::numeric::stats;
use crate::signal::{FEATURES, ORDER_FEATURES};
use crate::study::{ChannelSurvey, Survey, Window};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// The table is written this many rows at a time.
const PIECE_ROWS: usize = 4096;
const NOTES_MAX: usize = 12;
pub(super) const CHANNELS_DRAWN: usize = 24;

/// A window's features by name.
fn named(window: &Window) -> impl Iterator<Item = (&'static str, f64)> {
    let moments = &window.moments;
    let orders = window.orders.iter().flat_map(|orders| ORDER_FEATURES.into_iter().zip(**orders));
    [("min", moments.min), ("max", moments.max)]
        .into_iter()
        .chain(FEATURES.into_iter().zip(moments.features()))
        .chain(orders)
}

struct Windows<'a>(&'a [Window]);
struct Features<'a>(&'a Window);

impl Serialize for Windows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Features))
    }
}

impl Serialize for Features<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("start_s", self.0.start_s)].into_iter().chain(named(self.0)))
    }
}

/// The features for programs. It is written out as it is made, since there may be millions.
pub fn features_json(survey: &Survey, spindle_rpm: Option<f64>) -> impl Serialize {
    #[derive(Serialize)]
    struct Channel<'a> {
        #[serde(flatten)]
        about: Value,
        windows: Windows<'a>,
    }
    #[derive(Serialize)]
    struct Whole<'a> {
        notes: &'a [String],
        #[serde(skip_serializing_if = "Option::is_none")]
        spindle_rpm: Option<f64>,
        channels: Vec<Channel<'a>>,
    }
    Whole {
        notes: &survey.notes,
        spindle_rpm,
        channels: survey
            .channels
            .iter()
            .map(|channel| Channel { about: about(channel), windows: Windows(&channel.windows) })
            .collect(),
    }
}

pub(super) fn about(channel: &ChannelSurvey) -> Value {
    let track = &channel.track;
    json!({
        "name": track.name,
        "unit": track.unit,
        "rate_hz": track.rate_hz(),
        "samples": channel.whole.count,
        "start_s": track.start_s,
        "even": track.rate_hz().is_some() && channel.gaps == 0,
        "gaps": channel.gaps,
        "missing": channel.missing,
        "health": channel.health(),
    })
}

/// The tidy table in pieces: one row for each channel and window.
pub fn features_table(survey: &Survey, with_orders: bool) -> impl Iterator<Item = Tidy> {
    let pieces = survey.channels.iter().flat_map(|channel| {
        channel
            .windows
            .chunks(PIECE_ROWS)
            .enumerate()
            .map(move |(piece, windows)| (channel, piece, windows))
    });
    pieces.map(move |(channel, piece, windows)| {
        let rows: Vec<(u64, &Window, Vec<_>)> = ((PIECE_ROWS * piece) as u64 + 1..)
            .zip(windows)
            .map(|(index, window)| (index, window, named(window).collect()))
            .collect();
        let mut table = vec![
            texts("channel", &rows, |_| channel.track.name.clone()),
            counts("window", &rows, |row| row.0),
            numbers("start_s", &rows, |row| row.1.start_s),
        ];
        let orders = if with_orders { &ORDER_FEATURES[..] } else { &[] };
        let names = ["min", "max"].iter().chain(&FEATURES).chain(orders);
        table.extend(names.enumerate().map(|(index, name)| {
            numbers(name, &rows, |row| row.2.get(index).map_or(f64::NAN, |named| named.1))
        }));
        table
    })
}

/// What was understood of each channel.
pub(super) fn overview(name: &str, what: &str, survey: &Survey) -> Document {
    let longest_s = survey
        .channels
        .iter()
        .filter(|channel| channel.track.timing != Timing::Unknown)
        .map(|channel| channel.end_s() - channel.track.start_s);
    let length = longest_s
        .reduce(f64::max)
        .map_or(", with no sample rate; --rate-hz gives one".into(), |length_s| {
            format!(" over {} s", number(length_s))
        });
    let headline = format!(
        "It is {what}, as {}: {}{length}.",
        survey.format,
        super::counted(survey.channels.len() as u64, "channel")
    );
    let mut document = Document::new(name, None, headline);
    let row = |channel: &ChannelSurvey| {
        let track = &channel.track;
        let whole = &channel.whole;
        let rate = channel.track.rate_hz().map_or(number(f64::NAN), number);
        let [mean, rms, min, max] = [whole.mean, whole.rms(), whole.min, whole.max].map(number);
        [
            track.name.clone(),
            track.unit.clone(),
            rate,
            whole.count.to_string(),
            mean,
            rms,
            min,
            max,
            channel.health().map_or("ok".into(), |ailment| ailment.to_string()),
        ]
    };
    document.table(Table::new(
        &["Channel", "Unit", "Rate, Hz", "Samples", "Mean", "RMS", "Min", "Max", "Health"],
        survey.channels.iter().map(row),
    ));
    document.notes(&survey.notes[..survey.notes.len().min(NOTES_MAX)]);
    if survey.notes.len() > NOTES_MAX {
        document.text(format!("--json gives {} more notes.", survey.notes.len() - NOTES_MAX));
    }
    document
}

/// The median and the greatest chatter index of each channel that has any.
fn chatter_table(survey: &Survey) -> Table {
    let row = |channel: &ChannelSurvey| {
        let all = channel
            .windows
            .iter()
            .filter_map(|window| window.orders.as_deref().map(|&[.., index]| index));
        let indices = Vec::from_iter(all.filter(|index| index.is_finite()));
        let [median, greatest] =
            [stats::median(&indices), stats::greatest(indices.iter().copied())]
                .map(|index| format!("{index:.3}"));
        (!indices.is_empty())
            .then(|| [channel.track.name.clone(), indices.len().to_string(), median, greatest])
    };
    Table::new(
        &["Channel", "Windows with an index", "Median chatter index", "Greatest"],
        survey.channels.iter().filter_map(row),
    )
}

/// The report of `features`.
pub fn features(name: &str, survey: &Survey) -> Document {
    let mut document = overview(name, "a recording", survey);
    document.table(chatter_table(survey));
    let windows = survey.channels.iter().map(|channel| channel.windows.len() as u64).sum();
    document.text(format!(
        "{} in all. --out features.csv or --json gives their features.",
        super::counted(windows, "window")
    ));
    for channel in
        survey.channels.iter().filter(|channel| channel.windows.len() > 1).take(CHANNELS_DRAWN)
    {
        let chart =
            Chart::new(format!("RMS of {}", channel.track.name), "time, s", &channel.track.unit);
        document.chart(chart.series(
            "",
            Style::Line,
            channel.windows.iter().map(|window| (window.start_s, window.moments.rms())),
        ));
    }
    document
}

/// The report of `inspect` on a table.
pub fn table(name: &str, table: &formats::Table) -> (Document, Value) {
    let format = table.format();
    let mut document = Document::new(
        name,
        None,
        format!(
            "It is a table, as {format}: {} rows under {} headings.",
            table.len(),
            table.names().len()
        ),
    );
    let describe = |(column, heading): (usize, &String)| {
        let holds = if table.numbers(column).is_ok() { "numbers" } else { "text" };
        let missing = (0..table.len()).filter(|&row| table.label(row, column).is_empty()).count();
        [
            heading.clone(),
            table.unit(column).into(),
            holds.into(),
            missing.to_string(),
            table.text(0, column).chars().take(40).collect(),
        ]
    };
    let rows: Vec<[String; 5]> = table.names().iter().enumerate().map(describe).collect();
    let columns: Vec<Value> =
        rows.iter().map(|row| json!({ "name": row[0], "unit": row[1], "holds": row[2] })).collect();
    document.table(Table::new(&["Column", "Unit", "Holds", "Missing", "First"], rows));
    let notes = table.account();
    document.notes(&notes);
    (
        document,
        json!({ "holds": "table", "format": format.to_string(), "rows": table.len(), "columns": columns, "notes": notes }),
    )
}
