//! The sliding window: estimate each pass from those before it, and learn from it once it is probed.

use super::network::Network;
use super::{Labels, Settings};
use crate::learn::{Rows, Training, select_features};
use crate::numeric::stats;
use crate::signal::{Layout, Moments, STATISTICS};
use serde::Serialize;
use std::collections::{BTreeSet, VecDeque};

/// A longer window starts work once it holds this many segments.
const COMMISSIONING_SEGMENTS: usize = 4;
/// The signals of this many passes are kept for readings that come late.
const WAITING_MAX: usize = 128;
/// This share of a pass at each end is entry and exit, which no probe point labels.
const ENDS: f64 = 0.1;

/// A feature that commissioning kept.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Selected {
    /// The channel.
    pub channel: String,
    /// Its statistic.
    pub statistic: &'static str,
    /// Whether it was kept for its correlation, or else for its importance.
    pub by_correlation: bool,
    /// Pearson's r with the error.
    pub correlation: f64,
    /// Its share of the forest's importance.
    pub importance: f64,
}

/// What an estimator chose, and what went wrong with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Findings {
    /// The network's inputs.
    pub selected: Vec<Selected>,
    /// The hidden layers that the grid search chose.
    pub hidden: Vec<usize>,
    /// The training that it chose.
    pub training: Option<Training>,
    /// What the user should know.
    pub warnings: BTreeSet<&'static str>,
}

/// The rows of a pass, and the place of each from 0 to 1.
struct Cut {
    pass: u64,
    rows: Rows,
    places: Vec<f64>,
}

/// Estimates the walls of one cut.
pub struct Estimator {
    settings: Settings,
    seed: u64,
    segments: usize,
    channels: Vec<String>,
    /// The channel and statistic of each column.
    columns: Vec<(usize, usize)>,
    waiting: VecDeque<Cut>,
    labelled: VecDeque<(Rows, Vec<f64>)>,
    network: Option<Network>,
    /// What it has chosen so far.
    pub findings: Findings,
}

impl Estimator {
    /// An estimator that trains on the latest `segments` half passes.
    pub fn new(settings: &Settings, layout: &Layout, segments: usize, seed: u64) -> Self {
        // A position would tell the network where it is, and nothing about the cut.
        let candidates = layout.names().enumerate().filter(|(_, name)| !name.contains("position"));
        let columns =
            candidates.flat_map(|(channel, _)| (0..STATISTICS.len()).map(move |s| (channel, s)));
        Self {
            settings: settings.clone(),
            seed,
            segments,
            channels: layout.names().map(String::from).collect(),
            columns: columns.collect(),
            waiting: VecDeque::new(),
            labelled: VecDeque::new(),
            network: None,
            findings: Findings::default(),
        }
    }

    /// The channels that it reads: all at first, and then only those of its features.
    pub fn channels(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|&(channel, _)| channel)
    }

    /// Takes the windows of a finished pass, and gives the uncompensated error at `points` evenly
    /// spread places. It gives nothing while it is untrained.
    pub fn estimate(&mut self, pass: u64, windows: &[Vec<Moments>], points: usize) -> Vec<f64> {
        let count = self.channels().map(|channel| windows[channel].len()).min().unwrap_or(0);
        let place = |row: usize| (row as f64 + 0.5) / count as f64;
        let inner: Vec<usize> =
            (0..count).filter(|&row| (ENDS..=1.0 - ENDS).contains(&place(row))).collect();
        if inner.len() < 4 {
            self.findings.warnings.insert(
                "a pass gave fewer than four windows of signals; shorten estimator.window_s",
            );
            return Vec::new();
        }
        let row = |&row: &usize| {
            self.columns.iter().map(move |&(channel, s)| windows[channel][row].statistics()[s])
        };
        let rows = Rows::of(self.columns.len(), inner.iter().flat_map(row));
        let places: Vec<f64> = inner.into_iter().map(place).collect();
        let estimates = self
            .network
            .as_ref()
            .filter(|_| !self.labelled.is_empty())
            .map(|network| network.predict(&rows));
        let at_point = |estimates: &[f64], point: usize| {
            let off = |place: &f64| (place * points as f64 - point as f64 - 0.5).abs();
            let reach = stats::range(places.iter().map(off)).0.max(0.5);
            let near = places.iter().zip(estimates).filter(|(place, _)| off(place) <= reach);
            stats::mean(&near.map(|(_, estimate)| *estimate).collect::<Vec<_>>())
        };
        let at_points =
            estimates.map_or(Vec::new(), |all| (0..points).map(|p| at_point(&all, p)).collect());
        if self.waiting.len() == WAITING_MAX {
            self.waiting.pop_front();
        }
        self.waiting.push_back(Cut { pass, rows, places });
        at_points
    }

    /// Learns from the readings of a pass that was cut with `offset_um` in force.
    pub fn learn(&mut self, pass: u64, readings_um: &[Option<f64>], offset_um: f64) {
        let known = readings_um
            .iter()
            .enumerate()
            .filter_map(|(point, reading)| Some((point as f64, (*reading)?)));
        let known: Vec<(f64, f64)> = known.collect();
        let index =
            self.waiting.iter().position(|cut| cut.pass == pass).filter(|_| !known.is_empty());
        let Some(Cut { rows, places, .. }) =
            index.and_then(|index| self.waiting.drain(..=index).next_back())
        else {
            return;
        };
        let offset_um = if self.settings.labels == Labels::Uncompensated { offset_um } else { 0.0 };
        let label =
            |place: &f64| stats::along(&known, place * readings_um.len() as f64 - 0.5) - offset_um;
        for half in [0..rows.len() / 2, rows.len() / 2..rows.len()] {
            self.labelled
                .push_back((rows.take(half.clone()), places[half].iter().map(label).collect()));
        }
        if self.network.is_none() {
            if self.labelled.len() < self.segments.min(COMMISSIONING_SEGMENTS) {
                return;
            }
            self.select();
        }
        self.labelled.drain(..self.labelled.len().saturating_sub(self.segments));
        let (rows, targets) = self.window();
        let network = match &mut self.network {
            Some(network) => {
                network.train(&rows, &targets, self.settings.slide_epochs);
                network
            }
            None => {
                self.network.insert(Network::searched(&self.settings, &rows, &targets, self.seed))
            }
        };
        (self.findings.hidden, self.findings.training) =
            (network.hidden.clone(), Some(network.training));
        let spread = stats::deviation(&network.predict(&rows));
        if spread.is_nan() || spread < 1e-3 * stats::deviation(&targets) {
            self.findings.warnings.insert("the network gives one value whatever the signals; lower estimator.learning_rate or estimator.dropout");
        }
    }

    /// Forgets the passes of a tool that has been changed.
    pub fn forget(&mut self) {
        self.waiting.clear();
        self.labelled.clear();
    }

    fn window(&self) -> (Rows, Vec<f64>) {
        let values = self.labelled.iter().flat_map(|(rows, _)| rows.iter().flatten().copied());
        let targets = self.labelled.iter().flat_map(|(_, targets)| targets.iter().copied());
        (Rows::of(self.columns.len(), values), targets.collect())
    }

    fn select(&mut self) {
        let ((rows, targets), Settings { by_correlation, by_forest, .. }) =
            (self.window(), &self.settings);
        let choices = select_features(&rows, &targets, (*by_correlation, *by_forest), self.seed);
        let kept: Vec<usize> = choices.iter().map(|choice| choice.column).collect();
        self.columns = kept.iter().map(|&column| self.columns[column]).collect();
        self.waiting.iter_mut().for_each(|cut| cut.rows = cut.rows.select(&kept));
        self.labelled.iter_mut().for_each(|(rows, _)| *rows = rows.select(&kept));
        for (rank, (choice, &(channel, statistic))) in choices.iter().zip(&self.columns).enumerate()
        {
            self.findings.selected.push(Selected {
                channel: self.channels[channel].clone(),
                statistic: STATISTICS[statistic],
                by_correlation: rank < *by_correlation,
                correlation: choice.correlation,
                importance: choice.importance,
            });
        }
    }
}
