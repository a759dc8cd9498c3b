//! Amplitude spectra.

use rustfft::FftPlannerScalar;
use rustfft::num_complex::Complex;
use std::f64::consts::TAU;

/// The amplitude of a signal at evenly spaced frequencies from 0 to half its rate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spectrum {
    /// The distance between lines.
    pub step_hz: f64,
    /// The amplitude of a sine wave on each line.
    pub amplitudes: Vec<f64>,
}

/// The spectrum of `values` about their mean, under a Hann window.
pub fn of(values: &[f32], rate_hz: f64) -> Spectrum {
    let (count, padded) = (values.len() as f64, values.len().next_power_of_two());
    let mean = values.iter().map(|&value| f64::from(value)).sum::<f64>() / count;
    let mut lines = vec![Complex::default(); padded];
    for (index, (line, &value)) in lines.iter_mut().zip(values).enumerate() {
        line.re = (f64::from(value) - mean) * (1.0 - libm::cos(TAU * index as f64 / count));
    }
    FftPlannerScalar::new().plan_fft_forward(padded).process(&mut lines);
    let amplitudes = lines[..=padded / 2].iter().map(|line| 2.0 * line.norm_sqr().sqrt() / count);
    Spectrum { step_hz: rate_hz / padded as f64, amplitudes: amplitudes.collect() }
}

impl Spectrum {
    /// Each line's frequency and amplitude.
    pub fn lines(&self) -> impl Iterator<Item = (f64, f64)> {
        self.amplitudes.iter().enumerate().map(|(line, &size)| (line as f64 * self.step_hz, size))
    }

    /// The frequency of the strongest line.
    pub fn peak_hz(&self) -> f64 {
        self.lines().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |line| line.0)
    }
}
