//! Tells chatter from a stable cut. A stable one has its tones at the spindle's orders alone.

use super::orders::reach_hz;
use super::speed::Repeat;
use super::tones::{Tone, Tones};
use serde::Serialize;

/// A cut is stable if no channel has this share of its tones' power between the orders, and chatters if
/// one has the greater share there.
const STABLE_SHARE_MAX: f64 = 0.15;
const CHATTER_SHARE_MIN: f64 = 0.4;
/// A recording that ends below this frequency, or below this many orders, would not show chatter.
const BAND_HZ_MIN: f64 = 400.0;
const BAND_ORDERS_MIN: f64 = 3.0;
/// The mains hum at these frequencies, to within the last.
const HUM_HZ: [f64; 6] = [50.0, 60.0, 100.0, 120.0, 150.0, 180.0];
const HUM_REACH_HZ: f64 = 0.3;
/// If the cut repeats with each tooth, runout adds tones at up to this many steps between those.
const RUNOUT_STEPS_MAX: u32 = 6;

/// Whether a cut chatters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stability {
    /// It does not, at any frequency that was recorded.
    Stable,
    /// It does.
    Chatter,
    /// The recording cannot tell.
    Unknown,
}

/// What the tones of a cut show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// The answer.
    pub stability: Stability,
    /// The greatest share of any channel's tones, by their power, that lies between the orders.
    pub share_between: f64,
    /// The strongest tone between the orders in that channel.
    pub tone_hz: Option<f64>,
    /// The highest frequency that was recorded.
    pub band_hz: f64,
}

fn lies_at_an_order(tone: &Tone, tones: &Tones, hz: f64) -> bool {
    (tone.hz - (tone.hz / hz).round() * hz).abs() <= reach_hz(tones.line_hz, hz)
}

fn power(tones: &[&Tone]) -> f64 {
    tones.iter().map(|tone| tone.share * tone.share).sum()
}

/// Judges a cut by the channels that show its orders. Any other channel hears something else.
pub fn judge(channels: &[Tones], repeat: Repeat) -> Judgement {
    let (Repeat::Spindle(hz) | Repeat::Unsure(hz)) = repeat;
    let mut judgement = Judgement {
        stability: Stability::Unknown,
        share_between: 0.0,
        tone_hz: None,
        band_hz: 0.0,
    };
    let mut may_be_runout = false;
    for tones in channels.iter().filter(|tones| 4.0 * reach_hz(tones.line_hz, hz) < hz) {
        let (at_orders, mut between): (Vec<&Tone>, Vec<&Tone>) = tones
            .all
            .iter()
            .filter(|tone| tone.hz > hz / 2.0)
            .partition(|tone| lies_at_an_order(tone, tones, hz));
        between.retain(|tone| {
            HUM_HZ
                .iter()
                .all(|hum_hz| (tone.hz - hum_hz).abs() > HUM_REACH_HZ + tones.line_hz / 2.0)
        });
        if at_orders.is_empty() {
            continue;
        }
        judgement.band_hz = judgement.band_hz.max(tones.nyquist_hz);
        let share = power(&between) / (power(&between) + power(&at_orders));
        if share > judgement.share_between {
            judgement.share_between = share;
            judgement.tone_hz = Some(between[0].hz);
            let is_at_a_step =
                |steps: u32| (between[0].hz * f64::from(steps) / hz + 0.5).fract() - 0.5;
            may_be_runout = (2..=RUNOUT_STEPS_MAX)
                .any(|steps| is_at_a_step(steps).abs() * hz / f64::from(steps) < tones.line_hz);
        }
    }
    let is_unsure = matches!(repeat, Repeat::Unsure(_));
    if judgement.share_between >= CHATTER_SHARE_MIN && !(is_unsure && may_be_runout) {
        judgement.stability = Stability::Chatter;
    } else if judgement.share_between < STABLE_SHARE_MAX
        && judgement.band_hz >= BAND_HZ_MIN.max(BAND_ORDERS_MIN * hz)
    {
        judgement.stability = Stability::Stable;
    }
    judgement
}
