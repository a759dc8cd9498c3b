//! One channel of a recording, as it streams by.

use super::SurveyOptions;
use super::health::Symptoms;
use super::narrow::Narrowed;
use super::spectra::MeanSpectrum;
use crate::formats::{Timing, Track};
use crate::signal::{Ailment, Moments, Orders};

/// A spectrum covers this many samples, or more where those hold too few revolutions. A longer window has
/// the mean of several.
const STRETCH_SAMPLES: usize = 8192;
const STRETCH_REVOLUTIONS_MIN: f64 = 16.0;
const STRETCH_SAMPLES_MAX: usize = 1 << 18;
/// The liveliest stretch lasts this long, if all the channels' together then have no more samples than this.
const LIVELIEST_S: f64 = 2.0;
const LIVELIEST_SAMPLES_MAX: usize = 1 << 22;
/// Samples are taken in pieces of at most this many, which stay in the cache.
const PIECE_SAMPLES: usize = 2048;
/// An outline with this many full blocks has them merged in pairs.
const OUTLINE_BLOCKS_MAX: usize = 600;

/// The features of one window.
#[derive(Clone, Debug, Default)]
pub struct Window {
    /// When it begins.
    pub start_s: f64,
    /// Its moments.
    pub moments: Moments,
    /// The values of [`crate::signal::ORDER_FEATURES`], if orders were asked for.
    pub orders: Option<Box<[f64; 7]>>,
}

/// What has been seen of one channel.
pub struct ChannelSurvey {
    /// Its name, unit and timing.
    pub track: Track,
    /// All of its samples.
    pub whole: Moments,
    /// Its complete windows.
    pub windows: Vec<Window>,
    /// The start and the moments of a few hundred blocks that cover it.
    pub outline: Vec<(f64, Moments)>,
    /// Its liveliest stretch.
    pub liveliest: Vec<f32>,
    /// When that begins.
    pub liveliest_start_s: f64,
    liveliness: f64,
    /// How many gaps its time stamps have.
    pub gaps: usize,
    /// How many samples are missing.
    pub missing: usize,
    window_s: Option<f64>,
    orders: Option<Orders>,
    /// The window that is being filled.
    open: Window,
    /// The samples in it, missing ones too.
    open_samples: usize,
    open_spectrum: MeanSpectrum,
    /// The samples in each block of the outline, if there is to be one.
    block_samples: Option<usize>,
    /// The time of the last jump, and the samples since.
    jump_s: f64,
    samples_since_jump: usize,
    /// The latest samples, which wait for a spectrum or may prove the liveliest.
    stretch: Narrowed,
    stretch_start_s: f64,
    stretch_samples: usize,
    symptoms: Symptoms,
}

/// The sum of the squared deviations within short pieces. A step into the cut counts little in it.
fn liveliness(samples: &[f32]) -> f64 {
    samples
        .chunks(PIECE_SAMPLES)
        .map(|piece| Moments::brief(piece).variance() * piece.len() as f64)
        .sum()
}

impl ChannelSurvey {
    /// For one of this many channels.
    pub(super) fn new(track: Track, options: &SurveyOptions, channels: usize) -> Self {
        let rate_hz = track.rate_hz().unwrap_or(0.0);
        let wanted = match options.orders {
            Some(orders) => ((STRETCH_REVOLUTIONS_MIN * rate_hz / orders.spindle_hz) as usize)
                .min(STRETCH_SAMPLES_MAX)
                .next_power_of_two(),
            None if options.outline => (LIVELIEST_S * rate_hz) as usize,
            None => 0,
        };
        Self {
            whole: Moments::default(),
            windows: Vec::new(),
            outline: Vec::new(),
            liveliest: Vec::new(),
            liveliest_start_s: 0.0,
            liveliness: 0.0,
            gaps: 0,
            missing: 0,
            window_s: options.window_s,
            orders: if track.rate_hz().is_some() { options.orders } else { None },
            open: Window { start_s: track.start_s, ..Window::default() },
            open_samples: 0,
            open_spectrum: MeanSpectrum::default(),
            block_samples: options.outline.then_some(1),
            jump_s: track.start_s,
            samples_since_jump: 0,
            stretch: Narrowed::default(),
            stretch_start_s: track.start_s,
            stretch_samples: wanted
                .min(STRETCH_SAMPLES_MAX)
                .min(LIVELIEST_SAMPLES_MAX / channels)
                .max(STRETCH_SAMPLES),
            symptoms: Symptoms::default(),
            track,
        }
    }

    /// The time of the next sample; with no rate, its number.
    pub fn end_s(&self) -> f64 {
        let since_jump_s = match self.track.timing {
            Timing::Uneven => 0.0,
            _ => self.samples_since_jump as f64 / self.track.rate_hz().unwrap_or(1.0),
        };
        self.jump_s + since_jump_s
    }

    /// What is wrong with the sensor, if anything. A log of states and set values is not judged.
    pub fn health(&self) -> Option<Ailment> {
        self.symptoms.diagnose(&self.track, &self.whole)
    }

    /// Whether it only ever rises, as a column of times or of row numbers does.
    pub(super) fn is_a_ramp(&self) -> bool {
        let rises = |[(_, one), (_, next)]: &[(f64, Moments); 2]| {
            one.max <= next.min && one.mean < next.mean
        };
        self.outline.len() > 1 && self.outline.array_windows().all(rises)
    }

    fn end_stretch(&mut self) {
        if self.orders.is_some()
            && let Some(rate_hz) = self.track.rate_hz()
        {
            self.open_spectrum.add(&self.stretch.values, rate_hz);
        }
        let liveliness =
            if self.block_samples.is_some() { liveliness(&self.stretch.values) } else { 0.0 };
        if liveliness > self.liveliness {
            std::mem::swap(&mut self.liveliest, &mut self.stretch.values);
            self.liveliest_start_s = self.stretch_start_s;
            self.liveliness = liveliness;
        }
        self.stretch.values.clear();
    }

    /// Starts a new window, and gives the one that was open.
    fn take_window(&mut self) -> Window {
        self.end_stretch();
        let spectrum = std::mem::take(&mut self.open_spectrum);
        let mut window = std::mem::take(&mut self.open);
        window.orders = self.orders.and_then(|orders| spectrum.shares(orders));
        self.open.start_s = self.end_s();
        self.open_samples = 0;
        window
    }

    fn keep_window(&mut self) {
        let window = self.take_window();
        if window.moments.count > 0 {
            self.windows.push(window);
        }
    }

    fn drop_window(&mut self) {
        self.take_window();
    }

    /// The next sample is at this time, which does not follow from the rate.
    pub(super) fn jump(&mut self, time_s: f64) {
        self.jump_s = time_s;
        self.samples_since_jump = 0;
        if self.track.timing == Timing::Uneven {
            if let Some(window_s) = self.window_s
                && time_s >= self.open.start_s + window_s
            {
                self.keep_window();
                self.open.start_s = time_s - (time_s - self.track.start_s) % window_s;
            }
            return;
        }
        self.gaps += 1;
        // Neither a window of a given length nor a spectrum may span a gap.
        if self.window_s.is_some() {
            self.drop_window();
        } else {
            self.end_stretch();
        }
    }

    fn extend_outline(&mut self, moments: &Moments) {
        let Some(block_samples) = self.block_samples else { return };
        let time_s = self.end_s();
        match self.outline.last_mut() {
            Some((_, last)) if last.count < block_samples => last.merge(moments),
            _ => self.outline.push((time_s, *moments)),
        }
        let last_is_full = self.outline.last().is_some_and(|(_, last)| last.count >= block_samples);
        if self.outline.len() == OUTLINE_BLOCKS_MAX && last_is_full {
            let merged = |&[(start_s, mut first), (_, second)]: &[(f64, Moments); 2]| {
                first.merge(&second);
                (start_s, first)
            };
            let (pairs, _) = self.outline.as_chunks();
            self.outline = pairs.iter().map(merged).collect();
            self.block_samples = Some(2 * block_samples);
        }
    }

    /// Takes in samples that are all there, and lie within one window, block and stretch.
    fn add_present(&mut self, values: &[f64], narrowed: &Narrowed, moments: &Moments) {
        self.symptoms.add(values, narrowed, moments, &self.whole);
        self.whole.merge(moments);
        self.open.moments.merge(moments);
        if self.orders.is_some() || self.block_samples.is_some() {
            if self.stretch.values.is_empty() {
                self.stretch_start_s = self.end_s();
            }
            self.stretch.extend(narrowed);
        }
        self.extend_outline(moments);
    }

    /// The same, where some may be missing.
    fn add(&mut self, values: &[f64], narrowed: &mut Narrowed) {
        let moments = narrowed.set(values);
        if moments.mean.is_nan() {
            let present = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
            self.missing += values.len() - present.len();
            if !present.is_empty() {
                let moments = narrowed.set(&present);
                self.add_present(&present, narrowed, &moments);
            }
        } else {
            self.add_present(values, narrowed, &moments);
        }
        self.open_samples += values.len();
        self.samples_since_jump += values.len();
    }

    /// Takes in the next samples. `narrowed` is room for them in single precision.
    pub(super) fn push(&mut self, mut values: &[f64], narrowed: &mut Narrowed) {
        let window_samples = match self.window_s.zip(self.track.rate_hz()) {
            Some((window_s, rate_hz)) => (window_s * rate_hz).round() as usize,
            None => usize::MAX,
        };
        while !values.is_empty() {
            let mut room = values.len().min(PIECE_SAMPLES);
            room = room.min(window_samples - self.open_samples);
            room = room.min(self.stretch_samples - self.stretch.values.len());
            if let Some(block_samples) = self.block_samples {
                room = room.min(block_samples - self.whole.count % block_samples);
            }
            let (now, later) = values.split_at(room);
            self.add(now, narrowed);
            values = later;
            if self.open_samples == window_samples {
                self.keep_window();
            } else if self.stretch.values.len() == self.stretch_samples {
                self.end_stretch();
            }
        }
    }

    /// Closes the last window, and says what the user should know.
    pub(super) fn finish(&mut self) -> Vec<String> {
        let timing = self.track.timing;
        if self.window_s.is_none() || timing == Timing::Uneven {
            self.keep_window();
        } else {
            self.drop_window();
        }

        let mut notes = Vec::new();
        if let Some(ailment) = self.health() {
            notes.push(format!("is {ailment}"));
        }
        if self.whole.count == 0 {
            notes.push("holds no numbers, and was left out".into());
        } else if self.missing > 0 {
            notes.push(format!("lacks {} samples, which were left out", self.missing));
        }
        if self.gaps > 0 {
            notes.push(format!(
                "has gaps in its time stamps ({}); windows of --window-s never span one",
                self.gaps
            ));
        }
        if timing == Timing::Uneven && self.whole.count > 0 {
            let note = "has uneven time stamps and so no rate; each sample counts once, unless \
                --rate-hz resamples it";
            notes.push(note.into());
        }
        if self.windows.is_empty() && self.whole.count > 0 && timing != Timing::Unknown {
            notes.push("is shorter than one window".into());
        }
        notes.into_iter().map(|note| format!("`{}` {note}", self.track.name)).collect()
    }
}
