//! What a failing sensor does to its samples.

use super::fault::Schedule;
use super::{Fault, FaultKind};
use crate::sensors::Station;
use crate::signal::Moments;

/// A sensor that drops out is dead for the first of these times in each of the second.
const DROPOUT_S: (f64, f64) = (0.3, 1.0);

/// The sensor faults of one pass.
#[derive(Default)]
pub(super) struct Spoiler(Vec<Spoilt>);

struct Spoilt {
    fault: Fault,
    channel: usize,
    parts: u64,
    /// The mean and RMS of the first block of the pass.
    first: Option<(f32, f32)>,
}

impl Spoiler {
    pub fn new(faults: &Schedule, station: &Station) -> Self {
        let spoilt = |(fault, parts): (&Fault, u64)| {
            let channel = station.layout().names().position(|name| name == fault.channel())?;
            fault.kind.spoils_a_sensor().then(|| Spoilt {
                fault: fault.clone(),
                channel,
                parts,
                first: None,
            })
        };
        Self(faults.active().filter_map(spoilt).collect())
    }

    /// Spoils the station's last block, which began `time_s` into the pass.
    pub fn apply(&mut self, station: &mut Station, time_s: f64) {
        for Spoilt { fault, channel, parts, first } in &mut self.0 {
            let samples = station.samples_mut(*channel);
            if samples.is_empty() {
                continue;
            }
            let moments = Moments::of(samples);
            let (level, size) = *first.get_or_insert((moments.mean as f32, moments.rms() as f32));
            for sample in samples {
                *sample = match fault.kind {
                    FaultKind::SensorStuck => level,
                    FaultKind::SensorClipped => sample.min(moments.mean as f32),
                    FaultKind::SensorDrift => {
                        *sample + size * (fault.factor() * *parts as f64) as f32
                    }
                    FaultKind::SensorDropout if time_s % DROPOUT_S.1 >= DROPOUT_S.0 => *sample,
                    _ => 0.0,
                };
            }
        }
    }
}
