//! Takes in the samples of one pass: checks the sensors, and keeps only what will be used.

use super::Plan;
use crate::numeric::stats;
use crate::signal::{Ailment, Block, Layout, Moments, Synchroniser, diagnose};

/// The first samples of a pass, before the tool bites, show a sensor's zero.
const ZERO_SAMPLES: usize = 48;
/// A zero that has moved by this many deviations of the noise is drifting.
const ZERO_DEVIATIONS: f64 = 6.0;

/// Of a longer pass, only this many samples are kept.
const KEPT_MAX: usize = 1 << 20;

/// What the signals of a pass came to.
pub(super) struct Taken {
    /// The mean of each feature channel; NaN where it cannot be trusted.
    pub features: Vec<f64>,
    /// The estimator's windows, if they can be trusted.
    pub windows: Option<Vec<Vec<Moments>>>,
    /// The samples of the channels that were to be kept, if they can be trusted.
    pub samples: Option<Vec<Vec<f32>>>,
    /// What was wrong, and whether a sensor is to blame.
    pub trouble: Vec<(String, bool)>,
}

pub(super) struct Intake {
    layout: Layout,
    window_s: f64,
    check: bool,
    /// The channel of each feature.
    feature_channels: Vec<usize>,
    /// The channels read in this pass, and those of them that the estimator reads.
    pub wanted: Vec<bool>,
    windowed: Vec<bool>,
    synchroniser: Option<Synchroniser>,
    /// The channels whose samples are kept, and those samples.
    kept: Vec<(usize, Vec<f32>)>,
    sums: Vec<(f64, usize)>,
    ailments: Vec<Option<Ailment>>,
    gap: Option<String>,
    cut: usize,
    /// For each cut and DAQ channel, the zero and the noise when it was first read.
    zeros: Vec<Vec<Option<(f64, f64)>>>,
}

impl Intake {
    pub fn new(plan: &Plan, layout: &Layout) -> Self {
        let count = layout.names().count();
        let place = |feature: &String| layout.names().position(|name| name == feature);
        Self {
            layout: layout.clone(),
            window_s: plan.estimator.window_s,
            check: plan.guard.check_sensors,
            feature_channels: plan.features.iter().filter_map(place).collect(),
            wanted: vec![false; count],
            windowed: vec![false; count],
            synchroniser: None,
            kept: Vec::new(),
            sums: vec![(0.0, 0); count],
            ailments: vec![None; count],
            gap: None,
            cut: 0,
            zeros: vec![vec![None; layout.daq.len()]; plan.cuts.len()],
        }
    }

    /// Gets ready for a pass, of which the features may be wanted and some channels in windows.
    pub fn prepare(&mut self, cut: usize, features: bool, windowed: impl Iterator<Item = usize>) {
        self.windowed.fill(false);
        windowed.for_each(|channel| self.windowed[channel] = true);
        self.wanted.clone_from(&self.windowed);
        self.feature_channels.iter().for_each(|&channel| self.wanted[channel] |= features);
        let synchronised = self.windowed.contains(&true);
        self.synchroniser =
            synchronised.then(|| Synchroniser::new(&self.layout, &self.windowed, self.window_s));
        (self.sums, self.ailments) =
            (vec![(0.0, 0); self.wanted.len()], vec![None; self.wanted.len()]);
        (self.cut, self.gap) = (cut, None);
    }

    /// Keeps the samples of these DAQ channels too, in the pass just prepared for.
    pub fn keep(&mut self, channels: &[usize]) {
        channels.iter().for_each(|&channel| self.wanted[channel] = true);
        self.kept = channels.iter().map(|&channel| (channel, Vec::new())).collect();
    }

    fn drifts(&mut self, channel: usize, values: &[f32]) -> bool {
        let Some(first) = values.get(..ZERO_SAMPLES).map(Moments::of) else { return false };
        let (zero, noise) =
            *self.zeros[self.cut][channel].get_or_insert((first.mean, first.variance().sqrt()));
        (first.mean - zero).abs() > ZERO_DEVIATIONS * noise.max(first.variance().sqrt())
    }

    pub fn push(&mut self, time_s: f64, block: Block) {
        if let Some(synchroniser) = &mut self.synchroniser {
            synchroniser.push(time_s, block);
        }
        for channel in 0..self.wanted.len() {
            let values = match (block, channel.checked_sub(self.layout.daq.len())) {
                _ if !self.wanted[channel] => continue,
                (Block::Daq(channels), None) => &channels[channel][..],
                (Block::Controller(poll), Some(index)) => &poll[index..=index],
                _ => continue,
            };
            if self.check && self.ailments[channel].is_none() {
                let drifts = self.sums[channel].1 == 0 && self.drifts(channel, values);
                self.ailments[channel] = diagnose(values).or(drifts.then_some(Ailment::Drifting));
            }
            self.kept
                .iter_mut()
                .filter(|kept| kept.0 == channel && kept.1.len() < KEPT_MAX)
                .for_each(|kept| kept.1.extend(values));
            let (sum, count) = &mut self.sums[channel];
            *count += values.len();
            if self.feature_channels.contains(&channel) {
                *sum += stats::sum(values);
            }
        }
    }

    pub fn gap(&mut self, reason: String) {
        self.gap.get_or_insert(reason);
    }

    pub fn finish(&mut self) -> Taken {
        let sound = |channel: usize| self.gap.is_none() && self.ailments[channel].is_none();
        let mean = |&channel: &usize| match self.sums[channel] {
            (sum, count) if sound(channel) => sum / count as f64,
            _ => f64::NAN,
        };
        let features = self.feature_channels.iter().map(mean).collect();
        let usable =
            (0..self.wanted.len()).all(|channel| !self.windowed[channel] || sound(channel));
        let whole =
            self.kept.iter().all(|(channel, samples)| sound(*channel) && samples.len() >= 16);
        let samples = whole.then(|| self.kept.drain(..).map(|kept| kept.1).collect());
        let ailing = self.layout.names().zip(&self.ailments);
        let ailing = ailing.filter_map(|(name, ailment)| {
            Some((format!("{name} is {}; it is not used", (*ailment)?), true))
        });
        let gap = self.gap.iter().map(|reason| (format!("samples were lost: {reason}"), false));
        let trouble = gap.chain(ailing).collect();
        let windows = self.synchroniser.take().filter(|_| usable).map(Synchroniser::finish);
        Taken { features, windows, samples, trouble }
    }
}
