//! Puts the control's channels on the DAQ's clock, and takes statistics of both in windows.

use super::{Block, Layout, Moments, Spline};

/// Times are rounded to about a microsecond, so that a pass gives the same bits whenever it began.
const TICK_S: f64 = 1.0 / (1 << 20) as f64;

/// Gathers one pass. The DAQ's samples stream through; the control's are few, and are splined only
/// once the pass is over, so that no window rests on a later pass.
#[derive(Clone, Debug)]
pub struct Synchroniser {
    rate_hz: f64,
    window: usize,
    wanted: Vec<bool>,
    /// The time of the first block, from which the other times count.
    origin_s: Option<f64>,
    start_s: Option<f64>,
    samples: usize,
    /// The windows of each DAQ channel.
    daq: Vec<Vec<Moments>>,
    poll_times_s: Vec<f64>,
    polls: Vec<Vec<f64>>,
}

impl Synchroniser {
    /// For windows of `window_s`, over the channels flagged in `wanted`.
    pub fn new(layout: &Layout, wanted: &[bool], window_s: f64) -> Self {
        Self {
            rate_hz: layout.daq_rate_hz,
            window: ((window_s * layout.daq_rate_hz).round() as usize).max(2),
            wanted: wanted.to_vec(),
            origin_s: None,
            start_s: None,
            samples: 0,
            daq: vec![Vec::new(); layout.daq.len()],
            poll_times_s: Vec::new(),
            polls: vec![Vec::new(); layout.controller.len()],
        }
    }

    /// Takes in a block whose first sample is at `time_s`.
    pub fn push(&mut self, time_s: f64, block: Block) {
        let time_s = ((time_s - *self.origin_s.get_or_insert(time_s)) / TICK_S).round() * TICK_S;
        match block {
            Block::Controller(values) => {
                if self.poll_times_s.last().is_none_or(|&last| time_s > last) {
                    self.poll_times_s.push(time_s);
                    self.polls.iter_mut().zip(values).for_each(|(polls, &v)| polls.push(v.into()));
                }
            }
            Block::Daq(channels) => {
                let count = channels.iter().map(Vec::len).max().unwrap_or(0);
                if count > 0 {
                    self.start_s.get_or_insert(time_s);
                }
                for ((values, windows), wanted) in
                    channels.iter().zip(&mut self.daq).zip(&self.wanted)
                {
                    let (mut rest, mut at) =
                        (if *wanted { &values[..] } else { &[] }, self.samples);
                    while !rest.is_empty() {
                        let (now, later) =
                            rest.split_at(rest.len().min(self.window - at % self.window));
                        windows.resize(at / self.window + 1, Moments::default());
                        windows[at / self.window].add(now);
                        (rest, at) = (later, at + now.len());
                    }
                }
                self.samples += count;
            }
        }
    }

    /// The whole windows of each channel of the layout. An unwanted or silent channel has none.
    pub fn finish(mut self) -> Vec<Vec<Moments>> {
        let (first_s, last_s) = (self.poll_times_s.first(), self.poll_times_s.last());
        let polled = last_s.zip(first_s).map_or(0.0, |(last, first)| (last - first) * self.rate_hz);
        let count = if self.samples > 0 { self.samples } else { polled as usize } / self.window;
        let start_s = self.start_s.or(first_s.copied()).unwrap_or(0.0);
        self.daq.iter_mut().for_each(|windows| windows.truncate(count));
        let mut samples = Vec::new();
        let splined =
            self.polls.iter().zip(&self.wanted[self.daq.len()..]).map(|(polls, wanted)| {
                if !wanted || polls.is_empty() {
                    return Vec::new();
                }
                let spline = Spline::new(&self.poll_times_s, polls);
                let window = |index: usize| {
                    let from_s = start_s + (index * self.window) as f64 / self.rate_hz;
                    spline.sample(from_s, self.rate_hz, self.window, &mut samples);
                    Moments::brief(&samples)
                };
                (0..count).map(window).collect()
            });
        let splined: Vec<Vec<Moments>> = splined.collect();
        self.daq.into_iter().chain(splined).collect()
    }
}
