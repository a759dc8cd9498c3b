//! First contact with a control and its DAQ. Nothing is written.

use crate::Result;
use crate::link::{
    Agent, Clock, Control, Daq, DaqSettings, Identity, Sample, Settings, Slot, VARIABLES,
};
use crate::numeric::stats;
use crate::signal::{Ailment, Moments, diagnose};
use serde::Serialize;
use std::sync::mpsc::Sender;

const RATE_HZ: f64 = 20.0;
const POLLS: usize = 21;

/// What one DAQ channel gave.
#[derive(Clone, Debug, Serialize)]
pub struct Heard {
    /// Its name.
    pub name: String,
    /// The rate that the DAQ granted.
    pub rate_hz: f64,
    /// How many samples came.
    pub samples: usize,
    /// Their level.
    pub rms: f64,
    /// What is wrong with them, if anything.
    pub health: Option<Ailment>,
}

/// What a second of listening showed.
#[derive(Clone, Debug, Serialize)]
pub struct Contact {
    /// What the control says of itself.
    #[serde(flatten)]
    pub identity: Identity,
    /// The last absolute position of X, Y and Z.
    pub position_mm: [f64; 3],
    /// The median speed.
    pub spindle_rpm: f64,
    /// The median feed.
    pub feed_mm_min: f64,
    /// The rate of polls achieved.
    pub sample_rate_hz: f64,
    /// Each DAQ channel.
    pub daq: Vec<Heard>,
    /// What to fix.
    pub advice: Vec<String>,
}

fn listen(daq: &Daq, settings: &DaqSettings, advice: &mut Vec<String>) -> Vec<Heard> {
    let (chunks, rate_hz) = (daq.chunks.try_iter().collect::<Vec<_>>(), daq.header.rate_hz);
    if matches!(settings, DaqSettings::Daqmx { rate_hz: asked_hz, .. } if (asked_hz - rate_hz).abs() > 0.01)
    {
        advice.push(format!("the DAQ runs at {rate_hz} Hz, not at the rate asked for"));
    }
    advice.extend(chunks.is_empty().then(|| "the DAQ sent no samples".into()));
    advice.extend(
        chunks.iter().skip(1).any(|chunk| chunk.after_gap).then(|| "the DAQ lost samples".into()),
    );
    let heard = |(index, channel): (usize, &crate::signal::Channel)| {
        let samples: Vec<f32> =
            chunks.iter().flat_map(|chunk| &chunk.samples[index]).copied().collect();
        Heard {
            name: channel.name.clone(),
            rate_hz,
            samples: samples.len(),
            rms: Moments::of(&samples).rms(),
            health: diagnose(&samples),
        }
    };
    daq.header.channels.iter().enumerate().map(heard).collect()
}

fn advise(last: &Sample, link: &Settings, rate_hz: f64) -> Vec<String> {
    let (first, owner) = (link.mailbox.0, link.mailbox.number(Slot::Owner));
    let findings = [
        (rate_hz < 0.95 * RATE_HZ, "polls fall short of 20 Hz; use the native client, a wired link and fewer other clients".into()),
        (last.alarm, "the control is in alarm or emergency stop".into()),
        (last.channels.iter().any(|value| value.is_nan()), "the control does not give all 12 channels, so none of them is used".into()),
        (last.variables.len() < VARIABLES as usize, format!("variables #{first} to #{} cannot be read; set `mailbox` to a free range", first + VARIABLES - 1)),
        (last.count(Slot::Owner, 0) != 0, format!("#{owner} is not 0: a rig is armed, or another program uses these variables")),
    ];
    findings.into_iter().filter_map(|(found, advice)| found.then_some(advice)).collect()
}

impl Contact {
    /// Listens for a second. Each frame goes to `tap` as a line of hexadecimal.
    pub fn make(link: &Settings, tap: Option<Sender<String>>) -> Result<Self> {
        let mut control = Control::connect(link, tap)?;
        let daq =
            link.daq.as_ref().map(|settings| (Daq::start(settings, Clock::start(1.0)), settings));
        let clock = Clock::start(1.0);
        let poll = |index: usize| {
            clock.wait_until(index as f64 / RATE_HZ);
            Ok((control.sample()?, clock.now_s()))
        };
        let polls = (0..POLLS).map(poll).collect::<Result<Vec<_>>>()?;
        let ((last, last_s), first_s) = (&polls[POLLS - 1], polls[0].1);
        let sample_rate_hz = (POLLS - 1) as f64 / (last_s - first_s);
        let mut advice = advise(last, link, sample_rate_hz);
        advice.extend(
            link.agent
                .as_ref()
                .and_then(|address| Agent::new(address, &link.agent_items).poll(0.0).err()),
        );
        let daq = match daq {
            Some((Ok(daq), settings)) => listen(&daq, settings, &mut advice),
            Some((Err(error), _)) => {
                advice.push(error.to_string());
                Vec::new()
            }
            None => Vec::new(),
        };
        let median = |channel: usize| {
            stats::median(
                &polls
                    .iter()
                    .map(|(sample, _)| f64::from(sample.channels[channel]))
                    .collect::<Vec<_>>(),
            )
        };
        let position_mm =
            [3, 4, 5].map(|channel| (f64::from(last.channels[channel]) * 1e4).round() / 1e4);
        Ok(Self {
            identity: control.identity,
            position_mm,
            spindle_rpm: median(0),
            feed_mm_min: median(2),
            sample_rate_hz,
            daq,
            advice,
        })
    }
}
