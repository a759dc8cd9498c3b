//! The narrow peaks of a signal's spectrum.

use crate::numeric::{spectrum, stats};

/// A tone stands this many times above the median of the lines around it. Noise does so once in 10¹⁰ lines.
const PROMINENCE_MIN: f64 = 6.0;
/// It has this share of the strongest tone's amplitude. Weaker ones may be the rounding of the samples.
const STRONGEST_SHARE_MIN: f64 = 1e-4;
/// It is the highest within this many lines each way, which no side lobe of a Hann window is.
const REACH_LINES: f64 = 3.0;
/// The median is taken over this many parts of the spectrum, of this many lines at least.
const FLOOR_PARTS: usize = 64;
const FLOOR_LINES_MIN: usize = 64;

/// One peak.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tone {
    pub hz: f64,
    /// Its amplitude, as a share of that of the strongest.
    pub share: f64,
    /// How many times it stands above the lines around it.
    pub prominence: f64,
}

/// The tones of one channel.
#[derive(Clone, Debug)]
pub struct Tones {
    /// From the strongest down.
    pub(super) all: Vec<Tone>,
    /// How far apart two tones must be to be told apart.
    pub(super) line_hz: f64,
    pub(super) nyquist_hz: f64,
}

impl Tones {
    /// Those of a stretch of steady cutting.
    pub fn of(samples: &[f32], rate_hz: f64) -> Self {
        let spectrum = spectrum::of(samples, rate_hz);
        let line_hz = rate_hz / samples.len() as f64;
        let amplitudes = &spectrum.amplitudes;
        let reach = (REACH_LINES * line_hz / spectrum.step_hz).ceil() as usize;
        let part = (amplitudes.len() / FLOOR_PARTS).max(FLOOR_LINES_MIN);
        let floors = Vec::from_iter(amplitudes.chunks(part).map(stats::median));
        let mut all = Vec::new();
        for line in reach..amplitudes.len().saturating_sub(reach) {
            let own = amplitudes[line];
            if own > PROMINENCE_MIN * floors[line / part]
                && amplitudes[line - reach..=line + reach].iter().all(|&near| near <= own)
            {
                // A parabola through the logarithms of three lines has its top at the tone.
                let [below, top, above] = [line - 1, line, line + 1]
                    .map(|line| libm::log(amplitudes[line] + f64::MIN_POSITIVE));
                let shift =
                    ((above - below) / (2.0 * (2.0 * top - below - above))).clamp(-0.5, 0.5);
                all.extend(shift.is_finite().then_some(Tone {
                    hz: (line as f64 + shift) * spectrum.step_hz,
                    share: own,
                    prominence: own / floors[line / part],
                }));
            }
        }
        all.sort_by(|one, other| other.share.total_cmp(&one.share));
        let strongest = all.first().map_or(1.0, |tone| tone.share);
        for tone in &mut all {
            tone.share /= strongest;
        }
        all.retain(|tone| tone.share >= STRONGEST_SHARE_MIN);
        Self { all, line_hz, nyquist_hz: rate_hz / 2.0 }
    }
}
