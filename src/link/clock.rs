//! The host's clock, and a DAQ's clock brought onto it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Seconds since a run began, at the speed at which the control runs.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    began: Instant,
    speed: f64,
}

impl Clock {
    /// Starts now.
    pub fn start(speed: f64) -> Self {
        Self { began: Instant::now(), speed }
    }

    /// The time.
    pub fn now_s(&self) -> f64 {
        self.began.elapsed().as_secs_f64() * self.speed
    }

    /// The host's own time in which this much passes.
    pub fn span(&self, time_s: f64) -> Duration {
        Duration::from_secs_f64((time_s / self.speed).max(0.0))
    }

    /// Sleeps until a time.
    pub fn wait_until(&self, time_s: f64) {
        std::thread::sleep(self.span(time_s - self.now_s()));
    }
}

/// Blocks arrive late and never early, so the least lag of the last minute is the offset between the
/// clocks. It follows their drift to within 3 ms at 50 ppm.
#[derive(Debug, Default)]
pub struct Aligner {
    /// Lags that may yet be the least, each with its time, both rising.
    lags_s: VecDeque<(f64, f64)>,
}

impl Aligner {
    /// What to add to the DAQ's time, given that of a block's last sample and when the block arrived.
    pub fn offset_s(&mut self, daq_s: f64, arrived_s: f64) -> f64 {
        let lag_s = arrived_s - daq_s;
        self.lags_s.truncate(self.lags_s.partition_point(|earlier| earlier.0 < lag_s));
        self.lags_s.push_back((lag_s, arrived_s));
        self.lags_s.drain(..self.lags_s.partition_point(|earlier| earlier.1 < arrived_s - 60.0));
        self.lags_s[0].0
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn follows_a_drifting_daq_through_jitter_for_an_hour() {
        let (mut aligner, mut random) =
            (super::Aligner::default(), crate::numeric::random::Random::new(1, "jitter", 0));
        for block in 0..72_000 {
            let (daq_s, true_s) =
                (f64::from(block) * 0.05, 7.0 + f64::from(block) * 0.05 * (1.0 + 50e-6));
            let offset_s = aligner.offset_s(daq_s, true_s + 0.03 * random.uniform());
            assert!(block < 200 || (daq_s + offset_s - true_s).abs() < 0.004);
        }
    }
}
