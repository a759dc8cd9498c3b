//! What a chart shows.

use crate::numeric::stats;

/// More points than this are thinned to the extremes of each stretch.
const POINTS_MAX: usize = 1600;

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Joined by a line.
    Line,
    /// A grey line, for what the others are measured against.
    Reference,
    /// Each value held until the next.
    Steps,
    /// Small dots.
    Dots,
    /// Large red dots, for what needs attention.
    Marks,
}

#[derive(Clone, Debug)]
pub(super) struct Series {
    pub name: String,
    pub style: Style,
    pub points: Vec<(f64, f64)>,
}

/// A map of one figure over two settings.
#[derive(Clone, Debug)]
pub(super) struct Map {
    pub columns: Vec<String>,
    pub rows: Vec<String>,
    /// Row after row; lower is better.
    pub values: Vec<f64>,
    pub chosen: Option<usize>,
}

/// A chart with two axes.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// What it shows.
    pub title: String,
    pub(super) labels: (String, String),
    pub(super) series: Vec<Series>,
    /// A band of y to shade, and its name.
    pub(super) band: Option<(f64, f64, &'static str)>,
    /// Stretches of x to shade, and their name.
    pub(super) spans: (Vec<(f64, f64)>, &'static str),
    pub(super) from_zero: bool,
    pub(super) map: Option<Map>,
}

fn thinned(points: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    if points.len() <= POINTS_MAX {
        return points;
    }
    let extremes = |stretch: &[(f64, f64)]| {
        let (low, high) = stats::range(stretch.iter().map(|point| point.1));
        let place = |value: f64| stretch.iter().position(|point| point.1 == value).unwrap_or(0);
        [stretch[place(low).min(place(high))], stretch[place(low).max(place(high))]]
    };
    points.chunks(points.len().div_ceil(POINTS_MAX / 2)).flat_map(extremes).collect()
}

impl Chart {
    /// An empty chart with its title and the labels of its axes.
    pub fn new(title: impl ToString, x: impl ToString, y: impl ToString) -> Self {
        Self { title: title.to_string(), labels: (x.to_string(), y.to_string()), ..Self::default() }
    }

    /// Adds a series, unless it has no points. A value that is not finite breaks its line.
    pub fn series(
        mut self,
        name: impl ToString,
        style: Style,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let points = thinned(points.into_iter().collect());
        if points.iter().any(|(x, y)| x.is_finite() && y.is_finite()) {
            self.series.push(Series { name: name.to_string(), style, points });
        }
        self
    }

    /// Shades a band of y.
    pub fn band(self, name: &'static str, low: f64, high: f64) -> Self {
        Self { band: Some((low, high, name)), ..self }
    }

    /// Shades stretches of x.
    pub fn spans(self, name: &'static str, spans: Vec<(f64, f64)>) -> Self {
        Self { spans: (spans, name), ..self }
    }

    /// Makes the y axis reach zero.
    pub fn with_zero(self) -> Self {
        Self { from_zero: true, ..self }
    }

    /// Shows a value for each column and row, lower being better, and frames the chosen one.
    pub fn map(
        self,
        columns: Vec<String>,
        rows: Vec<String>,
        values: Vec<f64>,
        chosen: Option<usize>,
    ) -> Self {
        Self { map: Some(Map { columns, rows, values, chosen }), ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.series.is_empty() && self.map.is_none()
    }

    /// A name for its file.
    pub fn slug(&self) -> String {
        let words = self
            .title
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        words.take(8).collect::<Vec<_>>().join("-").to_lowercase()
    }
}
