//! Averages the spectra of some blows, and keeps the lines that can be trusted.

use super::hits::Hit;
use crate::formats::ResponseLine;
use crate::numeric::stats;
use rustfft::FftPlannerScalar;
use rustfft::num_complex::Complex;

/// The ringing has ended once it stays under this many deviations of the noise, or this share of its swing.
const RINGING_DEVIATIONS: f64 = 5.0;
const RINGING_SHARE: f64 = 1e-3;
/// A frame is this many times as long as the ringing. More would add only noise.
const FRAME_RINGINGS: usize = 2;
/// The lines lie at most this far apart. Closer ones than a frame gives would only repeat its noise.
const LINE_HZ_MAX: f64 = 25.0;
/// The hammer reaches as far as its power is this share of the greatest: 20 dB down.
const REACH_SHARE: f64 = 0.01;
/// A converter's filter spoils what lies above this share of the rate.
const RATE_SHARE_MAX: f64 = 0.4;
/// A line is trusted if the motion has this many times the power of the noise, and if the coherence is
/// this high, both on average over this many lines each way.
const POWER_OVER_NOISE_MIN: f64 = 30.0;
const COHERENCE_MIN: f64 = 0.8;
const NEIGHBOURS: usize = 3;

pub(super) struct Averaged {
    /// As receptance.
    pub lines: Vec<ResponseLine>,
    /// Empty for a single blow.
    pub coherence: Vec<(f64, f64)>,
}

/// The sums over the blows at one frequency.
#[derive(Clone, Copy, Default)]
struct Sums {
    cross: Complex<f64>,
    force: f64,
    motion: f64,
}

impl Sums {
    fn coherence(&self) -> f64 {
        self.cross.norm_sqr() / (self.force * self.motion)
    }
}

impl Hit<'_> {
    /// The samples of its frame that are worth taking.
    fn kept_samples(&self) -> usize {
        let motions = &self.record.motions[self.frame.clone()];
        let quiet = (RINGING_DEVIATIONS * self.motion.noise)
            .max(RINGING_SHARE * self.motion.swing(motions));
        let ringing = motions
            .iter()
            .rposition(|sample| (sample - self.motion.zero).abs() > quiet)
            .unwrap_or(0);
        (FRAME_RINGINGS * ringing).clamp(self.pulse.len(), motions.len())
    }
}

impl Averaged {
    pub fn of(hits: &[&Hit]) -> Self {
        let record = hits[0].record;
        let longest = hits.iter().map(|hit| hit.kept_samples()).max().unwrap_or(0);
        let size = longest.max((record.rate_hz / LINE_HZ_MAX) as usize).next_power_of_two();
        let fft = FftPlannerScalar::new().plan_fft_forward(size);
        let spectrum = |samples: &[f64], zero: f64| {
            let mut lines =
                Vec::from_iter(samples.iter().map(|sample| Complex::from(sample - zero)));
            lines.resize(size, Complex::default());
            fft.process(&mut lines);
            lines
        };
        let mut sums = vec![Sums::default(); (RATE_SHARE_MAX * size as f64) as usize];
        let mut noise_power = 0.0;
        for hit in hits {
            let kept = hit.kept_samples();
            // Outside the pulse, the hammer's channel has only noise.
            let forces = spectrum(&hit.record.forces[hit.pulse.clone()], hit.force.zero);
            let motions = spectrum(&hit.record.motions[hit.frame.start..][..kept], hit.motion.zero);
            for (sum, (force, motion)) in sums.iter_mut().zip(forces.iter().zip(motions)) {
                sum.cross += motion * force.conj();
                sum.force += force.norm_sqr();
                sum.motion += motion.norm_sqr();
            }
            noise_power += kept as f64 * hit.motion.noise * hit.motion.noise;
        }
        let strongest = stats::greatest(sums.iter().map(|sum| sum.force));
        let reach =
            sums.iter().position(|sum| sum.force < REACH_SHARE * strongest).unwrap_or(sums.len());
        let hz = |line: usize| line as f64 * record.rate_hz / size as f64;
        let is_trusted = |&line: &usize| {
            let near =
                &sums[line.saturating_sub(NEIGHBOURS)..(line + NEIGHBOURS + 1).min(sums.len())];
            let mean = |of: fn(&Sums) -> f64| near.iter().map(of).sum::<f64>() / near.len() as f64;
            mean(|sum| sum.motion) > POWER_OVER_NOISE_MIN * noise_power
                && mean(Sums::coherence) >= COHERENCE_MIN
        };
        let response = |line: usize| {
            record.unit.receptance(ResponseLine {
                hz: hz(line),
                value: sums[line].cross / sums[line].force,
            })
        };
        Self {
            lines: (1..reach).filter(is_trusted).map(response).collect(),
            coherence: (1..reach)
                .filter(|_| hits.len() > 1)
                .map(|line| (hz(line), sums[line].coherence()))
                .collect(),
        }
    }
}
