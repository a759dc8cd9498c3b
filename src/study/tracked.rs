//! One channel of a recording, as it streams by.

use super::Asked;
use crate::formats::{Timing, Track};
use crate::numeric::spectrum::{self, Spectrum};
use crate::signal::{Ailment, Moments, Orders};

/// A spectrum covers at most this many samples; a longer window has the mean of several.
const SPECTRUM: usize = 8192;
const OUTLINE_MAX: usize = 600;
/// A channel with no more levels than this, none of them whole numbers, shows only its own noise.
const DEAD_LEVELS: usize = 20;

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
pub struct Tracked {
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
    /// How many gaps its time stamps have.
    pub gaps: usize,
    /// How many samples are missing.
    pub missing: usize,
    window_s: Option<f64>,
    orders: Option<Orders>,
    open: Window,
    /// Samples in the open window, missing ones too, and in each block of the outline.
    taken: usize,
    block: Option<usize>,
    /// The time of the last jump, and the samples since.
    clock: (f64, usize),
    stretch: Vec<f32>,
    spectra: (Spectrum, usize, usize),
    /// How often it was at its lowest and its highest, and its first few levels.
    at_limits: [usize; 2],
    levels: Vec<f32>,
}

impl Tracked {
    pub(super) fn new(track: Track, asked: &Asked) -> Self {
        Self {
            whole: Moments::default(),
            windows: Vec::new(),
            outline: Vec::new(),
            liveliest: Vec::new(),
            gaps: 0,
            missing: 0,
            window_s: asked.window_s,
            orders: asked.orders.filter(|_| track.rate_hz().is_some()),
            open: Window { start_s: track.start_s, ..Window::default() },
            taken: 0,
            block: asked.outline.then_some(1),
            clock: (track.start_s, 0),
            stretch: Vec::new(),
            spectra: Default::default(),
            at_limits: [0; 2],
            levels: Vec::new(),
            track,
        }
    }

    /// The time of the next sample; with no rate, its number.
    pub fn end_s(&self) -> f64 {
        self.clock.0
            + if self.track.timing == Timing::Uneven {
                0.0
            } else {
                self.clock.1 as f64 / self.track.rate_hz().unwrap_or(1.0)
            }
    }

    fn take_stretch(&mut self) {
        let (sum, count, length) = &mut self.spectra;
        if let Some(rate_hz) = self
            .track
            .rate_hz()
            .filter(|_| self.orders.is_some() && self.stretch.len() >= (*length).max(8))
        {
            let one = spectrum::of(&self.stretch, rate_hz);
            if self.stretch.len() > *length {
                (*sum, *count, *length) = (
                    Spectrum { step_hz: one.step_hz, amplitudes: vec![0.0; one.amplitudes.len()] },
                    0,
                    self.stretch.len(),
                );
            }
            sum.amplitudes
                .iter_mut()
                .zip(one.amplitudes)
                .for_each(|(sum, size)| *sum += size * size);
            *count += 1;
        }
        if self.block.is_some()
            && Moments::brief(&self.stretch).variance() * self.stretch.len() as f64
                > (Moments::brief(&self.liveliest).variance() * self.liveliest.len() as f64)
                    .max(0.0)
        {
            self.liveliest.clone_from(&self.stretch);
        }
        self.stretch.clear();
    }

    fn close(&mut self, keep: bool) {
        self.take_stretch();
        let ((mut spectrum, count, length), mut window) =
            (std::mem::take(&mut self.spectra), std::mem::take(&mut self.open));
        spectrum.amplitudes.iter_mut().for_each(|size| *size = (*size / count as f64).sqrt());
        window.orders =
            self.orders.filter(|_| count > 0).map(|orders| orders.shares(&spectrum, length).into());
        self.windows.extend((keep && window.moments.count > 0).then_some(window));
        (self.open.start_s, self.taken) = (self.end_s(), 0);
    }

    pub(super) fn jump(&mut self, time_s: f64) {
        self.clock = (time_s, 0);
        match (self.track.timing, self.window_s) {
            (Timing::Uneven, Some(window_s)) if time_s >= self.open.start_s + window_s => {
                self.close(true);
                self.open.start_s = time_s - (time_s - self.track.start_s) % window_s;
            }
            (Timing::Uneven, _) => {}
            (_, window_s) => {
                self.gaps += 1;
                if window_s.is_some() { self.close(false) } else { self.take_stretch() }
            }
        }
    }

    fn take(&mut self, values: &[f32], moments: &Moments) {
        for (side, (extreme, known)) in
            [(moments.min, self.whole.min), (-moments.max, -self.whole.max)]
                .into_iter()
                .enumerate()
                .filter(|(_, (new, known))| new <= known)
        {
            let at = if side == 0 { moments.min } else { moments.max } as f32;
            self.at_limits[side] = usize::from(extreme == known) * self.at_limits[side]
                + values.iter().map(|&value| u32::from(value == at)).sum::<u32>() as usize;
        }
        for &value in values
            .iter()
            .take_while(|_| moments.min < moments.max || !self.levels.contains(&values[0]))
            .take(if self.levels.len() > DEAD_LEVELS { 0 } else { 512 })
            .collect::<Vec<_>>()
        {
            self.levels.extend(Some(value).filter(|value| !self.levels.contains(value)));
        }
        self.whole.merge(moments);
        self.open.moments.merge(moments);
        if self.orders.is_some() || self.block.is_some() {
            self.stretch.extend(values);
        }
        let time_s = self.end_s();
        let Some(block) = &mut self.block else { return };
        match self.outline.last_mut().filter(|last| last.1.count < *block) {
            Some(last) => last.1.merge(moments),
            None => self.outline.push((time_s, *moments)),
        }
        if self.outline.len() == OUTLINE_MAX && self.outline[OUTLINE_MAX - 1].1.count >= *block {
            let merged = |&[mut first, second]: &[(f64, Moments); 2]| {
                first.1.merge(&second.1);
                first
            };
            (self.outline, *block) =
                (self.outline.as_chunks().0.iter().map(merged).collect(), 2 * *block);
        }
    }

    pub(super) fn push(&mut self, mut values: &[f32]) {
        let window = self
            .window_s
            .zip(self.track.rate_hz())
            .map_or(usize::MAX, |(window_s, rate_hz)| (window_s * rate_hz).round() as usize);
        while !values.is_empty() {
            let in_block = self.block.map_or(usize::MAX, |block| block - self.whole.count % block);
            let room = (window - self.taken)
                .min(SPECTRUM - self.stretch.len())
                .min(in_block)
                .min(values.len());
            let now = values.split_off(..room).unwrap_or_default();
            let moments = Moments::of(now);
            if moments.mean.is_nan() {
                let present: Vec<f32> =
                    now.iter().copied().filter(|value| value.is_finite()).collect();
                self.missing += now.len() - present.len();
                (!present.is_empty()).then(|| self.take(&present, &Moments::of(&present)));
            } else {
                self.take(now, &moments);
            }
            (self.taken, self.clock.1) = (self.taken + room, self.clock.1 + room);
            if self.taken == window {
                self.close(true);
            } else if self.stretch.len() == SPECTRUM {
                self.take_stretch();
            }
        }
    }

    /// Closes the last window, and says what the user should know.
    pub(super) fn finish(&mut self) -> Vec<String> {
        self.close(self.window_s.is_none() || self.track.timing == Timing::Uneven);
        let notes = [
            self.health().map(|ailment| format!("is {ailment}")),
            (self.missing > 0).then(|| format!("lacks {} samples, which were left out", self.missing)),
            (self.gaps > 0).then(|| format!("has gaps in its time stamps ({}); windows of --window-s never span one", self.gaps)),
            (self.track.timing == Timing::Uneven).then(|| "has uneven time stamps and so no rate; each sample counts once, unless --rate-hz resamples it".into()),
            (self.windows.is_empty() && self.whole.count > 0 && self.track.timing != Timing::Unknown).then(|| "is shorter than one window".into()),
        ];
        notes.into_iter().flatten().map(|note| format!("`{}` {note}", self.track.name)).collect()
    }

    /// What is wrong with the sensor, if anything. A log of states and set values is not judged.
    pub fn health(&self) -> Option<Ailment> {
        let (whole, few_levels) = (&self.whole, self.levels.len() <= DEAD_LEVELS);
        let is_state = self.track.timing == Timing::Uneven
            || self.levels.iter().all(|level| level.fract() == 0.0);
        match () {
            () if whole.max.max(-whole.min) > 1e12 && whole.count > 0 => Some(Ailment::Corrupt),
            () if whole.count < 64 => None,
            () if whole.min == whole.max => {
                Some(if whole.min == 0.0 { Ailment::Dead } else { Ailment::Stuck })
            }
            () if few_levels
                && !is_state
                && whole.count >= 1000
                && self.at_limits.iter().all(|&count| 50 * count < whole.count) =>
            {
                Some(Ailment::Dead)
            }
            () if few_levels || self.track.timing == Timing::Uneven => None,
            // An axis rests at the ends of its travel.
            () if ["position", "command"]
                .iter()
                .any(|word| self.track.name.to_lowercase().contains(word)) =>
            {
                None
            }
            () => (self.at_limits[0].max(self.at_limits[1]) >= (whole.count / 50).max(10))
                .then_some(Ailment::Clipped),
        }
    }
}
