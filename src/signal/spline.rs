//! The cubic spline with not-a-knot ends.

use crate::numeric::simd::{LANES, Lanes, store, widest};
use fearless_simd::prelude::*;

/// A cubic spline through samples at rising times.
#[derive(Clone, Debug)]
pub struct Spline<'a> {
    times: &'a [f64],
    /// Each interval's cubic in the time since its start, constant term first.
    cubics: Vec<[f64; 4]>,
}

/// The slope at each knot, from the width and the chord's slope of each interval.
fn slopes(widths: &[f64], chords: &[f64]) -> Vec<f64> {
    match (widths, chords) {
        ([_], &[chord]) => return vec![chord; 2],
        (&[a, b], &[first, second]) => {
            let bend = (second - first) / (a + b);
            return vec![first - bend * a, first + bend * a, second + bend * b];
        }
        _ => {}
    }
    let last = widths.len();
    let end = |near: usize, far: usize| {
        let (a, b) = (widths[near], widths[far]);
        (b, a + b, ((3.0 * a + 2.0 * b) * b * chords[near] + a * a * chords[far]) / (a + b))
    };
    // The tridiagonal system, eliminated as it is built: each row keeps what is above and right.
    let (diagonal, above, right) = end(0, 1);
    let mut rows = vec![(above / diagonal, right / diagonal)];
    for knot in 1..=last {
        let (below, diagonal, above, right) = if knot == last {
            let (diagonal, below, right) = end(last - 1, last - 2);
            (below, diagonal, 0.0, right)
        } else {
            let (a, b) = (widths[knot - 1], widths[knot]);
            (b, 2.0 * (a + b), a, 3.0 * (b * chords[knot - 1] + a * chords[knot]))
        };
        let pivot = diagonal - below * rows[knot - 1].0;
        rows.push((above / pivot, (right - below * rows[knot - 1].1) / pivot));
    }
    let mut slopes = vec![rows[last].1; last + 1];
    (0..last).rev().for_each(|knot| slopes[knot] = rows[knot].1 - rows[knot].0 * slopes[knot + 1]);
    slopes
}

impl<'a> Spline<'a> {
    /// The spline through one value or more, at strictly rising `times`.
    pub fn new(times: &'a [f64], values: &[f64]) -> Self {
        if let &[only] = values {
            return Self { times, cubics: vec![[only, 0.0, 0.0, 0.0]] };
        }
        let widths: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let chords: Vec<f64> =
            values.windows(2).zip(&widths).map(|(v, w)| (v[1] - v[0]) / w).collect();
        let slopes = slopes(&widths, &chords);
        let cubic = |i: usize| {
            let excess = (slopes[i] + slopes[i + 1] - 2.0 * chords[i]) / widths[i];
            [values[i], slopes[i], (chords[i] - slopes[i]) / widths[i] - excess, excess / widths[i]]
        };
        Self { times, cubics: (0..widths.len()).map(cubic).collect() }
    }

    /// Fills `out` with `count` samples at `rate_hz` from `start_s` on.
    pub fn sample(&self, start_s: f64, rate_hz: f64, count: usize, out: &mut Vec<f32>) {
        out.resize(count + LANES, 0.0);
        widest!(simd => self.fill(simd, start_s, rate_hz, count, out));
        out.truncate(count);
    }

    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, start_s: f64, rate_hz: f64, count: usize, out: &mut [f32]) {
        let last = self.cubics.len() - 1;
        let mut interval = self.times[1..=last].partition_point(|&time| time <= start_s);
        let (mut done, step) = (0, (1.0 / rate_hz) as f32);
        while done < count {
            let ends = if interval < last {
                (self.times[interval + 1] - start_s) * rate_hz
            } else {
                f64::MAX
            };
            let (ends, [a, b, c, d]) =
                ((ends.ceil() as usize).min(count), self.cubics[interval].map(|c| c as f32));
            let since = (start_s + done as f64 / rate_hz - self.times[interval]) as f32;
            let mut index = Lanes::from_fn(|lane| lane as f64).load(simd);
            for at in (done..ends).step_by(LANES) {
                let time = index * step + since;
                store(((time * d + c) * time + b) * time + a, out, at);
                index += LANES as f32;
            }
            (done, interval) = (ends.max(done), interval + 1);
        }
    }
}
